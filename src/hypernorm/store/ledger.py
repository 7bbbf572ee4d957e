"""The ledger table: one row for each delivery."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from hypernorm.store.receipts import Delivery
from hypernorm.tables import TIMESTAMP

_COUNTS = ("rows_read", "rows_accepted", "rows_quarantined", "rows_waiting", "lines_passed_over")
_FINDING = pl.Struct({"code": pl.String, "field": pl.String, "message": pl.String})
_EVENT = pl.Struct(dict.fromkeys(("at", "action", "by", "reason"), pl.String))
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("connector", "delivery", "source", "status", "reason"), pl.String),
    "sequence": pl.Int64,
    "received_at": pl.String,
    **dict.fromkeys(_COUNTS, pl.Int64),
    **dict.fromkeys(("mode", "replaced_by", "plan"), pl.String),
    "version": pl.Int64,
    "size": pl.Int64,
    **dict.fromkeys(("sha256", "raw"), pl.String),
    **dict.fromkeys(("unmatched", "rates"), pl.List(pl.String)),
    "findings": pl.List(_FINDING),
    "history": pl.List(_EVENT),
}


def ledger_of(deliveries: Iterable[Delivery], version: int) -> pl.LazyFrame:
    rows = [
        vars(one)
        | {
            "delivery": one.id,
            "version": version,
            "reason": next((event.reason for event in one.history[::-1] if event.reason), None),
            "findings": [vars(finding) for finding in one.findings],
            "history": [vars(event) for event in one.history],
        }
        for one in deliveries
    ]
    frame = pl.DataFrame({name: [row[name] for row in rows] for name in _SCHEMA}, _SCHEMA)
    received = pl.col("received_at").str.to_datetime("%+").cast(TIMESTAMP)
    return frame.lazy().with_columns(received).sort("connector", "sequence")
