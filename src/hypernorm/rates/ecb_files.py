"""Reads the ECB's files: the history and daily CSV, zipped or not, and the XML."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal

from hypernorm.errors import RatesError

# Units of each currency per euro, by day. A day without rates is one the ECB is known to have
# skipped.
Publications = dict[date, dict[str, Decimal]]

# The largest file, the whole history as XML, has under 10 MB.
MAX_FILE_BYTES = 64 * 2**20
NO_RATE = "N/A"

# Nine digits on each side of the point keep any rate within 64 bits at any other's scale.
_RATE = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?")
_CODE = re.compile(r"[A-Z]{3}")
_SPELLED_DAY = re.compile(r"([0-9]{1,2}) ([A-Za-z]+) ([0-9]{4})")
# strptime's %B follows the locale, and the ECB writes English.
_MONTHS = "January February March April May June July August September October November December"

# Where a day stands in its file, the day, and its codes with their rates, all as written.
_WrittenDay = tuple[int, str, list[tuple[str, str]]]


class _BadFileError(Exception):
    def __init__(self, what: str, line: int | None = None) -> None:
        self.what = what
        self.line = line


def parse_ecb_file(content: bytes, origin: str, next_step: str) -> Publications:
    """Every rate in the file. `origin` and `next_step` frame the error if it has a fault."""
    try:
        if len(content) > MAX_FILE_BYTES:
            raise _BadFileError("the file is far larger than any of the ECB's")
        text = _decode(_unzip(content) if content.startswith(b"PK") else content)
        return _checked(_xml_days(text) if text.lstrip().startswith("<") else _csv_days(text))
    except _BadFileError as fault:
        place = origin if fault.line is None else f"{origin}:{fault.line}"
        raise RatesError(f"{place}: {fault.what}. {next_step}") from None


def _unzip(content: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if len(members) != 1 or members[0].file_size > MAX_FILE_BYTES:
                raise _BadFileError("the zip does not hold exactly one file of ECB rates")
            with archive.open(members[0]) as member:
                return member.read(MAX_FILE_BYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise _BadFileError(f"the zip is damaged or cut off ({error})") from None


def _decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _BadFileError("the file is not UTF-8 text, as the ECB's are") from None


def _csv_days(text: str) -> Iterator[_WrittenDay]:
    rows = ([cell.strip() for cell in line.split(",")] for line in text.splitlines())
    header = next(rows, [""])
    if header[0] != "Date":
        raise _BadFileError('this is not an ECB file: the first column is not "Date"', 1)
    # The ECB ends each line with a comma. Without it, only a line end shows a number to be whole.
    if header[-1] and not text.endswith("\n"):
        raise _BadFileError("the last line has no end, so the file may be cut off")
    for line, cells in enumerate(rows, start=2):
        if not any(cells):
            continue
        if len(cells) != len(header):
            found = f"{len(cells)} cells where the header has {len(header)}"
            raise _BadFileError(f"the line is damaged or cut off: {found}", line)
        quotes = zip(header[1:], cells[1:], strict=True)
        yield line, cells[0], [quote for quote in quotes if any(quote) and quote[1] != NO_RATE]


def _xml_days(text: str) -> list[_WrittenDay]:
    from xml.parsers import expat

    parser = expat.ParserCreate(namespace_separator=" ")
    days: list[_WrittenDay] = []

    def refuse_doctype(*_: object) -> None:
        # Entities can be declared nowhere else, so none is ever expanded.
        raise _BadFileError("this is a web page or another document with a DOCTYPE, not ECB rates")

    def read_element(name: str, attributes: dict[str, str]) -> None:
        local_name = name.rpartition(" ")[2]
        if local_name.lower() == "html":
            raise _BadFileError("this is a web page, not ECB rates")
        if local_name == "Cube" and "time" in attributes:
            days.append((parser.CurrentLineNumber, attributes["time"], []))
        elif local_name == "Cube" and attributes:
            if not days:
                raise _BadFileError("a rate stands outside any day", parser.CurrentLineNumber)
            days[-1][2].append((attributes.get("currency", ""), attributes.get("rate", "")))

    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler = read_element
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise _BadFileError(f"the XML is damaged or cut off ({error})") from None
    return days


def _checked(days: Iterable[_WrittenDay]) -> Publications:
    publications: Publications = {}
    for line, written_day, quotes in days:
        day = _parse_day(written_day, line)
        rates = publications.setdefault(day, {})
        for code, written in quotes:
            if code == "EUR" or not _CODE.fullmatch(code):
                raise _BadFileError(f"{code[:40]!r} is not a currency quoted per euro", line)
            if not _RATE.fullmatch(written) or not (rate := Decimal(written)):
                found = f"the {code} rate of {day} is {written[:40]!r}"
                raise _BadFileError(f"{found}, not a positive number such as 1.0945", line)
            if rates.setdefault(code, rate) != rate:
                raise _BadFileError(f"{code} has two different rates on {day}", line)
    return publications


def _parse_day(written: str, line: int) -> date:
    try:
        if spelled := _SPELLED_DAY.fullmatch(written):
            return date(int(spelled[3]), _MONTHS.split().index(spelled[2]) + 1, int(spelled[1]))
        return date.fromisoformat(written)
    except ValueError:
        raise _BadFileError(f"{written[:40]!r} is not a date", line) from None
