"""Copies a file without its personal columns, so that the copy reads as the file did."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.files import Kind, source_of, type_of
from hypernorm.read.redaction.delimited import redact_delimited
from hypernorm.read.redaction.fixed_width import redact_fixed_width
from hypernorm.read.redaction.job import Check, Job
from hypernorm.read.redaction.json_values import redact_json_document, redact_json_lines
from hypernorm.read.redaction.parquet import redact_parquet
from hypernorm.read.redaction.sheets import redact_workbook
from hypernorm.read.redaction.xml_values import redact_xml
from hypernorm.records import Wanted

_BY_TYPE: dict[Kind, Callable[[Job], None]] = {
    "csv": redact_delimited,
    "jsonl": redact_json_lines,
    "fixed": redact_fixed_width,
    "json": redact_json_document,
    "xml": redact_xml,
    "workbook": redact_workbook,
    "parquet": redact_parquet,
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
    _BY_TYPE[type_of(source, wanted, file_format)](job)
