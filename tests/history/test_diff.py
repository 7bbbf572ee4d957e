import copy
import json

import pytest

from hypernorm import Project

BASE = {
    "name": "fuel",
    "canonical_fields": {
        "day": {"type": "date"},
        "owner": {"type": "string", "allowed": ["a", "b"]},
        "volume": {"type": "decimal", "unit": "L", "range": [0, 100]},
        "twice": {"type": "decimal", "unit": "L", "derive": "2 * volume"},
        "load": {"type": "float", "unit": "kg"},
    },
    "units": {
        "crate": {"equals": "5 kg"},
        "pallet": {"equals": "20 crate"},
        "sip": {"equals": "1 mL"},
    },
    "connectors": {
        "x": {
            "source": "in/*",
            "field_mappings": {"day": "day", "owner": "owner", "volume": "volume", "load": "load"},
            "null_values": ["-", "n/a"],
            "unit_declarations": {
                "volume": {"unit": "gallons_us", "factor": "0.1"},
                "load": "pallet",
            },
        }
    },
}
RULE = {"method": "multiply", "source_unit": "lb", "factor": 0.453592}
CHANGES = [
    ("wording", "canonical_fields.volume.description", "Fuel"),
    ("wording", "canonical_fields.volume.unit", "litres"),
    ("wording", "canonical_fields.volume.range", ["0.0", "1e2"]),
    ("wording", "canonical_fields.volume.places", 9),
    ("wording", "canonical_fields.twice.derive", "(2*volume)"),
    ("wording", "canonical_fields.owner.allowed", ["b", "a"]),
    ("wording", "connectors.x.null_values", ["n/a", "-"]),
    ("wording", "connectors.x.unit_declarations.volume", {"unit": "US gal", "factor": "0.10"}),
    ("wording", "units.sip.equals", "2 mL"),
    ("wording", "rates", {"max_age_days": 9}),
    ("compatible", "canonical_fields.note", {"type": "string"}),
    ("compatible", "connectors.x.source", "inbox/*"),
    ("compatible", "connectors.x.gates", {"max_quarantined_percent": 1}),
    ("compatible", "connectors.y", {"field_mappings": {"day": "day"}}),
    ("compatible", "key", ["owner"]),
    ("rules", "connectors.x.unit_declarations.volume.unit", "gallons_uk"),
    ("rules", "canonical_fields.owner.allowed", ["a"]),
    ("rules", "canonical_fields.volume.required", True),
    ("rules", "canonical_fields.load.conversion_rules", [RULE]),
    ("rules", "units.crate.equals", "6 kg"),
    ("rules", "connectors.x.keep", ["day"]),
    ("versioned", "version", 2),
    ("breaking", "canonical_fields.volume.unit", "m3"),
    ("breaking", "canonical_fields.load.type", "decimal"),
    ("breaking", "canonical_fields.twice", None),
    ("breaking", "name", "petrol"),
]


def changed(place, value, contract=BASE):
    contract = part = copy.deepcopy(contract)
    *parents, last = place.split(".")
    for key in parents:
        part = part[key]
    part[last] = value
    if value is None:
        del part[last]
    return contract


def plan_of(contract):
    record = {"day": "2025-01-01", "owner": "a", "volume": "1", "load": "1"}
    return Project(contract).normalize_record(record, "x").values["_plan"]


@pytest.mark.parametrize(("impact", "place", "value"), CHANGES)
def test_each_change_is_classified(site, impact, place, value):
    (site.folder / "old.yaml").write_text(json.dumps(BASE))
    site.write_contract(changed(place, value))
    assert site.json("diff", "old.yaml", exit=int(impact == "breaking"))["impact"] == impact
    if impact != "breaking":
        is_same_plan = plan_of(BASE) == plan_of(changed(place, value))
        assert is_same_plan == (impact in ("wording", "compatible"))


def test_the_exit_status_follows_fail_on(site):
    (site.folder / "old.yaml").write_text(json.dumps(BASE))
    (site.folder / "new.yaml").write_text(json.dumps(changed("connectors.x.timezone", "UTC")))
    for level, status in {"compatible": 1, "rules": 1, "versioned": 0, "breaking": 0}.items():
        site.cli("diff", "old.yaml", "new.yaml", "--fail-on", level, exit=status)
    assert "No differences" in site.cli("diff", "old.yaml", "old.yaml", "--fail-on", "wording")
    assert "no such file" in site.cli("diff", "none.yaml", "new.yaml", exit=2)


def test_a_default_name_is_no_change_and_a_source_is_not_shown(site):
    unnamed = changed("name", None)
    (site.folder / "old.yaml").write_text(json.dumps(unnamed))
    site.write_contract(changed("connectors.x.source", "secret/*", unnamed))
    printed = site.cli("diff", "old.yaml")
    assert "connectors.x.source" in printed
    assert "secret" not in printed


def test_against_the_store_every_published_plan_counts(site):
    site.write_contract(BASE)
    assert "no store" in site.cli("diff", exit=2)
    site.put("in/a.csv", "day,owner,volume,load\n2025-01-01,a,1,1\n")
    site.run()
    assert "No differences" in site.cli("diff")
    mended = changed("connectors.x.unit_declarations.volume.unit", "gallons_uk")
    site.write_contract(mended)
    site.put("in/b.csv", "day,owner,volume,load\n2025-01-02,a,1,1\n")
    site.run()
    assert site.json("diff", "--fail-on", "rules", exit=1)["differences"] == [
        {
            "impact": "rules",
            "place": "connectors.x.unit_declarations.volume.unit",
            "message": "was gallons_us, is gallons_uk",
        }
    ]
    site.cli("replay", "--apply")
    assert site.project.diff().impact is None
    assert site.project.explain("in/a.csv", 1, "load").values[0].value == 100
    site.write_contract(
        changed("version", 2, changed("canonical_fields.volume.unit", "m3", mended))
    )
    assert {one.impact for one in site.project.diff().differences} == {"versioned"}


def test_a_plan_has_the_units_that_a_record_could_name(site):
    by_record = changed("connectors.x.unit_declarations.load", {"unit": "kg", "from_field": "uom"})
    plan = plan_of(by_record)
    assert plan != plan_of(changed("units.pallet.equals", "21 crate", by_record))
    assert plan == plan_of(changed("units.sip.equals", "2 mL", by_record))


def test_another_vendors_rule_changes_no_plan():
    both = changed("connectors.y", {"field_mappings": {"day": "day"}})
    rules = [RULE | {"applies_to": ["y"]}]
    assert plan_of(both) == plan_of(changed("canonical_fields.load.conversion_rules", rules, both))
