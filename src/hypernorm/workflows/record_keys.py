"""Finds the published records whose new rows were quarantined."""

from collections.abc import Sequence

import polars as pl

from hypernorm.contract.connector import Connector
from hypernorm.store.draft import Draft
from hypernorm.store.receipts import Delivery
from hypernorm.tables import key_text

_KEYS_SHOWN = 5


def record_key(key: Sequence[str]) -> pl.Expr:
    """Of a canonical row, as the quarantine table spells it."""
    return key_text([pl.col(name) for name in key]).alias("record_key")


def quarantined_keys(draft: Draft, connector: Connector, new: Delivery) -> list[str]:
    old = [delivery.id for delivery in draft.history.live()]
    if not (connector.record_key and old):
        return []
    key = record_key(connector.record_key)
    before, after = (draft.scan("canonical", ids).select(key) for ids in (old, [new.id]))
    bad = draft.scan("quarantine", [new.id]).select("record_key")
    keys = before.join(bad.join(after, "record_key", "anti"), "record_key", "semi")
    return keys.unique().sort("record_key").collect()["record_key"].to_list()


def listed(keys: Sequence[str]) -> str:
    return ", ".join(key[:60] for key in keys[:_KEYS_SHOWN]) + ", ..." * (len(keys) > _KEYS_SHOWN)
