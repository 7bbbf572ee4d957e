"""The careful path for delimited text: judge each record, then parse the well-formed ones."""

from dataclasses import dataclass

import polars as pl

from hypernorm.read.csv_dialect import QUOTED, Dialect
from hypernorm.read.csv_header import Header
from hypernorm.read.csv_rows import parse_plain, rows_spelling, rows_swallowing_records
from hypernorm.read.lines import join_lines, split_lines

TOO_FEW = "too few cells"
_STRAY_QUOTE = (
    "a quote opens a cell but does not close at the cell's end. "
    'Close it, and double any quote inside the cell ("").'
)
_SWALLOWED = (
    "a quoted cell spans lines that look like records of their own. Remove the stray quote."
)
# A pattern that counts cells grows with their number.
_WIDEST_PATTERN = 600


@dataclass(frozen=True)
class Judged:
    # All columns of the records that have no fault.
    table: pl.DataFrame
    # The text of every record, and what is wrong with it or null.
    records: pl.Series
    faults: pl.Series
    lines_passed_over: int


def split_records(data: bytes, text: pl.Series, dialect: Dialect) -> pl.Series:
    """The records and blank lines of `data`, whose string is `text`, without their line ends."""
    has_returns = b"\r" in data
    if not (has_returns and text.str.contains(r"\r[^\n]|\r$").item()):
        lines = split_lines(text)
        if has_returns:
            lines = lines.str.strip_suffix("\r")
        if b'"' not in data or not _may_span_lines(lines, dialect):
            return lines
    records: pl.Series = text.str.extract_all(dialect.record).item()
    return records.str.strip_chars_end("\r\n")


def _may_span_lines(lines: pl.Series, dialect: Dialect) -> bool:
    # Only a line whose last odd run of quotes is at the start of a cell can leave a quote open.
    # The pattern is anchored at the end, so it is tried backwards and stops at that run.
    opening = rf'(?:^|{dialect.mark}){dialect.pad}"(?:[^"]|"")*$'
    return lines.filter(lines.str.contains('"', literal=True)).str.contains(opening).any()


def parse_carefully(data: bytes, text: pl.Series, header: Header) -> Judged:
    dialect = header.dialect
    lines = split_records(data, text, dialect)
    records = lines.filter(lines.str.strip_chars_start(dialect.blank) != "")
    plain = _single_spaced(records) if dialect.separator == " " else records
    faults = pl.repeat(None, len(records), dtype=pl.String, eager=True)

    odd = (~_is_plain(plain, header)).arg_true()
    if len(odd):
        faults.scatter(odd, _faults(plain.gather(odd), header))
        if len(usable := odd.filter(faults.gather(odd).is_null())):
            plain = plain.clone().scatter(usable, _requoted(plain.gather(usable), dialect))
    parsed = faults.is_null().arg_true()

    # A first line of our own keeps Polars from taking the width, a byte order mark or the
    # signature of a compressed file from the first record.
    names = dialect.separator.join(map(str, range(header.full_width))) + "\n"
    plain = plain.gather(parsed) if len(odd) else plain
    table = parse_plain(join_lines(plain, names.encode()), header, has_header=True)

    swallowing = repeated = parsed.clear()
    if b'"' in data and (
        plain.str.contains("\n", literal=True).any()
        or (b"\r" in data and plain.str.contains("\r", literal=True).any())
    ):
        swallowing = rows_swallowing_records(table, header)
        faults.scatter(parsed.gather(swallowing), _SWALLOWED)
    # In a single column, a value that equals the column's name may well be a record.
    if len(header.names) > 1:
        repeated = rows_spelling(table, header.names, ignoring=' \t"')
    if len(swallowing) or len(repeated):
        table = table.filter(_all_but(pl.concat([swallowing, repeated]), table.height))
        kept = _all_but(parsed.gather(repeated), len(records))
        records, faults = records.filter(kept), faults.filter(kept)
    return Judged(table, records, faults, len(lines) - len(records))


def _all_but(positions: pl.Series, length: int) -> pl.Series:
    return pl.repeat(True, length, eager=True).scatter(positions, False)


def _single_spaced(records: pl.Series) -> pl.Series:
    records = records.str.strip_chars(" ")
    if records.str.contains('"', literal=True).any():
        return records.str.replace_all(f"({QUOTED}|[^ ]+)( ?) *", "${1}${2}")
    return records.str.replace_all("  +", " ")


def _is_plain(records: pl.Series, header: Header) -> pl.Series:
    """Which records have the right width, and quotes only where Polars expects them."""
    mark, width = header.dialect.mark, len(header.names)
    marks = records.str.count_matches(header.dialect.separator, literal=True)
    is_plain = (marks == header.full_width - 1) & ~records.str.contains('"', literal=True)
    if header.full_width > _WIDEST_PATTERN or is_plain.all():
        return is_plain
    cell = f'(?:{QUOTED}|[^"{mark}]*)'
    unnamed = f"(?:{mark}{cell}){{{header.full_width - width}}}"
    pattern = f"^{cell}(?:{mark}{cell}){{{width - 1}}}(?:{unnamed}|{mark}*)$"
    rest = (~is_plain).arg_true()
    return is_plain.scatter(rest, records.gather(rest).str.contains(pattern))


def _faults(records: pl.Series, header: Header) -> pl.Series:
    dialect, width = header.dialect, len(header.names)
    record, count = pl.col("record"), pl.col("count")
    empty_end = f'(?:{dialect.mark}{dialect.pad}(?:""{dialect.pad})?)+$'
    empties = record.str.extract(empty_end, 0).str.count_matches(dialect.separator, literal=True)

    counts = records.str.count_matches(dialect.separator, literal=True) + 1
    quoted = records.str.contains('"', literal=True).arg_true()
    cells = (records.gather(quoted) + dialect.separator).str
    counts.scatter(quoted, cells.count_matches(dialect.cell + dialect.mark))
    found = f"{{}} where the header has {width}"
    fault = (
        pl.when(~record.str.contains(dialect.well_quoted))
        .then(pl.lit(_STRAY_QUOTE))
        .when(count < width)
        .then(pl.format(f"{TOO_FEW}: {found}. Look for a lost separator or a line break.", count))
        .when((count != header.full_width) & (count - empties.fill_null(0) > width))
        .then(pl.format(f"too many cells: {found}. Quote cells that hold the separator.", count))
    )
    return pl.DataFrame({"record": records, "count": counts}).select(fault).to_series()


def _requoted(records: pl.Series, dialect: Dialect) -> pl.Series:
    """Drop the padding around quoted cells, and quote the cells that have an inch mark."""
    cell = pl.element().str.strip_suffix(dialect.separator)
    trimmed = cell.str.strip_chars(dialect.padding)
    plain = (
        pl.when(trimmed.str.starts_with('"'))
        .then(trimmed)
        .when(cell.str.contains('"', literal=True))
        .then('"' + cell.str.replace_all('"', '""', literal=True) + '"')
        .otherwise(cell)
    )
    cells = (records + dialect.separator).str.extract_all(dialect.cell + dialect.mark)
    return cells.list.eval(plain).list.join(dialect.separator)
