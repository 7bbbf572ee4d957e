"""Reads the grammar of a UCUM expression, without looking up any symbol."""

import re
from typing import NamedTuple

from hypernorm.units.readings import LONGEST_TOKEN
from hypernorm.units.refusals import UnitError, quoted

_COMPONENT = re.compile(
    r"(?:(?P<symbol>10[*^]|(?:[A-Za-z_%']|\[[!-Z^-z]+\])+)(?P<exponent>[+-]?[0-9]+)?"
    r"|(?P<factor>[0-9]+))?"
    r"(?:\{(?P<annotation>[!-z|~]*)\})?"
)


class Component(NamedTuple):
    """A symbol or a whole number, raised to a power. An annotation alone is the number 1."""

    base: str | int
    exponent: int
    annotation: str


def components(token: str) -> list[Component]:
    """The parts of an expression, whose product is the unit.

    A slash inverts only the part that follows it: `s/m.g` is a second times a gram, per metre.
    """
    if len(token) > LONGEST_TOKEN:
        raise not_ucum(token, f"it is longer than {LONGEST_TOKEN} characters")
    found: list[Component] = []
    group_signs = [1]
    position, sign = (1, -1) if token.startswith("/") else (0, 1)
    while True:
        while token.startswith("(", position):
            group_signs.append(sign)
            position += 1
        match = _COMPONENT.match(token, position)
        if not match or not match[0]:
            raise _unexpected(token, position, "a unit")
        base = match["symbol"] or int(match["factor"] or 1)
        found.append(Component(base, sign * int(match["exponent"] or 1), match["annotation"] or ""))
        position = match.end()
        while len(group_signs) > 1 and token.startswith(")", position):
            group_signs.pop()
            position += 1
        if position == len(token) and len(group_signs) == 1:
            return found
        if not token.startswith((".", "/"), position):
            raise _unexpected(token, position, '")"' if position == len(token) else '"." or "/"')
        sign = group_signs[-1] * (-1 if token[position] == "/" else 1)
        position += 1


def not_ucum(token: str, reason: str) -> UnitError:
    return UnitError("unknown_unit", f"{quoted(token)} is not a supported UCUM unit: {reason}.")


def _unexpected(token: str, position: int, expected: str) -> UnitError:
    found = f"has {quoted(token[position])}" if position < len(token) else "ends"
    return not_ucum(token, f"it {found} where {expected} should be")
