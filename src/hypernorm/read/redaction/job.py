"""What is to be redacted, and the steps that the formats share."""

import codecs
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.lines import all_but, join_lines
from hypernorm.read.names import Names, Paths, Route, fold, locate
from hypernorm.read.source import Source
from hypernorm.records import Block, Wanted

Check = Callable[[frozenset[str], tuple[str, ...]], None]
# Neither valid JSON nor a row of two cells, so a record that it stands for stays malformed.
PLACEHOLDER = "{redacted}"


@dataclass(frozen=True)
class Job:
    source: Source
    columns: tuple[str, ...]
    wanted: Wanted
    file_format: FileFormat
    to: Path
    check: Check

    @property
    def paths(self) -> Paths:
        return tuple((name, name) for name in self.columns)

    @property
    def known_paths(self) -> Paths:
        return tuple((name, name) for name in dict.fromkeys(self.wanted.names + self.columns))

    def route(self, key: str, paths: Paths, prefix: str = "") -> Route:
        """The redacted names that end at a key, and those that go on inside its value.

        Unlike a mapped name, a redacted one takes every key that is like it, unless the
        connector reads that key by its exact name.
        """
        is_read = prefix + key in self.wanted.names and prefix + key not in self.columns
        folded = fold(key)
        steps = [(name, path.split(".")) for name, path in paths]
        ending = tuple(name for name, path in paths if fold(path) == folded and not is_read)
        onward = tuple(
            (name, ".".join(path[end:]))
            for name, path in steps
            for end in range(1, len(path))
            if fold(".".join(path[:end])) == folded
        )
        return ending, onward

    def checked_header(self, header: Sequence[str]) -> set[int]:
        """Check a table's columns, and give the positions of the redacted ones."""
        names = Names(header)
        if not any(names.matches(name) for name, _ in self.known_paths):
            # The line that was taken for the header may be a record, so it is not listed.
            raise self.source.error(
                "missing_column",
                "has no header with a mapped or a redacted name. Correct field_mappings, or name "
                "the columns of a file without a header in `format: {columns: [...]}`.",
            )
        _, unmatched = locate(header, self.wanted, self.source.name)
        redacted = {at: self.route(name, self.paths)[0] for at, name in enumerate(header)}
        found = frozenset(name for names in redacted.values() for name in names)
        self.check(found, tuple(one for one in unmatched if not self.route(one, self.paths)[0]))
        return {at for at, names in redacted.items() if names}

    def write_text(self, pieces: Iterable[bytes]) -> None:
        """Write UTF-8 pieces, each of whole characters, in the connector's encoding."""
        if not self.source.is_utf8:
            pieces = codecs.iterencode(map(bytes.decode, pieces), self.source.encoding)
        with self.to.open("wb") as file:
            file.writelines(pieces)


def item_route(position: int | None, paths: Paths) -> Route:
    """Like `Job.route`, for a list's item. A path without a position goes into every item."""
    ending, onward = [], []
    for name, path in paths:
        step, dot, rest = path.partition(".")
        if not step.isdecimal():
            onward.append((name, path))
        elif int(step) == position and dot:
            onward.append((name, rest))
        elif int(step) == position:
            ending.append(name)
    return tuple(ending), tuple(onward)


def text_of_blocks(
    blocks: Iterable[tuple[Block, pl.Series]],
    footer_rows: int,
    lines_written: int = 0,
    malformed: str = PLACEHOLDER,
) -> Iterable[bytes]:
    """The lines of each block's sound records, with placeholders for all that stood among them.

    Lines that were passed over become empty ones, so that their count stays the same.
    """
    owed = -lines_written - footer_rows
    for block, lines in blocks:
        owed += block.lines_passed_over
        yield b"\n" * owed
        owed = min(owed, 0)
        if faults := block.malformed.height:
            sound = all_but(block.malformed["position"], len(lines) + faults)
            placeholders = pl.repeat(malformed, len(sound), eager=True)
            lines = placeholders.scatter(sound.arg_true(), lines)
        text = join_lines(lines)
        yield text[:-1] if block.cut_off else text
    yield f"{PLACEHOLDER}\n".encode() * footer_rows
