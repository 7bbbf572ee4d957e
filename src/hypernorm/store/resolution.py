"""The tables that `resolve` makes. They are replaced together, one generation at a time."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, get_args

import polars as pl

from hypernorm.errors import StoreError
from hypernorm.store import delta, durable
from hypernorm.store.dataset import OvertakenError, now

ResolutionTable = Literal[
    "resolved", "conflicts", "entities", "review", "entity_changes", "entity_memory"
]
# These are history. The others can be made again from the canonical table.
LASTING: tuple[ResolutionTable, ...] = ("entity_changes", "entity_memory")
# Only the matcher reads its memory, so that has no Delta log.
_PUBLIC = [table for table in get_args(ResolutionTable) if table != "entity_memory"]
# Every generation is a whole copy, so a replaced one stays only as long as a query may take.
KEEP_SECONDS = 3600


@dataclass(frozen=True)
class Basis:
    """Hashes of all that the tables were made from."""

    rows: str
    entity_rules: str
    decisions: str
    conflict_rules: str


@dataclass(frozen=True)
class TableFile:
    name: str
    rows: int


@dataclass(frozen=True)
class Generation:
    """Creating this record's file is what publishes. Its field names are the store's format."""

    number: int
    at: str
    # The last receipt of the canonical table that it has seen.
    through: int
    basis: Basis
    files: dict[ResolutionTable, TableFile]
    report: dict[str, Any]


class Resolutions:
    """Opening it writes nothing."""

    def __init__(self, version_folder: Path) -> None:
        self._folder = version_folder
        self._records = version_folder / "resolutions"

    def latest(self) -> Generation | None:
        numbers = [int(path.stem) for path in self._records.glob("[0-9]" * 10 + ".json")]
        return self._read(max(numbers)) if numbers else None

    def scan(self, generation: Generation, table: ResolutionTable) -> pl.LazyFrame:
        path = self._path(generation, table)
        if not path.exists():
            advice = "Restore it from a backup" if table in LASTING else "Run `hypernorm resolve`"
            raise StoreError(f"{path}: is missing. {advice}.")
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)

    def is_whole(self, generation: Generation) -> bool:
        return all(self._path(generation, table).exists() for table in generation.files)

    def publish(
        self,
        previous: Generation | None,
        through: int,
        basis: Basis,
        tables: Mapping[ResolutionTable, pl.DataFrame | None],
        report: dict[str, Any],
    ) -> Generation:
        """A table that is None stays as in `previous`. Fails if that is no longer the latest."""
        number = previous.number + 1 if previous else 1
        name = f"part-{number:010}-{durable.unique_name()}.parquet"
        overtaken = OvertakenError("Another run resolved first. Try again.")
        may_be_published = False
        try:
            if self._record(number).exists():
                raise overtaken
            files = {
                table: TableFile(name, self._put(table, name, rows, previous))
                for table, rows in tables.items()
            }
            generation = Generation(number, now(), through, basis, files, report)
            may_be_published = True
            content = json.dumps(asdict(generation)).encode() + b"\n"
            if not (may_be_published := durable.create(self._record(number), content)):
                raise overtaken
            return generation
        finally:
            for table in () if may_be_published else tables:
                (self._folder / table / name).unlink(missing_ok=True)

    def finish(self, generation: Generation) -> None:
        """Shows a generation to outside readers, then deletes old ones. Safe to repeat."""
        for table in _PUBLIC:
            folder = self._folder / table
            if file := generation.files.get(table):
                delta.replace_contents(folder, folder / file.name, file.rows, generation.number)
            elif any(folder.glob("_delta_log/*.json")):
                delta.replace_contents(folder, None, 0, generation.number)
        self._sweep(generation)

    def _put(
        self, table: ResolutionTable, name: str, rows: pl.DataFrame | None, old: Generation | None
    ) -> int:
        path = self._folder / table / name
        durable.make_folder(path.parent)
        if rows is None:
            assert old is not None
            path.hardlink_to(self._path(old, table))
            count = old.files[table].rows
        else:
            try:
                rows.write_parquet(path, compression="snappy")
            except pl.exceptions.ComputeError as error:
                raise OSError(None, str(error), str(path)) from error
            durable.sync(path)
            count = rows.height
        durable.sync(path.parent)
        return count

    def _sweep(self, latest: Generation) -> None:
        """A file's name holds its generation, so those of a killed run go with the others."""
        by_number: dict[int, list[Path]] = {}
        for table in get_args(ResolutionTable):
            for path in (self._folder / table).glob("part-" + "[0-9]" * 10 + "-*.parquet"):
                by_number.setdefault(int(path.name.split("-")[1]), []).append(path)
        for number, paths in sorted(by_number.items()):
            if number >= latest.number:
                return
            replaced_at = datetime.fromisoformat(self._read(number + 1).at).timestamp()
            if time.time() - replaced_at < KEEP_SECONDS:
                return
            for path in paths:
                path.unlink(missing_ok=True)

    def _path(self, generation: Generation, table: ResolutionTable) -> Path:
        return self._folder / table / generation.files[table].name

    def _record(self, number: int) -> Path:
        return self._records / f"{number:010}.json"

    def _read(self, number: int) -> Generation:
        path = self._record(number)
        try:
            data = json.loads(path.read_bytes())
            files = {table: TableFile(**file) for table, file in data["files"].items()}
            return Generation(**data | {"basis": Basis(**data["basis"]), "files": files})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise StoreError(
                f"{path}: cannot be read ({error}). Restore it from a backup."
            ) from None
