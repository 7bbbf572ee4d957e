"""Redacts Parquet."""

from collections.abc import Sequence

import polars as pl
from polars.datatypes import DataTypeClass

from hypernorm.read import typed
from hypernorm.read.lines import PLACEHOLDER
from hypernorm.read.names import Paths
from hypernorm.read.parquet import ParquetReader
from hypernorm.read.redaction.job import Job, item_route
from hypernorm.records import Wanted

_Type = pl.DataType | DataTypeClass


def redact_parquet(job: Job) -> None:
    reader = ParquetReader(job.source, job.wanted, job.file_format)
    eraser = _Eraser(job)
    with reader.explaining_failure():
        frame = reader.scan()
        columns = [(name, pl.nth(at), one) for at, (name, one) in _numbered_schema(frame)]
        kept = frame.select(eraser.fields(columns, job.paths, ""))
        known = Wanted(tuple(name for name, _ in job.known_paths), ())
        empty = typed.columns_of(pl.DataFrame(schema=kept.collect_schema()))
        others = typed.typed_block(empty, 0, known, job.source.name).unmatched
        job.check(frozenset(eraser.found), tuple(one for one in others if PLACEHOLDER not in one))
        with job.output() as file:
            kept.sink_parquet(file, row_group_size=typed.BLOCK_ROWS)


def _numbered_schema(frame: pl.LazyFrame) -> enumerate[tuple[str, pl.DataType]]:
    return enumerate(frame.collect_schema().items())


class _Eraser:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.found: set[str] = set()

    def fields(
        self, fields: Sequence[tuple[str, pl.Expr, _Type]], paths: Paths, prefix: str
    ) -> list[pl.Expr]:
        kept = []
        for key, values, dtype in fields:
            ending, onward = self._job.route(key, paths, prefix)
            self.found.update(ending)
            if not (ending or self._job.is_namesake(key, prefix)):
                kept.append(self._without(values, dtype, onward, f"{prefix}{key}.").alias(key))
        # Parquet has no struct without a field, and no rows without a column.
        return kept or [(fields[0][1].is_null() & False).alias(PLACEHOLDER)]

    def _has_namesake(self, dtype: _Type, prefix: str) -> bool:
        if isinstance(dtype, pl.List | pl.Array):
            return self._has_namesake(dtype.inner, prefix)
        return isinstance(dtype, pl.Struct) and any(
            self._job.is_namesake(one.name, prefix)
            or self._has_namesake(one.dtype, f"{prefix}{one.name}.")
            for one in dtype.fields
        )

    def _without(self, values: pl.Expr, dtype: _Type, paths: Paths, prefix: str) -> pl.Expr:
        if not dtype.is_nested() or not (paths or self._has_namesake(dtype, prefix)):
            return values
        if isinstance(dtype, pl.Struct):
            members = [
                (one.name, values.struct[at], one.dtype) for at, one in enumerate(dtype.fields)
            ]
            return pl.when(values.is_not_null()).then(
                pl.struct(self.fields(members, paths, prefix))
            )
        if not isinstance(dtype, pl.List | pl.Array):
            raise self._job.source.error(
                "unreadable",
                f'cannot be redacted inside "{prefix[:-1]}", whose type is {dtype}. '
                "Redact that whole column.",
            )
        # A list's items share one type, so what is taken from one is taken from all.
        steps = {path.partition(".")[0] for _, path in paths}
        routes = [item_route(int(step) if step.isdecimal() else None, paths) for step in steps]
        onward = tuple(sorted({path for _, further in routes for path in further}))
        item = self._without(pl.element(), dtype.inner, onward, prefix)
        for step in sorted(filter(str.isdecimal, steps)):
            if ending := item_route(int(step), paths)[0]:
                self.found.update(ending)
                item = pl.when(pl.int_range(pl.len()) != int(step)).then(item)
        lists = values.arr.to_list() if isinstance(dtype, pl.Array) else values
        return lists.list.eval(item)
