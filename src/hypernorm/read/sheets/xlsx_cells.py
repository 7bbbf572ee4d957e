"""Finds the cells of an xlsx sheet that its parser would get wrong without saying so."""

import re
from pathlib import PurePosixPath
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from hypernorm.read.objects import Bare
from hypernorm.read.sheets.extent import column_number

UNCALCULATED = "#NOT_CALCULATED"
# A formula that was saved without its result would be null, and a long integer would be rounded.
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_LONG_INTEGER = re.compile(rb"<v>(-?\d{16,})</v>")
_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*')


def sheet_text(archive: ZipFile, sheet: str) -> bytes:
    """A sheet's XML. It is empty for a workbook that is no xlsx file."""
    return archive.read(part) if (part := _part_of(archive, sheet)) else b""


def misread_cells(content: bytes) -> dict[tuple[int, int], str]:
    """Their right values, by row and column from 0."""
    found = {}
    for pattern in (_NO_RESULT, _LONG_INTEGER):
        for match in pattern.finditer(content):
            cell = _CELL.match(content, content.rfind(b"<c ", 0, match.start()))
            if cell and b't="str"' not in cell[0]:
                value = Bare(match[1].decode()) if pattern.groups else UNCALCULATED
                found[int(cell[2]) - 1, column_number(cell[1]) - 1] = value
    return found


def _part_of(archive: ZipFile, sheet: str) -> str | None:
    if "xl/workbook.xml" not in archive.namelist():
        return None
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = [
        value
        for one in sheets
        for key, value in one.items()
        if one.get("name") == sheet and key.endswith("}id")
    ]
    for relation in fromstring(archive.read("xl/_rels/workbook.xml.rels")):
        if relation.get("Id") in ids:
            return str(PurePosixPath("/xl", relation.get("Target", "")))[1:]
    return None
