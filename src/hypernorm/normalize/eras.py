"""Sorts a block's records into the eras that `changes` divide a connector's history into."""

from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl

from hypernorm.contract.plan import Era
from hypernorm.normalize.program import NO_FAULTS, Outcome


def claims_of(eras: Sequence[Era], name: str, times: Sequence[Outcome]) -> list[pl.Series]:
    """For each era, the records whose time, read by that era's rules, lies within it."""
    ends = [*(era.start for era in eras[1:]), None]
    claims = []
    for era, end, outcome in zip(eras, ends, times, strict=True):
        time = outcome.values[name]
        claim = time.is_not_null() & ~outcome.faulty
        if era.start is not None:
            claim &= time >= _like(time, era.start)
        if end is not None:
            claim &= time < _like(time, end)
        claims.append(claim.fill_null(False))
    return claims


def _like(time: pl.Series, moment: datetime) -> object:
    return moment.date() if time.dtype == pl.Date else moment.astimezone(UTC)


def unplaced_faults(name: str, times: Sequence[Outcome], claimed: pl.Series) -> pl.DataFrame:
    """Why no era claims a record, or more than one does."""
    readings = pl.DataFrame({str(n): outcome.values[name] for n, outcome in enumerate(times)})
    rows = readings.select(
        _row=times[0].values["_row"],
        claims=claimed,
        value=pl.concat_str(pl.all().cast(pl.String), separator=" or ", ignore_nulls=True),
    ).filter(pl.col("claims") != 1)
    found = pl.concat(outcome.faults for outcome in reversed(times))
    # An era whose column is empty has less to say than one that could not read its value.
    found = found.sort(pl.col("code") == "missing_required", maintain_order=True)
    unread = rows.filter((pl.col("value") == "") | (pl.col("claims") == 0))
    own = found.join(unread, "_row", "semi").unique("_row", keep="first")
    cases = [
        (
            pl.col("claims") > 1,
            "ambiguous_time",
            "The time fits both before and after a change. Start the change with from_delivery.",
        ),
        (pl.col("value") != "", "bad_date", "The time fits no period between the `changes`."),
        (pl.lit(True), "missing_required", "A time is required, to choose among the `changes`."),
    ]
    others = rows.join(own, "_row", "anti").select(
        "_row",
        field=pl.lit(name),
        code=pl.coalesce(pl.when(case).then(pl.lit(code)) for case, code, _ in cases),
        value=pl.col("value").replace("", None),
        message=pl.coalesce(pl.when(case).then(pl.lit(text)) for case, _, text in cases),
        waiting=pl.lit(False),
    )
    return pl.concat([NO_FAULTS, own, others])
