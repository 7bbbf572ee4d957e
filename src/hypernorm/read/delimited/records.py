"""Splits a chunk of delimited text into records."""

from dataclasses import dataclass

import polars as pl

from hypernorm.read.delimited.dialect import Dialect
from hypernorm.read.delimited.header import Header
from hypernorm.read.lines import with_line_feeds
from hypernorm.read.source import Source

_SAMPLE_LINES = 50
_MOST_STRAY_QUOTES = 2000


@dataclass(frozen=True)
class Records:
    # Records and blank lines, without their line ends.
    texts: pl.Series
    # The same, with line ends that Polars knows. None if they would have to be joined again.
    data: bytes | None
    has_quote: pl.Series
    # The positions of the records that have a quote and are not plain.
    irregular: pl.Series
    span_lines: bool


def split_records(data: bytes, source: Source, header: Header) -> Records:
    """`data` ends with a line end. Each way of splitting is cheaper than the next, and checked."""
    dialect = header.dialect
    lines, fed = source.lines(data), data
    has_returns = b"\r" in data
    has_bare_returns = has_returns and (
        data.endswith(b"\r") or lines.str.contains("\r", literal=True).any()
    )
    if has_bare_returns:
        lines = source.lines(fed := with_line_feeds(data))
    if b'"' not in data:
        none = pl.repeat(False, len(lines), eager=True)
        return Records(lines, fed, none, pl.Series(dtype=pl.UInt32), span_lines=False)

    if len(lines) <= _SAMPLE_LINES or not _leave_a_quote_open(lines.head(_SAMPLE_LINES), dialect):
        records = _checked(lines, fed, header, span_lines=False)
        opening = lines.gather(records.irregular).str.contains(dialect.left_open)
        if _stand_alone(records.irregular.filter(opening), lines, data, dialect):
            return records
    if not has_bare_returns:
        texts = _joined_at_odd_quotes(data, lines, source, has_returns)
        records = _checked(texts, data, header, span_lines=True)
        if texts.gather(records.irregular).str.contains(dialect.well_quoted).all():
            return records
    texts = source.series(data).str.extract_all(dialect.record).item()
    return _checked(texts.str.strip_chars_end("\r\n"), None, header, span_lines=True)


def is_plain(texts: pl.Series, header: Header) -> pl.Series:
    """Which records are sure to have the right width, and quotes only where Polars expects them."""
    if header.plain_record is None:
        return pl.repeat(False, len(texts), eager=True)
    return texts.str.contains(header.plain_record)


def _checked(texts: pl.Series, data: bytes | None, header: Header, *, span_lines: bool) -> Records:
    has_quote = texts.str.contains('"', literal=True)
    irregular = has_quote.arg_true().filter(~is_plain(texts.filter(has_quote), header))
    return Records(texts, data, has_quote, irregular, span_lines)


def _leave_a_quote_open(lines: pl.Series, dialect: Dialect) -> bool:
    return len(lines) > 0 and lines.str.contains(dialect.left_open).any()


def _stand_alone(positions: pl.Series, lines: pl.Series, data: bytes, dialect: Dialect) -> bool:
    """Whether these few lines open a quote by mistake, so that each is a record by itself."""
    if positions.is_empty():
        return True
    line_end = b"\r\n" if data.endswith(b"\r\n") else b"\n"
    sizes = lines.str.len_bytes() + len(line_end)
    is_uniform = sizes.sum() == len(data) and (len(line_end) == 2 or b"\r" not in data)
    if len(positions) > _MOST_STRAY_QUOTES or not is_uniform:
        return False
    places = zip(sizes.cum_sum().gather(positions), sizes.gather(positions), strict=True)
    return all(len(dialect.record_at(data, end - size) or b"") == size for end, size in places)


def _joined_at_odd_quotes(
    data: bytes, lines: pl.Series, source: Source, has_returns: bool
) -> pl.Series:
    """The records, provided that no quote is a stray one or an inch mark."""
    if has_returns:  # Inside quotes they are part of the value.
        lines = source.series(data).str.split("\n").item().head(-1)
    is_closed = lines.str.count_matches('"', literal=True).cum_sum() % 2 == 0
    ends = (lines.str.len_bytes() + 1).cum_sum().filter(is_closed.scatter(len(lines) - 1, True))
    starts = ends.shift(1, fill_value=0)
    whole = pl.Series([data]).new_from_index(0, len(ends))
    texts = pl.select(pl.lit(whole).bin.slice(pl.lit(starts), pl.lit(ends - starts - 1)))
    return texts.to_series().cast(pl.String).str.strip_suffix("\r")
