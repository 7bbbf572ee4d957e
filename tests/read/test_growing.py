import gzip

import pytest

from hypernorm.contract.file_format import FileFormat
from hypernorm.errors import DeliveryError
from hypernorm.read import header_size, whole_size
from hypernorm.records import Wanted


def sizes(tmp_path, content, name="x.csv", **options):
    path = tmp_path / "log"
    path.write_bytes(content)
    reading = (path, name, Wanted(("a", "b"), (("a",), ("b",))), FileFormat(**options))
    return header_size(*reading), whole_size(*reading)


@pytest.mark.parametrize(
    ("header", "records", "rest", "options"),
    [
        (b"\xef\xbb\xbfTitle\r\na,b\r\n", b"1,2\r\n", b"3,4\r", {}),
        (b"a,b\n", b'1,12" pipe\n1,"x\ny"\n', b'3,"open\n4\n', {}),
        (b"a,b\n\xb0C,m\n", b"1,2\n", b"3", {"encoding": "cp1252", "skip_after_header": 1}),
        (b"a,c\n", b"1,2\n", b"3,\xc3", {}),
        (b"x,y\n", b"1,2\n", b"", {}),
        (b"", b"1,2\n", b"3", {"columns": ["a", "b"]}),
        (b"", b'{"a":"\\""}\n', b'{"a', {"name": "x.jsonl"}),
        (b"a,b\n", b"", b"1,", {}),
        (b"Title\nof two lines\na,", b"", b"", {}),
        (b"a,b\nm,", b"", b"", {"skip_after_header": 1}),
        (b"", b"", b"", {}),
    ],
)
def test_sizes(tmp_path, header, records, rest, options):
    whole = len(header + records) if records else 0
    assert sizes(tmp_path, header + records + rest, **options) == (len(header), whole)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (b"PAR1", {"name": "x.parquet"}),
        (gzip.compress(b"a,b\n"), {}),
        ("a,b\n".encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_what_cannot_grow_by_lines(tmp_path, content, options):
    with pytest.raises(DeliveryError, match="mode: snapshot"):
        sizes(tmp_path, content, **options)
