import gzip
import io
import tarfile
import zipfile
from decimal import Decimal

import polars as pl
import pytest

from hypernorm.errors import DeliveryError


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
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
        ("download", b"[" + JSON + b"]"),
        ("x.jsonl", b"[\n" + JSON + b"]"),
        ("x.xls", CSV.encode()),
        ("x.xml", "<r><a>1</a><b>é</b></r>".encode()),
    ],
)
def test_each_type_plain_and_packed(read, name, content):
    assert read(content, name=name).rows == [("1", "é")]
    packed = gzip.compress(content[:5]) + gzip.compress(content[5:])
    assert read(packed, name=name + ".gz").rows == [("1", "é")]
    for files in ({f"in/{name}": content, "__MACOSX/._x": ""}, {name + ".gz": packed}):
        assert read(zipped(files), name="x.zip").rows == [("1", "é")]


def test_a_member_is_picked_by_glob_and_redacted(read, redact):
    archive = zipped({"readme.txt": "By SECRET", "in/day_1.jsonl": '{"a":1,"b":2,"p":"SECRET"}'})
    assert read(archive, name="x.zip", member="day_*").rows == [("1", "2")]
    assert redact(archive, ["p"], name="x.zip", member="day_*")[1] == {"p"}


def test_unpacking_is_bounded(read, monkeypatch):
    monkeypatch.setattr("hypernorm.read.source.ALWAYS_UNPACKED", 0)
    with pytest.raises(DeliveryError, match="250 times"):
        read(gzip.compress(b"a,b\n" + b"\n" * 1_000_000))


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
        ("x.xlsx", b"PK\x03\x04", "cut_off", "ends early"),
        ("x.xlsx", b"", "cut_off", "empty"),
        ("x.xlsx", CSV.encode(), "unreadable", "workbook"),
        ("x.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "unreadable", "workbook"),
        ("x.xls", b"<html><table>", "unreadable", "web page"),
        ("x.zip", zipped({}), "cut_off", "empty"),
        ("x.zip", zipped({"a.csv": CSV, "b.csv": CSV}), "unreadable", '{member: "a.csv"}'),
        ("x.csv", b"1,2\n3,4\n", "missing_column", "{columns: "),
        ("x.csv", b"a,b,a\n1,2,3\n", "repeated_column", '"a#2"'),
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


def test_a_tar_archive_is_refused_by_name(read):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    with pytest.raises(DeliveryError, match="is a tar archive"):
        read(file.getvalue(), name="x.tar.gz")
