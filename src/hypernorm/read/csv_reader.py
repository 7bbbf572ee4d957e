"""Reads delimited text."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.chunks import Chunk, cut_chunks, line_start, stripped_end
from hypernorm.read.csv_careful import TOO_FEW, parse_carefully, split_records
from hypernorm.read.csv_clean import parse_clean
from hypernorm.read.csv_dialect import NO_SEPARATOR
from hypernorm.read.csv_header import find_header
from hypernorm.read.lines import CUT_OFF, malformed_records
from hypernorm.read.names import Names, RepeatedNameError, require_columns
from hypernorm.read.source import Source
from hypernorm.records import Block, Wanted

_TOTAL = re.compile(r"(?:grand\s*)?totals?\s*:?|sum\s*:?", re.IGNORECASE)


class CsvReader:
    def __init__(self, source: Source, wanted: Wanted, file_format: FileFormat) -> None:
        self._source = source
        self._footer_rows = file_format.footer_rows
        self._header = find_header(source, wanted, file_format)
        self._dialect = self._header.dialect
        names = Names(self._header.names)
        try:
            self._columns = {
                name: index for name in wanted.names if (index := names.find(name)) is not None
            }
        except RepeatedNameError as error:
            raise error.in_delivery(source.name) from None
        read = set(self._columns.values())
        self._unmatched = tuple(
            name for index, name in enumerate(self._header.names) if name and index not in read
        )
        require_columns(wanted, self._columns, self._unmatched, source.name)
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
        text = self._source.series(data)
        if chunk.is_last and (unclosed := self._dialect.unclosed_record(data)):
            raise self._source.error(
                "cut_off",
                f"a quote never closes in the record {unclosed.decode(errors='replace')!r}. "
                "Fetch the file again if it was cut short; otherwise remove the stray quote.",
            )
        has_total = chunk.is_last and self._ends_with_total(data)
        if self._expect_clean and not has_total:
            table = parse_clean(data, text, self._header)
            if table is not None:
                return Block(
                    self._select(table),
                    lambda positions: split_records(data, text, self._dialect).gather(positions),
                    unmatched=self._unmatched,
                    lines_passed_over=chunk.lines_passed_over,
                )
        return self._parse_carefully(chunk, data, text, has_total)

    def _parse_carefully(
        self, chunk: Chunk, data: bytes, text: pl.Series, has_total: bool
    ) -> Block:
        judged = parse_carefully(data, text, self._header)
        table, records, faults = judged.table, judged.records, judged.faults
        self._expect_clean = not judged.lines_passed_over and table.height == len(records)
        cut_off = None
        if has_total and len(records) and self._is_total(records[-1]):
            table = table.head(-1) if faults[-1] is None else table
            faults[-1] = (
                "the last row is a total, not a record. To pass over it, add "
                f"`format: {{footer_rows: {self._footer_rows + 1}}}` to the connector."
            )
        elif chunk.lacks_line_end and len(records) and (faults[-1] or "").startswith(TOO_FEW):
            cut_off = CUT_OFF if chunk.data.endswith(records[-1].encode()) else None
        return Block(
            self._select(table),
            lambda positions: records.filter(faults.is_null()).gather(positions),
            malformed=malformed_records(records, faults),
            unmatched=self._unmatched,
            lines_passed_over=chunk.lines_passed_over + judged.lines_passed_over,
            cut_off=cut_off,
        )

    def _select(self, table: pl.DataFrame) -> pl.DataFrame:
        columns = [table.to_series(index).alias(name) for name, index in self._columns.items()]
        return pl.DataFrame(columns, height=table.height)

    def _ends_with_total(self, data: bytes) -> bool:
        end = stripped_end(data, len(data), self._dialect.blank.encode())
        return self._is_total(data[line_start(data, end) : end].decode())

    def _is_total(self, record: str) -> bool:
        label = next(filter(None, self._dialect.cells(record)), "")
        return bool(_TOTAL.fullmatch(label))
