"""Exact conversions, and the check of a hand-written one against them."""

from decimal import Context
from fractions import Fraction

from hypernorm.units import refusals
from hypernorm.units.affine import Affine
from hypernorm.units.dimension import GAUGE_PRESSURE, TEMPERATURE
from hypernorm.units.unit import Kind, Unit

_TOLERANCE = Fraction(1, 10_000)
_DIGITS_SHOWN = 12


def conversion(
    source: Unit, target: Unit, kind: Kind | None, atmosphere: Fraction | None = None
) -> Affine:
    """The exact map from `source` to `target`. A difference never takes an offset.

    `atmosphere` is the air pressure in pascals. Only through it does a gauge reading convert to
    any other pressure.
    """
    if not source.fits(target, across_gauge=True):
        raise refusals.wrong_dimension(source.name, [source], target)
    shift = source.offset - target.offset if kind == "absolute" else Fraction(0)
    # Inside a compound, such as psig/min, a pressure is a difference whatever the kind.
    from_gauge, to_gauge = (unit.dimension == GAUGE_PRESSURE for unit in (source, target))
    if from_gauge != to_gauge and kind != "delta":
        if atmosphere is None:
            raise refusals.wrong_dimension(source.name, [source], target)
        shift = atmosphere if from_gauge else -atmosphere
    return Affine(source.scale / target.scale, shift / target.scale)


def lowest_reading(unit: Unit, kind: Kind | None) -> Fraction | None:
    """Absolute zero in `unit`, for absolute temperatures. Nothing else has a floor."""
    if kind == "absolute" and unit.dimension == TEMPERATURE:
        return -unit.offset / unit.scale
    return None


def audit(written: Affine, source: Unit, target: Unit, kind: Kind | None) -> str | None:
    """What is wrong with a hand-written rule, or None if it is within 1 part in 10,000."""
    exact = conversion(source, target, kind)
    right = f"{source} to {target} is {_as_text(exact)}"
    if written.offset and kind != "absolute":
        return f"The formula has an offset, which only an absolute reading takes. Here {right}."
    if _agrees(written.scale, exact.scale) and _agrees(written.offset, exact.offset):
        return None
    rule = "formula" if written.offset else "rule"
    return (
        f"The {rule} gives {_as_text(written)}, but by definition {right}. "
        "They differ by more than 1 part in 10,000: correct the rule, or remove it."
    )


def _agrees(written: Fraction, exact: Fraction) -> bool:
    return abs(written - exact) <= abs(exact) * _TOLERANCE


def _as_text(rule: Affine) -> str:
    text = f"value * {_plain_decimal(rule.scale)}"
    if rule.offset:
        text += f" {'+' if rule.offset > 0 else '-'} {_plain_decimal(abs(rule.offset))}"
    return text


def _plain_decimal(number: Fraction) -> str:
    context = Context(prec=_DIGITS_SHOWN)
    return f"{context.divide(number.numerator, number.denominator).normalize(context):f}"
