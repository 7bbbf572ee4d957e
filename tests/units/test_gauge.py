from fractions import Fraction

import pytest

from hypernorm.units import Catalog, UnitError, conversion

catalog = Catalog()
unit = catalog.resolve
SEA_LEVEL = Fraction(101_325)


@pytest.mark.parametrize(
    ("value", "source", "kind", "atmosphere", "expected", "target"),
    [
        ("2", "barg", None, SEA_LEVEL, "301.325", "kPa"),
        ("1", "atm", "absolute", SEA_LEVEL, "0", "psig"),
        ("2", "barg", "absolute", SEA_LEVEL, "200", "kPag"),
        ("2", "barg", "delta", None, "200", "kPa"),
        ("2", "barg", "delta", SEA_LEVEL, "200", "kPa"),
        ("6", "barg/min", "rate", None, "10", "kPa/s"),
    ],
)
def test_exact_values(value, source, kind, atmosphere, expected, target):
    rule = conversion(unit(source), unit(target), kind, atmosphere)
    assert rule(Fraction(value)) == Fraction(expected)


@pytest.mark.parametrize(("source", "target"), [("psig", "psia"), ("kPa", "barg")])
def test_a_reading_crosses_only_through_an_atmosphere(source, target):
    advice = r"gauge.*atmosphere: 101\.325 kPa"
    with pytest.raises(UnitError, match=advice):
        conversion(unit(source), unit(target), None)
    with pytest.raises(UnitError, match=advice):
        unit(source, unit(target))
    assert unit(source, unit(target), across_gauge=True) == unit(source)


def test_across_gauge_admits_no_other_dimension():
    with pytest.raises(UnitError, match="mass"):
        unit("kg", unit("psig"), across_gauge=True)


def test_an_amount_is_in_si_units():
    assert catalog.amount("101.325 kPa", unit("psi")) == SEA_LEVEL
    assert catalog.amount("1013.25hPa", unit("Pa")) == SEA_LEVEL
    assert catalog.amount("77 F", unit("C")) == Fraction("298.15")


@pytest.mark.parametrize("text", ["", "kPa", "101325", "0 Pa", "-1 bar", "1 barg", "1 kg"])
def test_anything_else_is_no_atmosphere(text):
    with pytest.raises(UnitError):
        catalog.amount(text, unit("Pa"))
