"""When two spellings name the same one of a vendor's columns."""

import re
from collections.abc import Iterable

_IGNORED = re.compile(r"[\s_\-\ufeff]+")


def fold(name: str) -> str:
    return _IGNORED.sub("", name).casefold()


def is_within(column: str, names: Iterable[str]) -> bool:
    """Whether one of `names` is this column, or an object on its dotted path."""
    paths = (column.rsplit(".", depth)[0] for depth in range(column.count(".") + 1))
    return not set(map(fold, names)).isdisjoint(map(fold, paths))
