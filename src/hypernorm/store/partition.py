"""One connector's Parquet files, in each table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from hypernorm.store import durable
from hypernorm.store.receipts import DataFile, Table
from hypernorm.tables import QUARANTINE


class Partition:
    """A file that is written here stays invisible until a receipt names it."""

    def __init__(self, version_folder: Path, connector: str, canonical: pl.Schema) -> None:
        self._folder = version_folder
        self._connector = connector
        self._canonical = canonical

    def folder(self, table: Table) -> Path:
        return self._folder / table / f"_connector={self._connector}"

    def path(self, file: DataFile) -> Path:
        return self.folder(file.table) / file.name

    def schema(self, table: Table) -> pl.Schema:
        """As in any Delta table, the partition's column is not in its files."""
        whole = QUARANTINE if table == "quarantine" else self._canonical
        return pl.Schema({name: dtype for name, dtype in whole.items() if name != "_connector"})

    def write(self, table: Table, rows: pl.DataFrame, deliveries: Sequence[str] = ()) -> DataFile:
        schema = self.schema(table)
        # Delta checks nothing when a file is added, and one wrong type breaks every reader.
        wrong = {name: dtype for name, dtype in rows.schema.items() if schema.get(name) != dtype}
        assert not wrong, f"{wrong} do not fit the {table} table"
        deliveries = deliveries or rows["_delivery"].unique(maintain_order=True).to_list()
        file = DataFile(table, _new_name(), rows.height, 0, tuple(deliveries))
        durable.make_folder(self.folder(table))
        in_order = rows.select(name for name in schema if name in rows.columns)
        try:
            in_order.write_parquet(self.path(file), compression="snappy", row_group_size=131_072)
        except pl.exceptions.ComputeError as error:
            raise OSError(None, str(error), str(self.path(file))) from error
        durable.sync(self.path(file))
        return replace(file, size=self.path(file).stat().st_size)

    def link(self, file: DataFile, table: Table) -> DataFile:
        """The same rows in another table, without a copy."""
        linked = replace(file, table=table, name=_new_name())
        durable.make_folder(self.folder(table))
        self.path(linked).hardlink_to(self.path(file))
        return linked

    def scan(self, table: Table, files: Sequence[DataFile]) -> pl.LazyFrame:
        if not files:
            return self.schema(table).to_frame().lazy()
        return pl.scan_parquet(
            [self.path(file) for file in files],
            schema=self.schema(table),
            missing_columns="insert",
            glob=False,
            hive_partitioning=False,
        )

    def read(self, file: DataFile) -> pl.DataFrame:
        return pl.read_parquet(self.path(file), glob=False, hive_partitioning=False)


def _new_name() -> str:
    return f"part-{durable.unique_name()}.parquet"
