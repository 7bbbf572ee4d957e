"""Writes and scans a store's Parquet files, wherever they are."""

import hashlib
from collections.abc import Sequence
from typing import Any

import polars as pl

from hypernorm.places import Place


def write_file(place: Place, rows: pl.DataFrame) -> tuple[int, str]:
    """Gives the file's size and its SHA-256."""
    with place.producing() as path:
        try:
            rows.write_parquet(path, compression="snappy", row_group_size=131_072)
        except (OSError, pl.exceptions.ComputeError) as error:
            raise OSError(0, f"cannot be written ({error})", str(path)) from error
        with path.open("rb") as file:
            return path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest()


def scan_files(places: Sequence[Place], **options: Any) -> pl.LazyFrame:
    return pl.scan_parquet(
        list(map(str, places)),
        glob=False,
        hive_partitioning=False,
        storage_options=places[0].storage_options(),
        credential_provider=None,
        **options,
    )
