from datetime import date

import pytest

TEXT, FLAG = {"type": "string"}, {"type": "boolean"}


def test_strings_are_trimmed_and_otherwise_untouched(convert):
    assert convert(TEXT, [" 007 ", "NA", "a  b", " ", None]) == ["007", "NA", "a  b", None, None]


def test_booleans(convert):
    texts = ["TRUE", " y", "No", "0", "tRuE", "maybe", ""]
    assert convert(FLAG, texts) == [True, True, False, False, True, "bad_boolean", None]


def test_value_maps(convert):
    words = {"v": {"ja": True, "nein": False, "1": False, "?": None}}
    assert convert(FLAG, ["JA", "nein ", "1", "?"], value_maps=words) == [True, False, False, None]
    status = TEXT | {"allowed": ["open"]}
    got = convert(status, ["O", "open", "o"], value_maps={"v": {"O": "open"}})
    assert got == ["open", "open", "not_allowed"]
    rules = {"value_maps": {"v": {"trace": "0.001"}}, "numbers": {"decimal": ","}}
    assert convert({"type": "float"}, ["trace", "0,5"], **rules) == [0.001, 0.5]


def test_old_and_new_names_must_not_disagree(convert):
    rules = {"field_mappings": {"v": "v", "new": "v"}, "null_values": ["-"]}
    got = convert(
        TEXT, ["a", "-", "c", "d"], others={"new": (None, [None, "b", "c", "e"])}, **rules
    )
    assert got == ["a", "b", "c", "malformed_row"]


def test_an_object_is_no_string(convert):
    assert convert(TEXT, ["a", {"first": "b"}]) == ["a", "malformed_row"]


def test_a_template_with_a_part_missing(convert):
    others = {"m": (None, ["3", None, None]), "d": (None, ["4", "4", None])}
    got = convert(
        {"type": "date"}, ["2025", "2025", None], others=others, templates={"v": "{v}-{m}-{d}"}
    )
    assert got == [date(2025, 3, 4), "bad_date", None]


def test_constants_optional_fields_and_kept_columns(project_for):
    fields = {"id": TEXT, "site": TEXT, "since": {"type": "date"}, "note": TEXT}
    constants = {"site": "Berlin", "since": date(2020, 1, 2)}
    project = project_for(fields, constants=constants, optional_fields=["note"], keep=["sensor id"])
    [row] = project.normalize([{"id": "1", "sensor id": " s7"}]).accepted
    assert [row[name] for name in fields] == ["1", "Berlin", date(2020, 1, 2), None]
    assert row["_raw_sensor_id"] == " s7"


def test_a_column_named_like_a_pattern(project_for):
    project = project_for({"a": TEXT, "b": TEXT}, field_mappings={"*": "a", "^x$": "b"})
    [row] = project.normalize([{"*": "1", "^x$": "2", "x": "3"}]).accepted
    assert (row["a"], row["b"]) == ("1", "2")


def test_a_quarantined_row_has_its_text_and_every_fault(site):
    site.contract({"id": TEXT | {"required": True}, "n": {"type": "float"}, "ok": FLAG})
    site.put("in.csv", "id,n,ok\n1,2\n,x,maybe\n\n3, 4 ,y\n")
    result = site.project.normalize("in.csv")
    assert result.accepted.select("_row", "n").rows() == [(3, 4.0)]
    short, bad = result.quarantined.to_dicts()
    assert (short["_row"], short["raw"], bad["_row"], bad["raw"]) == (1, "1,2", 2, ",x,maybe")
    assert [(one["field"], one["code"], one["value"]) for one in bad["reasons"]] == [
        ("id", "missing_required", None),
        ("n", "bad_number", "x"),
        ("ok", "bad_boolean", "maybe"),
    ]


def test_what_pandas_makes_of_ids_with_a_gap(convert):
    assert convert({"type": "string"}, [1001.0, float("nan"), 2.5]) == ["1001", None, "2.5"]
    assert convert({"type": "string"}, ["nan", float("nan")]) == ["nan", None]


@pytest.mark.parametrize("header", ["b,a,c", "\ufeffc,b,a", "a, c, b"])
def test_a_second_header_in_another_order_stops_the_delivery(site, header):
    site.contract({name: {"type": "string"} for name in "abc"})
    site.put("in.csv", f"a,b,c\n1,2,3\n{header}\n4,5,6\n")
    assert "its columns in another order" in site.cli("normalize", "in.csv", exit=1)
