from dataclasses import dataclass, field

import polars as pl
import pytest

from hypernorm.contract.file_format import FileFormat
from hypernorm.read import chunks, open_file, open_frame, redact_file
from hypernorm.read.json import lines as json_lines
from hypernorm.records import Wanted


@dataclass
class Delivery:
    """All blocks of a reader, as plain values. Positions count from the delivery's start."""

    delimiter: str | None
    rows: list = field(default_factory=list)
    raw: list = field(default_factory=list)
    malformed: dict = field(default_factory=dict)
    messages: list = field(default_factory=list)
    bare: set = field(default_factory=set)
    nested: set = field(default_factory=set)
    dtypes: dict = field(default_factory=dict)
    unmatched: set = field(default_factory=set)
    passed_over: int = 0
    cut_off: str | None = None


def gather(reader, names):
    delivery = Delivery(reader.delimiter)
    for part in list(reader.parts()):
        block = part()
        height, before = block.cells.height, len(delivery.rows)
        start = before + len(delivery.malformed)
        for position, raw, message in block.malformed.rows():
            delivery.malformed[start + position] = raw
            delivery.messages.append(message)
        for flags, into in ((block.bare, delivery.bare), (block.nested, delivery.nested)):
            into |= {(before + row, name) for name in flags for row in flags[name].arg_true()}
        cells = block.cells.to_dict(as_series=False)
        # Empty text and null mean the same to the normalizer.
        columns = [
            [None if cell == "" else cell for cell in cells.get(name, [None] * height)]
            for name in names
        ]
        delivery.rows += zip(*columns, strict=True)
        delivery.raw += block.raw(pl.int_range(height, dtype=pl.UInt32, eager=True)).to_list()
        delivery.dtypes |= block.cells.schema
        delivery.unmatched |= set(block.unmatched)
        delivery.passed_over += block.lines_passed_over
        delivery.cut_off = block.cut_off
    return delivery


def wanting(names, optional=()):
    return Wanted(tuple(names), tuple((name,) for name in names if name not in optional))


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("read") / "0123abcd"

    def read(content, names="ab", name="feed.csv", block=None, few=None, optional=(), **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with pytest.MonkeyPatch.context() as patch:
            if block is not None:
                patch.setattr(chunks, "BLOCK_BYTES", block)
            if few is not None:
                patch.setattr(json_lines, "FEW_LINES", few)
            reader = open_file(path, name, wanting(names, optional), FileFormat(**options))
            return gather(reader, names)

    return read


@pytest.fixture
def read_frame():
    return lambda data, names="ab": gather(open_frame(data, wanting(names)), names)


@pytest.fixture
def redact(tmp_path, read):
    """Redacts, proves that the copy reads as the file did, and gives the copy and the check."""

    def redact(content, personal, names="ab", name="feed.csv", **options):
        path, to, checked = tmp_path / "in", tmp_path / "out", []
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

        def check(*facts):
            assert not to.exists()
            checked.extend(facts)

        to.unlink(missing_ok=True)
        redact_file(path, name, personal, wanting(names), FileFormat(**options), to, check)
        before, after = (read(one.read_bytes(), names, name, **options) for one in (path, to))
        for fact in ("rows", "bare", "cut_off", "delimiter", "passed_over"):
            assert getattr(after, fact) == getattr(before, fact)
        assert list(after.malformed) == list(before.malformed)
        assert b"SECRET" not in to.read_bytes()
        return to.read_bytes(), *checked

    return redact
