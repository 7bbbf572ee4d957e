from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypernorm.units import Affine, FormulaError, parse_formula


@pytest.mark.parametrize(
    ("text", "scale", "offset"),
    [
        ("(value - 32) * 5 / 9", "5/9", "-160/9"),
        ("value − 273.15", "1", "-273.15"),
        ("32 + 1.8*value", "1.8", "32"),
        ("-value / 2 / 5 - 1 - 2", "-0.1", "-3"),
        ("value * 1e-3 + .5 * value", "0.501", "0"),
    ],
)
def test_arithmetic_is_exact(text, scale, offset):
    assert parse_formula(text) == Affine(Fraction(scale), Fraction(offset))


@pytest.mark.parametrize(
    "text",
    [
        *["", "5", "value * 0", "value * value", "1 / value", "value / (1 - 1)", "value ** 2"],
        *["value * len('ab')", "x + 1", "(value", "value)", "2 value", "value * 1,5", "value.real"],
        *["value * 1e999", "value * 0x10", "(" * 30 + "value" + ")" * 30, "value" + " + 1" * 60],
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(FormulaError, match="formula"):
        parse_formula(text)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-999, 999).filter(bool), min_size=4, max_size=4), st.fractions())
def test_a_formula_gives_what_its_arithmetic_gives(numbers, value):
    a, b, c, d = numbers
    assert parse_formula(f"{d} - {b} * (value + {a}) / {c}")(value) == d - b * (value + a) / c


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.lists(st.sampled_from([*"+-*/()0.9e ", "value"])).map("".join))
def test_any_text_gives_a_map_or_a_formula_error(text):
    with suppress(FormulaError):
        assert parse_formula(text).scale
