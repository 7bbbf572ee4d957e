"""Tells which file names belong together."""

import re


def series_of(name: str) -> str:
    """The same for names that differ only in their numbers."""
    return re.sub(r"[0-9]+", "0", name)
