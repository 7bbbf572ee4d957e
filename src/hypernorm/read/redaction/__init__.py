"""Copies a file without its personal columns, so that the copy reads as the file did."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.files import Kind, source_of, type_of
from hypernorm.read.redaction.job import Check, Job
from hypernorm.records import Wanted

# Each is loaded when it is first needed, like the readers.
_BY_TYPE: dict[Kind, str] = {
    "csv": "delimited:redact_delimited",
    "fixed": "fixed_width:redact_fixed_width",
    "jsonl": "json_values:redact_json_lines",
    "json": "json_values:redact_json_document",
    "xml": "xml_values:redact_xml",
    "workbook": "sheets:redact_workbook",
    "parquet": "parquet:redact_parquet",
}


def redact_file(
    path: Path,
    name: str,
    columns: Sequence[str],
    wanted: Wanted,
    file_format: FileFormat,
    to: Path,
    check: Check,
) -> None:
    """Write the file to `to` without `columns`. None of their values is written or quoted.

    Before anything is written, `check` gets those of `columns` that the file has, and the file's
    columns that are neither wanted nor redacted. It may raise.
    """
    source = replace(source_of(path, name, file_format), is_private=True)
    job = Job(source, tuple(columns), wanted, file_format, to, check)
    resolve_name(f"{__name__}.{_BY_TYPE[type_of(source, wanted, file_format)]}")(job)
