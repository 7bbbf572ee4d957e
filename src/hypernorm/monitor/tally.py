"""What the conversion of one delivery came to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from hypernorm.records import Block


@dataclass(frozen=True)
class Cause:
    """One reason for quarantine, with the first row that it was given for."""

    rows: int
    row: int
    value: str | None
    message: str


@dataclass
class Tally:
    rows_read: int = 0
    rows_accepted: int = 0
    rows_quarantined: int = 0
    rows_without_rate: int = 0
    rows_waiting: int = 0
    lines_passed_over: int = 0
    found: set[str] = field(default_factory=set)
    unmatched: dict[str, None] = field(default_factory=dict)
    eras: set[int] = field(default_factory=set)
    cut_off: str | None = None
    # By field and code, for the rows that are not waiting.
    causes: dict[tuple[str | None, str], Cause] = field(default_factory=dict)

    def add_block(self, block: Block) -> None:
        self.rows_read += block.cells.height + block.malformed.height
        self.lines_passed_over += block.lines_passed_over
        self.found.update(block.cells.columns)
        self.unmatched.update(dict.fromkeys(block.unmatched))
        self.cut_off = self.cut_off or block.cut_off


def lacks_only_a_rate() -> pl.Expr:
    return pl.col("reasons").list.eval(pl.element().struct["code"] == "no_rate").list.all()


def add_rows(tallies: Mapping[str, Tally], accepted: pl.DataFrame, bad: pl.DataFrame) -> None:
    """Counts converted rows towards the tally of their `_delivery`."""
    if len(tallies) == 1:
        next(iter(tallies.values())).rows_accepted += accepted.height
    else:
        for delivery, count in accepted["_delivery"].value_counts().iter_rows():
            tallies[delivery].rows_accepted += count
    if bad.is_empty():
        return
    counts = bad.group_by("_delivery").agg(pl.len(), lacks_only_a_rate().sum(), pl.sum("waiting"))
    for delivery, count, without_rate, waiting in counts.iter_rows():
        tallies[delivery].rows_quarantined += count
        tallies[delivery].rows_without_rate += without_rate
        tallies[delivery].rows_waiting += waiting
    reasons = bad.lazy().filter(~pl.col("waiting")).explode("reasons").unnest("reasons")
    causes = reasons.group_by("_delivery", "field", "code", maintain_order=True).agg(
        pl.len(), pl.first("_row", "value", "message")
    )
    for delivery, name, code, count, *example in causes.collect(engine="in-memory").iter_rows():
        known = tallies[delivery].causes.get((name, code)) or Cause(0, *example)
        tallies[delivery].causes[name, code] = replace(known, rows=known.rows + count)
