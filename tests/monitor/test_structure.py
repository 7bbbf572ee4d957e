from datetime import UTC, date, datetime, timedelta

import pytest

TEXT = {"type": "string"}
MONEY = {"type": "decimal", "places": 2, "unit": "usd"}
READING = {"type": "float", "unit": "celsius", "kind": "absolute"}


def names(rows=60):
    return [f"customer {row % 17}" for row in range(rows)]


def test_a_new_column_is_a_note_once(vendor):
    vendor.declare({"name": TEXT})
    vendor.send(name=names())
    assert vendor.published(vendor.send(name=names(), colour=["red"] * 60)) == ["new_columns"]
    assert vendor.published(vendor.send(name=names(), colour=["red"] * 60)) == []


@pytest.mark.parametrize("way", ["gone", "optional", "left empty"])
def test_a_rename_is_paired_and_its_line_mends_it(vendor, way):
    optional = ["revenue"] * (way == "optional")
    vendor.declare({"name": TEXT, "revenue": MONEY}, optional_fields=optional)
    before, after = vendor.amounts(), vendor.amounts()
    vendor.send(name=names(), revenue=before)
    old = {"revenue": [None] * 60} if way == "left empty" else {}
    name = vendor.send(name=names(), colour=["red"] * 60, **old, **{"Revenue: net": after})
    message = vendor.held(name, "suspected_rename", "revenue")
    vendor.mends(message, "revenue", before + after, error=1e-9)


def test_an_optional_column_may_be_missing(vendor):
    vendor.declare({"name": TEXT, "revenue": MONEY}, optional_fields=["revenue"])
    vendor.send(name=names(), revenue=vendor.amounts())
    vendor.published(vendor.send(name=names()))


def test_lost_fields_with_values_that_do_not_parse_are_a_restructure(vendor):
    vendor.declare({"name": TEXT, "revenue": MONEY})
    vendor.send(name=names(), revenue=vendor.amounts())
    name = vendor.send(revenue=names(), a=range(60), b=["x"] * 60)
    assert "hypernorm infer" in vendor.held(name, "restructured")


@pytest.mark.parametrize(
    ("values", "code", "words"),
    [
        ([None] * 60, "turned_null", "null in all 60 rows"),
        (names(40) + [None] * 20, "turned_null", "null in the last 20 rows"),
        ([None] * 29 + ["a"] + [None] * 29 + ["b"], "coverage_dropped", "3% of rows"),
    ],
)
def test_a_field_that_turns_null_holds_but_not_in_a_first_delivery(vendor, values, code, words):
    vendor.declare({"name": TEXT, "other": TEXT})
    assert vendor.published(vendor.send(name=names(), other=[None] * 60)) == ["empty_field"]
    assert words in vendor.held(vendor.send(name=values, other=names()), code, "name")


def test_null_rows_in_a_first_delivery_are_no_rename(vendor):
    vendor.declare({"name": TEXT})
    name = vendor.send(name=names(40) + [None] * 20, colour=["red"] * 60)
    assert "turned_null" in vendor.published(name)


def test_the_newest_rows_may_come_first(vendor):
    vendor.declare({"name": TEXT})
    vendor.send(name=names(28))
    days = [date(2024, 2, day) for day in range(28, 0, -1)]
    name = vendor.send(day=days, name=[None] * 10 + names(18))
    assert "null in the first 10 rows" in vendor.held(name, "turned_null", "name")


def test_a_sparse_field_can_turn_null_too(vendor):
    vendor.declare({"name": TEXT})
    for _ in range(2):
        vendor.send(name=[None, None, None, "a"] * 25)
    vendor.held(vendor.send(name=[None] * 100), "turned_null", "name")


@pytest.mark.parametrize(
    "deliveries",
    [
        pytest.param([names(45) + [None] * 15] * 3, id="open orders at the end"),
        pytest.param([["a"] + [None] * 59, [None] * 60, names(), [None] * 60], id="snow"),
        pytest.param([names(2), names(2), [None] * 2], id="two rows"),
    ],
)
def test_nulls_that_are_usual_are_published(vendor, deliveries):
    vendor.declare({"name": TEXT})
    vendor.published([vendor.send(name=values) for values in deliveries][-1])


@pytest.mark.parametrize(
    ("counts", "holds"),
    [
        ([200, 204, 198, 201, 90], True),
        ([150, 380, 240, 310, 12], True),
        ([200, 200, 0], True),
        ([200, 204, 198, 201, 160], False),
        ([18, 47, 30, 55, 9, 4], False),
        ([8, 9, 8, 9, 1], False),
    ],
)
def test_a_collapse_in_rows(vendor, counts, holds):
    vendor.declare({"name": TEXT})
    name = [vendor.send(name=names(count)) for count in counts][-1]
    if holds:
        assert f"has {counts[-1]} rows" in vendor.held(name, "row_count_collapsed")
    else:
        vendor.published(name)


def test_a_first_delivery_may_be_the_whole_history(vendor):
    vendor.declare({"name": TEXT})
    vendor.send(name=names(900))
    vendor.published(vendor.send(day=["2024-01-29"] * 30, name=names(30)))


def test_quiet_weekends_do_not_hide_a_cut_weekday(vendor):
    vendor.declare({"at": {"type": "timestamp"}})
    for day in (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days) for days in range(16)):
        rows = 20 if day.weekday() > 4 else 240
        times = [day + timedelta(row / rows) for row in range(rows)]
        name = vendor.send(at=times[:30] if day.day == 16 else times)
    vendor.held(name, "row_count_collapsed")


def test_repeated_keys(vendor):
    vendor.declare({"id": TEXT}, record_key=["id"])
    assert vendor.published(vendor.send(id=["a", "b"])) == []
    assert '"c"' in vendor.held(vendor.send(id=["c", "d", "c"]), "repeated_keys", "id")


def test_an_unmapped_currency_column_that_contradicts(vendor):
    cents = {"revenue": {"unit": "usd", "minor_units": True}}
    vendor.declare({"revenue": MONEY}, unit_declarations=cents)
    assert vendor.published(vendor.send(revenue=[10000], currency=["USD"])) == []
    name = vendor.send(revenue=[10000, 10000], currency=["usd", "EUR"])
    message = vendor.held(name, "contradicting_column", "revenue")
    # On 15 February 2024 the ECB's rate was 1.0743.
    vendor.mends(message, "revenue", [100, 100, 107.43], error=1e-9)


def test_a_unit_column_is_read_to_the_end_of_a_large_file(vendor):
    vendor.declare({"v": READING})
    name = vendor.send(v=vendor.normal(20, 2, 9000), unit=["C"] * 8999 + ["F"])
    assert "says F" in vendor.held(name, "contradicting_column", "v")


def test_columns_about_something_else_are_no_contradiction(vendor):
    vendor.declare({"v": READING})
    name = vendor.send(v=[20, 21], business_unit=["North", "F"], grade=["F", "F"], uom=["kg", "lb"])
    assert vendor.published(name) == []


def test_a_column_named_for_another_unit(vendor):
    mappings = {"day": "day", "temp_f": "v", "temp_c": "w"}
    vendor.declare({"v": READING, "w": READING}, field_mappings=mappings)
    name = vendor.send(temp_f=[50, 68], temp_c=[10, 20])
    vendor.mends(vendor.held(name, "contradicting_name", "v"), "v", [10, 20], error=1e-9)


def test_a_rename_to_another_unit_leaves_the_older_rows(vendor):
    vendor.declare({"v": READING}, field_mappings={"day": "day", "temp_c": "v"})
    vendor.send(temp_c=[10, 20])
    name = vendor.send(temp_f=[50, 68])
    vendor.follow(vendor.held(name, "suspected_rename", "v"))
    vendor.follow(vendor.held(name, "contradicting_name", "v"))
    vendor.published(name)
    vendor.site.cli("replay", "--apply")
    assert vendor.values("v") == pytest.approx([10, 20, 10, 20])


def test_one_approval_answers_a_misleading_name(vendor):
    vendor.declare({"v": READING}, field_mappings={"day": "day", "temp_f": "v"})
    vendor.held(name := vendor.send(temp_f=[10]), "contradicting_name", "v")
    vendor.site.cli("approve", f"in/{name}")
    vendor.published(vendor.send(temp_f=[11]))


def test_the_ledger_has_each_deliverys_metrics(vendor):
    vendor.declare({"name": TEXT, "n": {"type": "integer"}})
    vendor.published(vendor.send(name=[None] * 50, n=["x"] + [1] * 49, colour=["red"] * 50))
    (entry,) = vendor.site.project.table("ledger").to_dicts()
    assert (entry["rows_read"], entry["coercion_error_rate"], entry["unmatched"]) == (
        50,
        0.02,
        ["colour"],
    )
    assert entry["coverage"] == pytest.approx(2 / 3, abs=1e-4)
