import pickle
from pathlib import Path

import jsonschema
import pytest
import yaml

import hypernorm
from hypernorm.errors import ContractError

FAULTY = """\
canonical_fields:
  t: {type: float, unit: farenheit, kind: absolute}
  n: {type: interger}
  w: {type: float, unit: kg, requird: true}
  day: {type: date}
connectors:
  a:
    field_mappings: {T: t, N: n, W: w, D: dya}
    timezone: Europe/Berln
    unit_declarations:
      w: gallons_us
"""


def test_all_faults_come_at_once_with_their_lines(site):
    site.put("hypernorm.yaml", FAULTY)
    lines = site.cli("check", exit=2).splitlines()
    expected = [
        (2, 'Did you mean "fahrenheit"?'),
        (3, 'Did you mean "integer"?'),
        (4, 'Did you mean "required"?'),
        (8, 'Did you mean "day"?'),
        (9, 'Did you mean "Europe/Berlin"?'),
        (11, "volume"),
    ]
    assert len(lines) == len(expected)
    for line, (number, words) in zip(lines, expected, strict=True):
        assert line.startswith(f"hypernorm.yaml:{number}: ")
        assert words in line
    with pytest.raises(ContractError) as raised:
        hypernorm.Project()
    assert pickle.loads(pickle.dumps(raised.value)).faults == raised.value.faults


KG = {"type": "float", "unit": "kg"}
DAY = {"type": "date"}
USD = {"type": "decimal", "unit": "usd"}
OFFSET = {"source_unit": "fahrenheit", "method": "formula", "formula": "(value - 32) * 5 / 9"}


@pytest.mark.parametrize(
    ("fields", "connector", "words"),
    [
        ({"v": KG}, {}, "never assumed"),
        ({"v": {"type": "float", "unit": "celsius"}}, {}, "needs a `kind`"),
        ({"v": {"type": "float", "unit": "K", "kind": "delta"}}, {}, "`reference`"),
        ({"v": {"type": "float", "unit": "K/m", "kind": "gradient"}}, {}, "`direction`"),
        ({"v": {"type": "float", "unit": "K/m", "kind": "rate"}}, {}, "It can be gradient"),
        ({"v": {"type": "string", "unit": "kg"}}, {}, "a string has no unit"),
        ({"v": {"type": "float", "range": [2, 1]}}, {}, "lowest value comes first"),
        ({"_row": DAY}, {}, "cannot start with _"),
        ({"v": KG}, {"unit_declarations": {"v": "ton"}}, "short_ton"),
        ({"v": {"type": "float"}}, {"unit_declarations": {"v": "kg"}}, "no `unit` to convert to"),
        ({"v": KG | {"conversion_rules": [OFFSET]}}, {}, "temperature"),
        ({"v": USD}, {"unit_declarations": {"v": "eur"}}, "needs a date"),
        ({"v": USD, "a": DAY, "b": DAY}, {"unit_declarations": {"v": "eur"}}, "Add `rate_date`"),
        ({"v": DAY}, {"date_formats": {"v": "DD.MM.YYYY"}}, "strptime codes"),
        ({"v": DAY}, {"date_formats": {"v": "%Y-%M-%d"}}, "%d needs %m"),
        ({"v": DAY}, {"date_formats": {"v": ["%d/%m/%Y", "%m/%d/%Y"]}}, "differently"),
        ({"v": DAY}, {"field_mappings": {"v": "Datum"}}, "column comes first"),
        ({"v": DAY}, {"field_mappings": {"a": "v"}, "templates": {"v": "{b}"}}, "Keep one"),
        ({"v": DAY, "w": DAY | {"required": True}}, {"field_mappings": {"v": "v"}}, "required"),
        ({"v": {"type": "boolean"}}, {"value_maps": {"v": {"ja": "jo"}}}, "not a boolean"),
        ({"v": DAY}, {"mode": "upsert"}, "needs `record_key`"),
        ({"v": DAY}, {"redact": ["V"]}, "both redacted and read"),
        ({"v": DAY}, {"retain": "3 months"}, "90d"),
        ({"v": DAY}, {"changes": [{"timezone": "UTC"}]}, "either `from`"),
        ({"v": DAY}, {"changes": [{"from": "2026-01-01"}, {"from": "2025-01-01"}]}, "oldest first"),
        ({"v": DAY}, {"questions": ["Which zone?"]}, "open question: Which zone?"),
    ],
)
def test_faults(project_for, fields, connector, words):
    with pytest.raises(ContractError) as raised:
        project_for(fields, **connector)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "expected a mapping"),
        ("canonical_fields:\n\tv: 1", "hypernorm.yaml:2: not valid YAML"),
        ("canonical_fields: {v: {type: date}, v: {type: string}}", "appears twice"),
        ("canonical_fields: &a {v: *a}", "aliases expand"),
        ("canonical_fields: [v]\nconnectors: {a: 1}", "expected a mapping"),
        ("name: ../up\ncanonical_fields: {v: {type: date}}", "only letters"),
    ],
)
def test_broken_yaml(site, text, words):
    site.put("hypernorm.yaml", text)
    assert words in site.cli("check", exit=2)


def test_yaml_values_stay_as_written(site):
    site.put(
        "hypernorm.yaml",
        "\ufeffcanonical_fields:\r\n  a: &text {type: string, owner: me}\r\n  b: {<<: *text}\r\n",
    )
    site.put(
        "connectors/nordic.yaml",
        "field_mappings: {2024: a, on: b}\nnull_values: [NULL]\nvalue_maps: {a: {007: NO}}\n",
    )
    [row] = site.project.normalize([{"2024": "007", "on": "NULL"}], "nordic").accepted
    assert (row["a"], row["b"]) == ("NO", None)


def test_check_shows_gaps_both_ways_and_warnings(site):
    rules = [
        {"detect_from_field": "ccy", "method": "fx_rate"},
        {"static_source_unit": "eur", "applies_to": ["x", "y"], "method": "fx_rate"},
    ]
    fields = {"day": DAY, "v": USD | {"conversion_rules": rules}, "note": {"type": "string"}}
    site.contract(fields, field_mappings={"day": "day", "Total": "v"})
    site.put("in/a.csv", "day,Total,extra\n2024-01-15,1,z\n")
    site.run()
    shown = site.cli("check")
    for words in ("Total (from ccy, else eur)", "does not fill: note", "unmapped: extra", "wins"):
        assert words in shown
    assert '"y" is not a connector' in shown


def test_wording_does_not_change_a_plan_and_rules_do(project_for):
    def plan(field=(), **rules):
        project = project_for({"v": {"type": "date", **dict(field)}}, **rules)
        return project.check().connectors["x"].plan

    assert plan() == plan({"description": "The day"}, owner="me", source="elsewhere/*")
    assert plan() != plan(null_values=["-"])


def test_the_json_schema_accepts_the_templates_and_refuses_a_misspelt_key():
    schema = hypernorm.json_schema()
    for path in Path(hypernorm.__file__).parent.glob("templates/*/hypernorm.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"connectors": {"a": {"feild_mappings": {}}}}, schema)
