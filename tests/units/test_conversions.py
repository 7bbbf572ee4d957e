from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypernorm.units import Catalog, UnitError, audit, conversion, lowest_reading, parse_formula

unit = Catalog().resolve


@pytest.mark.parametrize(
    ("value", "source", "kind", "expected", "target"),
    [
        ("77", "F", "absolute", "298.15", "K"),
        ("-40", "C", "absolute", "-40", "F"),
        ("18", "F", "delta", "10", "C"),
        ("0.3048", "degC/ft", "gradient", "1", "K/m"),
        ("108", "degF/min", "rate", "1", "K/s"),
        ("9", "kJ/(kg K)", "absolute", "5", "J/g/degF"),
        ("1", "lb", None, "0.45359237", "kg"),
        ("1", "gallons_us", None, "3.785411784", "L"),
        ("60", "rpm", None, "1", "Hz"),
        ("24", "kWh/d", None, "1", "kW"),
        ("1", "N/mm2", None, "1", "MPa"),
        ("1", "kWh/t", None, "3.6", "kJ/kg"),
        ("5", "L/100km", None, "50", "mL/km"),
        ("1", "%", None, "10000", "mg/kg"),
    ],
)
def test_exact_values(value, source, kind, expected, target):
    assert conversion(unit(source), unit(target), kind)(Fraction(value)) == Fraction(expected)


def test_dimensions_must_agree():
    with pytest.raises(UnitError, match="measures mass"):
        conversion(unit("kg"), unit("L"), None)


FAMILIES = [["C", "F", "K", "rankine"], ["psi", "bar", "inHg", "N/m2"], ["mph", "knot", "m/s"]]


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(FAMILIES).flatmap(st.permutations), st.sampled_from(["absolute", "delta"]))
def test_a_detour_through_a_third_unit_changes_nothing(tokens, kind):
    a, b, c = map(unit, tokens[:3])
    assert conversion(a, b, kind).then(conversion(b, c, kind)) == conversion(a, c, kind)
    assert audit(conversion(a, b, kind), a, b, kind) is None


def test_only_absolute_temperatures_have_a_floor():
    assert lowest_reading(unit("F"), "absolute") == Fraction("-459.67")
    assert lowest_reading(unit("K"), "absolute") == 0
    assert lowest_reading(unit("K"), "delta") is None
    assert lowest_reading(unit("kg"), "absolute") is None


@pytest.mark.parametrize(
    ("formula", "source", "target", "kind", "says"),
    [
        ("value * 0.453592", "lb", "kg", None, None),
        ("value * 1000.1", "t", "kg", None, None),
        ("(value - 32) * 0.5556", "F", "C", "absolute", None),
        ("value * 1000.11", "t", "kg", None, "is value * 1000."),
        ("value * 3.78541", "gallons_uk", "L", None, "4.54609"),
        ("value", "ug", "t", None, "0.000000000001"),
        ("value - 273", "K", "C", "absolute", "value * 1 - 273.15"),
        ("value * 5 / 9", "F", "C", "absolute", "- 17.7777777778"),
        ("(value - 32) * 5 / 9", "F", "C", "delta", "formula"),
        ("value * 1000 + 0.001", "t", "kg", "absolute", "formula"),
    ],
)
def test_audit(formula, source, target, kind, says):
    message = audit(parse_formula(formula), unit(source), unit(target), kind)
    assert message is None if says is None else says in message
