"""Steps through a JSON document that may be too large to hold."""

import json
import re
from collections.abc import Iterator

from hypernorm.errors import DeliveryError
from hypernorm.read import chunks
from hypernorm.read.json.tokens import has_too_many_values
from hypernorm.read.limits import DEEPEST, MOST_VALUES, TOO_DEEP
from hypernorm.read.source import Source

_READ_BYTES = 1 << 18
_SPACE = re.compile(r"[ \t\r\n]*")
# Only the ends of values are needed, so nothing is spent on converting them.
_SCANNER = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len)
# What is left of a literal or a number when the text stops inside it.
_UNFINISHED = re.compile(r"[\w.+\\-]*\s*")


class Cursor:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._pieces = source.text(_READ_BYTES)
        self._text = ""
        self._at = self._depth = self._lines_before = self._characters_before = 0

    @property
    def characters_read(self) -> int:
        return self._characters_before + self._at

    def peek(self) -> str:
        """The next character that is not white space. It is empty at the document's end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> str:
        """Step over the next value, and give its text."""
        self.peek()
        while True:
            try:
                end = _SCANNER.raw_decode(self._text, self._at)[1]
            except json.JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated")
                if not is_open and not _UNFINISHED.fullmatch(self._text, error.pos):
                    raise self._broken(error.msg.removesuffix(" at"), error.pos) from None
                if not self._read_more():
                    raise self._cut_off() from None
            except RecursionError:
                raise self._too_deep() from None
            else:
                # A number may go on in the next piece.
                is_closed = self._text[end - 1] in '}]"'
                if is_closed or not _UNFINISHED.fullmatch(self._text, end) or not self._read_more():
                    if self._text[end : end + 3] in (".", "e", "E", "e+", "E+", "e-", "E-"):
                        raise self._cut_off()
                    start, self._at = self._at, end
                    return self._text[start:end]

    def enter(self) -> Iterator[str]:
        """An object's keys or a list's positions. The caller steps over each one's value."""
        closing = "}" if self._take("{[") == "{" else "]"
        self._depth += 1
        if self._depth > DEEPEST:
            raise self._too_deep()
        position = 0
        is_over = self.peek() == closing and self._take(closing) == closing
        while not is_over:
            yield self._key() if closing == "}" else str(position)
            position += 1
            is_over = self._take("," + closing) == closing
        self._depth -= 1

    def skip(self) -> None:
        """Step over a value of any size."""
        opening = self.peek()
        if opening not in ("{", "["):
            self.value()
            return
        for _ in self.enter():
            if opening == "[":
                self.value()
            else:
                self.skip()

    def _key(self) -> str:
        if self.peek() != '"':
            self._take('"')
        key: str = json.loads(self.value())
        self._take(":")
        return key

    def _take(self, expected: str) -> str:
        if not (found := self.peek()):
            raise self._cut_off()
        if found not in expected:
            raise self._broken("Expecting " + " or ".join(map(repr, expected)), self._at)
        self._at += 1
        return found

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > chunks.LONGEST_RECORD or has_too_many_values(self._text, self._at):
            raise self._source.error(
                "unreadable",
                f"has a record of over {chunks.LONGEST_RECORD >> 20} MB or {MOST_VALUES:,} values. "
                "Give the path of the list inside it, as in `format: {records: data.items}`.",
            )
        # Doubling keeps a long value from being scanned again for each piece.
        more = ""
        while len(more) <= held and (piece := next(self._pieces, None)) is not None:
            more += piece
        if more:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._characters_before += self._at
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _broken(self, reason: str, at: int) -> DeliveryError:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return self._source.error(
            "unreadable",
            f"is not valid JSON: {reason} on line {line}, at character "
            f"{self._characters_before + at + 1:,} of the file. Ask for a corrected file.",
        )

    def _cut_off(self) -> DeliveryError:
        return self._source.error("cut_off", "the JSON ends early. Fetch the file again.")

    def _too_deep(self) -> DeliveryError:
        return self._source.error("unreadable", TOO_DEEP)
