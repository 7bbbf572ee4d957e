"""Parses plain CSV with Polars, and finds the rows that parse well but are not records."""

import polars as pl

from hypernorm.read.csv_header import Header


def parse_plain(data: bytes, header: Header, *, has_header: bool) -> pl.DataFrame:
    """Every column, since Polars notices a long row only when it reads them all."""
    return pl.read_csv(
        data,
        has_header=has_header,
        separator=header.dialect.separator,
        schema={str(index): pl.String for index in range(header.full_width)},
        truncate_ragged_lines=has_header,
    )


def rows_spelling(table: pl.DataFrame, *rows: tuple[str, ...], ignoring: str) -> pl.Series:
    """The positions of the rows that may equal one of `rows`. Exact if only one is given."""
    positions = None
    for column, *names in zip(table.iter_columns(), *rows, strict=False):
        cells = column if positions is None else column.gather(positions)
        cells = cells.str.strip_chars(ignoring + "\ufeff")
        same = cells.eq_missing(names[0].strip(ignoring))
        for name in names[1:]:
            same |= cells.eq_missing(name.strip(ignoring))
        if "" in names and cells.has_nulls():
            same |= cells.is_null()
        positions = same.arg_true() if positions is None else positions.filter(same)
        if positions.is_empty():
            break
    assert positions is not None
    return positions


def rows_swallowing_records(table: pl.DataFrame, header: Header) -> pl.Series:
    """The positions of rows that are more likely two stray quotes than one cell of many lines.

    The sign is that the row's first and last lines would each be a whole record. Separators
    that are all followed by a space are taken for prose.
    """
    width, mark = len(header.names), header.dialect.mark
    suspects = pl.repeat(False, table.height, eager=True)
    if width == 1:
        return suspects.arg_true()
    has_breaks = table.select(pl.all().str.contains(r"[\r\n]").any()).row(0)
    for index in range(width):
        if not has_breaks[index]:
            continue
        cells = table.to_series(index)
        tight = cells.str.contains(f"{mark}[^ \r\n]").arg_true()
        cells = cells.gather(tight)
        first = cells.str.extract(r"^[^\r\n]*[\r\n]", 0).str.count_matches(mark)
        last = cells.str.extract(r"[\r\n][^\r\n]*$", 0).str.count_matches(mark)
        after = width - 1 - index
        is_whole = first.is_between(after, after + len(header.cells) - width) & (last == index)
        suspects.scatter(tight.filter(is_whole), True)
    return suspects.arg_true()
