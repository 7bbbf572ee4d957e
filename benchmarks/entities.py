"""Time, memory and accuracy of entity matching on generated company names.

    python benchmarks/entities.py [NAMES ...]      default: 100000 1000000

Two vendors list equally many distinct names. 60% of the second's are the first's companies,
respelt. The rest have no partner, and are drawn from the same words, so many look alike.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from hypernorm.match import match_entities

SECONDS, GIGABYTES = 120, 4
PARTNERED = 0.6
SYLLABLES = [
    onset + vowel + coda
    for onset in (*"bcdfghjklmnprstvwz", "br", "ch", "gr", "st", "tr")
    for vowel in "aeiou"
    for coda in ("", "n", "r", "l")
]
TRADES = (
    "Logistics Foods Systems Industries Engineering Capital Energy Pharma Textiles Motors "
    "Consulting Insurance Shipping Mining Software Chemicals Packaging Media Steel Dental "
    "Construction Properties Electronics Manufacturing Trading Services Plastics Partners"
)
FORMS = ["Inc.", "LLC", "Ltd", "GmbH", "S.A.", "Corp.", "B.V.", "plc"]


def companies(count: int, random: np.random.Generator) -> pl.DataFrame:
    """Distinct companies: an own word, often a common second word, a trade and a city."""
    drawn = 2 * count

    def pick(choices: list[str] | pl.Series, skew: float = 1.0) -> pl.Series:
        places = (len(choices) * random.random(drawn) ** skew).astype(int)
        return pl.Series(choices).gather(places)

    def words(syllables: int) -> pl.Series:
        parts = [pick(SYLLABLES, 1.5) for _ in range(syllables)]
        return pl.select(pl.concat_str(parts).str.to_titlecase()).to_series()

    # A third of the own words are family names, which many companies share.
    family = pl.Series(random.random(drawn) < 1 / 3)
    own = pick(words(2).head(max(count // 20, 50)), 2).zip_with(family, words(3))
    second = pick(words(2).head(2000), 3)
    return (
        pl.select(
            own=own,
            rest=pl.concat_str(
                pl.when(family | pl.Series(random.random(drawn) < 0.3)).then(second),
                pick(TRADES.split(), 1.5),
                separator=" ",
                ignore_nulls=True,
            ),
            form=pick(FORMS),
            city=pick(words(3).head(3000), 3),
        )
        .unique(["own", "rest"], keep="first", maintain_order=True)
        .head(count)
        .with_row_index("company")
    )


def respelt(listed: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """As another vendor would write them; one in five has no city."""
    way = pl.lit(pl.Series(random.integers(6, size=listed.height)))
    cut = pl.lit(pl.Series(random.integers(1, 3, size=listed.height)))
    own, rest = pl.col("own"), pl.col("rest")
    head, first, second = own.str.head(cut), own.str.slice(cut, 1), own.str.slice(cut + 1, 1)
    return listed.with_columns(
        own=pl.when(way == 0)
        .then(head + second + own.str.slice(cut + 2))
        .when(way == 1)
        .then(head + second + first + own.str.slice(cut + 2))
        .otherwise(own),
        rest=pl.when(way == 2)
        .then(rest.str.replace(r"(\w{4})\w+$", "$1."))
        .when(way == 3)
        .then(rest + " Europe")
        .when(way == 4)
        .then(rest.str.to_uppercase())
        .otherwise(rest),
        form=pl.lit("Limited"),
        city=pl.when(pl.Series(random.random(listed.height) > 0.2)).then("city"),
    )


def generate(names: int) -> pl.DataFrame:
    random = np.random.default_rng(7)
    each = names // 2
    shared = int(each * PARTNERED)
    everyone = companies(2 * each, random)
    vendors = {"a": everyone.head(each), "b": respelt(everyone.slice(each - shared), random)}
    return pl.concat(
        listed.select(
            "company",
            "city",
            name=pl.concat_str("own", "rest", "form", separator=" "),
            _connector=pl.lit(vendor),
            _delivery=pl.lit(vendor),
        )
        .unique("name", keep="first", maintain_order=True)
        .head(each)
        .with_columns(_row=pl.int_range(1, pl.len() + 1))
        for vendor, listed in vendors.items()
    )


def pairs_sharing(rows: pl.DataFrame, *columns: str) -> int:
    sizes = rows.group_by(columns).len()["len"].cast(pl.Int64)
    return int((sizes * (sizes - 1) // 2).sum())


def measure(path: Path) -> bool:
    rows = pl.read_parquet(path)
    started, cpu_started = time.perf_counter(), time.process_time()
    matching = match_entities(rows, name="name", evidence=["city"])
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    rows = rows.with_columns(matching.entities["entity_id"])
    right = pairs_sharing(rows, "company", "entity_id")
    print(
        f"{rows['name'].n_unique():>9,} names: {seconds:.1f} s ({cpu:.1f} s of CPU), "
        f"{gigabytes:.2f} GB, precision {right / pairs_sharing(rows, 'entity_id'):.3f}, "
        f"recall {right / pairs_sharing(rows, 'company'):.3f}, "
        f"{matching.review.height:,} pairs to review",
        flush=True,
    )
    return seconds < SECONDS and gigabytes < GIGABYTES


def write(names: int, path: Path) -> None:
    generate(names).write_parquet(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", type=int, nargs="*", default=[100_000, 1_000_000])
    within_limits = []
    # A fresh process for each step, so that the peak memory is the matcher's own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "names.parquet"
        for names in parser.parse_args().names:
            pool.submit(write, names, path).result()
            within_limits.append(pool.submit(measure, path).result())
    return 0 if all(within_limits) else 1


if __name__ == "__main__":
    sys.exit(main())
