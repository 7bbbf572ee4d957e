"""Reads the `formula` of a conversion rule as arithmetic. Nothing is ever executed."""

import re
from fractions import Fraction

from hypernorm.errors import HyperNormError
from hypernorm.units.affine import Affine
from hypernorm.units.refusals import quoted

# The exponent has two digits at most, so that a short text cannot make a huge number.
DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?"

_LONGEST_FORMULA = 200
_DEEPEST_NESTING = 20
_NEGATE = Affine(Fraction(-1))


class FormulaError(HyperNormError):
    """A formula that is not linear arithmetic over `value`."""


def parse_formula(text: str) -> Affine:
    """The exact map that a formula describes.

    >>> parse_formula("(value - 32) * 5 / 9")(Fraction(77))
    Fraction(25, 1)
    """
    return _Parser(text).formula()


class _Parser:
    """Recursive descent. Each part is an `Affine` in `value`; a constant has a scale of 0."""

    def __init__(self, text: str) -> None:
        self._text = text
        if len(text) > _LONGEST_FORMULA:
            raise self._error(f"is longer than {_LONGEST_FORMULA} characters")
        self._unread: list[str] = re.findall(rf"{DECIMAL}|\w+|\S", text.replace("−", "-"))

    def formula(self) -> Affine:
        result = self._sum(0)
        if self._unread:
            raise self._unexpected("an operator")
        if not result.scale:
            raise self._error("does not depend on `value`")
        return result

    def _sum(self, depth: int) -> Affine:
        left = self._product(depth)
        while operator := self._take("+", "-"):
            right = self._product(depth)
            if operator == "-":
                right = right.then(_NEGATE)
            left = Affine(left.scale + right.scale, left.offset + right.offset)
        return left

    def _product(self, depth: int) -> Affine:
        left = self._operand(depth)
        while operator := self._take("*", "/"):
            right = self._operand(depth)
            if operator == "*" and not left.scale:
                left, right = right, left
            if right.scale:
                raise self._error("is not linear in `value`")
            if operator == "/" and not right.offset:
                raise self._error("divides by zero")
            left = left.then(Affine(right.offset if operator == "*" else 1 / right.offset))
        return left

    def _operand(self, depth: int) -> Affine:
        if depth > _DEEPEST_NESTING:
            raise self._error(f"nests more than {_DEEPEST_NESTING} deep")
        if sign := self._take("+", "-"):
            operand = self._operand(depth + 1)
            return operand.then(_NEGATE) if sign == "-" else operand
        if self._take("("):
            inner = self._sum(depth + 1)
            if not self._take(")"):
                raise self._unexpected('")"')
            return inner
        if self._take("value"):
            return Affine(Fraction(1))
        if self._unread and re.fullmatch(DECIMAL, self._unread[0]):
            return Affine(Fraction(0), Fraction(self._unread.pop(0)))
        raise self._unexpected("a number or `value`")

    def _take(self, *symbols: str) -> str | None:
        return self._unread.pop(0) if self._unread and self._unread[0] in symbols else None

    def _unexpected(self, expected: str) -> FormulaError:
        found = f"has {quoted(self._unread[0])}" if self._unread else "ends"
        return self._error(f"{found} where {expected} should be")

    def _error(self, problem: str) -> FormulaError:
        return FormulaError(
            f"The formula {quoted(self._text)} {problem}. Use `value`, decimal numbers, "
            '+ - * / and parentheses, as in "(value - 32) * 5 / 9".'
        )
