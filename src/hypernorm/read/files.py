"""Tells a file's type and opens the reader for it."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from hypernorm.contract.file_format import FileFormat
from hypernorm.read import parquet
from hypernorm.read.csv_reader import open_csv
from hypernorm.read.json_reader import JsonLinesReader
from hypernorm.read.json_single import read_line
from hypernorm.read.names import whole_paths
from hypernorm.read.source import Source
from hypernorm.records import Reader, Wanted

# A type that is named below but has no reader here is refused by that name.
_READERS: dict[str, Callable[[Source, Wanted, FileFormat], Reader]] = {
    "csv": open_csv,
    "jsonl": JsonLinesReader,
    "parquet": parquet.ParquetReader,
}
_JSON_DOCUMENT = "a JSON document"
_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".geojson": _JSON_DOCUMENT,
    ".xlsx": "an Excel workbook (xlsx)",
    ".xlsm": "an Excel workbook (xlsm)",
    ".xls": "an Excel workbook (xls)",
    ".ods": "an OpenDocument spreadsheet (ods)",
    ".xml": "XML",
    ".zip": "a zip archive",
}
_BY_START = {
    parquet.MAGIC + b"\x15": "parquet",
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": _BY_SUFFIX[".xls"],
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"%PDF-": "a PDF",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}
_OPENS_A_DOCUMENT = re.compile(rb"\s*(?:\[\s*\{|[\[{] *[\r\n])")
_JSON_HEAD_BYTES = 4 << 20


def open_file(path: Path, name: str, wanted: Wanted, file_format: FileFormat) -> Reader:
    """Open the file at `path`. Its original `name` gives its type, and appears in messages."""
    source = Source(path, name, file_format.encoding)
    return _READERS[type_of(source, wanted, file_format)](source, wanted, file_format)


def type_of(source: Source, wanted: Wanted, file_format: FileFormat) -> str:
    start = next(source.content(16), b"").removeprefix(BOM_UTF8)
    kind = file_format.type or _type_of(source, start, wanted)
    if kind not in _READERS:
        raise source.error(
            "unreadable",
            f"is {kind}, which HyperNorm does not read yet. Save it as CSV, JSON Lines or Parquet. "
            "If it is one of those, declare it, as in `format: {type: csv}`.",
        )
    return kind


def _type_of(source: Source, start: bytes, wanted: Wanted) -> str:
    name = source.name.lower()
    if "://" in name:
        name = name.partition("?")[0]
    suffix = PurePosixPath(name.removesuffix(".gz").removesuffix(".gzip")).suffix
    by_suffix = _BY_SUFFIX.get(suffix)
    if by_suffix and by_suffix not in _READERS:
        return by_suffix
    for signature, kind in _BY_START.items():
        if start.startswith(signature):
            return kind
    if by_suffix == "jsonl" and _OPENS_A_DOCUMENT.match(start):
        return _JSON_DOCUMENT
    if suffix == ".json":
        return "jsonl" if _is_json_lines(source, wanted) else _JSON_DOCUMENT
    return by_suffix or "csv"


def _is_json_lines(source: Source, wanted: Wanted) -> bool:
    head = source.head(_JSON_HEAD_BYTES)[0].removeprefix(BOM_UTF8).strip()
    if not head.startswith(b"{"):
        return not head
    lines = [line.decode(errors="replace") for line in head.splitlines()[:5] if line.strip()]
    if lines[0].rstrip().endswith(("{", "[")):
        return False
    results = (read_line(line, whole_paths(wanted)) for line in lines)
    records = [result for result in results if not isinstance(result, str)]
    # A lone object is a record if it has a wanted key, and otherwise a document around them.
    return any(len(lines) > 1 or record.values for record in records)
