"""Looks at a delivery's kept bytes again, for what its conversion did not read."""

from collections.abc import Iterator, Sequence

import polars as pl

from hypernorm.contract.plan import FieldPlan, Plan
from hypernorm.read import open_file
from hypernorm.records import Block, Wanted
from hypernorm.store.evidence import Evidence
from hypernorm.store.receipts import Delivery
from hypernorm.workflows.threads import in_order

_MOST_DISTINCT = 50
_SAMPLE_VALUES = 200


class Rereader:
    def __init__(self, evidence: Evidence, delivery: Delivery, plan: Plan) -> None:
        self._path = evidence.raw(delivery.raw)
        self._name = delivery.source
        self._plan = plan

    def blocks(self, columns: Sequence[str] = ()) -> Iterator[Block]:
        """The plan's own columns are always asked for, since they show where the header is."""
        wanted = Wanted(tuple(dict.fromkeys((*self._plan.columns, *columns))), ())
        return in_order(open_file(self._path, self._name, wanted, self._plan.format).parts())

    def samples(self, columns: Sequence[str]) -> dict[str, list[str]]:
        cells = next(self.blocks(columns)).cells
        present = (name for name in columns if name in cells.columns)
        return {name: _texts(cells[name].head(_SAMPLE_VALUES)).to_list() for name in present}

    def distinct(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """Only of the columns that have few values."""
        found: dict[str, set[str]] = {name: set() for name in columns}
        for block in self.blocks(columns) if columns else ():
            for name in set(found) & set(block.cells.columns):
                found[name].update(_texts(block.cells[name].unique().head(_MOST_DISTINCT + 1)))
        return {name: sorted(one) for name, one in found.items() if 0 < len(one) <= _MOST_DISTINCT}

    def written(self, field: FieldPlan, row: int) -> str | None:
        for block in self.blocks():
            size = block.cells.height + block.malformed.height
            if row <= size:
                at = row - 1 - int((block.malformed["position"] < row).sum())
                present = (name for name in field.aliases if name in block.cells.columns)
                return next(
                    (text for n in present for text in _texts(block.cells[n][at : at + 1])), None
                )
            row -= size
        return None


def _texts(cells: pl.Series) -> pl.Series:
    texts = cells.cast(pl.String, strict=False).str.strip_chars()
    return texts.filter(texts != "")
