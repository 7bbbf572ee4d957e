import math
from datetime import date, timedelta

import pytest

READING = {"type": "float", "unit": "celsius", "kind": "absolute"}
RISE = {"type": "float", "unit": "celsius", "kind": "delta", "reference": "ambient"}
MASS = {"type": "float", "unit": "kg"}
MONEY = {"type": "decimal", "places": 2, "unit": "usd"}


def fahrenheit(celsius):
    return round(celsius * 1.8 + 32, 2)


def with_history(vendor, field, middle, spread, rows=60, months=3, **connector):
    vendor.declare({"v": field}, **connector)
    sent = [vendor.normal(middle, spread, rows) for _ in range(months)]
    for values in sent:
        vendor.send(v=values)
    return [value for values in sent for value in values]


@pytest.mark.parametrize(
    ("field", "middle", "spread", "change", "words"),
    [
        (READING, 24, 3, fahrenheit, "looks like fahrenheit: median 7"),
        (READING, -18, 1, lambda v: round(v + 273.15, 2), "looks like kelvin"),
        (READING, 24, 3, lambda v: round(v * 10), "tenths of celsius"),
        (READING | {"range": [-40, 50]}, 24, 3, fahrenheit, "looks like fahrenheit"),
        (MASS, 30, 6, lambda v: round(v / 0.45359237, 3), "looks like lb"),
        (MONEY, 500, 100, lambda v: round(v * 100), "minor units"),
        (MONEY, 5000, 900, lambda v: round(v / 1000, 4), "thousands of usd"),
        (MONEY, 500, 100, lambda v: -v, "the opposite sign"),
        (RISE, 8, 2, fahrenheit, "converted to fahrenheit as a reading"),
        (RISE, 8, 2, lambda v: round(v - 273.15, 2), "in kelvin that was converted to celsius"),
        (RISE, 10, 2, lambda v: round(v - 160 / 9, 3), "in fahrenheit that was converted"),
        (READING, -18, 1, lambda v: -v, "the opposite sign"),
        ({"type": "float"}, 50, 9, lambda v: round(v * 100), "hundredths"),
    ],
)
def test_a_change_is_named_and_its_line_mends_it(vendor, field, middle, spread, change, words):
    before = with_history(vendor, field, middle, spread)
    true = vendor.normal(middle, spread)
    message = vendor.held(vendor.send(v=list(map(change, true))), "suspected_unit", "v")
    assert words in message
    assert "changes: [{from: 2024-04-01, " in message
    vendor.mends(message, "v", before + true, error=0.006)


def test_a_declared_factor_survives_the_change(vendor):
    declared = {"v": {"unit": "celsius", "factor": 0.1}}
    before = with_history(vendor, READING, 240, 30, unit_declarations=declared)
    true = vendor.normal(24, 3)
    name = vendor.send(v=[round(fahrenheit(one) * 10, 1) for one in true])
    expected = [one / 10 for one in before] + true
    vendor.mends(vendor.held(name, "suspected_unit", "v"), "v", expected, error=0.006)


def test_records_that_name_the_wrong_unit(vendor):
    vendor.declare({"v": READING}, unit_declarations={"v": {"from_field": "unit"}})
    true = [vendor.normal(24, 3) for _ in range(3)]
    vendor.send(v=true[0], unit=["C"] * 60)
    assert vendor.published(vendor.send(v=list(map(fahrenheit, true[1])), unit=["F"] * 60)) == []
    name = vendor.send(v=list(map(fahrenheit, true[2])), unit=["C"] * 60)
    expected = [one for values in true for one in values]
    vendor.mends(vendor.held(name, "suspected_unit", "v"), "v", expected, error=0.006)


def test_frost_is_no_flipped_sign(vendor):
    with_history(vendor, READING, 7, 2, months=5)
    vendor.published(vendor.send(v=vendor.normal(-7, 2)))


def test_a_second_change_joins_the_first(vendor):
    expected = with_history(vendor, READING, 24, 3, months=1)
    for change in (fahrenheit, float):
        true = vendor.normal(24, 3)
        expected += true
        message = vendor.held(vendor.send(v=list(map(change, true))), "suspected_unit", "v")
        vendor.mends(message, "v", expected, error=0.006)


def test_a_snapshot_is_mended_by_delivery(vendor):
    with_history(vendor, READING, 24, 3, months=1, mode="snapshot")
    true = vendor.normal(24, 3)
    message = vendor.held(vendor.send(v=list(map(fahrenheit, true))), "suspected_unit", "v")
    assert "from_delivery" in message
    vendor.mends(message, "v", true, error=0.006)


@pytest.mark.parametrize(("rows", "months"), [(1, 8), (3, 1), (9000, 1)])
def test_small_and_large_deliveries_are_checked(vendor, rows, months):
    with_history(vendor, READING, 21, 1, rows, months)
    vendor.send(v=vendor.normal(25, 1, rows))
    name = vendor.send(v=[fahrenheit(one) for one in vendor.normal(22, 1, rows)])
    assert "fahrenheit" in vendor.held(name, "suspected_unit", "v")


@pytest.mark.parametrize(
    ("field", "rows", "value"),
    [
        pytest.param(
            READING, 30, lambda c, m: c.gauss(9 + 14 * math.sin(m / 1.91), 4), id="seasons"
        ),
        pytest.param(MONEY, 60, lambda c, m: c.lognormvariate(5, 1) * 1.15**m, id="growth"),
        pytest.param(MONEY, 60, lambda c, m: c.lognormvariate(5, 1) * (1 + (m == 11)), id="a peak"),
        pytest.param(MONEY, 1, lambda c, _: c.lognormvariate(5, 1.5), id="single orders"),
        pytest.param(MASS, 30, lambda c, _: c.expovariate(1) * (c.random() < 0.15), id="zeros"),
        pytest.param(MONEY, 30, lambda c, _: c.gauss(0, 300), id="credits and debits"),
        pytest.param(MONEY, 25, lambda c, _: c.choice([4.99, 19.99] * 20 + [999.99]), id="prices"),
    ],
)
def test_ordinary_change_is_published(vendor, field, rows, value):
    vendor.declare({"v": field})
    for month in range(18):
        vendor.send(v=[round(value(vendor.chance, month), 2) for _ in range(rows)])
    assert [one["status"] for one in vendor.site.run().values()] == ["published"] * 18


def test_a_running_number_may_start_again(vendor):
    vendor.declare({"n": {"type": "integer"}})
    for month in range(6):
        vendor.send(n=range(month * 500, month * 500 + 500))
    assert vendor.published(vendor.send(n=range(500))) == []


def test_quiet_weekends_are_no_change_of_unit(vendor):
    vendor.declare({"v": MONEY})
    for day in (date(2024, 1, 1) + timedelta(days) for days in range(16)):
        name = vendor.send(day=[day] * 30, v=vendor.amounts(100 if day.weekday() > 4 else 900, 30))
    assert vendor.published(name) == []


def test_a_shift_that_nothing_explains_holds_only_if_it_is_vast(vendor):
    with_history(vendor, MONEY, 500, 50, months=6)
    assert vendor.published(vendor.send(v=vendor.normal(1700, 170))) == ["level_shift"]
    assert "zero in every row" in vendor.held(vendor.send(v=[0] * 60), "level_shift", "v")


def test_the_digits_show_a_conversion_that_the_level_cannot(vendor):
    vendor.declare({"v": MASS})
    for middle in (24, 26, 18, 28, 21, 31, 24):
        vendor.send(v=vendor.amounts(middle))
    name = vendor.send(v=[round(one / 0.45359237, 2) for one in vendor.amounts(22)])
    assert "looks like lb" in vendor.held(name, "suspected_unit", "v")
    assert vendor.published(vendor.send(v=vendor.amounts(24))) == []


def test_a_lasting_change_stays_held_as_the_seasons_turn(vendor):
    vendor.declare({"v": READING})
    for middle in (20, 23, 25):
        vendor.send(v=vendor.normal(middle, 3))
    statuses = []
    for middle in (24, 19, 13, 7, 1, -2):
        name = vendor.send(v=[fahrenheit(one) for one in vendor.normal(middle, 3, places=5)])
        statuses.append(vendor.site.run(exit=1)[name]["status"])
    assert statuses == ["held"] * 6
    assert vendor.published(vendor.send(v=vendor.normal(0, 3))) == []


@pytest.mark.parametrize("months", [0, 2])
def test_a_switch_partway_is_mended_from_its_day(vendor, months):
    before = with_history(vendor, READING, 24, 2, 56, months)
    true = vendor.normal(24, 2, 56)
    name = vendor.send(v=true[:30] + [fahrenheit(one) for one in true[30:]])
    message = vendor.held(name, "suspected_unit", "v")
    assert "fahrenheit from row 31 on" in message
    vendor.mends(message, "v", before + true, error=0.006)


def test_a_file_that_is_grouped_by_site_is_no_switch(vendor):
    vendor.declare({"v": READING})
    for month in (1, 2, 3):
        days = [date(2024, month, day) for day in range(1, 29)] * 2
        name = vendor.send(day=days, v=vendor.normal(4, 1, 28) + vendor.normal(39, 1.8, 28))
    assert vendor.published(name) == []


def test_scattered_rows_in_another_unit_are_held(vendor):
    with_history(vendor, READING, 24, 2)
    values = vendor.normal(24, 2)
    values[3::10] = map(fahrenheit, values[3::10])
    message = vendor.held(vendor.send(v=values), "suspected_unit", "v")
    assert "fahrenheit in 10% of rows, such as row 4" in message


def test_one_large_order_is_no_change(vendor):
    with_history(vendor, MONEY, 500, 100)
    assert vendor.published(vendor.send(v=[*vendor.normal(500, 100), 51000])) == []


def test_held_data_stays_out_of_the_baseline_until_it_is_approved(vendor):
    site = vendor.site
    with_history(vendor, MONEY, 500, 100)
    names = [vendor.send(v=vendor.normal(50000, 9000)) for _ in range(5)]
    reports = site.run(exit=1)
    assert [reports[name]["status"] for name in names] == ["held"] * 5
    site.cli("reject", f"in/{names[0]}")
    assert site.run()[names[1]]["status"] == "held"
    site.cli("approve", f"in/{names[1]}", "--reason", "wholesale now", "--by", "sam")
    assert vendor.published(vendor.send(v=vendor.normal(50000, 9000))) == []
    assert len(vendor.values("v")) == 60 * 8
    assert "wholesale now" in str(site.project.table("ledger").to_dicts())
    name = vendor.send(v=[round(one * 100) for one in vendor.normal(50000, 9000)])
    assert "minor units" in vendor.held(name, "suspected_unit", "v")


@pytest.mark.parametrize(
    ("gates", "codes"),
    [({"max_shift": 40}, []), ({"never_hold": ["suspected_unit"]}, ["suspected_unit"])],
)
def test_a_fields_gates_leave_the_other_fields_alone(vendor, gates, codes):
    vendor.declare({"v": READING, "w": READING})
    vendor.send(v=vendor.normal(24, 3), w=vendor.normal(24, 3))
    name = vendor.send(v=vendor.normal(75, 5), w=vendor.normal(24, 3))
    vendor.held(name, "suspected_unit", "v")
    vendor.declare({"v": READING | {"gates": gates}, "w": READING})
    assert vendor.published(name) == codes
    vendor.held(
        vendor.send(v=[None] * 2 + [24] * 58, w=vendor.normal(75, 5)), "suspected_unit", "w"
    )
