"""A date or timestamp field: from a clock reading to a day, or to a moment in UTC."""

from functools import cache
from typing import Literal

import polars as pl

from hypernorm.contract.layouts import DateOrder
from hypernorm.contract.plan import FieldPlan
from hypernorm.contract.rules import fixed_offset
from hypernorm.normalize.cells import Cell
from hypernorm.normalize.clock import NAIVE, clock_of, first_of
from hypernorm.normalize.steps import Steps
from hypernorm.tables import TIMESTAMP

_DAY = 86_400 * 10**6
# The years 1 to 9999, which Python and SQL can hold.
_FIRST, _LAST = -719_162 * _DAY, 2_932_897 * _DAY - 1
# The years 2000 to 2039.
_USUAL_DAYS = range(10_957, 25_567)


def time_of(steps: Steps, plan: FieldPlan, cell: Cell, order: DateOrder | None) -> pl.Expr:
    clock = clock_of(steps, plan, cell, order)
    reading, instant = (
        None if one is None else steps.let(_in_range(steps, one))
        for one in (clock.reading, clock.instant)
    )
    if plan.field.type == "date":
        micros = first_of(reading, _on_the_clock(instant, plan.rules.timezone.zone))
        value = (_in_range(steps, micros) // _DAY).cast(pl.Date)
    elif reading is None:
        value = first_of(instant).cast(TIMESTAMP)
    else:
        micros = first_of(instant, _in_utc(steps, plan, cell, reading, clock.offset))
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
    return pl.when(micros.is_between(_FIRST, _LAST)).then(micros)


def _on_the_clock(instant: pl.Expr | None, zone: str | None) -> pl.Expr | None:
    if instant is None or zone is None:
        return instant
    if (seconds := fixed_offset(zone)) is not None:
        return instant + seconds * 10**6
    local = instant.cast(TIMESTAMP).dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return local.to_physical()


@cache
def _steady_offsets(zone: str) -> pl.Series:
    """The zone's offset on each of the usual days, or null if its clocks change on that day."""
    midnights = pl.int_range(_USUAL_DAYS.start, _USUAL_DAYS.stop + 1, dtype=pl.Int64) * _DAY
    zoned = midnights.cast(NAIVE).dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
    offsets = pl.select(midnights - zoned.to_physical())
    return offsets.select(pl.when(pl.first() == pl.first().shift(-1)).then(pl.first()))[:, 0]


def _in_utc(
    steps: Steps, plan: FieldPlan, cell: Cell, reading: pl.Expr, offset: pl.Expr | None
) -> pl.Expr | None:
    policy, by_offset, local = plan.rules.timezone, None, reading
    if offset is not None and not policy.override:
        by_offset, local = reading - offset, steps.let(pl.when(offset.is_null()).then(reading))
    zone = policy.zone
    if zone is None:
        message = "The time has no offset. Declare the connector's timezone."
        steps.fault(plan.name, "missing_timezone", local.is_not_null(), cell.text, message)
        return by_offset
    if (seconds := fixed_offset(zone)) is not None:
        return first_of(by_offset, local - seconds * 10**6)

    def placed(micros: pl.Expr, repeated: Literal["earliest", "latest", "null"]) -> pl.Expr:
        zoned = micros.cast(NAIVE).dt.replace_time_zone(
            zone, ambiguous=repeated, non_existent="null"
        )
        return steps.let(zoned.to_physical())

    # A day's offset is ten times cheaper to look up than a time is to place.
    day = local // _DAY - _USUAL_DAYS.start
    day = pl.when(day >= 0).then(day).clip(upper_bound=len(_USUAL_DAYS))
    steady = steps.let(local - pl.lit(_steady_offsets(zone)).gather(day))
    unsteady = pl.when(steady.is_null()).then(local)
    utc = pl.coalesce(
        steady, placed(unsteady, "null" if policy.repeated == "quarantine" else policy.repeated)
    )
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
    return first_of(by_offset, utc)
