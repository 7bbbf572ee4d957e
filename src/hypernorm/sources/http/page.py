"""One page of a JSON API: its records as they were written, and what stands around them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from hypernorm.contract.column_names import fold
from hypernorm.contract.file_format import FileFormat
from hypernorm.sources.files import SourceError
from hypernorm.sources.json_lines import json_lines

_DECODER = json.JSONDecoder(parse_float=Decimal)
# Where only the ends of values are needed, nothing is spent on converting them.
_SCANNER = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len)
_BETWEEN = re.compile(r"[\s,:]*")
_NO_BREAKS = bytes.maketrans(b"\0", b"\n"), b"\r\n"
_SAYS_MORE = re.compile(r"hasmore|hasnext(?:page)?|more")
_POINTS_ON = re.compile(r"(?:@odata\.)?next(?:page)?(?:cursor|token|url|link)?")
_NOT_RECORDS = ("errors", "warnings")

Steps = tuple[str | int, ...]


@dataclass(frozen=True)
class Page:
    document: Any
    # JSON Lines.
    lines: bytes
    count: int

    def at(self, path: str) -> Any:
        """None if there is nothing."""
        steps = _steps(self.document, path)
        return None if steps is None else _follow(self.document, steps)


def read_page(content: bytes, file_format: FileFormat, *, is_lines: bool) -> Page:
    try:
        text = content.decode(file_format.encoding).lstrip("\ufeff")
        if is_lines or not text.strip():
            records = [line for line in text.split("\n") if line.strip()]
            return _page(None, records, file_format)
        document = _DECODER.decode(text)
    except ValueError as error:
        raise SourceError(
            f"The answer is not JSON ({error}). Only JSON can be paged or pulled incrementally. "
            "For JSON Lines, add `format: {type: jsonl}`."
        ) from None
    members = document if isinstance(document, dict) else {}
    if reported := members.get("error") or members.get("errors"):
        raise SourceError(f"The answer reports an error: {reported}.")
    # Encoders of protocol buffers leave an empty list out.
    if document == {}:
        return Page(document, b"", 0)
    steps = _records_steps(document, file_format.records)
    start = _start_of(text, steps)
    if text[start] == "[":
        records = [text[first:end] for first, end in _spans(text, start)]
    else:
        records = [text[start : _SCANNER.raw_decode(text, start)[1]]] * (text[start] == "{")
    return _page(document, records, file_format)


def signs_of_more(document: Any, depth: int = 4) -> dict[str, bool]:
    """By key: whether it says that another page follows. A flag overrules a pointer."""
    flags, pointers = {}, {}
    for steps, value in _members(document, (), depth):
        name, path = fold(str(steps[-1])), ".".join(map(str, steps))
        if _SAYS_MORE.fullmatch(name) and isinstance(value, bool):
            flags[path] = value
        elif _POINTS_ON.fullmatch(name):
            pointers[path] = bool(value)
    return flags or pointers


def _page(document: Any, records: list[str], file_format: FileFormat) -> Page:
    if columns := file_format.columns:
        named = [_named(_DECODER.decode(record), columns) for record in records]
        return Page(document, json_lines(named), len(records))
    # In valid JSON a line break can only be white space, and a zero byte cannot occur.
    return Page(document, "\0".join([*records, ""]).encode().translate(*_NO_BREAKS), len(records))


def _named(record: object, columns: tuple[str, ...]) -> object:
    if isinstance(record, list) and len(record) == len(columns):
        return dict(zip(columns, record, strict=True))
    return record


def _records_steps(document: Any, declared: str | None) -> Steps:
    if isinstance(document, list) and declared in (None, "."):
        return ()
    lists = [
        steps
        for steps, value in _members(document, (), 3)
        if isinstance(value, list)
        and steps[-1] not in _NOT_RECORDS
        and all(isinstance(item, dict | list) for item in value[:1])
    ]
    steps = _steps(document, declared) if declared else lists[0] if len(lists) == 1 else None
    if steps is not None and isinstance(_follow(document, steps), list | dict | None):
        return steps
    paths = ", ".join(".".join(map(str, one)) for one in lists)
    problem = f'has no records at "{declared}"' if declared else "has no one list of records"
    found = f"Its lists are: {paths}." if lists else "It has no list."
    raise SourceError(f"The answer {problem}. {found} Name the list with `format: {{records: …}}`.")


def _members(value: Any, steps: Steps, depth: int) -> Iterator[tuple[Steps, Any]]:
    for key, member in value.items() if isinstance(value, dict) and depth else ():
        yield (*steps, key), member
        yield from _members(member, (*steps, key), depth - 1)


def _steps(value: Any, path: str) -> Steps | None:
    """A key may itself hold dots, as @odata.nextLink does. -1 is a list's last item."""
    parts = path.split(".")
    for size in range(len(parts), 0, -1):
        name, rest = ".".join(parts[:size]), ".".join(parts[size:])
        with suppress(LookupError, ValueError, TypeError):
            if isinstance(value, dict):
                step = name if name in value else {fold(key): key for key in value}[fold(name)]
            else:
                step = range(len(value) if isinstance(value, list) else 0)[int(name)]
            onward = _steps(value[step], rest) if rest else ()
            if onward is not None:
                return (step, *onward)
    return None


def _follow(value: Any, steps: Steps) -> Any:
    for step in steps:
        value = value[step]
    return value


def _start_of(text: str, steps: Steps) -> int:
    at = _next_value(text, 0)
    for step in steps:
        for index, (first, end) in enumerate(_spans(text, at)):
            if index == step:
                at = first
                break
            if text[at] == "{" and index % 2 == 0 and json.loads(text[first:end]) == step:
                at = _next_value(text, end)
                break
    return at


def _spans(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """Of a list's items, or of an object's keys and values in turn. `text` is valid JSON."""
    end = opening + 1
    while text[first := _next_value(text, end)] not in "]}":
        end = _SCANNER.raw_decode(text, first)[1]
        yield first, end


def _next_value(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at
