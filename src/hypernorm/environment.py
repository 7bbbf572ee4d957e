"""Reads `${NAME}` from the environment, and keeps what it read out of messages."""

import json
import os
import re
from urllib.parse import quote, quote_plus, unquote

from hypernorm.errors import UsageError

REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
# The password of a URL, and of a string of `key=value` settings.
_PASSWORDS = re.compile(
    r"://[^/:@]*:([^/]+|(?!\d+/|\$\{\w+\}/)[^@]+)@|(?i:password|pwd)=([^\s&;]+)"
)
# A shorter value, such as a port, is hidden only where it stands alone.
_SHORT = 6


def has_written_password(address: str) -> bool:
    """Whether a URL or connection string holds a password that is not a `${NAME}`."""
    return any(not REFERENCE.fullmatch(password) for password in _passwords(address))


def spellings(value: str) -> set[str]:
    """As it is, and as a URL, JSON or Python would write it."""
    in_json = json.dumps(value)[1:-1]
    in_urls = {quote(value, safe=""), quote(value), quote_plus(value), unquote(value)}
    return {value, in_json, in_json.replace("/", "\\/"), repr(value)[1:-1], *in_urls} - {""}


def _passwords(address: str) -> list[str]:
    return [match[1] or match[2] for match in _PASSWORDS.finditer(address)]


class Secrets:
    """The values that one connection took from the environment."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def fill(self, text: str) -> str:
        """`text` with each `${NAME}` replaced. An unset or empty variable is a UsageError."""
        return REFERENCE.sub(lambda match: self._read(match[1]), text)

    def fill_url(self, url: str) -> str:
        """As `fill`, but a value that stands for a user, password or parameter is escaped."""
        escaped = re.compile(rf"(?<=[:/]){REFERENCE.pattern}(?=[^/]*@)|(?<==){REFERENCE.pattern}")
        return self.fill(
            escaped.sub(lambda match: quote(self._read(match[1] or match[2]), safe=""), url)
        )

    def add(self, value: str, shown_as: str = "***") -> None:
        """Hides one more value, such as a token that a server gave out."""
        for spelling in spellings(value):
            self._names.setdefault(spelling, shown_as)

    def scrub(self, text: str) -> str:
        """`text` with each value, in any of its usual escapings, replaced by its `${NAME}`."""
        if not self._names:
            return text
        patterns = (
            re.escape(value) if len(value) >= _SHORT else rf"(?<!\w){re.escape(value)}(?!\w)"
            for value in sorted(self._names, key=len, reverse=True)
        )
        return re.sub("|".join(patterns), lambda match: self._names[match[0]], text)

    def _read(self, name: str) -> str:
        # A value that was read from a file often keeps its line end.
        value = os.environ.get(name, "").strip("\r\n")
        if not value:
            raise UsageError(f"The environment variable {name} is not set. Set it, and run again.")
        self.add(value, f"${{{name}}}")
        for password in _passwords(value):
            self.add(password)
        return value
