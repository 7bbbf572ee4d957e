import json
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture(params=["singly", "by shape", "by members"])
def read_lines(read, request, monkeypatch):
    """Each test runs on each of the three paths."""
    if request.param == "by members":
        monkeypatch.setattr("hypernorm.read.json.shape._MOST_SHAPES", 0)
    monkeypatch.setattr("hypernorm.read.json.shape._LEAST_REPEATS", 1)
    return partial(read, name="feed.jsonl", few=None if request.param == "singly" else 0)


def test_numbers_keep_every_digit(read_lines):
    delivery = read_lines(
        '{"a": 89440000000000000001, "b": 12345678901234567.89}\n'
        '{"a": "1.10", "b": 1.10}\n{"a":true,"b":null}\n{"a":"null","b":-1E+400}\n{"a":NaN}\n'
    )
    assert delivery.rows == [
        ("89440000000000000001", "12345678901234567.89"),
        ("1.10", "1.10"),
        ("true", None),
        ("null", "-1E+400"),
        ("NaN", None),
    ]
    assert delivery.bare == {(0, "a"), (0, "b"), (1, "b"), (2, "a"), (3, "b"), (4, "a")}


def test_escapes(read_lines):
    text = r'{"\u0061":"\u00e9\n\ud83d\ude00\\","b":"\/"}' "\n" r'{"a":"5\" \\\"","b":"\"b\":1"}'
    assert read_lines(text).rows == [("é\n😀\\", "/"), ('5" \\"', '"b":1')]


def test_a_key_first_seen_late(read_lines):
    delivery = read_lines('{"a":1}\n' * 150 + '{"a":1,"b":2,"c":3}\n')
    assert (delivery.rows[-1], delivery.unmatched) == (("1", "2"), {"c"})


def test_paths_and_loose_names(read_lines):
    delivery = read_lines(
        '{"sensor":{"temp":1,"rh":9},"weather":[{"main":"Rain"}],"xy":[5,6]}\n'
        '{"sensor.temp":2,"Weather":[],"xy":[5]}\n{"SENSOR":{"Te_mp":3,"temp":4}}\n',
        ["sensor.temp", "weather.0.main", "xy.1"],
    )
    assert delivery.rows == [("1", "Rain", "6"), ("2", None, None), ("4", None, None)]
    assert delivery.unmatched == {"sensor.rh", "SENSOR.Te_mp"}


def test_null_keys_and_null_parents_are_present(read_lines):
    delivery = read_lines('{"a":null,"s":null}\n', ["a", "s.t", "absent"])
    assert list(delivery.dtypes) == ["a", "s.t"]


def test_lists_and_objects_are_flagged_text(read_lines):
    delivery = read_lines('{"a":[1.10, "x y"],"b":{"c": {}}}\n{"a":"[4]","b":[[[[[1]]]]]}\n')
    assert delivery.rows == [('[1.10,"x y"]', '{"c":{}}'), ("[4]", "[[[[[1]]]]]")]
    assert delivery.nested == {(0, "a"), (0, "b"), (1, "b")}


@pytest.mark.parametrize(
    "line",
    [
        '{"a":',
        "[1]",
        "null",
        '{"a":01,"b":2}',
        '{"a":1,}',
        '{"a":1}{"a":2}',
        '{"a":1,"a":2}',
        '{"A":1,"a_":2}',
        r'{"a":"\ud800"}',
        pytest.param('{"a":' + "[" * 5000 + "]" * 5000 + "}", id="deep"),
    ],
)
def test_a_bad_line_spoils_only_itself(read_lines, line):
    good = '{"a":1,"b":2,"c":0,"c":0}'
    delivery = read_lines(f"\ufeff{good}\r\n\n{line}\n{good}")
    assert (delivery.rows, delivery.raw) == ([("1", "2")] * 2, [good] * 2)
    assert (delivery.malformed, delivery.passed_over, delivery.cut_off) == ({1: line}, 1, None)


def test_a_broken_last_line_is_cut_off_only_without_a_line_end(read_lines):
    assert read_lines('{"a":1}\n{"a":').cut_off
    assert not read_lines('{"a":1}\n{"a":\n').cut_off


SCALARS = st.none() | st.booleans() | st.integers() | st.text('é"\\:,{]\n 😀', max_size=4)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abt"), inner),
    max_leaves=4,
)


def follow(value, path):
    for step in path.split("."):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(step) if isinstance(value, dict) else None
    if value is None or isinstance(value, str):
        return value or None
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@settings(max_examples=100)
@given(
    records=st.lists(st.dictionaries(st.sampled_from("absx"), VALUES), min_size=1, max_size=5),
    separators=st.sampled_from([(",", ":"), (", ", ": "), (" ,\t", " : ")]),
    escaped=st.booleans(),
    block=st.sampled_from([9, 90, None]),
)
def test_agrees_with_the_json_module(read, records, separators, escaped, block):
    names = ["a", "b", "s.t", "s.0", "s.1.a"]
    records += records[:2]
    lines = [json.dumps(one, separators=separators, ensure_ascii=escaped) for one in records]
    delivery = read("\n".join(lines), names, "feed.jsonl", block=block, few=0)
    assert delivery.rows == [tuple(follow(one, name) for name in names) for one in records]
    assert delivery.raw == lines
    assert delivery == read("\n".join(lines), names, "feed.jsonl")
