"""Redacts fixed-width text, by masking characters where they stand."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from hypernorm.read.fixed_width import FixedWidthReader
from hypernorm.read.lines import PLACEHOLDER, positions_of
from hypernorm.read.redaction.job import MASK, Job, text_of_blocks
from hypernorm.records import Block


def redact_fixed_width(job: Job) -> None:
    positions = job.file_format.positions or {}
    redacted = job.checked_header(list(positions))
    spans = [span for at, span in enumerate(positions.values()) if at in redacted]
    reader = FixedWidthReader(job.source, job.wanted, job.file_format)

    def blocks() -> Iterator[tuple[Block, pl.Series]]:
        for part in reader.parts():
            block = part()
            lines = block.raw(positions_of(block.cells))
            for first, last in spans:
                cell = lines.str.slice(first - 1, last - first + 1)
                masked = cell.str.replace_all("(?s).", MASK)
                lines = lines.str.head(first - 1) + masked + lines.str.slice(last)
            yield block, lines

    skipped = job.file_format.skip_after_header
    # Unlike a malformed line's placeholder, which would pass for the header again.
    header = f"{PLACEHOLDER} header\n".encode() * skipped
    job.write_text(chain([header], text_of_blocks(blocks(), job.file_format.footer_rows, skipped)))
