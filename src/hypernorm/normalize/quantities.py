"""A number field: its spelling, its sentinels, then its unit."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from hypernorm.contract.plan import FieldPlan
from hypernorm.contract.values import as_number
from hypernorm.normalize import arithmetic
from hypernorm.normalize.arithmetic import Conversion
from hypernorm.normalize.cells import Cell
from hypernorm.normalize.conversions import RateDate, SourceUnit
from hypernorm.normalize.formulas import evaluated
from hypernorm.normalize.numbers import Number, Style, number_of
from hypernorm.normalize.steps import Steps
from hypernorm.units.arithmetic import parse_arithmetic

_UNFIT = {
    "float": "Too large for a float.",
    "decimal": "Too large for a decimal of 38 digits.",
    "integer": "Not a whole number of at most 64 bits. An integer is never rounded.",
}


@dataclass(frozen=True)
class Amount:
    """A number before its conversion. `shown` is how a fault cites it."""

    plain: pl.Expr
    approximate: pl.Expr
    present: pl.Expr
    shown: pl.Expr


def read_amount(
    steps: Steps, plan: FieldPlan, cell: Cell, style: Style, unit: SourceUnit
) -> Amount:
    number = Number(pl.col(cell.typed.name)) if cell.typed else number_of(steps, cell, style)
    approximate = number.plain.cast(pl.Float64, strict=False)
    sentinels = [float(value) for value in _sentinels(plan, style)]
    if sentinels or steps.careful or plan.field.type == "float":
        approximate = steps.let(approximate)
    present, plain = cell.present, number.plain
    if sentinels:
        present = steps.let(present & ~approximate.is_in(sentinels).fill_null(False))
        plain, approximate = (pl.when(present).then(one) for one in (plain, approximate))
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
    return Amount(plain, approximate, present, cell.text)


def computed_amount(steps: Steps, plan: FieldPlan, operands: Mapping[str, Amount]) -> Amount:
    """A `formulas` entry over the vendor's columns."""
    formula = plan.rules.formulas[plan.name]
    inputs = {name: one.plain for name, one in operands.items()}
    if formula.empty is not None:
        filler = pl.lit(str(formula.empty))
        inputs = {
            n: pl.when(o.present).then(o.plain).otherwise(filler) for n, o in operands.items()
        }
    present = steps.let(pl.any_horizontal(one.present for one in operands.values()))
    tree = parse_arithmetic(formula.formula)
    result = evaluated(steps, tree, inputs, exact=plan.field.type != "float")
    shown = pl.concat_str((one.shown.fill_null("") for one in operands.values()), separator=" | ")
    message = f"{formula.formula} has no result: a column is empty, or it divides by zero."
    return amount_of_result(steps, plan, result, present, shown, message)


def amount_of_result(
    steps: Steps, plan: FieldPlan, result: pl.Expr, present: pl.Expr, shown: pl.Expr, message: str
) -> Amount:
    result = steps.let(pl.when(present).then(result))
    failed = present & result.is_null() & ~steps.faulty(plan.name)
    steps.fault(plan.name, "bad_number", failed, shown, message)
    plain = result.cast(pl.String)
    if plan.field.type != "float":
        plain = plain.str.strip_chars_end("0").str.strip_suffix(".")
    return Amount(plain, result.cast(pl.Float64), present, shown)


def converted(
    steps: Steps,
    plan: FieldPlan,
    amount: Amount,
    conversion: Conversion,
    rate_date: RateDate | None,
) -> pl.Expr:
    if plan.field.type == "float":
        value = steps.let(arithmetic.in_floats(steps, amount.approximate, conversion))
        value = pl.when(value.is_finite()).then(value)
    elif plan.field.type == "integer":
        value = arithmetic.as_integer(steps, steps.let(amount.plain), conversion)
    else:
        value = arithmetic.as_decimal(steps, steps.let(amount.plain), conversion, plan.field.scale)
    value = steps.let(value)
    unfit = amount.present & value.is_null()
    if steps.careful:
        explained = steps.faulty(plan.name)
        if rate_date and not conversion.is_identity:
            explained |= rate_date.faulty
        unfit &= ~explained
    steps.fault(plan.name, "bad_number", unfit, amount.shown, _UNFIT[plan.field.type])
    steps.trace(plan.name, number=amount.plain)
    return pl.when(~steps.faulty(plan.name)).then(value) if steps.careful else value


def _sentinels(plan: FieldPlan, style: Style) -> list[str]:
    """Null tokens that are numbers, written plainly or with the vendor's decimal comma."""
    plain = (token.strip().replace(style.decimal, ".") for token in plan.null_tokens)
    return [token for token in plain if as_number(token) is not None]
