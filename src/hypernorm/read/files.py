"""Tells a file's type and opens the reader for it."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name
from typing import Literal

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.archives import ZIP, inside_archive
from hypernorm.read.json.single import read_line
from hypernorm.read.names import coverage, whole_paths
from hypernorm.read.source import Source
from hypernorm.records import Reader, Wanted

Kind = Literal["csv", "fixed", "jsonl", "json", "xml", "workbook", "parquet"]
_READERS: dict[Kind, str] = {
    "csv": "hypernorm.read.delimited.reader:open_csv",
    "fixed": "hypernorm.read.fixed_width:FixedWidthReader",
    "jsonl": "hypernorm.read.json.lines:JsonLinesReader",
    "json": "hypernorm.read.json.documents:JsonDocumentReader",
    "xml": "hypernorm.read.xml.reader:XmlReader",
    "workbook": "hypernorm.read.sheets.reader:open_workbook",
    "parquet": "hypernorm.read.parquet:ParquetReader",
}
_BY_SUFFIX: dict[str, Kind] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".geojson": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".ods": "workbook",
    ".xml": "xml",
    # Not .xls: many programs give that name to delimited text.
}
_BY_START: dict[bytes, Kind] = {
    b"PAR1\x15": "parquet",
    ZIP: "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"<?xml": "xml",
}
_REFUSED = {
    rb"\x28\xb5\x2f\xfd": "compressed with zstd",
    rb"\xfd7zXZ": "compressed with xz",
    rb"BZh91AY": "compressed with bzip2",
    rb"(?s).{257}ustar[\0 ]": "a tar archive",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"Rar!\x1a": "a RAR archive",
    rb"%PDF-": "a PDF",
    rb"(?s)<\?xml.*urn:schemas-microsoft-com:office:spreadsheet": "an Excel 2003 XML workbook",
    rb"(?i)\s*<(?:!doctype html|html|table)": "a web page",
}
_OPENS_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_OPENS_A_DOCUMENT = re.compile(rb"\s*(?:\[\s*\{|[\[{] *[\r\n])")
_JSON_HEAD_BYTES = 4 << 20


def open_file(path: Path, name: str, wanted: Wanted, file_format: FileFormat) -> Reader:
    """Open the file at `path`. Its original `name` gives its type, and appears in messages."""
    source = source_of(path, name, file_format)
    return reader_for(type_of(source, wanted, file_format))(source, wanted, file_format)


def reader_for(kind: Kind) -> Callable[[Source, Wanted, FileFormat], Reader]:
    """Each is loaded when it is first needed, which keeps a command's start short."""
    reader: Callable[[Source, Wanted, FileFormat], Reader] = resolve_name(_READERS[kind])
    return reader


def source_of(path: Path, name: str, file_format: FileFormat) -> Source:
    return inside_archive(Source(path, name, file_format.encoding), file_format.member)


def type_of(source: Source, wanted: Wanted, file_format: FileFormat) -> Kind:
    if file_format.positions:
        return "fixed"
    declared = file_format.type
    if declared == "xlsx" or declared == "xls" or declared == "ods":
        return "workbook"
    if declared == "jsonl" and file_format.records:
        return "json"
    if declared:
        return declared
    start = next(source.content(512), b"").removeprefix(BOM_UTF8)
    for signature, refused in _REFUSED.items():
        if re.match(signature, start):
            raise source.error(
                "unreadable",
                f"is {refused}, which HyperNorm does not read. Save it as CSV, or as another type "
                "that it reads. If it is one, declare it, as in `format: {type: csv}`.",
            )
    for signature, kind in _BY_START.items():
        if start.startswith(signature):
            return kind
    found = _BY_SUFFIX.get(_suffix(source), "json" if _OPENS_JSON.match(start) else "csv")
    if found == "csv" and start.lstrip().startswith(b"<") and file_format.records:
        return "xml"
    if found not in ("json", "jsonl"):
        return found
    if file_format.records or _OPENS_A_DOCUMENT.match(start):
        return "json"
    return "jsonl" if found == "jsonl" or _is_json_lines(source, wanted) else "json"


def _suffix(source: Source) -> str:
    name = (source.member or source.name).lower()
    if "://" in name:
        name = name.partition("?")[0]
    return PurePosixPath(name.removesuffix(".gz").removesuffix(".gzip")).suffix


def _is_json_lines(source: Source, wanted: Wanted) -> bool:
    head = source.head(_JSON_HEAD_BYTES)[0].removeprefix(BOM_UTF8).strip()
    if not head.startswith(b"{"):
        return not head
    lines = [line.decode(errors="replace") for line in head.splitlines()[:5] if line.strip()]
    if lines[0].rstrip().endswith(("{", "[", ",")):
        return False
    results = (read_line(line, whole_paths(wanted)) for line in lines)
    records = [result for result in results if not isinstance(result, str)]
    if len(lines) > 1 or not records:
        return bool(records)
    # A lone object is a record if it has the wanted keys, and otherwise a document around them.
    groups, names = coverage(wanted, records[0].values)
    return names > 0 and groups == len(wanted.required)
