"""Times `hypernorm run` on an upsert of 1,000 rows into a large table, as a whole process.

python benchmarks/upsert.py [--rows 5000000] [--cpu]
"""

import argparse
import json
import os
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from suite.timing import Bench, scratch

from hypernorm import Project

CORRECTIONS = 1000
TARGET_SECONDS = 3
FIELDS = {
    "order_id": {"type": "string"},
    "ordered_at": {"type": "timestamp"},
    "customer": {"type": "string"},
    "amount": {"type": "decimal", "places": 2, "unit": "usd"},
    "weight": {"type": "float", "unit": "kg"},
    "revision": {"type": "integer"},
}
CONNECTOR = {
    "source": "*.csv",
    "mode": "upsert",
    "record_key": "order_id",
    "revised_at": "revision",
    "field_mappings": {name: name for name in FIELDS},
    "unit_declarations": {"amount": "eur", "weight": "pounds"},
    "gates": {"never_hold": ["row_count_collapsed"]},
}


def deliver(folder: Path, numbers: pl.Expr, revision: int) -> None:
    """The keys are in no order, so no statistics can rule a file out."""
    number = pl.col("number")
    seconds = pl.duration(seconds=number.hash(1) % 30_000_000)
    orders = pl.select(number=numbers).select(
        order_id=pl.format("O-{}-{}", number.hash(0) % 10**6, number),
        ordered_at=pl.lit(datetime(2024, 1, 1, tzinfo=UTC)) + seconds,
        customer=pl.format("Customer {}", number.hash(2) % 200_000),
        amount=(number.hash(10 + revision) % 100_000 / 100).round(2),
        weight=number.hash(3) % 50_000 / 1000,
        revision=revision,
    )
    orders.write_csv(path := folder / f"{revision}.csv")
    os.utime(path, (0, 0))


def check(folder: Path, rows: int, revision: int, revised: int) -> None:
    table = Project(folder / "hypernorm.yaml").scan()
    found = table.select(pl.len(), (pl.col("revision") == revision).sum()).collect().row(0)
    if found != (rows, revised):
        raise SystemExit(f"Rows and revised rows are {found}, not {(rows, revised)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    arguments = parser.parse_args()
    rows, bench = arguments.rows, Bench(1, 1, arguments.cpu)
    some = pl.int_range(CORRECTIONS)
    cases = {
        "the newest records": (some + rows - CORRECTIONS, rows),
        "records all over the table": (some * (rows // CORRECTIONS), rows),
        "new records": (some + rows, rows + CORRECTIONS),
    }
    with scratch() as folder:
        contract = {"canonical_fields": FIELDS, "connectors": {"orders": CONNECTOR}}
        (folder / "hypernorm.yaml").write_text(json.dumps(contract))
        deliver(folder, pl.int_range(rows), 0)
        print(f"first delivery of {rows:,} rows: {bench.command(folder, 'run')}")
        slowest = 0.0
        for revision, (case, (numbers, total)) in enumerate(cases.items(), 1):
            deliver(folder, numbers, revision)
            cost = bench.command(folder, "run")
            check(folder, total, revision, CORRECTIONS)
            print(f"upsert of {CORRECTIONS:,} rows, {case}: {cost}")
            slowest = max(slowest, cost.seconds)
        print(f"withdrawal of the scattered ones: {bench.command(folder, 'withdraw 2.csv')}")
        check(folder, rows + CORRECTIONS, 2, 0)
    if slowest >= TARGET_SECONDS:
        raise SystemExit(f"The target of {TARGET_SECONDS} s is missed.")


if __name__ == "__main__":
    main()
