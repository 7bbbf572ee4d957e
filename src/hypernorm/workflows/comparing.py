"""How a connector's rows differ before and after a replay."""

from dataclasses import dataclass

import polars as pl

from hypernorm.store.draft import ROW_ID


@dataclass(frozen=True)
class Spread:
    lowest: float | None
    median: float | None
    mean: float | None
    highest: float | None


@dataclass(frozen=True)
class FieldShift:
    """`example` is a changed value before and after. The spreads are of a number's values."""

    field: str
    rows_changed: int
    example: tuple[str | None, str | None]
    before: Spread | None
    after: Spread | None


@dataclass(frozen=True)
class RowChanges:
    rows_changed: int = 0
    rows_freed: int = 0
    rows_newly_quarantined: int = 0
    fields: tuple[FieldShift, ...] = ()


def row_changes(before: pl.LazyFrame, after: pl.LazyFrame) -> RowChanges:
    old, new = before.collect_schema(), after.collect_schema()
    names = [name for name in new if name not in (*ROW_ID, "_plan")]

    def side(name: str, schema: pl.Schema) -> pl.Expr:
        column = pl.col(name) if name in schema else pl.lit(None, new[name])
        types = (old.get(name, new[name]), new[name])
        if types[0] == types[1]:
            return column
        return column.cast(pl.Float64 if all(one.is_numeric() for one in types) else pl.String)

    def numbered(rows: pl.LazyFrame, schema: pl.Schema, mark: str) -> pl.LazyFrame:
        columns = (side(name, schema).alias(f"{mark}{at}") for at, name in enumerate(names))
        return rows.select(*ROW_ID, *columns)

    pairs = numbered(before, old, "old").join(numbered(after, new, "new"), ROW_ID)
    differs = [pl.col(f"old{at}").ne_missing(pl.col(f"new{at}")) for at in range(len(names))]
    counts = (one.sum().alias(str(at)) for at, one in enumerate(differs))
    summary = pairs.select(pl.len(), pl.any_horizontal(differs).sum().alias("any"), *counts)
    common, changed, *by_field = summary.collect().row(0)
    shifts = []
    for at, (name, count) in enumerate(zip(names, by_field, strict=True)):
        if count:
            both = pl.col(f"old{at}", f"new{at}").cast(pl.String)
            example = pairs.filter(differs[at]).bottom_k(1, by=ROW_ID).select(both).collect().row(0)
            shifts.append(
                FieldShift(name, count, example, _spread(before, name), _spread(after, name))
            )
    sizes = [rows.select(pl.len()).collect().item() for rows in (before, after)]
    return RowChanges(changed, sizes[1] - common, sizes[0] - common, tuple(shifts))


def _spread(rows: pl.LazyFrame, name: str) -> Spread | None:
    if not rows.collect_schema().get(name, pl.Null()).is_numeric():
        return None
    value = pl.col(name).cast(pl.Float64)
    marks = rows.select(a=value.min(), b=value.median(), c=value.mean(), d=value.max())
    return Spread(*marks.collect().row(0))
