import json

import pytest

from hypernorm.errors import DeliveryError

GOOD, UNCERTAIN, BAD = 0x00300000, 0x40900000, 0x808C0000
SYMBOLS = {GOOD: "GoodClamped", UNCERTAIN: "UncertainLastUsableValue", BAD: "Bad_SensorFailure"}
FIELDS = {"v": {"type": "float"}, "at": {"type": "timestamp"}}


def shapes(code):
    status = {"Code": code, "Symbol": SYMBOLS[code]}
    return [
        {"Value": {"Type": 11, "Body": 77.0}, "Status": code},
        {"Value": 77.0, "Status": status},
        {"UaType": 11, "Value": 77.0, "Status": {"Code": code}},
        {"UaType": 11, "Value": 77.0, "Status": status},
        {"UaType": 11, "Value": 77.0, "StatusCode": status},
    ]


@pytest.fixture
def reading(project_for, tmp_path):
    """The accepted values, from records as JSON Lines and as dicts alike."""

    def reading(records, from_field="Status", **quality):
        project = project_for(
            FIELDS,
            field_mappings={"Value": "v", "SourceTimestamp": "at"},
            optional_fields=["at"],
            quality={"v": {"from_field": from_field, **(quality or {"scheme": "opcua"})}},
        )
        (tmp_path / "a.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
        result = project.normalize(tmp_path / "a.jsonl")
        assert result.accepted["v"].to_list() == [
            r["v"] for r in project.normalize(records).accepted
        ]
        assert set(result.quarantined["reasons"].explode().struct["code"]) <= {"bad_quality", None}
        return result.accepted

    return reading


@pytest.mark.parametrize("from_field", ["Status", "StatusCode", "Status.Code", "Status.Symbol"])
def test_every_json_shape_is_judged_by_its_severity(reading, from_field):
    records = [*shapes(GOOD), *shapes(UNCERTAIN), *shapes(BAD)]
    rows = reading(records, from_field)
    assert rows.select("_row", "v").rows() == [(row, 77.0) for row in range(1, 6)]
    lenient = reading(records, from_field, scheme="opcua", accept_uncertain=True)
    assert lenient.height == 10


def test_only_a_status_that_is_left_out_is_good(reading):
    statuses = [{}, {"Status": {}}, {"Status": ""}, {"Status": "fine"}, {"Status": 0xC0000000}]
    assert reading([{"Value": 1, **one} for one in statuses])["_row"].to_list() == [1, 2]


def test_a_misspelled_status_column_does_not_make_all_good(reading):
    with pytest.raises(DeliveryError, match="Stauts"):
        reading(shapes(BAD), "Stauts")


def test_a_csv_file_cannot_leave_its_status_out(project_for, tmp_path):
    project = project_for(
        {"v": FIELDS["v"]}, quality={"v": {"from_field": "Status", "scheme": "opcua"}}
    )
    (tmp_path / "a.csv").write_text("v,Status\n1,\n2,0x0\n")
    assert project.normalize(tmp_path / "a.csv").accepted["v"].to_list() == [2]
    (tmp_path / "a.csv").write_text("v\n1\n")
    with pytest.raises(DeliveryError, match="Status"):
        project.normalize(tmp_path / "a.csv")


def test_a_vendors_own_good_values(reading):
    records = [{"Value": n, "q": q} for n, q in enumerate([192, 0, "OK", None])]
    assert reading(records, "q", good=[192, "OK"])["v"].to_list() == [0, 2]


def test_the_year_one_is_no_time(reading):
    rows = reading([{"Value": 1, "SourceTimestamp": "0001-01-01T00:00:00Z"}])
    assert rows["at"].to_list() == [None]
