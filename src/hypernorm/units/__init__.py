"""Physical units: what a token means, and the exact conversion between two units."""

from hypernorm.units.affine import Affine
from hypernorm.units.catalog import Catalog
from hypernorm.units.conversions import audit, conversion, lowest_reading
from hypernorm.units.dimension import Dimension
from hypernorm.units.formula import FormulaError, parse_formula
from hypernorm.units.refusals import UnitError
from hypernorm.units.token_list import TOKEN_LIST_VERSION
from hypernorm.units.unit import Kind, Unit

__all__ = [
    "TOKEN_LIST_VERSION",
    "Affine",
    "Catalog",
    "Dimension",
    "FormulaError",
    "Kind",
    "Unit",
    "UnitError",
    "audit",
    "conversion",
    "lowest_reading",
    "parse_formula",
]
