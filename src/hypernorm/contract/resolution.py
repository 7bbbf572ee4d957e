"""What a contract says about entities and conflicts."""

from typing import Literal

from hypernorm.contract.section import Scalars, Section


class Entities(Section):
    """Which fields tell that two rows are about the same real thing."""

    name: str
    evidence: Scalars = ()


class Prefer(Section):
    """The first of these connectors that has a value wins."""

    prefer: Scalars


OnConflict = Literal["flag", "most_recent"] | Prefer
