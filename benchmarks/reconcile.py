"""Times `resolve` on four vendors that each report the same keys, at two sizes.

python benchmarks/reconcile.py [--rows 4000000] [--disagree PERCENT]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

VENDORS = "abcd"
FIELDS = {
    "sku": {"type": "string"},
    "updated": {"type": "timestamp", "on_conflict": "latest"},
    "price": {"type": "decimal", "places": 2, "unit": "usd", "on_conflict": "average"},
    "weight": {"type": "float", "unit": "kg", "tolerance": 0.01, "on_conflict": "most_recent"},
    "title": {"type": "string", "on_conflict": {"prefer": ["b", "a"]}},
    "stock": {"type": "integer"},
    "active": {"type": "boolean", "on_conflict": "prefer_true"},
}


def feed(vendor: int, rows: int, disagree: int) -> pl.DataFrame:
    """In no order. A twentieth of the rows revise a key, and every record has its own time."""
    row = pl.int_range(rows, dtype=pl.UInt64)
    key = row % (rows * 19 // 20)

    def off(field: int) -> pl.Expr:
        return (row.hash(10 * vendor + field) % 100 < disagree).cast(pl.UInt64) * (vendor + 1)

    seconds = pl.duration(seconds=row.hash(100 + vendor) % 30_000_000)
    return pl.select(
        sku="SKU-" + (key.hash(1) % 10**14).cast(pl.String),
        updated=pl.lit(datetime(2025, 1, 1, tzinfo=UTC)) + seconds,
        price=((key.hash(2) % 100_000 + off(2) * 37) / 100).round(2),
        weight=(key.hash(3) % 50_000 + off(3) * 150) / 1000,
        title="Catalogue item " + (key + off(4)).cast(pl.String),
        stock=key.hash(5) % 500 + off(5),
        active=(key + off(6)) % 2 == 0,
    ).sample(fraction=1, shuffle=True, seed=vendor)


def hypernorm(folder: Path, command: str) -> tuple[dict, str]:
    """The command's report, and what it cost."""
    start = time.perf_counter()
    call = [sys.executable, "-m", "hypernorm", command, "--json"]
    with subprocess.Popen(call, cwd=folder, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"hypernorm {command} failed: {printed.decode()}")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return json.loads(printed), f"{wall:.2f} s, {cpu:.2f} s of CPU, {usage.ru_maxrss >> 10:,} MB"


def measure(folder: Path, rows: int, disagree: int) -> None:
    connectors = {}
    for number, vendor in enumerate(VENDORS):
        feed(number, rows // len(VENDORS), disagree).write_csv(path := folder / f"{vendor}.csv")
        os.utime(path, (0, 0))
        connectors[vendor] = {
            "source": path.name,
            "field_mappings": {name: name for name in FIELDS},
            "unit_declarations": {"price": "usd", "weight": "kg"},
        }
    contract = {"as_of": "updated", "canonical_fields": FIELDS, "connectors": connectors}
    # The key comes afterwards, so that `run` leaves all the reconciling to `resolve`.
    (folder / "hypernorm.yaml").write_text(json.dumps(contract))
    hypernorm(folder, "run")
    (folder / "hypernorm.yaml").write_text(json.dumps(contract | {"key": ["sku"]}))
    report, cost = hypernorm(folder, "resolve")
    conflicts = sum(field["conflicts"] for field in report["fields"])
    print(f"{report['rows']:,} rows, {report['keys']:,} keys, {conflicts:,} conflicts: {cost}")
    print(f"    again, with nothing changed: {hypernorm(folder, 'resolve')[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--disagree", type=int, default=5, help="percent of a vendor's values")
    arguments = parser.parse_args()
    for rows in (arguments.rows // 10, arguments.rows):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), rows, arguments.disagree)


if __name__ == "__main__":
    main()
