"""A number field: its spelling, its sentinels, then its unit."""

import polars as pl

from hypernorm.contract.plan import FieldPlan
from hypernorm.contract.values import as_number
from hypernorm.normalize import arithmetic
from hypernorm.normalize.cells import Cell
from hypernorm.normalize.conversions import RateDate, SourceUnit
from hypernorm.normalize.numbers import Number, Style, number_of
from hypernorm.normalize.steps import Steps

_UNFIT = {
    "float": "Too large for a float.",
    "decimal": "Too large for a decimal of 38 digits.",
    "integer": "Not a whole number of at most 64 bits. An integer is never rounded.",
}


def quantity_of(
    steps: Steps,
    plan: FieldPlan,
    cell: Cell,
    style: Style,
    unit: SourceUnit,
    rate_date: RateDate | None,
) -> pl.Expr:
    number = Number(pl.col(cell.typed.name)) if cell.typed else number_of(steps, cell, style)
    approximate = number.plain.cast(pl.Float64, strict=False)
    sentinels = [float(value) for value in _sentinels(plan, style)]
    if sentinels or steps.careful or plan.field.type == "float":
        approximate = steps.let(approximate)
    present = cell.present
    if sentinels:
        present = steps.let(present & ~approximate.is_in(sentinels).fill_null(False))
    if steps.careful:
        is_number = approximate.is_finite().fill_null(False)
        message = (
            f"Not a number in the style {style.example}. "
            "If it means no value, list it in null_values."
        )
        steps.fault(plan.name, "bad_number", present & ~is_number, cell.text, message)
        if number.label is not None:
            disagrees = present & is_number & number.label.is_not_null()
            disagrees &= ~unit.agrees_with(number.label)
            message = "Not a number: the sign or text beside it is not the declared unit."
            steps.fault(plan.name, "bad_number", disagrees, cell.text, message)

    conversion = unit.conversion(present, rate_date)
    if plan.field.type == "float":
        value = steps.let(arithmetic.in_floats(approximate, conversion))
        value = pl.when(value.is_finite()).then(value)
    elif plan.field.type == "integer":
        value = arithmetic.as_integer(steps, number.plain, conversion)
    else:
        value = arithmetic.as_decimal(steps, number.plain, conversion, plan.field.scale)
    value = steps.let(pl.when(present).then(value) if sentinels else value)

    unfit = present & value.is_null()
    if steps.careful:
        explained = steps.faulty(plan.name)
        if rate_date and not conversion.is_identity:
            explained |= rate_date.faulty
        unfit &= ~explained
    steps.fault(plan.name, "bad_number", unfit, cell.text, _UNFIT[plan.field.type])
    return pl.when(~steps.faulty(plan.name)).then(value) if steps.careful else value


def _sentinels(plan: FieldPlan, style: Style) -> list[str]:
    """Null tokens that are numbers, written plainly or with the vendor's decimal comma."""
    plain = (token.strip().replace(style.decimal, ".") for token in plan.null_tokens)
    return [token for token in plain if as_number(token) is not None]
