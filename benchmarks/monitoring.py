"""How many silent changes of unit are held, and how many sound deliveries are, by shape of data.

    python benchmarks/monitoring.py [--seeds N] [--only WORD] [--lasting] [--verbose]

Each shape is a generated feed of 40 deliveries with no range declared. It has one column for each
of its faults. From the eighth delivery on, every fifth has every column in the wrong unit. With
--lasting, all from then on do.
"""

import argparse
import math
import os
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

from hypernorm import Project

DELIVERIES = 40
# Gives the values of one delivery, from its place in the feed.
Values = Callable[[Random, int], list[float]]
Faults = dict[str, Callable[[float], float]]


@dataclass(frozen=True)
class Kind:
    field: dict[str, Any]
    faults: Faults


MONEY = Kind(
    {"type": "decimal", "places": 2, "unit": "usd"},
    {"cents": lambda v: round(v * 100), "thousands": lambda v: v / 1000, "yen": lambda v: v * 150},
)
MASS = Kind(
    {"type": "float", "unit": "kg"}, {"lb": lambda v: v / 0.45359237, "g": lambda v: v * 1000}
)
READING = Kind(
    {"type": "float", "unit": "celsius", "kind": "absolute"},
    {"fahrenheit": lambda v: v * 1.8 + 32, "kelvin": lambda v: v + 273.15},
)
RISE = Kind(
    {"type": "float", "unit": "celsius", "kind": "delta", "reference": "ambient"},
    {"as_reading": lambda v: v * 1.8 + 32, "kelvin_reading": lambda v: v + 273.15},
)
PRESSURE = Kind(
    {"type": "float", "unit": "hPa"}, {"kPa": lambda v: v / 10, "inHg": lambda v: v / 33.8639}
)
SHARE = Kind({"type": "float", "unit": "percent"}, {"fraction": lambda v: v / 100})
COUNT = Kind({"type": "integer"}, {"times_1000": lambda v: v * 1000})
# Nothing is spoiled in these: they only show false holds.
NUMBER = Kind({"type": "integer"}, {"same": lambda v: v})


def each(rows: int, value: Callable[[Random, int], float]) -> Values:
    return lambda chance, at: [value(chance, at) for _ in range(rows)]


def in_spells(rows: int, value: Callable[[Random, int, float], float]) -> Values:
    """All values of a delivery share one draw from a standard normal distribution."""

    def values(chance: Random, at: int) -> list[float]:
        spell = chance.gauss(0, 1)
        return [value(chance, at, spell) for _ in range(rows)]

    return values


def order(chance: Random, _: int = 0) -> float:
    return chance.lognormvariate(6, 1.2)


def season(at: int, period: int = 12) -> float:
    return math.sin(2 * math.pi * at / period)


def by_site(chance: Random, _: int) -> list[float]:
    return [chance.gauss(site, 1) for site in (4, 39, -18) for _ in range(30)]


def by_product(chance: Random, _: int) -> list[float]:
    sizes = chance.sample([1, 10, 25, 1000], 4)
    return [size * chance.uniform(0.9, 1.1) for size in sizes for _ in range(chance.randint(8, 40))]


PRICES = [4.99, 9.99, 9.99, 14.99, 19.99, 19.99, 24.99] * 12 + [99.99, 999.99]
# By name: the kind, the days between deliveries, and the values.
SHAPES: dict[str, tuple[Kind, int, Values]] = {
    "orders, 300 rows": (MONEY, 30, each(300, order)),
    "orders, 10 rows": (MONEY, 1, each(10, order)),
    "orders, 3 rows": (MONEY, 1, each(3, order)),
    "orders, 1 row": (MONEY, 1, each(1, order)),
    "orders, 1 to 60 rows": (MONEY, 1, lambda c, _: [order(c) for _ in range(c.randint(1, 60))]),
    "orders, in order of size": (MONEY, 7, lambda c, _: sorted(order(c) for _ in range(200))),
    "orders, growing 15% each time": (MONEY, 30, each(100, lambda c, at: order(c) * 1.15**at)),
    "orders, tripled each December": (
        MONEY,
        30,
        each(100, lambda c, at: order(c) * (3 if at % 12 == 11 else 1)),
    ),
    "orders, 85% zeros": (MONEY, 7, each(60, lambda c, _: order(c) * (c.random() < 0.15))),
    "orders and refunds": (MONEY, 7, each(40, lambda c, _: order(c) * c.choice([1, 1, -1]))),
    "a price list": (MONEY, 1, each(25, lambda c, _: c.choice(PRICES))),
    "a daily total, low at weekends": (
        MONEY,
        1,
        each(1, lambda c, at: c.gauss(9000, 900) / (8 if at % 7 > 4 else 1)),
    ),
    "shops' totals, low at weekends": (
        MONEY,
        1,
        each(40, lambda c, at: c.gauss(9000, 900) / (8 if at % 7 > 4 else 1)),
    ),
    "parcels, 200 rows": (MASS, 7, each(200, lambda c, _: c.lognormvariate(2, 0.8))),
    "parcels, 20 rows": (MASS, 1, each(20, lambda c, _: c.lognormvariate(2, 0.8))),
    "sacks, 3 rows": (MASS, 1, each(3, lambda c, _: c.gauss(25, 0.5))),
    "sacks, 1 row": (MASS, 1, each(1, lambda c, _: c.gauss(25, 0.5))),
    "parcels, grouped by product": (MASS, 7, by_product),
    "harvest, fourfold by season": (
        MASS,
        30,
        each(80, lambda c, at: c.lognormvariate(5, 0.4) * 2 ** season(at)),
    ),
    "air, monthly": (
        READING,
        30,
        in_spells(30, lambda c, at, spell: c.gauss(8 + 16 * season(at) + 2 * spell, 4)),
    ),
    "air, daily": (READING, 1, in_spells(24, lambda c, _, spell: c.gauss(14 + 3 * spell, 3))),
    "a room, 3 rows": (READING, 1, each(3, lambda c, _: c.gauss(21, 1.5))),
    "a room, 1 row": (READING, 1, each(1, lambda c, _: c.gauss(21, 1.5))),
    "air, 1 row": (READING, 1, each(1, lambda c, at: c.gauss(10 + at / 5, 4))),
    "a freezer": (READING, 1, each(50, lambda c, _: c.gauss(-18, 1))),
    "an oven": (READING, 1, in_spells(50, lambda c, _, spell: c.gauss(200 + 10 * spell, 15))),
    "rooms, grouped by site": (READING, 1, by_site),
    "a rise": (RISE, 1, in_spells(50, lambda c, _, spell: c.gauss(8 + spell, 3))),
    "air pressure": (PRESSURE, 1, in_spells(4, lambda c, _, spell: c.gauss(1005 + 8 * spell, 2))),
    "humidity": (SHARE, 1, in_spells(24, lambda c, _, s: min(c.gauss(65 + 12 * s, 10), 100))),
    "counts": (COUNT, 1, each(50, lambda c, _: int(c.expovariate(1 / 6)))),
    "counts, mostly zero": (COUNT, 1, each(50, lambda c, _: int(c.expovariate(2)))),
    "an outbreak": (NUMBER, 7, each(30, lambda c, at: c.lognormvariate(2, 1) * 1.7 ** min(at, 15))),
    "running numbers": (NUMBER, 1, lambda _, at: [at * 300 + row + 1 for row in range(300)]),
    "the day of the month": (NUMBER, 1, each(20, lambda _, at: at % 30 + 1)),
    "status codes": (
        NUMBER,
        1,
        each(100, lambda c, at: c.choice([200] * 9 + [500] * (at % 9 == 8))),
    ),
}


def trial(name: str, seed: int, folder: Path, *, lasting: bool, verbose: bool) -> Counter[str]:
    kind, days, values = SHAPES[name]
    chance = Random(f"{name} {seed}")
    spoiled = range(7 + seed % 5, DELIVERIES, 1 if lasting else 5) if kind is not NUMBER else ()
    columns = {f"c{at}": fault for at, fault in enumerate(kind.faults)}
    places = 0 if kind.field["type"] == "integer" else 2
    for at in range(DELIVERIES):
        sound = [round(value, places) for value in values(chance, at)]
        lines = [",".join(["day", *columns])]
        for row, value in enumerate(sound):
            day = date(2021, 1, 4) + timedelta(at * days + row * days // len(sound))
            cells = (change(value) if at in spoiled else value for change in kind.faults.values())
            lines.append(",".join([str(day), *(f"{cell:.{places}f}" for cell in cells)]))
        (path := folder / f"{at}.csv").write_text("\n".join(lines) + "\n")
        os.utime(path, (1e9 + at,) * 2)
    fields = {"day": {"type": "date"}} | dict.fromkeys(columns, kind.field)
    unit = kind.field.get("unit")
    connector = {
        "source": str(folder / "*.csv"),
        "field_mappings": {field: field for field in fields},
        "unit_declarations": dict.fromkeys(columns, unit) if unit else {},
    }
    contract = {"canonical_fields": fields, "connectors": {"x": connector}}
    counts: Counter[str] = Counter()
    for report in Project(contract, store=folder / "store").run().deliveries:
        holding = [one for one in report.findings if one.holds]
        if int(Path(report.source).stem) in spoiled:
            missed = [columns[c] for c in columns if all(one.field != c for one in holding)]
            counts.update(spoiled=len(columns), caught=len(columns) - len(missed))
            counts.update(f"missed {fault}" for fault in missed)
        else:
            counts.update(sound=1, wrongly=bool(holding))
            if holding and verbose:
                print(f"    {Path(report.source).name}: {holding[0].message[:170]}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", default="", help="the shapes with this in their name")
    parser.add_argument("--lasting", action="store_true", help="the vendor never changes back")
    parser.add_argument("--verbose", action="store_true", help="show why sound ones were held")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    print(f"{'shape':<34}{'faults held':>12}{'sound held':>12}")
    for name in (one for one in SHAPES if arguments.only in one):
        counts: Counter[str] = Counter()
        for seed in range(arguments.seeds):
            with tempfile.TemporaryDirectory() as folder:
                counts += trial(
                    name, seed, Path(folder), lasting=arguments.lasting, verbose=arguments.verbose
                )
        missed = ", ".join(f"{key} {n}" for key, n in counts.items() if key.startswith("missed"))
        print(f"{_line(name, counts)}  {missed}", flush=True)
        total += counts
    print(_line("all", total))


def _line(name: str, counts: Counter[str]) -> str:
    caught, wrongly = "{caught}/{spoiled}", "{wrongly}/{sound}"
    return f"{name:<34}{caught.format_map(counts):>12}{wrongly.format_map(counts):>12}"


if __name__ == "__main__":
    main()
