import shutil
from datetime import date

FIELDS = {"day": {"type": "date"}, "t": {"type": "float", "unit": "celsius", "kind": "absolute"}}
CELSIUS = {"unit_declarations": {"t": "celsius"}}
TO_FAHRENHEIT = {"unit_declarations": {"t": "fahrenheit"}}


def test_a_unit_changes_within_a_file(site):
    site.contract(FIELDS, **CELSIUS, changes=[{"from": date(2025, 3, 1), **TO_FAHRENHEIT}])
    site.put("in.csv", "day,t\n2025-03-01,77\n2025-02-28,25\n,25\nsoon,25\n2025-03-02,x\n")
    result = site.project.normalize("in.csv")
    assert result.accepted.select("_row", "t").rows() == [(1, 25), (2, 25)]
    codes = [[one["code"] for one in reasons] for reasons in result.quarantined["reasons"]]
    assert codes == [["missing_required"], ["bad_date"], ["bad_number"]]


def test_a_name_and_a_layout_change(site):
    change = {"from": "2025-03-01", "field_mappings": {"temp": "t"}}
    change["date_formats"] = {"day": "%m/%d/%Y"}
    site.contract(FIELDS, **CELSIUS, date_formats={"day": "%d/%m/%Y"}, changes=[change])
    site.put("in/1.csv", "day,t\n02/01/2025,1\n")
    site.put("in/2.csv", "day,temp\n04/05/2025,2\n")
    site.put("in/3.csv", "day,t\n04/06/2025,3\n")
    site.put("in/4.csv", "day,temp\n03/02/2025,4\n")
    report = site.run(exit=1)
    assert site.rows("day", "t") == [(date(2025, 1, 2), 1), (date(2025, 4, 5), 2)]
    assert site.codes(report["3.csv"]) == ["missing_column"]
    assert "ambiguous_time" in report["4.csv"]["findings"][0]["message"]


def test_a_change_starts_at_the_vendors_midnight(site):
    fields = FIELDS | {"day": {"type": "timestamp"}}
    changes = [{"from": "2025-03-01", **TO_FAHRENHEIT}]
    site.contract(fields, **CELSIUS, timezone="Asia/Tokyo", changes=changes)
    site.put("in.csv", "day,t\n2025-02-28 23:59,25\n2025-03-01 00:00,77\n")
    assert site.project.normalize("in.csv").accepted["t"].to_list() == [25, 25]


def test_a_change_from_a_delivery_on_leaves_older_ones_alone(site):
    site.contract(FIELDS, **CELSIUS)
    site.put("in/1.csv", "day,t\n2025-01-01,25\n2025-01-01,x\n")
    site.put("in/2.csv", "day,temp_f\n2025-01-02,77\n")
    start = site.run(exit=1)["2.csv"]["delivery"]
    change = {"from_delivery": start, "field_mappings": {"temp_f": "t"}, **TO_FAHRENHEIT}
    site.contract(FIELDS, **CELSIUS, changes=[change], null_values=["x"])
    site.put("in/3.csv", "day,temp_f\n2025-01-03,77\n")
    site.run()
    assert site.project.table()["t"].drop_nulls().to_list() == [25, 25, 25]
    site.contract(FIELDS, **CELSIUS, changes=[change | {"from_delivery": start[:-1]}])
    assert f'Did you mean "{start}"' in site.cli("run", exit=2)


def test_a_declared_change_lifts_a_remembered_spelling(site):
    site.contract(FIELDS, **CELSIUS)
    site.put("in/1.csv", "day;t\n13/01/2025;1,5\n")
    site.put("in/2.csv", "day;t\n14/01/2025;2,5\n04/13/2025;3.5\n")
    site.run(exit=1)
    change = {"from": "2025-04-01", "numbers": {"decimal": "."}}
    site.contract(FIELDS, **CELSIUS, changes=[change | {"date_formats": {"day": "%m/%d/%Y"}}])
    site.run()
    assert site.rows("t") == [1.5, 2.5, 3.5]


def test_a_change_from_a_delivery_also_serves_a_new_store(site):
    site.contract(FIELDS, **CELSIUS)
    site.put("in/1.csv", "day;t\n13/01/2025;10,0\n")
    site.put("in/2.csv", "day,t\n01/14/2025,50.0\n")
    change = {"from_delivery": site.run(exit=1)["2.csv"]["delivery"], **TO_FAHRENHEIT}
    change |= {"date_formats": {"day": "%m/%d/%Y"}, "numbers": {"decimal": "."}}
    site.contract(FIELDS, **CELSIUS, changes=[change])
    shutil.rmtree(site.store)
    site.run()
    assert site.rows("day", "t") == [(date(2025, 1, 13), 10), (date(2025, 1, 14), 10)]
