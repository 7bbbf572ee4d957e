import pytest

READING = {"type": "float", "unit": "celsius", "kind": "absolute"}
MASS = {"type": "float", "unit": "kg"}
MONEY = {"type": "decimal", "places": 2, "unit": "usd"}


@pytest.mark.parametrize(
    ("field", "middle", "spread", "marker"),
    [
        pytest.param(READING, 20, 3, -9999, id="below absolute zero"),
        pytest.param(READING, 10, 12, -99, id="a wide range"),
        pytest.param(READING, 20, 3, 999.9, id="high"),
        pytest.param(READING, 20, 3, 0, id="zero"),
        pytest.param(MASS, 30, 5, -1, id="another sign"),
        pytest.param(MONEY, 0, 6000, -9999, id="among the values"),
    ],
)
def test_a_new_marker_is_held_and_its_line_makes_it_null(vendor, field, middle, spread, marker):
    vendor.declare({"v": field}, null_values=["n/a"])
    before, values = (vendor.normal(middle, spread, 100) for _ in range(2))
    vendor.send(v=["n/a", *before])
    values[5::25] = [marker] * 4
    message = vendor.held(vendor.send(v=["n/a", *values]), "suspected_sentinel", "v")
    expected = [None, *before, None, *(None if one == marker else one for one in values)]
    vendor.mends(message, "v", expected, error=1e-9)


def test_one_marker_in_a_large_first_delivery(vendor):
    vendor.declare({"v": MASS})
    values = vendor.amounts(20, 9000)
    values[7001] = -9999
    assert "row 7,002" in vendor.held(vendor.send(v=values), "suspected_sentinel", "v")


@pytest.mark.parametrize(
    ("field", "extra"),
    [
        pytest.param(MONEY, [999], id="one price"),
        pytest.param(MONEY, [2500] * 4, id="a dear product"),
        pytest.param(MONEY, [-10] * 4, id="discounts"),
        pytest.param(READING, [48.5], id="a hot hour"),
    ],
)
def test_real_extremes_are_published(vendor, field, extra):
    vendor.declare({"v": field})
    vendor.send(v=vendor.normal(25, 4))
    vendor.published(vendor.send(v=extra + vendor.normal(25, 4)))
