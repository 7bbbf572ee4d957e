"""The fast path for delimited text: parse first, then prove that every line was a record."""

from dataclasses import dataclass

import polars as pl

from hypernorm.read.csv_header import Header
from hypernorm.read.csv_rows import parse_plain, rows_spelling, rows_swallowing_records

_SAMPLE_BYTES = 1 << 14
# With more quotes than this in the sample, one pattern per line is the cheaper proof.
_MOST_SAMPLE_QUOTES = _SAMPLE_BYTES // 16


@dataclass(frozen=True)
class _Quoting:
    # The quotes that belong to the syntax and so appear in no cell.
    syntax_bytes: int = 0
    returns: int = 0
    has_breaks: bool = False


def parse_clean(data: bytes, text: pl.Series, header: Header) -> pl.DataFrame | None:
    """All columns of `data`, whose string is `text`, or None if it needs the careful path."""
    dialect = header.dialect
    if dialect.separator == " " or data.count(b'"', 0, _SAMPLE_BYTES) > _MOST_SAMPLE_QUOTES:
        return None
    quoting = _quoting(data, text, dialect.separator) if b'"' in data else _Quoting()
    if quoting is None:
        return None
    returns = 0
    if b"\r" in data:
        if text.str.contains(r"\r[^\n]|\r$").item():
            return None
        returns = text.str.count_matches("\r", literal=True).item() - quoting.returns
    try:
        table = parse_plain(data, header, has_header=False)
    except (pl.exceptions.PolarsError, OSError):
        return None

    # Polars refuses long rows but pads short ones. Each padded cell claims a separator that
    # the data lacks, so the bytes add up only if there are none.
    in_cells = sum(table.select(pl.all().str.len_bytes().sum()).row(0))
    if in_cells + table.height * table.width + quoting.syntax_bytes + returns != len(data):
        return None
    blank_row = ("",) * len(header.names)
    if len(rows_spelling(table, header.names, blank_row, ignoring=dialect.blank)):
        return None
    if quoting.has_breaks and len(rows_swallowing_records(table, header)):
        return None
    return table


def _quoting(data: bytes, text: pl.Series, separator: str) -> _Quoting | None:
    """None unless each quote opens a cell, closes a cell, or is doubled inside one."""
    pieces: pl.Series = text.str.split('"').item()
    if len(pieces) % 2 == 0:
        return None
    inside, outside = pieces.gather_every(2, 1), pieces.gather_every(2)
    after, before = outside.slice(1), outside.head(-1)
    doubled = after == ""
    closes = doubled | after.str.starts_with(separator) | after.str.starts_with("\n")
    if b"\r" in data:
        closes |= after.str.starts_with("\r")
    opens = (before == "") | before.str.ends_with(separator) | before.str.ends_with("\n")
    if not (closes & opens).all():
        return None
    has_breaks = inside.str.contains("\n", literal=True).any()
    returns = int(inside.str.count_matches("\r", literal=True).sum()) if has_breaks else 0
    return _Quoting(len(pieces) - 1 - int(doubled.sum()), returns, has_breaks)
