"""Times loading the four-vendor table into PostgreSQL, against a bare COPY of the same rows.

python benchmarks/postgres.py [--rows 1000000] [--repeats 3]

It starts its own server, with fsync on, and times DuckDB and SQLite too. The bare COPY sends CSV
that is ready in memory. HyperNorm reads the store, writes the CSV, makes the table and keeps its
books. Both run in this process. The exit status is 1 if the target is missed.
"""

import argparse
import statistics
import sys
import time
from functools import partial
from pathlib import Path

from suite import feeds
from suite.timing import scratch

from hypernorm import Project

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.servers.postgres import Database, find_programs, running_postgres

TARGET = 1.5
TOTALS = "SELECT count(*), sum(revenue), max(record_ts), sum(length(entity_name)) FROM"


def seconds(work, *arguments, **options) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def bare_copy(server: Database, text: bytes) -> None:
    with server.connect() as connection, connection.transaction():
        connection.execute("CREATE TABLE bare (LIKE ours)")
        with connection.cursor().copy("COPY bare FROM STDIN (FORMAT csv)") as copy:
            copy.write(text)


def race(project: Project, server: Database, repeats: int) -> tuple[float, float, float]:
    """The medians of a bare COPY, a load, and a load with nothing to do. They take turns."""
    text = project.table().write_csv(include_header=False).encode()
    load = partial(project.export_to_database, "canonical", server.url, name="ours")
    times = []
    for _ in range(repeats):
        server.sql("DROP TABLE IF EXISTS ours, bare")
        server.sql("CHECKPOINT")
        ours, idle = seconds(load), seconds(load)
        server.sql("CHECKPOINT")
        times.append((seconds(bare_copy, server, text), ours, idle))
    if server.sql(f"{TOTALS} ours") != server.sql(f"{TOTALS} bare"):
        raise SystemExit("The two tables differ.")
    return tuple(map(statistics.median, zip(*times, strict=True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="read; 0.4%% of them are bad")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with scratch() as folder:
        feeds.write_project(folder, arguments.rows // 4)
        project = Project(folder)
        rows = sum(one.rows_accepted for one in project.run().deliveries)
        print(f"{rows:,} rows of {len(project.scan().collect_schema())} columns")
        for engine in ("duckdb", "sqlite"):
            files = [folder / f"{number}.{engine}" for number in range(arguments.repeats)]
            first, idle = (
                statistics.median(seconds(project.export, "canonical", file) for file in files)
                for _ in range(2)
            )
            print(f"{engine:<11}{first:6.2f} s; with nothing to do, {idle * 1000:.0f} ms")
        if (programs := find_programs()) is None:
            print("PostgreSQL is not installed, so it was not timed.")
            return 0
        with running_postgres(programs, durable=True) as server:
            bare, ours, idle = race(project, server, arguments.repeats)
    print(f"postgresql {ours:6.2f} s; with nothing to do, {idle * 1000:.0f} ms")
    print(f"bare COPY  {bare:6.2f} s")
    print(f"ratio      {ours / bare:6.2f}; the target is at most {TARGET}")
    return int(ours / bare > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
