"""Reads Parquet."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from hypernorm.contract.file_format import FileFormat
from hypernorm.read import chunks, typed
from hypernorm.read.names import require_columns
from hypernorm.read.source import Source
from hypernorm.records import Block, Wanted

MAGIC = b"PAR1"


class ParquetReader:
    is_json = False

    delimiter = None

    def __init__(self, source: Source, wanted: Wanted, _: FileFormat) -> None:
        self._source = source
        self._wanted = wanted
        self._path = self._unpacked() if source.is_packed() else source.path
        with self._path.open("rb") as file:
            start = file.read(len(MAGIC))
            file.seek(max(0, self._path.stat().st_size - len(MAGIC)))
            if MAGIC.startswith(start) and file.read() != MAGIC:
                raise source.error("cut_off", "the Parquet data ends early. Fetch the file again.")
        with self.explaining_failure():
            self._height: int = self.scan().select(pl.len()).collect().item()
        empty = self._read(0, 0)
        require_columns(wanted, empty.cells.columns, empty.unmatched, source.name)

    def parts(self) -> Iterator[Callable[[], Block]]:
        for start in range(0, self._height or 1, typed.BLOCK_ROWS):
            yield partial(self._read, start, typed.BLOCK_ROWS)

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._path, glob=False, hive_partitioning=False)

    def _read(self, start: int, length: int) -> Block:
        with self.explaining_failure():
            frame = self.scan().slice(start, length).collect()
        columns = typed.columns_of(frame)
        return typed.typed_block(columns, frame.height, self._wanted, self._source.name)

    def _unpacked(self) -> Path:
        """Parquet is read from its end, which a packed stream cannot offer."""
        folder = tempfile.mkdtemp(prefix="hypernorm-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, "unpacked.parquet")
        with path.open("wb") as file:
            file.writelines(self._source.content(chunks.BLOCK_BYTES))
        return path

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise self._source.error(
                "unreadable", f"is not sound Parquet ({reason}). Fetch the file again."
            ) from None
