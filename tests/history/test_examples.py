import pytest

READING = {"type": "float", "unit": "kelvin", "kind": "absolute"}
RISE = READING | {"kind": "delta", "reference": "ambient"}
GRADIENT = {"type": "float", "unit": "K/m", "kind": "gradient", "direction": "up"}
LITRES = {"type": "decimal", "unit": "L"}
MONEY = {"type": "decimal", "places": 2, "unit": "usd"}
TIME = {"type": "timestamp"}


def verdicts(project):
    report = project.test()
    assert [check.problem for check in report.checks if check.problem] == []
    return {mutant.mutation: mutant.caught for mutant in report.mutants}


def units(token):
    return {"unit_declarations": {"v": token}}


# Each has an example that the mistake would pass, and one that it would fail.
MUTANTS = [
    ("offset dropped", READING, units("celsius"), ("", None), (25, 298.15)),
    ("offset added to a difference", RISE, units("fahrenheit"), ("", None), (18, 10)),
    ("offset added to a difference", GRADIENT, units("degC/m"), ("", None), (2, 2)),
    ("the other gallon", LITRES, units("gallons_uk"), (0, 0), (1, "4.54609")),
    ("the other gallon", LITRES | {"unit": "gallons_uk"}, units("L"), (0, 0), ("4.54609", 1)),
    (
        "the other gallon",
        LITRES,
        units({"unit": "[gal_br]", "namespace": "ucum"}),
        (0, 0),
        (1, "4.54609"),
    ),
    ("not converted", LITRES, units("m3"), (0, 0), (1, 1000)),
    ("scale dropped", MONEY, units({"unit": "usd", "minor_units": True}), (0, 0), (150, "1.50")),
    (
        "day and month swapped",
        {"type": "date"},
        {"date_formats": {"v": "%d/%m/%Y"}},
        ("01/01/2025", "2025-01-01"),
        ("02/01/2025", "2025-01-02"),
    ),
    (
        "zone ignored",
        TIME,
        {"timezone": "Europe/London"},
        ("2025-01-01 12:00", "2025-01-01T12:00:00Z"),
        ("2025-07-01 12:00", "2025-07-01T11:00:00Z"),
    ),
]


@pytest.mark.parametrize(("mutation", "field", "rules", "blind", "telling"), MUTANTS)
def test_a_mutant_is_caught_only_by_a_telling_example(
    project_for, mutation, field, rules, blind, telling
):
    for (raw, value), is_caught in ((blind, False), (telling, True)):
        examples = [{"record": {"v": raw}, "expect": {"v": value}}]
        project = project_for({"v": field}, examples=examples, **rules)
        assert verdicts(project)[mutation] == is_caught


def test_an_inverted_rate_is_judged_field_by_field(project_for):
    example = {
        "record": {"day": "2024-01-15", "a": 1200, "b": 5, "currency": "USD"},
        "expect": {"a": "1313.40", "b": 5},
    }
    fields = {"day": {"type": "date"}, "a": MONEY, "b": MONEY}
    declared = {"a": "eur", "b": {"from_field": "currency"}}
    report = project_for(fields, unit_declarations=declared, examples=[example]).test()
    assert report.ok
    assert [(one.field, one.caught) for one in report.mutants] == [("a", True), ("b", False)]


def test_each_change_has_its_own_mutants(project_for):
    changes = [
        {"from": "2025-02-01", "null_values": ["-"]},
        {"from": "2025-03-01", "unit_declarations": {"v": "gallons_uk"}},
    ]
    example = {"record": {"day": "2025-02-10", "v": 1}, "expect": {"v": "3.785411784"}}
    fields = {"day": {"type": "date"}, "v": LITRES}
    found = verdicts(project_for(fields, changes=changes, examples=[example], **units("US gal")))
    assert found["the other gallon"]
    assert not found["the other gallon (from 2025-03-01)"]


def test_an_example_can_be_of_the_rules_before_a_delivery(project_for):
    change = {"from_delivery": "d1", "unit_declarations": {"v": "L"}}
    old = {"record": {"v": 1}, "expect": {"v": "4.54609"}, "before_delivery": "d1"}
    examples = [{"record": {"v": 1}, "expect": {"v": 1}}, old, old | {"before_delivery": "d2"}]
    report = project_for(
        {"v": LITRES}, changes=[change], examples=examples, **units("UK gal")
    ).test()
    assert [one.name for one in report.checks if one.problem] == ["number 3"]
    assert {one.mutation for one in report.mutants if one.caught} == {
        "the other gallon (before d1)",
        "not converted (before d1)",
    }


def test_failures_tolerances_and_exit_statuses(site):
    def printed(example, *options, exit):
        site.contract({"v": READING}, examples=[example], **units("fahrenheit"))
        return site.cli("test", *options, exit=exit)

    close = {"name": "a warm day", "record": {"v": 77}, "expect": {"v": 298.2}}
    assert "a warm day: v is 298.15, but 298.2 was expected" in printed(close, exit=1)
    assert "catch 2 of 2" in printed(close | {"tolerance": 0.1}, "--strict", exit=0)
    printed({"record": {"v": 77}, "expect": {"v": "298.1500000001"}, "tolerance": 0}, exit=1)
    cold = {"record": {"v": -500}, "reasons": ["out_of_range"]}
    printed(cold, exit=0)
    assert "quarantined for out_of_range" in printed(cold | {"reasons": "bad_number"}, exit=1)
    assert "it is accepted" in printed(cold | {"record": {"v": 1}}, exit=1)
    assert 'does not read "temp"' in printed(close | {"record": {"temp": 77}}, exit=1)
    assert "offset dropped" in printed(
        {"record": {"v": "x"}, "reasons": "bad_number"}, "--strict", exit=1
    )
    assert not site.store.exists()


@pytest.mark.parametrize(
    ("field", "declaration"),
    [
        (READING | {"unit": "fahrenheit", "range": [-1000, 0]}, {"unit": "C", "factor": -0.1}),
        (
            READING | {"type": "integer", "unit": "celsius"},
            {"from_field": "u", "namespace": "ucum"},
        ),
        (
            LITRES | {"places": 0, "range": [0.5, "1e30"]},
            {"from_field": "u", "tokens": {"G": "US gal"}},
        ),
        ({"type": "decimal", "places": 18, "unit": "kPa"}, {"unit": "psig", "atmosphere": "1 atm"}),
        (READING, {"from_field": "u", "namespace": "opcua", "namespace_from_field": "n"}),
        (MONEY | {"range": [0, 10]}, {"unit": "usd", "minor_units": True}),
        ({"type": "float", "unit": "kg", "range": [0, 0]}, {"from_value": True}),
    ],
)
def test_the_built_in_checks_pass_for_sound_contracts(project_for, field, declaration):
    report = project_for({"v": field}, **units(declaration)).test()
    assert report.checks
    assert [check.problem for check in report.checks if check.problem] == []
