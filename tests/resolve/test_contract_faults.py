import pytest

from hypernorm.errors import ContractError

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def only_fault(project_for, field, **top):
    with pytest.raises(ContractError) as raised:
        project_for({"sku": TEXT, "v": field}, {"key": ["sku"], **top})
    [fault] = raised.value.faults
    return f"{fault.path}: {fault.message}"


@pytest.mark.parametrize(
    ("on_conflict", "expected"),
    [
        ("most_resent", 'on_conflict: "most_resent" is not allowed. Did you mean "most_recent"?'),
        ({"prefers": ["x"]}, '"prefers" is not a key here. Did you mean "prefer"?'),
        ({"prefer": ["y"]}, '"y" is not a connector. The choices are "x".'),
        ({"prefer": ["x", "x"]}, '"x" is listed twice'),
        ({"prefer": ["x"], "fallback": "flagg"}, 'fallback: "flagg" is not allowed. Did you mean'),
        ({"prefer": ["x"], "fallbak": "flag"}, 'Did you mean "fallback"?'),
        ({"strategy": "avrage", "fallback": "flag"}, 'Did you mean "average"?'),
        ({"prefer": ["x"], "fallback": "average"}, "fallback: average is for a field of type"),
        ({"strategy": "flag", "fallback": "flag"}, "flag leaves no tie"),
        ({"strategy": "most_recent", "prefer": ["x"]}, "names two strategies"),
        ("prefer", "as in {prefer: [a, b]}"),
        (["x"], "takes one strategy, not a list"),
        ("most_recent", "Add `as_of: FIELD`"),
        ("latest", 'date or timestamp, not string. Did you mean "most_recent"?'),
        ("prefer_true", "of type boolean"),
        ("entity", "Write entities: {name: v}"),
    ],
)
def test_a_faulty_strategy_is_one_fault(project_for, on_conflict, expected):
    assert expected in only_fault(project_for, TEXT | {"on_conflict": on_conflict})


@pytest.mark.parametrize(
    ("field", "top", "expected"),
    [
        (TEXT | {"tolerance": 1}, {}, "only a number has a tolerance"),
        (NUMBER | {"tolerance": 1}, {"key": ["v"]}, "never conflicts"),
        (TEXT, {"key": ["skuu"]}, 'Did you mean "sku"?'),
        (TEXT, {"key": ["entity_id"]}, "entity_id needs `entities`"),
        (TEXT, {"entities": {"name": "v", "evidence": ["skus"]}}, 'Did you mean "sku"?'),
        (TEXT, {"entities": {"name": "v", "identifiers": ["v"]}}, "is under `name` too"),
        (NUMBER, {"entities": {"name": "v"}}, "Name a string field"),
        (TEXT, {"key": ["entity_id"], "entities": {"nam": "v"}}, 'Did you mean "name"?'),
        (TEXT, {"entities": {"evidence": ["v"]}}, "needs `name`"),
        (TEXT, {"key": ["entity_id"], "entities": {"evidence": ["v"]}}, "needs `name`"),
        (TEXT | {"on_conflict": "entity"}, {"entities": {"evidence": ["sku"]}}, "needs `name`"),
    ],
)
def test_a_faulty_key_or_entity_is_one_fault(project_for, field, top, expected):
    assert expected in only_fault(project_for, field, **top)
