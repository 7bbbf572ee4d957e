"""Which unit makes a vendor's numbers look like those that the field already has."""

from collections.abc import Sequence

from hypernorm.contract.measure import Quantity
from hypernorm.draft.target import Target
from hypernorm.similarity.contents import spread_overlap
from hypernorm.units import Unit, conversion

_FEWEST_VALUES = 30
_ALIKE, _UNLIKE = 0.8, 0.45


class UnitRanking:
    def __init__(self, numbers: Sequence[float], target: Target, quantity: Quantity) -> None:
        self._numbers, self._known = sorted(numbers), target.numbers
        self._quantity = quantity
        usual = (*quantity.catalog.alternatives(quantity.unit), quantity.unit)
        # For a difference, celsius and kelvin are one choice.
        distinct = {self._conversion(unit): unit for unit in reversed(usual)}
        units = [unit for unit in dict.fromkeys(usual) if unit in distinct.values()]
        self.units = sorted(units, key=lambda unit: -self._likeness(unit))

    @property
    def only_fit(self) -> Unit | None:
        """The unit in which the two samples are alike, if in every other they are far apart."""
        best, *others = self.units
        is_clear = all(self._likeness(other) < _UNLIKE for other in others)
        return best if is_clear and self._likeness(best) >= _ALIKE else None

    def speaks_against(self, token: str) -> bool:
        """Whether the numbers fit one unit well, and `token` not at all."""
        return self.only_fit is not None and self._likeness(self._quantity.source(token)) < 0.1

    def _conversion(self, unit: Unit) -> tuple[float, float]:
        affine = conversion(unit, self._quantity.unit, self._quantity.kind)
        return float(affine.scale), float(affine.offset)

    def _likeness(self, unit: Unit) -> float:
        if min(len(self._numbers), len(self._known)) < _FEWEST_VALUES:
            return 0.0
        scale, offset = self._conversion(unit)
        return spread_overlap([one * scale + offset for one in self._numbers], self._known)
