"""`mode: snapshot`: each delivery replaces all of the connector's rows."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from hypernorm.contract.connector import Connector
from hypernorm.findings import Finding
from hypernorm.phrases import counted
from hypernorm.sources.files import name_order
from hypernorm.store.draft import Draft
from hypernorm.store.history import History
from hypernorm.store.receipts import Delivery
from hypernorm.tables import key_text


def with_revision(draft: Draft, connector: Connector, delivery: Delivery) -> Delivery:
    if connector.revised_at is None:
        return delivery
    newest = pl.col(connector.revised_at).max().to_physical().cast(pl.Float64)
    revision = draft.scan("canonical", [delivery.id]).select(newest).collect().item()
    return replace(delivery, revision=revision)


def why_older(history: History, connector: Connector, one: Delivery, other: Delivery) -> str | None:
    """How `one` is known to be older than `other`, if it is."""
    if one.revision is not None and other.revision not in (None, one.revision):
        is_older = one.revision < (other.revision or 0)
        return f"its newest {connector.revised_at} is earlier" if is_older else None
    # A later file with the same bytes confirms a snapshot, and so makes it newer.
    copies = {name: seen for name, seen in history.seen.items() if seen.delivery == other.id}
    newest_name = max([other.source, *copies], key=name_order)
    if connector.order == "name" and one.source != newest_name:
        is_older = name_order(one.source) < name_order(newest_name)
        advice = "If names do not sort by time here, set `order: modified`"
        return f"its name sorts before {newest_name}. {advice}" if is_older else None
    times = [seen.stamp[1] for seen in copies.values() if connector.order == "modified"]
    is_older = (one.modified_ns, one.sequence) < (max([other.modified_ns, *times]), other.sequence)
    return "it was last modified earlier" if is_older else None


def snapshot_findings(draft: Draft, connector: Connector, new: Delivery) -> Iterator[Finding]:
    live = draft.history.live()
    if not live:
        return
    current = max(live, key=lambda delivery: delivery.sequence)
    if why := why_older(draft.history, connector, new, current):
        message = f"This snapshot is older than the published one, {current.id}: {why}."
        yield Finding("older_snapshot", message, holds=True)
    elif not new.rows_read and (rows := sum(delivery.rows_accepted for delivery in live)):
        message = f"This snapshot is empty, and would remove {counted(rows, 'published row')}."
        yield Finding("empty_snapshot", message, holds=True)
    elif new.rows_quarantined:
        yield from _vanishing(draft, connector, new, [delivery.id for delivery in live])


def _vanishing(
    draft: Draft, connector: Connector, new: Delivery, old: list[str]
) -> Iterator[Finding]:
    key = key_text([pl.col(name) for name in connector.record_key]).alias("record_key")
    bad = draft.scan("quarantine", [new.id]).select("record_key").collect()
    sentences = []
    if connector.record_key:
        before, after = (draft.scan("canonical", ids).select(key) for ids in (old, [new.id]))
        gone = bad.lazy().join(before, "record_key", "semi").join(after, "record_key", "anti")
        if keys := gone.unique().sort("record_key").collect()["record_key"].to_list():
            sentences.append(
                f"{counted(len(keys), 'record')} vanished from the table because their new rows "
                f"were quarantined: {', '.join(keys[:5])}{', ...' * (len(keys) > 5)}."
            )
    if unknown := bad["record_key"].null_count():
        sentences.append(
            f"{counted(unknown, 'row')} of this snapshot went to quarantine, so the records that "
            "they stand for vanish from the table, if they were in it."
        )
    if sentences:
        yield Finding("records_vanished", " ".join(sentences))


def replace_others(draft: Draft, snapshot: Delivery) -> None:
    others = [delivery for delivery in draft.history.live() if delivery.id != snapshot.id]
    draft.move_deliveries([delivery.id for delivery in others], "canonical", "replaced")
    for delivery in others:
        draft.record(replace(delivery, replaced_by=snapshot.id))
