"""Deletes the files that no reader and no running job can still need."""

import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import get_args

from hypernorm.store.dataset import Dataset
from hypernorm.store.durable import UNFINISHED
from hypernorm.store.receipts import Delivery, Table

# Longer than any query, and than any run whose files no receipt names yet.
GRACE_SECONDS = 7 * 86_400


def sweep_tables(dataset: Dataset, retained: Collection[str]) -> None:
    """Call this once the Delta logs are level. `retained` connectors have a `retain`."""
    removed_at = {
        name: receipt.at
        for receipt in dataset.receipts
        for change in receipt.changes.values()
        for name in change.removed
    }
    for connector in dataset.connectors:
        in_use, partition = dataset.history(connector).files, dataset.partition(connector)
        for table in get_args(Table):
            # An old quarantine file holds values that `retain` promises to delete.
            grace = 0 if table == "quarantine" and connector in retained else GRACE_SECONDS
            for path in partition.folder(table).glob("part-*.parquet"):
                if path.name in removed_at:
                    if (
                        time.time() - datetime.fromisoformat(removed_at[path.name]).timestamp()
                        > grace
                    ):
                        path.unlink(missing_ok=True)
                elif path.name not in in_use:
                    _delete_if_older(path, time.time() - GRACE_SECONDS)
    for path in dataset.evidence.raw_folder.glob(f"{UNFINISHED}*"):
        _delete_if_older(path, time.time() - 86_400)


def sweep_expired_bytes(raw_folder: Path, deliveries: Iterable[Delivery]) -> None:
    """Deliveries with the same bytes share one file, which goes when all of them have expired."""
    needed, received = set(), dict[str, float]()
    for delivery in deliveries:
        if delivery.expired:
            at = datetime.fromisoformat(delivery.received_at).timestamp()
            received[delivery.raw] = max(at, received.get(delivery.raw, 0))
        else:
            needed.add(delivery.raw)
    for name in received.keys() - needed:
        # A newer file was kept again by a run that has not committed yet.
        _delete_if_older(raw_folder / name, max(received[name] + 1, time.time() - 86_400))


def _delete_if_older(path: Path, limit: float) -> None:
    with suppress(FileNotFoundError):
        if path.stat().st_ctime < limit:
            path.unlink()
