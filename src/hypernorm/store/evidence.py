"""What a delivery can be made again from: its bytes, its plan and its rates."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import polars as pl

from hypernorm.contract.plan import Plan
from hypernorm.errors import StoreError
from hypernorm.store import durable


class Evidence:
    """Each file is named by the hash of its content, so writing one twice does no harm."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.raw_folder = folder / "raw"

    def incoming(self) -> AbstractContextManager[Path]:
        """A path to write a delivery's bytes to, before `keep`."""
        return durable.scratch_file(self.raw_folder)

    def keep(self, scratch: Path, sha256: str) -> None:
        durable.sync(scratch)
        scratch.replace(self.raw_folder / sha256)

    def sync(self) -> None:
        if self.raw_folder.is_dir():
            durable.sync(self.raw_folder)

    def raw(self, sha256: str) -> Path:
        return self.raw_folder / sha256

    def checked_raw(self, sha256: str) -> Path:
        """For bytes that were kept by an earlier run."""
        path = self.raw(sha256)
        try:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                    return path
            problem = "no longer match their hash"
        except FileNotFoundError:
            problem = "are missing"
        raise StoreError(f"{path}: the kept bytes {problem}. Restore the file from a backup.")

    def save_plan(self, plan: Plan) -> None:
        if not (path := self._folder / "plans" / f"{plan.fingerprint}.json").exists():
            durable.write(path, json.dumps(plan.document, indent=1).encode())

    def plan(self, fingerprint: str) -> Plan:
        path = self._folder / "plans" / f"{fingerprint}.json"
        return Plan.from_document(json.loads(path.read_bytes()))

    def save_rates(self, pinned: pl.DataFrame) -> str:
        pinned.write_parquet(buffer := io.BytesIO())
        name = hashlib.sha256(buffer.getvalue()).hexdigest()[:24]
        if not (path := self._rates_file(name)).exists():
            durable.write(path, buffer.getvalue())
        return name

    def rates(self, names: Sequence[str]) -> pl.DataFrame:
        """The pinned rates under these names, with each row's name in the column `pin`."""
        if not names:
            return pl.DataFrame()
        scan = pl.scan_parquet(
            list(map(self._rates_file, names)), glob=False, include_file_paths="pin"
        )
        return scan.with_columns(pl.col("pin").str.tail(32).str.head(24)).collect()

    def save_profiles(self, by_delivery: Mapping[str, object]) -> str:
        content = json.dumps(by_delivery, default=vars, separators=(",", ":")).encode()
        name = hashlib.sha256(content).hexdigest()[:24]
        durable.write(self._folder / "profiles" / f"{name}.json", content)
        return name

    def profiles(self, name: str) -> dict[str, Any]:
        """By delivery, then by field."""
        found: dict[str, Any] = json.loads(
            (self._folder / "profiles" / f"{name}.json").read_bytes()
        )
        return found

    def _rates_file(self, name: str) -> Path:
        return self._folder / "rates" / f"{name}.parquet"
