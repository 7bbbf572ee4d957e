"""Resolves tokens to units, and holds the units that a contract defines."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from hypernorm.units import refusals
from hypernorm.units.dimension import Dimension
from hypernorm.units.formula import DECIMAL
from hypernorm.units.readings import LONGEST_TOKEN, Reading, readings
from hypernorm.units.refusals import UnitError, quoted
from hypernorm.units.spelling import tidy
from hypernorm.units.token_list import TokenList
from hypernorm.units.unit import Unit

_EQUALS = rf"(?s)(?:(?P<above>{DECIMAL})(?: */ *(?P<below>{DECIMAL}))?)? *(?P<unit>[^\d.,+-].*)"


class Catalog:
    """The built-in units, and those of one contract.

    >>> catalog = Catalog()
    >>> catalog.resolve("Deg F", like=catalog.resolve("kelvin")).name
    'fahrenheit'
    """

    def __init__(self) -> None:
        self._tokens = TokenList()

    def resolve(self, token: str, like: Unit | None = None) -> Unit:
        """The one unit that `token` means in the dimension of `like`, or a `UnitError`.

        Without `like`, the token itself has to settle the dimension.
        """
        found = readings(token, self._tokens)
        if not found:
            raise refusals.unknown(token, self._nearest_spelling(token, like))
        fitting = _fitting(found, like)
        if like and not fitting:
            meanings = [reading.unit for reading in _closest(_fitting(found, None))]
            raise refusals.wrong_dimension(token, meanings, like)
        best = _closest(fitting)
        if refused := [reading.unit for reading in best if reading.refused]:
            accepted = [reading.unit for reading in best if not reading.refused]
            raise refusals.ambiguous(token, refused + accepted)
        units = list(dict.fromkeys(reading.unit for reading in best))
        if len(units) > 1:
            raise refusals.ambiguous(token, units)
        # Only a ratio changes here: ppm in a field of mg/kg is a mass per mass.
        return replace(units[0], dimension=like.dimension) if like else units[0]

    def define(self, name: str, equals: str | None, aliases: Sequence[str] = ()) -> None:
        """Add a unit, such as `define("pallet", "750 kg", ["plt"])`.

        Without `equals`, the unit has a dimension of its own. A refused call changes nothing.
        """
        spellings = [self._free_spelling(spelling) for spelling in (name, *aliases)]
        if equals is not None:
            multiple, known = self._parse_equals(equals)
            unit = replace(known, name=name, scale=multiple * known.scale)
        elif self._tokens.is_quantity(name):
            raise UnitError("unknown_unit", f"{quoted(name)} names a dimension, not a unit.")
        else:
            unit = Unit(name, Dimension((name,)), Fraction(1))
        self._tokens.add(unit, spellings)

    def _free_spelling(self, token: str) -> str:
        spelling = tidy(token) if len(token) <= LONGEST_TOKEN else ""
        found = readings(token, self._tokens)
        if any(reading.refused for reading in _closest(found)):
            problem = (
                "means different units to different vendors, so a contract cannot define it. "
                "Map it in the connector, under `tokens` in `unit_declarations`."
            )
        elif found:
            problem = f'already means "{_closest(found)[0].unit}". Choose another name.'
        elif not spelling or "/" in spelling or spelling[0].isdigit():
            problem = (
                f"cannot name a unit. A name has 1 to {LONGEST_TOKEN} characters, "
                'no "/" or "per", and no digit at its start.'
            )
        else:
            return spelling
        raise UnitError("unknown_unit", f"{quoted(token)} {problem}")

    def _parse_equals(self, equals: str) -> tuple[Fraction, Unit]:
        match = re.fullmatch(_EQUALS, equals.strip()) if len(equals) <= 2 * LONGEST_TOKEN else None
        if match:
            above, below = (Fraction(number or 1) for number in match.group("above", "below"))
            if above and below:
                return above / below, self.resolve(match["unit"].strip())
        raise UnitError(
            "unknown_unit",
            f'{quoted(equals)} is not a positive number and a unit, such as "750 kg" or "1/3 L".',
        )

    def _nearest_spelling(self, token: str, like: Unit | None) -> str | None:
        if len(token) > LONGEST_TOKEN:
            return None
        from difflib import get_close_matches  # Only a refusal pays for this import.

        wanted = tidy(token).casefold()
        # Typos seldom hit the first letter, and a column of junk must be refused quickly.
        spellings = {
            spelling.casefold(): spelling
            for spelling in reversed(self._tokens.spellings())
            if spelling[0].casefold() == wanted[:1]
        }
        for close in get_close_matches(wanted, spellings, n=5, cutoff=0.7):
            if _fitting(readings(spellings[close], self._tokens), like):
                return spellings[close]
        return None


def _fitting(found: list[Reading], like: Unit | None) -> list[Reading]:
    if like is None:
        return [reading for reading in found if not reading.needs_context] or found
    return [reading for reading in found if reading.unit.dimension.converts_to(like.dimension)]


def _closest(found: list[Reading]) -> list[Reading]:
    """The readings that keep most of the letter case as it was written."""
    fewest = min((reading.case_changes for reading in found), default=0)
    return [reading for reading in found if reading.case_changes == fewest]
