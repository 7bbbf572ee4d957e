"""A date or timestamp field: from a clock reading to a day, or to a moment in UTC."""

from typing import Literal

import polars as pl

from hypernorm.contract.layouts import DateOrder
from hypernorm.contract.plan import FieldPlan
from hypernorm.contract.rules import fixed_offset
from hypernorm.normalize.cells import Cell
from hypernorm.normalize.clock import NAIVE, Clock, clock_of
from hypernorm.normalize.steps import Steps
from hypernorm.tables import TIMESTAMP

_DAY = 86_400 * 10**6
# The years 1 to 9999, which Python and SQL can hold.
_FIRST, _LAST = -719_162 * _DAY, 2_932_897 * _DAY - 1


def time_of(steps: Steps, plan: FieldPlan, cell: Cell, order: DateOrder | None) -> pl.Expr:
    clock = clock_of(steps, plan, cell, order)
    clock = Clock(_in_range(steps, clock.reading), clock.offset, _in_range(steps, clock.instant))
    if plan.field.type == "date":
        micros = pl.coalesce(clock.reading, _on_the_clock(clock.instant, plan.rules.timezone.zone))
        value = (_in_range(steps, micros) // _DAY).cast(pl.Date)
    else:
        micros = pl.coalesce(clock.instant, _in_utc(steps, plan, cell, clock))
        value = _in_range(steps, micros).cast(TIMESTAMP)
    value = steps.let(value)
    formats = " or ".join(plan.date_formats)
    message = (
        f"Not a valid date in the format {formats}."
        if formats
        else "Not a valid date in a known layout. Declare the vendor's in date_formats."
    )
    unread = cell.present & value.is_null()
    unexplained = unread & ~steps.faulty(plan.name) if steps.careful else unread
    steps.fault(plan.name, "bad_date", unexplained, cell.text, message)
    return value


def _in_range(steps: Steps, micros: pl.Expr) -> pl.Expr:
    micros = steps.let(micros)
    return steps.let(pl.when(micros.is_between(_FIRST, _LAST)).then(micros))


def _on_the_clock(instant: pl.Expr, zone: str | None) -> pl.Expr:
    if zone is None or (seconds := fixed_offset(zone)) is not None:
        return instant if zone is None else instant + (seconds or 0) * 10**6
    local = instant.cast(TIMESTAMP).dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return local.to_physical()


def _in_utc(steps: Steps, plan: FieldPlan, cell: Cell, clock: Clock) -> pl.Expr:
    policy = plan.rules.timezone
    offset = pl.lit(None, pl.Int64) if policy.override else clock.offset
    by_offset = clock.reading - offset
    local = steps.let(pl.when(offset.is_null()).then(clock.reading))
    zone = policy.zone
    if zone is None:
        message = "The time has no offset. Declare the connector's timezone."
        steps.fault(plan.name, "missing_timezone", local.is_not_null(), cell.text, message)
        return by_offset
    if (seconds := fixed_offset(zone)) is not None:
        return pl.coalesce(by_offset, local - seconds * 10**6)

    def placed(micros: pl.Expr, repeated: Literal["earliest", "latest", "null"]) -> pl.Expr:
        zoned = micros.cast(NAIVE).dt.replace_time_zone(
            zone, ambiguous=repeated, non_existent="null"
        )
        return steps.let(zoned.to_physical())

    utc = placed(local, "null" if policy.repeated == "quarantine" else policy.repeated)
    if steps.careful:
        unplaced = steps.let(pl.when(utc.is_null()).then(local))
        is_repeated = placed(unplaced, "earliest").is_not_null()
        message = f"The clocks in {zone} showed this time twice. Choose with timezone.repeated."
        steps.fault(plan.name, "ambiguous_time", is_repeated, cell.text, message)
        skipped = pl.when(~is_repeated).then(unplaced)
        if policy.skipped == "forward":
            # The offset of the day before is that of a clock that nobody put forward.
            utc = pl.coalesce(utc, placed(skipped - _DAY, "earliest") + _DAY)
        else:
            message = f"The clocks in {zone} skipped this time. See timezone.skipped."
            steps.fault(plan.name, "nonexistent_time", skipped.is_not_null(), cell.text, message)
    return pl.coalesce(by_offset, utc)
