import pytest

from hypernorm.errors import DeliveryError

ONE, TWO = '{"a": 0.10,\r\n "b": "é\\n]"}', '{"a": 12345678901234567890123, "b": null}'
ROWS = [("0.10", "é\n]"), ("12345678901234567890123", None)]


@pytest.mark.parametrize("piece", [1, 7, 1 << 18])
@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("\ufeff[ONE, TWO]", {}),
        ('{"n": -1.5e10, "links": [{"x": true}], "d": {"Items": [ONE, TWO]}, "e": []}', {}),
        ('{"old": [ONE], "d": {"Items": [ONE, TWO]}}', {"records": "d.items"}),
        ('{"days": [{"l": [ONE]}, {"l": null}, {"l": [TWO]}]}', {"records": "days.l"}),
        ('[{"n": 1}, [ONE, TWO]]', {"records": "1"}),
        ('{"l": [ONE]}\n{"l": [TWO]}\n', {"records": "l"}),
        ("ONE\nTWO", {"type": "json"}),
        ('[[0.10, "é\\n]"], [12345678901234567890123, null]]', {"columns": ["a", "b"]}),
    ],
)
def test_records_keep_every_digit(read, monkeypatch, content, options, piece):
    monkeypatch.setattr("hypernorm.read.json.cursor._READ_BYTES", piece)
    content = content.replace("ONE", ONE).replace("TWO", TWO)
    delivery = read(content, name="x.json", block=piece, **options)
    assert (delivery.rows, delivery.bare) == (ROWS, {(0, "a"), (1, "a")})


def test_an_item_that_is_no_object_is_malformed(read):
    assert read(f"[null, {TWO}, 5]", name="x.json").malformed == {0: "null", 2: "5"}


@pytest.mark.parametrize("content", ["[]", '{"count": 0, "items": []}'])
def test_an_empty_list_is_an_empty_delivery(read, content):
    delivery = read(content, name="x.json")
    assert (delivery.rows, delivery.malformed) == ([], {})


@pytest.mark.parametrize(
    ("content", "options", "code", "says"),
    [
        (f'{{"x": [{TWO}], "y": [{TWO}]}}', {}, "unreadable", '"x", "y".*records: "x"'),
        (f'{{"x": [{TWO}]}}', {"records": "y"}, "missing_column", 'nothing at "y".*"x"'),
        (f"[{TWO},\n{TWO} {TWO}]", {}, "unreadable", "line 2"),
        (f"[{TWO},]", {}, "unreadable", "not valid JSON"),
        ("[" * 5000 + "]" * 5000, {}, "unreadable", "nested"),
        ('{"x":\n' * 200 + "1" + "}" * 200, {}, "unreadable", "nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(read, content, options, code, says):
    with pytest.raises(DeliveryError, match=says) as caught:
        read(content, name="x.json", **options)
    assert caught.value.code == code


def test_a_document_cut_anywhere_is_cut_off(read):
    content = f'{{\n"l": [{ONE}, {TWO}, {{"a": true, "b": "\\u00e9"}}], "n": 1.5}}'
    for end in range(len(content)):
        with pytest.raises(DeliveryError) as caught:
            read(content[:end], name="x.json", records="l")
        assert caught.value.code == "cut_off"


@pytest.mark.parametrize("options", [{}, {"records": "d.l"}])
def test_redaction_keeps_only_the_records(redact, options):
    content = '{"for": "SECRET", "d": {"l": [{"a": 1.0, "p": "SECRET", "b": 2, "c": 3}, "SECRET"]}}'
    assert redact(content, ["p"], name="x.json", **options)[1:] == ({"p"}, ("c",))
