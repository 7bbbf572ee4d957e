"""`run` on the same records in each file format, at two sizes."""

import gzip
import zipfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from suite import feeds
from suite.timing import Bench, Row, scratch

WIDTH = 32


def _zip(rows: pl.DataFrame, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("feed.csv", rows.write_csv())


def _fixed(rows: pl.DataFrame, path: Path) -> None:
    lines = rows.select(pl.concat_str(pl.all().str.pad_start(WIDTH)))
    lines.write_csv(path, include_header=False, quote_style="never")


def _xml(rows: pl.DataFrame, path: Path) -> None:
    cells = (
        f"<{name}>" + pl.col(name).str.replace_all("&", "&amp;") + f"</{name}>"
        for name in rows.columns
    )
    records = rows.select(("<record>" + pl.concat_str(cells) + "</record>\n").str.join()).item()
    path.write_text(f"<records>\n{records}</records>\n", encoding="utf-8")


WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "utf16.csv": lambda rows, path: path.write_text(rows.write_csv(), encoding="utf-16"),
    "csv.gz": lambda rows, path: path.write_bytes(gzip.compress(rows.write_csv().encode(), 1)),
    "zip": _zip,
    "fixed": _fixed,
    "jsonl": pl.DataFrame.write_ndjson,
    "json": pl.DataFrame.write_json,
    "parquet": pl.DataFrame.write_parquet,
    "xml": _xml,
    "xlsx": pl.DataFrame.write_excel,
}
ROWS = {"xml": 200_000, "xlsx": 50_000}


def formats(bench: Bench) -> Iterator[Row]:
    records = feeds.sample(bench.scaled(500_000))
    for suffix in WRITERS:
        rows = records.head(bench.scaled(ROWS.get(suffix, 500_000)))
        with scratch() as small, scratch() as large:
            _write_project(small, suffix, rows.head(rows.height // 10))
            _write_project(large, suffix, rows)
            row = bench.first_runs(f"run, {rows.height:,} rows of {suffix}", large)
            yield row.grown_from(bench.first_run(small))


def _write_project(folder: Path, suffix: str, rows: pl.DataFrame) -> None:
    WRITERS[suffix](rows, folder / f"feed.{suffix}")
    positions = {name: [WIDTH * at + 1, WIDTH * (at + 1)] for at, name in enumerate(rows.columns)}
    declared = {"utf16.csv": {"encoding": "utf-16"}, "fixed": {"positions": positions}}
    contract = feeds.contract_of_a(source=f"feed.{suffix}", format=declared.get(suffix, {}))
    feeds.write_contract(folder, contract)
