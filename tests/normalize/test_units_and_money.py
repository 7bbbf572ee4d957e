from decimal import Context, Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

USD = {"type": "decimal", "places": 2, "unit": "usd"}
READING = {"type": "float", "unit": "celsius", "kind": "absolute"}
IN_POUNDS = {"unit_declarations": {"v": "lb"}}
WIDE = Context(prec=60)


def test_readings_take_an_offset_and_differences_do_not(convert):
    fahrenheit = {"unit_declarations": {"v": "F"}}
    assert convert(READING, ["77", "-40", "-460"], **fahrenheit) == [25, -40, "out_of_range"]
    rise = READING | {"kind": "delta", "reference": "ambient"}
    assert convert(rise, ["18", "-900"], **fahrenheit) == [10, -500]


def test_a_unit_in_each_record(convert):
    declared = {"v": {"from_field": "uom", "tokens": {"GAL": "gallons_uk"}}}
    units = ["GAL", " ml ", "gal", "kg", None, None, "junk"]
    got = convert(
        {"type": "decimal", "unit": "liters"},
        ["1", "500", "1", "1", "1", "", "x"],
        others={"uom": (None, units)},
        unit_declarations=declared,
    )
    faults = ["unknown_unit", "wrong_dimension", "unknown_unit", None, "bad_number+unknown_unit"]
    assert got == [Decimal("4.54609"), Decimal("0.5"), *faults]


def test_own_units_and_written_rules(convert):
    rule = {"source_unit": "lb", "method": "multiply", "factor": "0.453592"}
    got = convert(
        {"type": "decimal", "unit": "kg", "conversion_rules": [rule]},
        ["2", "10"],
        top={"units": {"pallet": {"equals": "750 kg", "aliases": ["plt"]}}},
        others={"uom": (None, ["plt", "pounds"])},
        unit_declarations={"v": {"from_field": "uom"}},
    )
    assert got == [1500, Decimal("4.53592")]


@pytest.fixture(scope="module")
def in_dollars(convert):
    def converted(*records, top=(), field=USD, **declared):
        days, amounts, codes = zip(*(record.split() for record in records), strict=True)
        others = {"day": ({"type": "date"}, days), "ccy": (None, codes)}
        declarations = {"v": {"from_field": "ccy", **declared}}
        return convert(field, amounts, top, others, unit_declarations=declarations)

    return converted


def test_published_ecb_rates(in_dollars):
    # Dollars per euro: 1.0945, 1.0705, and 1.0892 on the Friday. Pounds per euro: 0.84638.
    got = in_dollars("2024-01-15 1200 EUR", "2024-06-28 1000 gbp", "2024-03-17 1200 EUR")
    assert got == [Decimal("1313.40"), Decimal("1264.80"), Decimal("1307.04")]


def test_half_a_cent_goes_to_the_even_one(in_dollars):
    got = in_dollars("2024-01-15 10 EUR", "2024-01-15 30 EUR", "2024-01-15 -10 EUR")
    assert got == [Decimal("10.94"), Decimal("32.84"), Decimal("-10.94")]


def test_minor_units_and_sub_unit_codes(in_dollars):
    assert in_dollars("2024-06-28 100000 GBp") == [Decimal("1264.80")]
    got = in_dollars("2024-07-11 1500 usd", "2024-07-11 1000000 JPY", minor_units=True)
    assert got == [15, Decimal("6189.06")]


def test_a_fixed_euro_rate(in_dollars):
    assert in_dollars("2024-01-15 195583 DEM", field=USD | {"unit": "eur"}) == [100_000]


def test_missing_rates_and_independent_faults(in_dollars):
    records = ["2024-01-15 5 RUB", "2099-01-01 5 EUR", "2099-01-01 5 USD", "2024-01-15 5 ZZZ"]
    got = in_dollars(*records, "never 5 EUR", "never x EUR")
    assert got == ["no_rate", "no_rate", 5, "unknown_currency", "bad_date", "bad_number+bad_date"]


def test_the_previous_days_rate(in_dollars):
    assert in_dollars("2024-01-16 1200 EUR", top={"rate_day": "previous"}) == [Decimal("1313.40")]


def test_own_table_and_the_advice_of_no_rate(site):
    fields = {"day": {"type": "date"}, "v": USD}
    site.contract(fields, unit_declarations={"v": "aed"})
    site.put("in.csv", "day,v\n2025-01-02,367.25\n")
    assert "rates: {table: rates.csv}" in site.cli("normalize", "in.csv", exit=1)
    site.put("rates.csv", "date,from,to,rate\n2025-01-01,USD,AED,3.6725\n")
    site.contract(fields, {"rates": {"table": "rates.csv"}}, unit_declarations={"v": "aed"})
    assert site.project.normalize("in.csv").accepted["v"].to_list() == [100]


def test_a_float_does_not_depend_on_the_other_rows(convert):
    for others in ([], ["1"], ["(19.99)"]):
        got = convert({"type": "float", "unit": "kg"}, ["0.75", *others], **IN_POUNDS)
        assert got[0] == 0.3401942775


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(-(10**17), 10**17), st.integers(3, 16)), min_size=5))
def test_amounts_beside_half_a_cent_round_exactly(in_dollars, cases):
    rate = Fraction("1.0705") / Fraction("0.84638")
    amounts = [
        Decimal(round((cents + Fraction(1, 2)) / 100 / rate * 10**places)).scaleb(-places, WIDE)
        for cents, places in cases
    ]
    expected = [Decimal(round(Fraction(one) * rate * 100)).scaleb(-2) for one in amounts]
    assert in_dollars(*(f"2024-06-28 {one:f} GBP" for one in amounts)) == expected
