"""Cuts text into chunks of whole records, looking at as few bytes as it can."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hypernorm.read.source import Source

BLOCK_BYTES = 8 << 20
# Bounds the memory that a file without line breaks, or with an open quote, can take.
LONGEST_RECORD = 64 << 20
_WINDOW = 4096


@dataclass(frozen=True)
class Chunk:
    data: bytes
    # The last chunk holds the delivery's last record, if it has any.
    is_last: bool
    # Lines before and after `data` that were left out.
    lines_passed_over: int

    @property
    def lacks_line_end(self) -> bool:
        return self.is_last and self.data[-1:] not in b"\r\n"


def line_start(data: bytes, position: int) -> int:
    """The start of the line that holds the byte at `position`, which is not a line break."""
    end = position
    while end > 0:
        # In windows, so that the search for an absent kind of break does not cross the block.
        start = max(0, end - _WINDOW)
        if (found := max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end))) >= 0:
            return found + 1
        end = start
    return 0


def stripped_end(data: bytes, end: int, characters: bytes) -> int:
    """The length of `data[:end].rstrip(characters)`, without the copy."""
    while end > 0:
        start = max(0, end - _WINDOW)
        if kept := len(data[start:end].rstrip(characters)):
            return start + kept
        end = start
    return 0


def cut_chunks(
    source: Source,
    *,
    blank: bytes,
    footer_rows: int,
    skip_bytes: int = 0,
    skipped_lines: int = 0,
    record_start: Callable[[bytes, int], int] = lambda _, line: line,
) -> Iterator[Chunk]:
    """`record_start` moves the start of a line back to where a record is known to start."""
    pieces = _without_start(source.utf8(BLOCK_BYTES), skip_bytes)
    held = next(pieces, b"")
    for piece in pieces:
        cut = record_start(held, _start_of_last_lines(held, footer_rows + 1, blank))
        if cut:
            yield Chunk(held[:cut], False, skipped_lines)
            skipped_lines = 0
        elif len(held) > LONGEST_RECORD:
            raise _endless_record(source, held)
        held = b"".join((memoryview(held)[cut:], piece))
    end = _start_of_last_lines(held, footer_rows, blank)
    yield Chunk(held[:end], True, skipped_lines + len(held[end:].splitlines()))


def _without_start(pieces: Iterator[bytes], skip_bytes: int) -> Iterator[bytes]:
    """Drop a byte order mark, and `skip_bytes` after it."""
    start = b""
    for piece in pieces:
        start += piece
        if len(start) >= skip_bytes + len(BOM_UTF8):
            break
    start = start.removeprefix(BOM_UTF8)[skip_bytes:]
    yield start
    del start
    yield from pieces


def _start_of_last_lines(data: bytes, count: int, blank: bytes) -> int:
    position = len(data)
    for _ in range(count):
        if not (position := stripped_end(data, position, blank)):
            break
        position = line_start(data, position - 1)
    return position


def _endless_record(source: Source, held: bytes) -> Exception:
    start = held[:60].decode(errors="replace")
    has_breaks = line_start(held, len(held)) > 0
    cause = "a quote that never closes" if has_breaks else "missing line breaks"
    return source.error(
        "cut_off" if has_breaks else "unreadable",
        f"the record that starts with {start!r} does not end within {LONGEST_RECORD >> 20} MB. "
        f"Look for {cause}.",
    )
