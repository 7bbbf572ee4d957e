import pytest

from hypernorm.units import Catalog
from hypernorm.units.token_list import TokenList

catalog = Catalog()


@pytest.mark.parametrize(
    ("token", "first"),
    [
        ("K", ["celsius", "fahrenheit", "kelvin"]),
        ("m/s", ["km/h", "mph", "m/s", "knots"]),
        ("degC/min", ["degC/min", "degF/min"]),
        ("W/m2", ["kW/m2", "W/m2"]),
        ("L/h", ["m3/h", "L/min", "US gpm"]),
        ("kWh/100km", ["kWh/100km", "Wh/100km"]),
        ("1/m", ["1/m", "1/ft"]),
        ("psig", ["barg", "psig"]),
    ],
)
def test_the_most_common_come_first(token, first):
    found = catalog.alternatives(catalog.resolve(token))
    assert list(found[: len(first)]) == [catalog.resolve(other) for other in first]


@pytest.mark.parametrize("divisor", ["", "/h", "/m", "/kg", "/L", "/m2/K"])
def test_all_are_distinct_and_in_the_same_dimension(divisor):
    for listed in {unit.dimension: unit for unit in TokenList().listed_units()[::-1]}.values():
        unit = catalog.resolve(listed.name + divisor)
        found = catalog.alternatives(unit)
        assert {other.dimension for other in found} <= {unit.dimension}
        assert len({(other.scale, other.offset) for other in found}) == len(found)


def test_a_dimension_of_the_contract_has_none():
    own = Catalog()
    own.define("piece", None)
    assert own.alternatives(own.resolve("piece/h")) == ()
