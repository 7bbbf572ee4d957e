"""Reads delimited text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.chunks import Chunk, cut_chunks
from hypernorm.read.columns import frame_of
from hypernorm.read.csv_clean import parse_clean
from hypernorm.read.csv_dialect import NO_SEPARATOR
from hypernorm.read.csv_faults import TOO_FEW
from hypernorm.read.csv_header import Header, find_header
from hypernorm.read.csv_records import split_records
from hypernorm.read.csv_table import parse_records
from hypernorm.read.lines import CUT_OFF, malformed_records
from hypernorm.read.names import locate
from hypernorm.read.source import Source
from hypernorm.records import Block, Wanted

_TOTAL = re.compile(r"(?:grand\s*)?totals?\s*:?|sum\s*:?", re.IGNORECASE)
_LABEL_WITHIN = 4096


def open_csv(source: Source, wanted: Wanted, file_format: FileFormat) -> "CsvReader":
    header = find_header(source, wanted, file_format)
    return CsvReader(source, file_format, header, *locate(header.names, wanted, source.name))


class CsvReader:
    def __init__(
        self,
        source: Source,
        file_format: FileFormat,
        header: Header,
        columns: Mapping[str, int],
        unmatched: tuple[str, ...] = (),
    ) -> None:
        self._source = source
        self._footer_rows = file_format.footer_rows
        self._header = header
        self._dialect = header.dialect
        self._columns = columns
        self._unmatched = unmatched
        # Faults come in runs, so after one the fast path is not worth trying. Both paths give the
        # same result, which makes a race between threads harmless.
        self._expect_clean = True

    @property
    def delimiter(self) -> str | None:
        return None if self._dialect.separator == NO_SEPARATOR else self._dialect.separator

    def parts(self) -> Iterator[Callable[[], Block]]:
        chunks = cut_chunks(
            self._source,
            blank=self._dialect.blank.encode(),
            footer_rows=self._footer_rows,
            skip_bytes=self._header.end,
            skipped_lines=self._header.lines_passed_over,
            record_start=self._dialect.record_start,
        )
        return (partial(self._parse, chunk) for chunk in chunks)

    def _parse(self, chunk: Chunk) -> Block:
        data = chunk.data + b"\n" if chunk.lacks_line_end else chunk.data
        if self._expect_clean and (block := self._parse_clean(chunk, data)):
            return block
        return self._parse_carefully(chunk, data)

    def _parse_clean(self, chunk: Chunk, data: bytes) -> Block | None:
        cells = parse_clean(data, self._header) if data else None
        if cells is None or (chunk.is_last and is_total(cells.row(-1))):
            return None
        return Block(
            self._wanted_of(cells),
            lambda positions: self._source.lines(data).gather(positions),
            unmatched=self._unmatched,
            lines_passed_over=chunk.lines_passed_over,
        )

    def _parse_carefully(self, chunk: Chunk, data: bytes) -> Block:
        if chunk.is_last and (unclosed := self._dialect.unclosed_record(data)):
            raise self._source.error(
                "cut_off",
                f"a quote never closes in the record {self._source.excerpt(unclosed)}. "
                "Fetch the file again if it was cut short; otherwise remove the stray quote.",
            )
        records = split_records(data, self._source, self._header)
        table = parse_records(records, self._header)
        texts, faults = table.texts, table.faults
        is_cut_off = False
        if chunk.is_last and len(texts):
            if is_total(self._dialect.cells(texts[-1][:_LABEL_WITHIN])):
                faults[-1] = (
                    "the last row is a total, not a record. To pass over it, add "
                    f"`format: {{footer_rows: {self._footer_rows + 1}}}` to the connector."
                )
            is_short = (faults[-1] or "").startswith(TOO_FEW)
            is_cut_off = is_short and chunk.lacks_line_end and texts[-1] == records.texts[-1]

        is_all_sound = faults.null_count() == len(faults)
        self._expect_clean = is_all_sound and table.was_regular
        cells = self._wanted_of(table.cells)
        block = Block(
            cells,
            texts.gather,
            unmatched=self._unmatched,
            lines_passed_over=chunk.lines_passed_over + table.lines_passed_over,
            cut_off=CUT_OFF if is_cut_off else None,
        )
        if is_all_sound:
            return block
        is_sound = faults.is_null()
        return replace(
            block,
            cells=cells.filter(is_sound),
            raw=texts.filter(is_sound).gather,
            malformed=malformed_records(texts, faults),
        )

    def _wanted_of(self, cells: pl.DataFrame) -> pl.DataFrame:
        columns = cells.get_columns()
        return frame_of({name: columns[at] for name, at in self._columns.items()}, cells.height)


def is_total(cells: Iterable[str | None]) -> bool:
    labels = (cell.strip() for cell in cells if cell)
    return bool(_TOTAL.fullmatch(next(filter(None, labels), "")))
