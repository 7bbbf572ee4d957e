import io
from datetime import date

import openpyxl
import polars as pl
import pytest

from hypernorm.contract.file_format import FileFormat
from hypernorm.read import peek_file


@pytest.fixture
def peek(tmp_path):
    def peek(content, name="x.csv", **options):
        path = tmp_path / "file"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return peek_file(path, name, FileFormat(**options), 2)

    return peek


NUMBERED = ["column_1", "column_2"]


@pytest.mark.parametrize(
    ("content", "keys", "sample"),
    [
        ("a;b\n1,5;2,5\n", {}, {"a": ["1,5"], "b": ["2,5"]}),
        ("sep=|\ra|b\r1|2\r", {}, {"a": ["1"], "b": ["2"]}),
        ("a\n1,5\n2,5\n3,5\n", {}, {"a": ["1,5", "2,5"]}),
        ("at\n2025-01-01 10:00\n", {}, {"at": ["2025-01-01 10:00"]}),
        ("full name\nAnn Lee\nBo\nC D E\n", {}, {"full name": ["Ann Lee", "Bo"]}),
        ("a,b\nAnn,Rome\nBo,Oslo\n", {}, {"a": ["Ann", "Bo"], "b": ["Rome", "Oslo"]}),
        ("a,b\nx,NA\ny,1\nz,2\n", {}, {"a": ["x", "y"], "b": ["NA", "1"]}),
        ("a,2023,2024\nx,1,2\n", {}, {"a": ["x"], "2023": ["1"], "2024": ["2"]}),
        ("Title,,\n,t,t\nx,1,2\n", {}, {"#1": ["x"], "t#1": ["1"], "t#2": ["2"]}),
        ("a,b\n", {}, {"a": [], "b": []}),
        ("a,b\n1,2\n3,4\n5", {}, {"a": ["1", "3"], "b": ["2", "4"]}),
        ("a,b\nx,2\ny,4\nTotal,6\n", {"totals": "skip"}, {"a": ["x", "y"], "b": ["2", "4"]}),
        ("a  b\n1  2\n", {"delimiter": " "}, {"a": ["1"], "b": ["2"]}),
        (
            "x,1\ny,2\n",
            {"delimiter": ",", "columns": NUMBERED},
            {"column_1": ["x", "y"], "column_2": ["1", "2"]},
        ),
        (
            "city        t\nNew York  1.5\nRome     12.5\nSan Jose  2.0\n",
            {"positions": {"city": [1, 9], "t": [10, 13]}, "skip_after_header": 1},
            {"city": ["New York", "Rome"], "t": ["1.5", "12.5"]},
        ),
    ],
)
def test_text(peek, content, keys, sample):
    found = peek(content)
    assert (found.format_keys, found.sample.to_dict(as_series=False)) == (keys, sample)
    assert found.has_header == ("columns" not in keys)


def test_units_and_a_footer_far_below(peek):
    records = "2025-01-01,1.5,2\n" * 50_000
    found = peek(f"Station 7\nday,t,p\n,°C,hPa\n,Avg,Max\n{records}\nMade by us\n(c) 2025 us\n")
    assert found.format_keys == {"skip_after_header": 2, "footer_rows": 2}
    assert found.units == {"t": "°C", "p": "hPa"}


def test_json(peek):
    found = peek('{"x":[{"n":1}],"d":[{"a":1.10,"s":null},{"a":"2","s":{"t":[3]}}]}', "x.json")
    assert (found.format_keys, found.alternatives) == ({"records": "d"}, ("x",))
    assert found.sample.to_dict(as_series=False) == {"a": ["1.10", "2"], "s.t.0": [None, "3"]}
    assert found.bare["a"].to_list() == [True, False]
    assert peek('{"a":{"b":1}}\n{"c":2}\n', "x.jsonl").columns == ("a.b", "c")


def test_xml(peek):
    found = peek('<l d="1"><by>us</by><r i="1"><a>2</a></r><r i="2"><a>3</a></r></l>', "x.xml")
    assert found.format_keys == {"records": "r"}
    assert found.sample.row(1, named=True) == {"@i": "2", "a": "3", "../@d": "1", "../by": "us"}


def test_parquet(peek):
    file = io.BytesIO()
    pl.DataFrame({"d": [date(2025, 1, 2)], "s": [{"t": 1.5}]}).write_parquet(file)
    found = peek(file.getvalue(), "x.parquet")
    assert found.sample.row(0, named=True) == {"d": "2025-01-02", "s.t": "1.5"}
    assert list(found.bare) == ["d", "s.t"]


def test_a_sheet_behind_a_cover(peek):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Report"])
    sheet = book.create_sheet("Data")
    for row in (["Title"], ["a", "b"], [None, "kg"], ["x", 1], ["y", 2], ["Total", 3]):
        sheet.append([None, *row])
    book.save(file)
    found = peek(file.getvalue(), "x.xlsx")
    assert found.format_keys == {"sheet": "Data", "skip_after_header": 1, "totals": "skip"}
    assert (found.columns, found.units) == (("a", "b"), {"b": "kg"})
