"""The form that every unit conversion takes."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Affine:
    """The exact map `value * scale + offset`."""

    scale: Fraction
    offset: Fraction = Fraction(0)

    def __call__(self, value: Fraction) -> Fraction:
        return value * self.scale + self.offset

    def then(self, other: "Affine") -> "Affine":
        """The map that applies this one first and `other` second."""
        return Affine(self.scale * other.scale, other(self.offset))
