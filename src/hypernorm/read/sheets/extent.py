"""How large a sheet would be in memory, which a small file can make enormous."""

import re

_REPEATS = re.compile(rb'[^>]*?-repeated="(\d{1,18})"')
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
# Empty cells within the used range take memory too. Beyond this many, most must be filled.
MOST_SPARSE_CELLS = 20_000_000


def column_number(letters: bytes) -> int:
    return sum((one - 64) * 26**power for power, one in enumerate(letters[::-1]))


def stray_corner(sheet: bytes) -> str | None:
    """The last cell of an xlsx sheet's used range, if that range is huge and nearly empty."""
    # A filled cell takes over 20 bytes of the sheet, so a tenth of the range could still be filled.
    room = max(MOST_SPARSE_CELLS, len(sheet) // 2)
    stated = _DIMENSION.search(sheet, 0, 4096)
    if stated and column_number(stated[1]) * int(stated[2]) <= room:
        return None
    # The stated range also counts cells that only have a style.
    columns, rows = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    last = max(columns, key=column_number)
    return f"{last.decode()}{rows}" if column_number(last) * rows > room else None


def size_of_repeats(content: bytes) -> int:
    """How many bytes the filled cells of an ods file take once its repeats are written out."""

    def times(element: bytes) -> int:
        return int(found[1]) if (found := _REPEATS.match(element)) else 1

    size = 0
    for row in content.split(b"<table:table-row")[1:]:
        if b"-repeated=" in row:
            cells = (one for one in row.split(b"<table:table-cell") if b"value-type=" in one)
            size += times(row) * sum(times(cell) * len(cell) for cell in cells)
    return size
