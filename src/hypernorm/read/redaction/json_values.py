"""Redacts JSON."""

from collections.abc import Iterator

import polars as pl

from hypernorm.read.json_reader import JsonLinesReader
from hypernorm.read.json_shape import common_outlines, rewriting
from hypernorm.read.json_single import DECODER, read_line
from hypernorm.read.lines import positions_of
from hypernorm.read.names import Paths, RepeatedNameError, whole_paths
from hypernorm.read.objects import Members, json_text, pick
from hypernorm.read.redaction.job import Job, item_route, text_of_blocks
from hypernorm.records import Block

_MOST_ROUNDS = 8


def redact_json_lines(job: Job) -> None:
    # Any record may bring a new key, so all are seen before one is written.
    eraser = Eraser(job)
    for _ in eraser.blocks(rewrite=False):
        pass
    eraser.check()
    job.write_text(text_of_blocks(eraser.blocks(rewrite=True), job.file_format.footer_rows))


class Eraser:
    """Takes the redacted keys out of records, and notes which keys it has met."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._found: set[str] = set()
        self._others: dict[str, None] = {}

    def check(self) -> None:
        self._job.check(frozenset(self._found), tuple(self._others))

    def blocks(self, *, rewrite: bool) -> Iterator[tuple[Block, pl.Series]]:
        job = self._job
        for part in JsonLinesReader(job.source, job.wanted, job.file_format).parts():
            block = part()
            rows = pl.int_range(block.cells.height, dtype=pl.UInt32, eager=True)
            yield block, self._lines(block.raw(rows), rewrite)

    def _lines(self, lines: pl.Series, rewrite: bool) -> pl.Series:
        done, rows = lines.clear(len(lines)), positions_of(lines)
        for _ in range(_MOST_ROUNDS):
            rules = (rewriting(outline, self._line) for outline in common_outlines(lines))
            for pattern, replacement in filter(None, rules):
                fits = lines.str.contains(pattern)
                if rewrite:
                    rewritten = lines.filter(fits).str.replace(pattern, replacement)
                    done.scatter(rows.filter(fits), rewritten)
                lines, rows = lines.filter(~fits), rows.filter(~fits)
        return done.scatter(rows, pl.Series(map(self._line, lines), dtype=pl.String))

    def _line(self, line: str) -> str | None:
        if isinstance(read_line(line, whole_paths(self._job.wanted)), str):
            return None
        return json_text(self.record(DECODER.decode(line.lstrip("\ufeff"))))

    def record(self, record: object) -> object:
        kept = self._without(record, self._job.paths, "")
        try:
            others = pick(kept, self._job.known_paths).unmatched
        except RepeatedNameError:  # Two parents of a redacted key, both of which are clean now.
            others = pick(kept, whole_paths(self._job.wanted)).unmatched
        self._others |= dict.fromkeys(others)
        return kept

    def _without(self, value: object, paths: Paths, prefix: str) -> object:
        if not paths or not isinstance(value, list):
            return value
        if isinstance(value, Members):
            members = Members()
            for key, member in value:
                ending, onward = self._job.route(key, paths, prefix)
                self._found.update(ending)
                if not ending:
                    members.append((key, self._without(member, onward, f"{prefix}{key}.")))
            return members
        items = []
        for position, item in enumerate(value):
            ending, onward = item_route(position, paths)
            self._found.update(ending)
            # Null keeps the later items in their places.
            items.append(None if ending else self._without(item, onward, f"{prefix}{position}."))
        return items
