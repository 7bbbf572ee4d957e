"""Finds deliveries that would count a record twice."""

import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from hypernorm.contract.connector import Connector
from hypernorm.findings import Finding
from hypernorm.phrases import counted
from hypernorm.read import header_size
from hypernorm.store.draft import Draft
from hypernorm.store.history import History
from hypernorm.store.receipts import Delivery
from hypernorm.tables import key_text
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.opening import wanted_by

_LINES_COMPARED = 3
_WINDOW = 1 << 16


def resent_findings(history: History, delivery: Delivery, mode: str | None) -> Iterator[Finding]:
    """A whole file that comes again under the name of a published one."""
    if mode in ("snapshot", "upsert") or delivery.log_offset is not None:
        return
    has_grown = delivery.extends_earlier
    for earlier in history.earlier_than(delivery):
        if earlier.status == "published" and earlier.rows_read:
            break
        has_grown &= earlier.extends_earlier
    else:
        return
    if mode is None:
        message = (
            f"{delivery.source} was published before, with other bytes. Say what such a file is, "
            "in the connector: `mode: append` (new records under a reused name), `mode: snapshot` "
            "(it replaces all of this vendor's rows), `mode: upsert` with `record_key` "
            "(corrections), or `mode: log` (it grows). To correct just this one, run "
            f"`hypernorm withdraw {earlier.id}`, then `hypernorm run`."
        )
        yield Finding("resent_file", message, holds=True)
    elif has_grown:
        message = (
            f"{delivery.source} starts with all of delivery {earlier.id}, whose rows would be "
            "counted twice. If the file keeps growing, use `mode: log`. If it was taken too early, "
            f"run `hypernorm withdraw {earlier.id}`, then `hypernorm run`."
        )
        yield Finding("grown_file", message, holds=True)


def log_findings(feed: Feed, history: History, delivery: Delivery) -> Iterator[Finding]:
    if delivery.unfinished:
        message = (
            f"{delivery.source} was rotated before its last line was finished. Look at the line "
            f"in {feed.dataset.evidence.raw(delivery.raw)}."
        )
        yield Finding("cut_off", message, holds=True)
    if delivery.log_offset is None:
        return
    before = [
        one
        for one in history.deliveries.values()
        if one.sequence < delivery.sequence and (one.log_offset is not None or one.rows_accepted)
    ]
    if delivery.earlier:
        rivals = [one for one in before if one.earlier == delivery.earlier and one.log_offset]
    else:
        same_log = [one for one in before if one.source == delivery.source]
        last = max(same_log, key=lambda one: one.sequence, default=None)
        rivals = [last] if last and _overlaps(feed, history, last, delivery) else []
    if rivals:
        message = (
            f"{delivery.source} was changed, not only added to: it repeats lines that delivery "
            f"{rivals[0].id} or an earlier one brought. Withdraw those and approve this one, or "
            "reject this one. A file that is rewritten needs `mode: snapshot` or `mode: upsert`."
        )
        yield Finding("log_rewritten", message, holds=True)


def _overlaps(feed: Feed, history: History, last: Delivery, new: Delivery) -> bool:
    """Whether a log that seems new has the old one's first record, or its last lines."""
    first = [last, *history.earlier_than(last)][-1]
    plan = feed.converter(new.sequence).plan

    def records(delivery: Delivery) -> tuple[Path, int]:
        path = feed.dataset.evidence.raw(delivery.raw)
        return path, header_size(path, delivery.source, wanted_by(plan), plan.format)

    if last.expired or not last.size:
        return False
    with _mapped(*records(new)) as (fresh, start), _mapped(*records(last)) as (old, old_start):
        lines = old[max(old_start, len(old) - _WINDOW) :].splitlines(keepends=True)
        ending = b"".join(lines[-_LINES_COMPARED:])
        at = fresh.find(ending, start) if ending.strip() else -1
        if at == start or (at > 0 and fresh[at - 1] in b"\r\n"):
            return True
        opening = fresh[start : start + _WINDOW].splitlines()[:1]
    if first.expired or not first.size:
        return False
    with _mapped(*records(first)) as (old, old_start):
        return opening == old[old_start : old_start + _WINDOW].splitlines()[:1]


@contextmanager
def _mapped(path: Path, start: int) -> Iterator[tuple[mmap.mmap, int]]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content, start


class SharedKeys:
    """The record keys that new deliveries have in common with any other."""

    def __init__(self, draft: Draft, key: Sequence[str], new: Sequence[str]) -> None:
        self._key = key
        self._history = draft.history
        self._shared: dict[str, list[tuple[str, int, str]]] = {}
        if not key or not new:
            return

        def keys(ids: Sequence[str] | None) -> pl.LazyFrame:
            text = key_text([pl.col(name) for name in key])
            accepted = draft.scan("canonical", ids).select("_delivery", record_key=text)
            waiting = draft.scan("quarantine", ids).filter("waiting")
            return pl.concat([accepted, waiting.select("_delivery", "record_key")])

        others = [one.id for one in draft.history.live()] + (list(new) if len(new) > 1 else [])
        if not others:
            return
        pairs = keys(others).join(keys(new).unique(), "record_key", suffix="_new")
        shared = (
            pairs.filter(pl.col("_delivery") != pl.col("_delivery_new"))
            .group_by("_delivery_new", "_delivery")
            .agg(count=pl.n_unique("record_key"), example=pl.min("record_key"))
            .sort("_delivery")
        )
        for delivery, *sharing in shared.collect().iter_rows():
            self._shared.setdefault(delivery, []).append(tuple(sharing))

    def findings(self, delivery: Delivery) -> Iterator[Finding]:
        for other, count, example in self._shared.get(delivery.id, ()):
            known = self._history.deliveries.get(other)
            if known and known.status == "published":
                message = (
                    f'{counted(count, "record key")}, such as "{example[:60]}", came before in '
                    f"delivery {other} ({known.source}). If these are corrections, use "
                    "`mode: upsert`."
                )
                yield Finding("key_already_published", message, self._key[0], holds=True)
                return


def repeated_keys(
    draft: Draft, connector: Connector, new: Sequence[str]
) -> dict[str, list[Finding]]:
    """By delivery. In a log, and among revisions, a key is meant to come again."""
    if not connector.record_key or not new or connector.mode == "log":
        return {}
    key = list(connector.record_key)
    revision = [connector.revised_at] if connector.mode == "upsert" and connector.revised_at else []
    rows = draft.scan("canonical", new).select("_delivery", *dict.fromkeys(key + revision))
    repeated = (
        rows.drop_nulls()
        .group_by(pl.all())
        .agg(_count=pl.len())
        .filter(pl.col("_count") > 1)
        .group_by("_delivery")
        .agg(pl.len(), key_text([pl.col(name) for name in key]).min())
    )
    upserts = connector.mode == "upsert"
    outcome = "The last row of each wins." if upserts else "Their records would be counted twice."
    return {
        delivery: [
            Finding(
                "repeated_keys",
                f"{counted(count, 'record key')} came more than once, such as "
                f'"{example[:60]}". {outcome}',
                key[0],
                holds=not upserts,
            )
        ]
        for delivery, count, example in repeated.collect().iter_rows()
    }
