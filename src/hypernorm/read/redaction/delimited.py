"""Redacts delimited text."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from hypernorm.read.csv_dialect import Dialect
from hypernorm.read.csv_faults import rows_swallowing_records
from hypernorm.read.csv_header import Header, find_header
from hypernorm.read.csv_reader import CsvReader, is_total
from hypernorm.read.lines import join_lines
from hypernorm.read.redaction.job import PLACEHOLDER, Job, text_of_blocks
from hypernorm.records import Block

_MOST_TITLES = 100


class _ReadsDifferentlyError(Exception):
    """Without its redacted cells, a record would pass for a total, a header or a fault."""


def redact_delimited(job: Job) -> None:
    header = find_header(job.source, job.wanted, job.file_format)
    redacted = job.checked_header(header.names)
    names = dict(enumerate(header.names))
    if job.file_format.columns:
        layout = names
    else:
        last = max((at for at, name in names.items() if name and at not in redacted), default=0)
        layout = {at: name for at, name in names.items() if at <= last and at not in redacted}
    try:
        # One column would lose its separator, which has a say in how numbers are read.
        if len(layout) > 1:
            job.write_text(_Copy(job, header, layout, redacted, "").text())
            return
    except _ReadsDifferentlyError:
        pass
    in_place = {at: PLACEHOLDER if at in redacted else name for at, name in names.items()}
    job.write_text(_Copy(job, header, in_place, redacted, "*", is_safe=True).text())


class _Copy:
    def __init__(
        self,
        job: Job,
        header: Header,
        layout: Mapping[int, str],
        redacted: set[int],
        filler: str,
        is_safe: bool = False,
    ) -> None:
        """`layout` names the copy's columns by their place in the file."""
        self._format = job.file_format
        self._is_safe = is_safe or not redacted
        self._header = replace(header, cells=tuple(layout.values()))
        kept = {str(at): at for at in layout if at not in redacted}
        self._reader = CsvReader(job.source, job.file_format, header, kept)
        self._cells = [
            (pl.repeat(filler, pl.len()) if at in redacted else pl.col(str(at))).alias(str(at))
            for at in layout
        ]

    def text(self) -> Iterator[bytes]:
        header, skipped = self._header, self._format.skip_after_header
        above = max(0, header.lines_passed_over - skipped)
        if self._format.columns:
            titles = [f"sep={header.dialect.separator}"][:above]
            names = []
        else:
            titles = [PLACEHOLDER] * min(above, _MOST_TITLES)
            names = _lines(pl.DataFrame([header.cells], orient="row"), header.dialect).to_list()
        yield join_lines(pl.Series([*titles, *names, *[PLACEHOLDER] * skipped], dtype=pl.String))
        # In a single column only a stray quote makes a line malformed.
        malformed = PLACEHOLDER if len(header.cells) > 1 else f'""{PLACEHOLDER}'
        footer_rows = self._format.footer_rows
        yield from text_of_blocks(self._blocks(), footer_rows, len(titles) + skipped, malformed)

    def _blocks(self) -> Iterator[tuple[Block, pl.Series]]:
        ends_in_total = False
        for part in self._reader.parts():
            block = part()
            cells = block.cells.select(self._cells)
            if cells.height and not self._is_safe:
                ends_in_total = is_total(cells.row(-1))
                if self._has_header(cells) or len(rows_swallowing_records(cells, self._header)):
                    raise _ReadsDifferentlyError
            yield block, _lines(cells, self._header.dialect)
        if ends_in_total:
            raise _ReadsDifferentlyError

    def _has_header(self, cells: pl.DataFrame) -> bool:
        for column, name in zip(cells.columns, self._header.cells, strict=True):
            cells = cells.filter(pl.col(column).fill_null("").str.strip_chars() == name)
        return cells.height > 0


def _lines(cells: pl.DataFrame, dialect: Dialect) -> pl.Series:
    def quoted(cell: pl.Expr) -> pl.Expr:
        return '"' + cell.str.replace_all('"', '""', literal=True) + '"'

    needs_quotes = rf'["\r\n{dialect.mark}]' + ("|^$" if dialect.separator == " " else "")
    cells = cells.fill_null("")
    spelled = [
        pl.when(cell.str.contains(needs_quotes)).then(quoted(cell)).otherwise(cell)
        for cell in map(pl.col, cells.columns)
    ]
    lines = cells.select(pl.concat_str(spelled, separator=dialect.separator)).to_series()
    # A record that would look like a blank line is kept apart from one by quotes.
    blank = (lines.str.strip_chars(dialect.blank) == "").arg_true()
    all_quoted = pl.concat_str(quoted(pl.all()), separator=dialect.separator)
    return lines.scatter(blank, cells[blank].select(all_quoted).to_series())
