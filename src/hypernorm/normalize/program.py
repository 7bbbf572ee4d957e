"""Compiles one era's rules for one shape of block, and runs them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from hypernorm.contract.field import NUMBERS, TIMES
from hypernorm.contract.measure import Money
from hypernorm.contract.plan import FieldPlan
from hypernorm.contract.table import kept_column
from hypernorm.contract.values import FALSE_WORDS, TRUE_WORDS
from hypernorm.normalize.cells import Cell, Columns, cell_of
from hypernorm.normalize.conversions import RateDate, SourceUnit
from hypernorm.normalize.exchange import Exchange
from hypernorm.normalize.limits import checked
from hypernorm.normalize.numbers import Style
from hypernorm.normalize.quantities import quantity_of
from hypernorm.normalize.spelling import Spelling
from hypernorm.normalize.steps import Steps
from hypernorm.normalize.times import time_of
from hypernorm.tables import REASON

# One row for each fault. A fault is `waiting` if time alone will mend it.
FAULTS = pl.Schema({"_row": pl.Int64(), **REASON.to_schema(), "waiting": pl.Boolean()})


@dataclass(frozen=True)
class Outcome:
    """`values` has every row. Those of a `faulty` row must not be published."""

    values: pl.DataFrame
    faulty: pl.Series
    faults: pl.DataFrame


class Program:
    def __init__(
        self,
        fields: Iterable[FieldPlan],
        keep: Sequence[str],
        columns: Columns,
        spelling: Spelling,
        *,
        careful: bool,
    ) -> None:
        self._steps = Steps(careful=careful)
        self._columns = columns
        self._spelling = spelling
        self._values: dict[str, pl.Expr] = {}
        # Times come first, since money converts by date.
        for plan in sorted(fields, key=lambda plan: plan.field.type not in TIMES):
            cell = cell_of(self._steps, plan, columns)
            self._values[plan.name] = checked(self._steps, plan, cell, self._value(plan, cell))
        for name in keep:
            text = columns[name].text if name in columns else pl.lit(None, pl.String)
            self._values[kept_column(name)] = text
        faulty = self._steps.faulty()
        named = (value.alias(name) for name, value in self._values.items())
        self._outputs = [pl.col("_row"), faulty.alias("_faulty"), *named]
        # The careful steps' messages can refer to any column.
        used = {name for output in self._outputs for name in output.meta.root_names()}
        self._keep = None if careful else used

    def run(self, cells: pl.DataFrame, exchange: Exchange) -> Outcome:
        frame = self._steps.run(cells, exchange, self._keep)
        values = frame.select(self._outputs)
        return Outcome(values.drop("_faulty"), values["_faulty"], self._faults(frame))

    def _faults(self, frame: pl.DataFrame) -> pl.DataFrame:
        listed = [
            frame.lazy()
            .filter(fault.found)
            .select(
                "_row",
                field=pl.lit(fault.field),
                code=fault.code,
                value=fault.value,
                message=fault.message,
                waiting=fault.waiting.fill_null(False),
            )
            for fault in self._steps.faults
            if self._steps.careful and frame[fault.found.meta.output_name()].any()
        ]
        return pl.concat(listed).collect(engine="in-memory") if listed else FAULTS.to_frame()

    def _value(self, plan: FieldPlan, cell: Cell) -> pl.Expr:
        steps, kind = self._steps, plan.field.type
        if kind in TIMES:
            return time_of(steps, plan, cell, self._spelling.date_order)
        if kind in NUMBERS:
            declared = plan.number_style
            style = Style(
                declared.decimal_mark or self._spelling.decimal or ".", declared.thousands
            )
            unit = SourceUnit(steps, plan, self._columns)
            return quantity_of(steps, plan, cell, style, unit, self._rate_date(plan))
        return _boolean_of(steps, plan, cell) if kind == "boolean" else cell.text

    def _rate_date(self, plan: FieldPlan) -> RateDate | None:
        name = plan.rate_date
        if not isinstance(plan.measure, Money) or name is None or name not in self._values:
            return None
        return RateDate(self._values[name].cast(pl.Date), self._steps.faulty(name))


def _boolean_of(steps: Steps, plan: FieldPlan, cell: Cell) -> pl.Expr:
    text = steps.let(cell.text.str.to_lowercase()) if steps.careful else cell.text
    is_true, is_false = (
        text.is_in(sorted({one for word in words for one in (word, word.upper(), word.title())}))
        for words in (TRUE_WORDS, FALSE_WORDS)
    )
    is_true = steps.let(is_true)
    message = "Not true/false, yes/no, y/n or 1/0. Put the vendor's words in value_maps."
    steps.fault(plan.name, "bad_boolean", ~(is_true | is_false), cell.text, message)
    return is_true
