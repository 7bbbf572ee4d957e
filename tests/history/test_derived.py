import random
from decimal import Decimal
from fractions import Fraction

import pytest

from hypernorm.errors import ContractError

READING = {"type": "float", "unit": "celsius", "kind": "absolute"}
INPUTS = {
    "hot": READING | {"unit": "fahrenheit"},
    "cold": READING,
    "wall": {"type": "float", "unit": "cm"},
    "span": {"type": "float", "unit": "min"},
    "line": {"type": "float", "unit": "barg"},
    "air": {"type": "float", "unit": "kPa"},
}
RECORD = {"hot": 95, "cold": 25, "wall": 50, "span": 30, "line": 2, "air": 100}
DELTA = {"unit": "kelvin", "kind": "delta", "reference": "cold"}


@pytest.fixture
def deriving(project_for):
    def deriving(inputs=INPUTS, **field):
        declared = {name: one["unit"] for name, one in inputs.items() if "unit" in one}
        return project_for(inputs | {"out": {"type": "float", **field}}, unit_declarations=declared)

    return deriving


@pytest.mark.parametrize(
    ("formula", "field", "expected"),
    [
        ("hot - cold", DELTA, 10),
        ("(hot - cold) / wall", {"unit": "K/m", "kind": "gradient", "direction": "in"}, 20),
        ("(hot - cold) / span", {"unit": "degF/h", "kind": "rate"}, 36),
        ("cold + (hot - cold) / 2", {"unit": "kelvin", "kind": "absolute"}, 303.15),
        ("wall / span", {"unit": "m/h"}, 1),
    ],
)
def test_the_algebra_of_kinds(deriving, formula, field, expected):
    value = deriving(derive=formula, **field).normalize_record(RECORD).values["out"]
    assert value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("formula", "field", "message"),
    [
        ("hot + cold", READING, "adds"),
        ("hot / 2", READING, "cannot be multiplied or divided"),
        ("hot - cold", READING, "kind: delta"),
        ("(hot - cold) / span", {"unit": "K/m", "kind": "gradient", "direction": "in"}, "differ"),
        ("line - air", {"unit": "kPa"}, "Gauge and absolute"),
        ("line", {"unit": "kPa"}, "Gauge and absolute"),
        ("out", {}, "itself"),
        ("hott - cold", DELTA, 'Did you mean "hot"'),
    ],
)
def test_what_makes_no_sense_is_refused(deriving, formula, field, message):
    with pytest.raises(ContractError, match=message):
        deriving(derive=formula, **field)


def test_a_missing_input_gives_null_and_a_bad_one_only_its_own_fault(deriving):
    project = deriving(derive="wall / span", unit="m/h")
    result = project.normalize([RECORD | {"span": span} for span in (None, "x", 0)])
    assert [row["out"] for row in result.accepted] == [None]
    assert [[one["field"] for one in row["reasons"]] for row in result.quarantined] == [
        ["span"],
        ["out"],
    ]


@pytest.mark.parametrize(
    ("unit", "target", "factor"),
    [
        ("lb", "kg", Fraction("0.45359237")),
        (
            "psi",
            "kPa",
            Fraction("0.45359237") * Fraction("9.80665") / Fraction("0.0254") ** 2 / 1000,
        ),
        ("L", "gallons_us", 1 / Fraction("3.785411784")),
    ],
)
def test_decimals_are_exact_at_any_usual_size(deriving, unit, target, factor):
    seeded, exact = random.Random(5), {"type": "decimal", "places": 4}
    inputs = {name: exact | {"unit": unit} for name in "ab"}
    records = [
        {name: str(Decimal(seeded.randrange(10**digits)).scaleb(-4)) for name in "ab"}
        for digits in range(1, 15)
        for _ in range(10)
    ]
    rows = deriving(inputs, derive="a - b", unit=target, **exact).normalize(records).accepted
    assert [Fraction(row["out"]) for row in rows] == [
        round((Fraction(one["a"]) - Fraction(one["b"])) * factor, 4) for one in records
    ]


def test_gauge_pressure_converts_only_through_an_atmosphere(project_for):
    def project(**declaration):
        return project_for({"p": INPUTS["air"]}, unit_declarations={"p": declaration})

    with pytest.raises(ContractError, match="gauge"):
        project(unit="barg")
    records = [{"p": 2, "unit": "barg"}, {"p": 2, "unit": "bar"}]
    result = project(from_field="unit").normalize(records)
    assert [row["p"] for row in result.accepted] == [200]
    assert result.quarantined[0]["reasons"][0]["code"] == "wrong_dimension"
    result = project(from_field="unit", atmosphere="101.325 kPa").normalize(records)
    assert [row["p"] for row in result.accepted] == [301.325, 200]
