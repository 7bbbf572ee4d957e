import pytest

READING = {"type": "float", "unit": "celsius", "kind": "absolute"}
MASS = {"type": "float", "unit": "kg"}
MONEY = {"type": "decimal", "places": 2, "unit": "usd"}


def declare(vendor, field, **units):
    mappings = {"day": "day", "v": "v"}
    connectors = {
        name: {"source": f"{name}/*", "field_mappings": mappings, "unit_declarations": {"v": unit}}
        for name, unit in units.items()
    }
    fields = {"day": {"type": "date"}, "v": field}
    vendor.site.write_contract({"canonical_fields": fields, "connectors": connectors})


def send(vendor, connector, values):
    vendor.months = 0
    return vendor.send(connector, v=values)


def test_a_first_delivery_is_compared_with_the_published_ones(vendor):
    declare(vendor, READING, a="celsius", b="celsius", c="celsius")
    vendor.published(send(vendor, "a", first := vendor.normal(24, 3)))
    true = vendor.normal(23, 3)
    names = [send(vendor, one, [round(v * 1.8 + 32, 2) for v in true]) for one in "bc"]
    reports = vendor.site.run(exit=1)
    # Two that are wrong in the same way do not vouch for each other.
    for connector, name in zip("bc", names, strict=True):
        message = vendor.message(reports[name], "suspected_unit", "v")
        assert "looks like fahrenheit" in message
        assert "from a" in message
        vendor.follow(message, connector)
    vendor.site.run()
    assert vendor.values("v") == pytest.approx(first + true + true)


@pytest.mark.parametrize("order", ["wrong a b c", "a b c wrong", "wrong a", "a wrong"])
def test_in_a_first_run_the_order_of_the_connectors_decides_nothing(vendor, order):
    units = {"wrong": "celsius", "a": "fahrenheit", "b": "celsius", "c": "kelvin"}
    middles = {"wrong": (75, 5), "a": (75, 5), "b": (24, 3), "c": (297, 3)}
    declare(vendor, READING, **{name: units[name] for name in order.split()})
    names = {name: send(vendor, name, vendor.normal(*middles[name])) for name in order.split()}
    assert "looks like fahrenheit" in vendor.held(names["wrong"], "suspected_unit", "v")


def test_cents_in_another_currency(vendor):
    declare(vendor, MONEY, a="usd", b="eur")
    send(vendor, "a", vendor.amounts())
    name = send(vendor, "b", [round(one * 100) for one in vendor.amounts()])
    message = vendor.held(name, "suspected_unit", "v")
    assert message.endswith("{v: {unit: eur, minor_units: true}}")


def test_grams_are_held_where_two_vendors_agree(vendor):
    declare(vendor, MASS, a="kg", b="kg", c="kg")
    for name in "ab":
        send(vendor, name, vendor.amounts(20, 200))
    name = send(vendor, "c", [round(one * 1000) for one in vendor.amounts(20, 200)])
    assert "looks like g:" in vendor.held(name, "suspected_unit", "v")


@pytest.mark.parametrize(
    ("field", "usual", "own"),
    [
        pytest.param(MONEY, (40, 9), (4000, 900), id="wholesale"),
        pytest.param(MASS, (10, 2), (22, 4), id="heavier parcels"),
        pytest.param(READING, (19, 2), (-19, 2), id="a freezer"),
        pytest.param(READING, (2.5, 0.3), (25, 3), id="a warehouse"),
    ],
)
def test_vendors_may_differ(vendor, field, usual, own):
    declare(vendor, field, **dict.fromkeys("abc", field["unit"]))
    for name in "ab":
        send(vendor, name, vendor.normal(*usual, places=2))
    vendor.published(send(vendor, "c", vendor.normal(*own, places=2)))


def test_a_new_connector_without_a_readable_file_keeps_nobody_waiting(vendor):
    declare(vendor, READING, **dict.fromkeys("abcde", "celsius"))
    vendor.site.put("b/broken.csv", "other\n1\n")
    vendor.site.put("c/empty.csv", "day,v\n")
    for name in "ae":
        send(vendor, name, vendor.normal(24, 3))
    vendor.site.run(exit=1)
    assert len(vendor.values("v")) == 120
