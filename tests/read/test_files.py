import gzip
import io
from decimal import Decimal

import polars as pl
import pytest

from hypernorm.errors import DeliveryError


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


PARQUET = parquet(pl.DataFrame({"a": ["1"], "b": ["é"]}))
CSV = "a,b\n1,é\n"
JSON = '{"a":"1","b":"é"}\n'.encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.dat", CSV.encode()),
        ("x.NDJSON", JSON),
        ("x.json", JSON),
        ("x.parquet", PARQUET),
        ("download", PARQUET),
    ],
)
def test_each_type_plain_and_in_gzip_members(read, name, content):
    assert read(content, name=name).rows == [("1", "é")]
    packed = gzip.compress(content[:5]) + gzip.compress(content[5:])
    assert read(packed, name=name + ".gz").rows == [("1", "é")]


def test_a_declared_type_wins(read):
    assert read(JSON, name="x.xls", type="jsonl").rows == [("1", "é")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("block", [None, 1])
def test_a_declared_encoding(read, encoding, block):
    assert read(CSV.encode(encoding), encoding=encoding, block=block).rows == [("1", "é")]


@pytest.mark.parametrize(
    ("name", "content", "code", "says"),
    [
        ("x.csv", b"", "cut_off", "empty"),
        ("x.csv", b"\n \n", "cut_off", "empty"),
        ("x.jsonl", b"", "cut_off", "empty"),
        ("x.parquet", b"", "cut_off", "ends early"),
        ("x.parquet", PARQUET[:-9], "cut_off", "ends early"),
        ("x.parquet", CSV.encode(), "unreadable", "Parquet"),
        ("x.csv.gz", gzip.compress(CSV.encode())[:-4], "cut_off", "gzip"),
        ("x.csv.gz", gzip.compress(CSV.encode())[:-8] + bytes(8), "unreadable", "CRC"),
        ("x.csv", CSV.encode()[:-2], "cut_off", "inside a character"),
        ("x.csv", CSV.encode("cp1252"), "bad_encoding", "line 2 .*0xE9.*{encoding: cp1252}"),
        ("x.csv", CSV.encode("utf-16"), "bad_encoding", "{encoding: utf-16}"),
        ("x.csv", CSV.encode("utf-16-le"), "bad_encoding", "{encoding: utf-16-le}"),
        ("x.jsonl", JSON + b'{"a":"\xe9"}\n', "bad_encoding", "line 2"),
        ("x.csv", b"x" * (5 << 20), "unreadable", "line breaks"),
        ("x.csv", b"a,b,c" + b"1,2,3" * 20000, "unreadable", "line breaks"),
        ("x.xlsx", b"PK\x03\x04", "unreadable", "Excel"),
        ("x.csv", b"PK\x03\x04", "unreadable", "zip"),
        ("x.xml", b"<a/>", "unreadable", "XML"),
        ("x.json", b'[\n{"a":1}\n]', "unreadable", "JSON document"),
        ("x.json", b'{\n"a":1\n}', "unreadable", "JSON document"),
        ("x.jsonl", b'[\n{"a":1,"b":2}\n]', "unreadable", "JSON document"),
        ("x.json", b'{"list":[{"a":1}]}', "unreadable", "JSON document"),
        ("x.csv", b"a,b,a\n1,2,3\n", "repeated_column", '"a"'),
        ("x.csv", b"A,b,_a\n1,2,3\n", "repeated_column", '"A", "_a"'),
        ("x.csv", b"Title\na;c\n1;2\n", "missing_column", 'for "b".*"a", "c"'),
        ("x.parquet", parquet(pl.DataFrame({"a": [1]})), "missing_column", '"b"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(read, name, content, code, says):
    with pytest.raises(DeliveryError, match=f"^{name}: .*{says}") as caught:
        read(content, name=name)
    assert caught.value.code == code


def test_parquet_keeps_types_across_blocks(read, monkeypatch):
    monkeypatch.setattr("hypernorm.read.typed.BLOCK_ROWS", 2)
    frame = pl.DataFrame({"a": [Decimal("1.10")] * 3, "s": [{"t": 1}, None, {"t": 3}]})
    delivery = read(parquet(frame), ["a", "s.t"], "x.parquet")
    assert delivery.rows == [(Decimal("1.10"), 1), (Decimal("1.10"), None), (Decimal("1.10"), 3)]
    assert list(read(parquet(frame.clear()), ["a", "s.t"], "x.parquet").dtypes) == ["a", "s.t"]
