"""`run` on input that is wide, wordy or dirty, or has a unit on each record."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from suite import feeds
from suite.timing import Bench, Row, scratch

ROW = pl.int_range(pl.len())
# Writes the feed, given its path and clean rows, and gives the contract.
Shape = Callable[[Path, pl.DataFrame], dict]


def clean(path: Path, rows: pl.DataFrame) -> dict:
    path.write_text(_text(path, rows))
    return feeds.contract_of_a(source=path.name)


def bad_rows(path: Path, rows: pl.DataFrame) -> dict:
    faults = {
        "gross_revenue_usd": "pending",
        "created_at": "2025-14-03T00:00:00Z",
        "temp_c": "350",
        "active": "maybe",
    }
    spoiled = rows.with_columns(
        pl.when(ROW.mod(20) == 5 * place).then(pl.lit(text)).otherwise(column).alias(column)
        for place, (column, text) in enumerate(faults.items())
    )
    return clean(path, spoiled) | {"gates": {"max_quarantined_percent": 25}}


def malformed_lines(path: Path, rows: pl.DataFrame) -> dict:
    """In turn: a line cut short, one with cells to spare, and a quote that never closes."""
    lines = _text(path, rows).splitlines()
    for turn, place in enumerate(range(500, len(lines) - 1, 1000)):
        line = lines[place]
        lines[place] = (line[:9], line + ",x,y", '"' + line)[turn % 3]
    path.write_text("\n".join(lines) + "\n")
    return feeds.contract_of_a(source=path.name)


def units_per_record(path: Path, rows: pl.DataFrame) -> dict:
    tokens = {
        "revenue": feeds.CURRENCIES,
        "temperature_ambient": ["C", "F"],
        "package_weight_kg": ["kg", "lb", "oz", "g", "t"],
        "package_volume_liters": ["l", "ml", "gallons_us"],
    }
    units = {
        f"unit_{name}": pl.lit(pl.Series(some)).gather(ROW.hash(1) % len(some))
        for name, some in tokens.items()
    }
    contract = clean(path, rows.with_columns(**units))
    declarations = contract["connectors"]["a"]["unit_declarations"]
    declarations |= {name: {"from_field": f"unit_{name}"} for name in tokens}
    return contract


def long_text(path: Path, rows: pl.DataFrame) -> dict:
    remark = ' wrote: "The pallets came late, and two were wet."\n' * 40
    return clean(path, rows.with_columns(pl.col("company_name") + remark))


def wide(path: Path, rows: pl.DataFrame) -> dict:
    names = [f"weight_{number}" for number in range(300 - rows.width)]
    weights = {name: pl.col("weight_kg").shuffle(seed) for seed, name in enumerate(names)}
    contract = clean(path, rows.with_columns(**weights))
    contract["canonical_fields"] |= {name: {"type": "float", "unit": "kg"} for name in names}
    contract["connectors"]["a"]["field_mappings"] |= {name: name for name in names}
    contract["connectors"]["a"]["unit_declarations"] |= dict.fromkeys(names, "lb")
    return contract


def shapes(bench: Bench) -> Iterator[Row]:
    rows = feeds.sample(bench.scaled(1_000_000))
    for suffix in ("csv", "jsonl"):
        yield (plain := _timed(bench, "clean", clean, rows, suffix))
        for case, shape in {"20% bad": bad_rows, "1 in 1,000 malformed": malformed_lines}.items():
            row = _timed(bench, case, shape, rows, suffix)
            ratio = row.command.seconds / plain.command.seconds
            yield replace(row, ratio=f"{ratio:.2f}× clean").needing("at most 2×", ratio <= 2)
    yield _timed(bench, "units and currencies per record", units_per_record, rows)
    yield _timed(bench, "2 KB of quoted text each", long_text, rows.head(rows.height // 20))
    yield _timed(bench, "300 columns, all mapped", wide, rows.head(rows.height // 20))


def _timed(bench: Bench, case: str, shape: Shape, rows: pl.DataFrame, suffix: str = "csv") -> Row:
    with scratch() as folder:
        feeds.write_contract(folder, shape(folder / f"feed.{suffix}", rows))
        return bench.first_runs(f"run, {rows.height:,} rows of {suffix}, {case}", folder)


def _text(path: Path, rows: pl.DataFrame) -> str:
    return rows.write_csv() if path.suffix == ".csv" else rows.write_ndjson()
