"""Reads a small CSV file that people keep beside the contract, as a spreadsheet may save it."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hypernorm.contract.column_names import fold

_SEPARATORS = ",;\t|"


class TableError(Exception):
    """What is wrong with the file, and on which line."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)
        self.line, self.problem = line, problem


@dataclass(frozen=True)
class SideTable:
    """Cells are trimmed. The `header` has the known columns in their usual spelling."""

    separator: str
    header_line: int
    header: list[str]
    # The rows under the header with their lines, without blank ones and repeats of the header.
    rows: list[tuple[int, list[str]]]


def read_side_table(text: str, required: Sequence[str], optional: Sequence[str] = ()) -> SideTable:
    """Titles above the header are passed over. The caller judges whether the header is whole."""
    known = {fold(name): name for name in (*required, *optional)}

    def as_names(cells: list[str]) -> list[str]:
        return [known.get(fold(cell), cell) for cell in cells]

    def names_found(separator: str) -> int:
        lines = (line.replace('"', "").split(separator) for line in text.splitlines()[:100])
        return max((len(set(as_names(cells)) & set(required)) for cells in lines), default=0)

    separator = max(_SEPARATORS, key=names_found)
    rows = [(line, cells) for line, cells in _rows(text, separator) if any(cells)]
    # A line that is full enough to be a row is no title, and must not be lost as one.
    candidates = (
        at
        for at, (_, cells) in enumerate(rows)
        if sum(map(bool, cells)) >= len(required) or set(as_names(cells)) & set(required)
    )
    (line, first), *below = rows[next(candidates, 0) :] or [(1, [])]
    header = as_names(first)
    return SideTable(separator, line, header, [row for row in below if as_names(row[1]) != header])


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line.rstrip() + "\n" for line in io.StringIO(text, newline=None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise TableError(reader.line_num, f"is not valid CSV: {error}. Check its quotes.") from None
