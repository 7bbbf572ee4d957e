"""What the readers of text do with a series of lines."""

import io

import polars as pl

from hypernorm.records import MALFORMED

CUT_OFF = "the last record is incomplete and has no line end. Fetch the file again."


def split_lines(text: pl.Series) -> pl.Series:
    """The lines of one string that ends with a line feed."""
    lines: pl.Series = text.str.split("\n").item()
    return lines.head(-1)


def join_lines(lines: pl.Series, first: bytes = b"") -> bytes:
    buffer = io.BytesIO()
    buffer.write(first)
    lines.to_frame().write_csv(buffer, include_header=False, quote_style="never")
    return buffer.getvalue()


def positions_of(series: pl.Series | pl.DataFrame) -> pl.Series:
    return pl.int_range(len(series), dtype=pl.UInt32, eager=True)


def malformed_records(records: pl.Series, faults: pl.Series) -> pl.DataFrame:
    """The records whose fault is not null."""
    positions = faults.is_not_null().arg_true()
    columns = [positions, records.gather(positions), faults.gather(positions)]
    return pl.DataFrame(dict(zip(MALFORMED, columns, strict=True)), schema=MALFORMED)
