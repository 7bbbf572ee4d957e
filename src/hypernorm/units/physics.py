"""How the named quantities follow from one another, for units and values that are products."""

from collections import Counter
from collections.abc import Collection

from hypernorm.units.dimension import Dimension

ENERGIES = frozenset({"energy", "apparent energy", "reactive energy"})

_DEFINITIONS: dict[str, dict[str, int]] = {
    "ratio": {},
    "area": {"length": 2},
    "volume": {"length": 3},
    "force": {"mass": 1, "length": 1, "time": -2},
    "energy": {"force": 1, "length": 1},
    "apparent energy": {"energy": 1},
    "reactive energy": {"energy": 1},
    "voltage": {"apparent energy": 1, "time": -1, "current": -1},
    "resistance": {"voltage": 1, "current": -1},
    "conductance": {"resistance": -1},
    "capacitance": {"time": 1, "resistance": -1},
    "inductance": {"time": 1, "resistance": 1},
}


def base_powers(dimension: Dimension, keep: Collection[str] = ()) -> dict[str, int]:
    """The dimension in the bases of the SI, but for the quantities in `keep`, which stay whole."""
    powers: Counter[str] = Counter()
    pending = [(name, 1) for name in dimension.above] + [(name, -1) for name in dimension.below]
    while pending:
        name, power = pending.pop()
        if name in _DEFINITIONS and name not in keep:
            pending += [(part, power * times) for part, times in _DEFINITIONS[name].items()]
        else:
            powers[name] += power
    return {name: power for name, power in powers.items() if power}
