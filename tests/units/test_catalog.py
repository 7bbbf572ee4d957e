import pickle
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypernorm.units import Catalog, UnitError, conversion

CATALOG = Catalog()


def resolve(token, field=None):
    return CATALOG.resolve(token, field and CATALOG.resolve(field))


def refusal(token, field=None):
    with pytest.raises(UnitError) as caught:
        resolve(token, field)
    return caught.value


@pytest.mark.parametrize(
    ("name", "spellings"),
    {
        "celsius": "C|c|Deg C|deg. C|DEGC|deg_C|°C|ºC|˚C|℃|° C|degrees Celsius| Celsius ",
        "fahrenheit": "F|degF|degrees F|℉|FAHRENHEIT",
        "kelvin": "K|k|\u212a|Kelvin",
        "kg": "KG|Kg|kgs|Kilogrammes|㎏|(kg)",
        "lb": "lbs|LBS|lbs.|Pounds",
        "oz": "oz|ounces",
        "ug": "µg|μg|mcg",
        "ohm": "\u2126|\u03a9|Ohms",
        "kWh": "KWH|kwh|kW·h|kW-h|kilowatt-hours",
        "gallons_us": "gallons_us|US gal|gal (US)|U.S. gallons",
        "barg": "bar(g)|BARG|bar g",
        "psi": "PSI|psia|pounds per square inch",
        "percent": "%|per cent|Percent",
        "ft2": "sq ft|Sq. Ft.|ft²|square feet|SQFT",
        "m3/h": "m³/h|m^3/h|m**3/hr|m3 / h|m3 h-1|cubic metres per hour|cbm/h",
        "m/s": "m s-1|m·s⁻¹|m.s^-1|ms-1|meters per second|m_per_s",
        "m/s2": "m/s²|m s-2|metres per second squared",
        "mi/h": "mph|MPH|miles per hour|Miles Per Hour",
        "L/100km": "l/100km|L/100 km|litres per 100 kilometres",
        "W/kelvin/m2": "W/(m2 K)|W/m²K|W/m2/K|W m-2 K-1",
        "N*m": "Nm|N·m|N-m|newton metres",
        "1/min": "/min|per minute|min-1",
    }.items(),
)
def test_vendors_spellings_give_one_unit(name, spellings):
    assert {resolve(spelling) for spelling in spellings.split("|")} == {resolve(name)}
    assert resolve(name).name == name


@pytest.mark.parametrize(
    ("token", "field", "name"),
    [
        ("F", "kelvin", "fahrenheit"),
        ("F", "uF", "farad"),
        ("C", "Ah", "coulomb"),
        ("kt", "m/s", "knot"),
        ("kt", "kg", "kilotonne"),
        ("OZ", "kg", "oz"),
        ("M3/H", "L/s", "m3/h"),
        ("M/S", "mph", "m/s"),
        ("kg/cm²", "bar", "kgf/cm2"),
        ("kg/cm²", "g/m2", "kg/cm2"),
        ("ft-lb", "Nm", "ft*lbf"),
    ],
)
def test_the_field_settles_the_dimension(token, field, name):
    assert resolve(token, field).name == name


@pytest.mark.parametrize(
    ("token", "field", "choices"),
    [
        ("GAL", "L", "gallons_us or gallons_uk"),
        ("gal/min", "L/s", "gallons_us/min or gallons_uk/min"),
        ("kWh/ton", "kWh/t", "kWh/t, kWh/short_ton or kWh/long_ton"),
        ("miles per gallon", None, "mi/gallons_us or mi/gallons_uk"),
        ("oz", "L", "fl_oz_us or fl_oz_uk"),
        ("kt", None, "kilotonne or knot"),
        ("Nm³/h", None, "m3_at_0C/h, m3_at_15C/h or m3_at_20C/h"),
        ("MWH", "kWh", "mWh or MWh"),
        ("mw", "kW", "mW or MW"),
        ("Mpa", "bar", "mPa or MPa"),
        ("ML", "L", "mL or megaliter"),
        ("Mt", "kg", "t or megatonne"),
        ("MG/L", "kg/m3", "mg/L or t/L"),
        ("MM³", "L", "mm3 or million_m3"),
    ],
)
def test_an_ambiguous_token_is_refused_with_its_choices(token, field, choices):
    error = refusal(token, field)
    assert error.code == "unknown_unit"
    assert str(error) == f'"{token}" is ambiguous. Did you mean {choices}?'


@pytest.mark.parametrize(
    ("token", "field"),
    [
        ("liters", "kg"),
        ("gal", "kg"),
        ("N/A", "kg"),
        ("degC/min", "K/m"),
        ("kVA", "kW"),
        ("kvar", "kVA"),
        ("kVAh", "kWh"),
        ("N m", "J"),
        ("J/m3", "Pa"),
        ("L/100km", "m2"),
        ("mL/L", "mg/kg"),
        ("%/s", "Hz"),
        ("Nm3", "m3"),
    ],
)
def test_another_meaning_does_not_convert(token, field):
    error = refusal(token, field)
    assert error.code == "wrong_dimension"
    assert f'"{token}"' in str(error)


@pytest.mark.parametrize(("token", "field"), [("psig", "psia"), ("kPag", "Pa"), ("bar", "barg")])
def test_gauge_pressures_stay_apart(token, field):
    assert "gauge" in str(refusal(token, field))


@pytest.mark.parametrize(
    "token",
    [
        *["", " ", "/", "1", "kg/", "kg//s", "100 kg", "1,5 kg", "L/3km", "m/s-1", "m^99", "sq m2"],
        *["m/(s/kg)", "m/(s per kg)", "K m/m", "m m m m m m", "\ud800", "kg\0", "USD", "nan"],
        pytest.param("(" * 1_000_000, id="huge"),
    ],
)
def test_junk_is_an_unknown_unit_with_a_short_message(token):
    error = refusal(token, "kg")
    assert error.code == "unknown_unit"
    assert len(str(error).encode()) < 200


def test_a_typo_gets_a_suggestion_in_the_fields_dimension():
    assert 'Did you mean "fahrenheit"?' in str(refusal("farenheit", "K"))
    assert "Did you mean" not in str(refusal("farenheit", "kg"))


def test_an_error_survives_pickling():
    error = refusal("gal")
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.code, str(copy)) == (error.code, str(error))


PIECES = ["m", "S", "kg", "gal", "oz", "C", "/", " per ", " ", "2", "-1", "^", "(", ")", "100", "."]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.text() | st.lists(st.sampled_from(PIECES), max_size=8).map("".join),
    st.sampled_from([None, "kg", "m/s", "celsius"]),
)
def test_any_text_gives_a_unit_whose_name_resolves_to_it_or_a_unit_error(token, field):
    try:
        unit = resolve(token, field)
    except UnitError:
        return
    assert CATALOG.resolve(unit.name, unit) == unit


@pytest.mark.parametrize(
    ("token", "kinds", "involves_temperature"),
    [
        ("celsius", "absolute delta", True),
        ("degF/ft", "gradient", True),
        ("K/s", "rate", True),
        ("W/(m2 K)", "absolute delta gradient rate", True),
        ("m/s", "absolute delta gradient rate", False),
        ("kg", "absolute delta", False),
    ],
)
def test_kinds(token, kinds, involves_temperature):
    unit = resolve(token)
    assert unit.kinds == frozenset(kinds.split())
    assert unit.involves_temperature is involves_temperature


@pytest.fixture
def warehouse():
    catalog = Catalog()
    catalog.define("pallet", "750 kg", ["plt"])
    catalog.define("piece", None, ["pcs", "PCS"])
    catalog.define("dozen", "12 piece")
    catalog.define("can", "1/3 L")
    catalog.define("decidegree", "0.1 celsius")
    catalog.define("mSv", None)
    return catalog


@pytest.mark.parametrize(
    ("token", "field", "one"),
    [
        ("PLT", "t", "0.75"),
        ("dozen per minute", "pcs/h", "720"),
        ("kg/dozen", "g/piece", "250/3"),
        ("can", "mL", "1000/3"),
        ("decidegree", "kelvin", "273.25"),
    ],
)
def test_own_units_convert(warehouse, token, field, one):
    target = warehouse.resolve(field)
    assert conversion(warehouse.resolve(token, target), target, "absolute")(1) == Fraction(one)


def test_own_units_keep_to_their_dimension_their_case_and_their_catalog(warehouse):
    with pytest.raises(UnitError, match="measures piece"):
        warehouse.resolve("dozen", warehouse.resolve("kg"))
    with pytest.raises(UnitError):
        warehouse.resolve("MSV")
    assert refusal("pallet").code == "unknown_unit"


@pytest.mark.parametrize(
    ("name", "equals", "aliases", "says"),
    [
        ("KG", "1 lb", [], "already means"),
        ("m3", None, [], "already means"),
        ("box", "2 kg", ["plt"], "already means"),
        ("gal", "1 gallons_us", [], "vendors"),
        ("box/h", None, [], "cannot name"),
        ("", None, [], "cannot name"),
        ("mass", None, [], "names a dimension"),
        ("box", "2 gal", [], "gallons_us"),
        ("box", "2 box", [], "not a known unit"),
        *[("box", bad, [], "positive") for bad in ("0 kg", "-1 kg", "1/0 kg", "1,5 kg", "12", "")],
    ],
)
def test_a_bad_definition_is_refused_whole(warehouse, name, equals, aliases, says):
    with pytest.raises(UnitError, match=says):
        warehouse.define(name, equals, aliases)
    warehouse.define("box", "2 kg")
