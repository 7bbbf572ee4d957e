"""Measures a log: a text file that grows line by line and may end in the middle of one."""

import mmap
from codecs import BOM_UTF8
from pathlib import Path

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.chunks import whole_lines_end
from hypernorm.read.delimited.dialect import Dialect
from hypernorm.read.delimited.header import finished_header
from hypernorm.read.files import source_of, type_of
from hypernorm.read.fixed_width import as_one_column
from hypernorm.read.source import Source
from hypernorm.records import Wanted

_SYNTAX = '\r\n",'


def header_size(path: Path, name: str, wanted: Wanted, file_format: FileFormat) -> int:
    """How many of the file's bytes stand before its first record: all, until the header ends."""
    size, _ = _measured_header(source_of(path, name, file_format), wanted, file_format)
    return path.stat().st_size if size is None else size


def whole_size(path: Path, name: str, wanted: Wanted, file_format: FileFormat) -> int:
    """How many bytes there are up to the end of the last complete record, or 0 without one."""
    start, dialect = _measured_header(source_of(path, name, file_format), wanted, file_format)
    if start is None or path.stat().st_size == 0:
        return 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = whole_lines_end(data)
        if dialect and end > start:
            end = dialect.records_end(data, start, end)
    return end if end > start else 0


def _measured_header(
    source: Source, wanted: Wanted, file_format: FileFormat
) -> tuple[int | None, Dialect | None]:
    kind = type_of(source, wanted, file_format)
    is_like_ascii = _SYNTAX.encode(source.encoding).removeprefix(BOM_UTF8) == _SYNTAX.encode()
    if kind not in ("csv", "fixed", "jsonl") or source.is_packed() or not is_like_ascii:
        raise source.error(
            "unreadable",
            "cannot be followed line by line. `mode: log` needs plain lines of text, in an "
            "encoding such as UTF-8 or cp1252. Use `mode: snapshot` or `mode: upsert`.",
        )
    if kind == "jsonl":
        return 0, None
    if kind == "fixed":
        file_format = as_one_column(file_format)
    if (header := finished_header(source, wanted, file_format)) is None:
        return None, None
    head = source.head(header.end + len(BOM_UTF8))[0]
    size = header.end + (len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0)
    if not source.is_utf8:
        size = len(head[:size].decode().encode(source.encoding))
    return size, header.dialect if kind == "csv" else None
