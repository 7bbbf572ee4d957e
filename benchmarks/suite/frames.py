"""`normalize` on data that is in memory already, so only the call is timed."""

import time
import timeit
from collections.abc import Iterator
from functools import partial

import polars as pl

from hypernorm import Project
from suite import feeds
from suite.timing import Bench, Call, Row

KINDS = {
    "a Polars frame": pl.DataFrame.clone,
    "a pandas frame": pl.DataFrame.to_pandas,
    "an Arrow table": pl.DataFrame.to_arrow,
    "a list of dicts": pl.DataFrame.to_dicts,
}


def frames(bench: Bench) -> Iterator[Row]:
    project = Project(feeds.contract_of_a())
    records = feeds.sample(bench.scaled(200_000))
    timer = time.process_time if bench.by_cpu else time.perf_counter

    def timed(call: partial, calls: int = 1) -> Call:
        call()  # The first call compiles the plan.
        return Call(
            min(timeit.repeat(call, timer=timer, number=calls, repeat=bench.repeats)) / calls
        )

    for rows in (records.head(100), records):
        for kind, convert in KINDS.items():
            cost = timed(partial(project.normalize, convert(rows)))
            yield Row(f"`normalize`, {rows.height:,} rows in {kind}", python=cost)
    record = records.row(0, named=True)
    yield Row("`normalize_record`", python=timed(partial(project.normalize_record, record), 200))
