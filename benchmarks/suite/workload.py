"""The four-vendor job, against the same job written by hand."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from hypernorm import Project
from suite import feeds
from suite.timing import Bench, Cost, Row, WrongResultError, scratch

PEERS = Path(__file__).parent.parent / "peers"
# Each script, and how many times our time it should take.
NEEDS = {
    "Hand-written DuckDB SQL": ("by_duckdb.py", 2),
    "Hand-written Polars": ("by_polars.py", 1),
    "Read and write only": ("copy_only.py", None),
}


def workload(bench: Bench) -> Iterator[Row]:
    rows = bench.scaled(1_000_000)
    with scratch() as folder:
        feeds.write_project(folder, rows // 10)
        tenth = bench.first_runs(f"run, 4 × {rows // 10:,} rows", folder)
    yield tenth
    with scratch() as folder:
        feeds.write_project(folder, rows)
        twin = bench.python(folder, "assert Project().run().ok")
        # In turns, so that a slow minute on the machine hits all alike.
        runs, peers = [], {case: [] for case in NEEDS}
        for _ in range(bench.repeats):
            runs.append(bench.first_run(folder))
            for case, (script, _) in NEEDS.items():
                shutil.rmtree(folder / Path(script).stem, ignore_errors=True)
                peers[case].append(bench.time(folder, PEERS / script, ".", Path(script).stem))
        yield from _rows(rows, Cost.of(runs), twin, tenth.command, peers)
        _check_agreement(folder)


def _rows(rows: int, ours: Cost, twin: Cost, tenth: Cost, peers: dict) -> Iterator[Row]:
    full = Row(f"run, 4 × {rows:,} rows", ours, twin).grown_from(tenth)
    yield full.needing("under 500 MB", ours.megabytes < 500)
    for case, (_, needs) in NEEDS.items():
        row = Row(case, Cost.of(peers[case]))
        lead = row.command.seconds / ours.seconds
        row = replace(row, ratio=f"{lead:.2f}× the time of run")
        yield row.needing(f"at least {needs}×", lead >= needs) if needs else row


def _check_agreement(folder: Path) -> None:
    """A race means nothing unless all did the same job."""
    totals = (pl.len(), pl.col("revenue").sum())
    ours = Project(folder / "hypernorm.yaml").scan().select(totals).collect().row(0)
    for peer in ("by_duckdb", "by_polars"):
        theirs = pl.scan_parquet(folder / peer / "canonical").select(totals).collect().row(0)
        if theirs != ours:
            raise WrongResultError(f"Rows and revenue are {ours} here, but {theirs} in {peer}.")
