"""`replay`: what today's contract makes of the published deliveries, shown or swapped in.

A contract with a new `version` is replayed into new tables, which become current all at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import polars as pl

from hypernorm.errors import UsageError
from hypernorm.store.dataset import Dataset, now
from hypernorm.store.draft import Draft
from hypernorm.store.history import History
from hypernorm.store.partition import Partition
from hypernorm.store.receipts import Delivery, Event, Table
from hypernorm.workflows.baseline import Baseline
from hypernorm.workflows.committing import follow_up, until_committed
from hypernorm.workflows.comparing import RowChanges, row_changes
from hypernorm.workflows.conversion import Progress
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.judging import decided
from hypernorm.workflows.recomputing import Objection, Recipe, recompute
from hypernorm.workflows.workspace import Workspace

Action = Literal["preview", "apply", "undo"]
_REPLAYED, _UNDONE = "replayed", "replay undone"


@dataclass(frozen=True)
class ReplayOptions:
    action: Action = "preview"
    # Convert at today's rates, not at the pinned ones.
    new_rates: bool = False
    # Apply in spite of findings that would hold a delivery.
    force: bool = False


@dataclass(frozen=True)
class ConnectorReplay:
    connector: str
    deliveries: int
    changes: RowChanges
    objections: tuple[Objection, ...]


@dataclass(frozen=True)
class ReplayReport:
    action: Action
    applied: bool
    version: int
    # The version that a new one is filled from.
    from_version: int | None
    connectors: tuple[ConnectorReplay, ...]
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """False if a gate stands against the replay."""
        return self.applied or not any(one.objections for one in self.connectors)


def replay(
    workspace: Workspace, names: Sequence[str], options: ReplayOptions, progress: Progress
) -> ReplayReport:
    workspace.require_store()
    dataset = workspace.dataset()
    dataset.prepare()
    report = until_committed(partial(_attempt, workspace, dataset, names, options, progress))
    notes = follow_up(workspace, dataset) if report.applied else []
    return replace(report, notes=(*report.notes, *notes))


def _attempt(
    workspace: Workspace,
    dataset: Dataset,
    names: Sequence[str],
    options: ReplayOptions,
    progress: Progress,
) -> ReplayReport:
    previous = workspace.version_to_fill_from(dataset)
    source = previous or dataset
    if previous and (names or options.action == "undo"):
        raise UsageError(f"Version {dataset.version} is not filled yet. Replay all of it first.")
    known = [name for name in source.connectors if name in workspace.contract.connectors]
    chosen = [name for name in known if name in names or not names]
    notes = [
        f"{name} is not in the contract, so its rows stay as they are in version {source.version}."
        for name in source.connectors
        if name not in known
    ]
    last = (
        _last_replay([source.history(name) for name in chosen])
        if options.action == "undo"
        else None
    )
    event = Event(now(), _UNDONE if last else _REPLAYED)
    rates, results = workspace.rate_supply(may_fetch=False), []
    with dataset.drafts([dataset.history(name) for name in chosen]) as drafts:
        for name, draft in zip(chosen, drafts, strict=True):
            feed = Feed(workspace, source, name, rates, progress)
            results.append(
                _replay_connector(feed, draft, options, event, last, is_new=bool(previous))
            )
            notes += feed.notes
        objections = [one for result in results for one in result.objections]
        is_stopped = any(one.is_final or not options.force for one in objections)
        has_work = bool(previous) or any(result.deliveries for result in results)
        applied = options.action != "preview" and has_work and not is_stopped
        for draft in () if applied else drafts:
            draft.abandon()
    from_version = previous.version if previous else None
    return ReplayReport(
        options.action, applied, dataset.version, from_version, tuple(results), tuple(notes)
    )


def _last_replay(histories: Sequence[History]) -> Event:
    deliveries = (one for history in histories for one in history.with_status("published"))
    latest = (_latest_swap(delivery) for delivery in deliveries if delivery.previous_plan)
    last = max(filter(None, latest), key=lambda event: event.at, default=None)
    if last is None or last.action == _UNDONE:
        raise UsageError("There is no replay to undo. To go back a version, use its contract.")
    return last


def _latest_swap(delivery: Delivery) -> Event | None:
    return next((one for one in delivery.history[::-1] if one.action in (_REPLAYED, _UNDONE)), None)


def _replay_connector(
    feed: Feed,
    draft: Draft,
    options: ReplayOptions,
    event: Event,
    undone: Event | None,
    *,
    is_new: bool,
) -> ConnectorReplay:
    feed.check_changes()
    published = feed.history.with_status("published")
    if undone:
        recipes = [
            Recipe(
                one, feed.stored_converter(replace(one, plan=one.previous_plan)), one.previous_rates
            )
            for one in published
            if _latest_swap(one) == undone
        ]
    else:
        todays = (
            Recipe(d, feed.converter(d.sequence), () if options.new_rates else d.rates)
            for d in published
        )
        recipes = [
            one
            for one in todays
            if one.delivery.plan != one.converter.plan.fingerprint or one.pins != one.delivery.rates
        ]
    stale = {recipe.delivery.id for recipe in recipes}
    feed.compare_only_with(
        Baseline(feed.dataset.evidence, (d for d in published if d.id not in stale))
    )
    if is_new:
        _copy_history(feed.history, draft, feed.dataset.version)
    if expired := [recipe.delivery.source for recipe in recipes if recipe.delivery.expired]:
        fate = (
            f"stay behind in version {feed.dataset.version}"
            if is_new
            else "are carried over as they are"
        )
        feed.notes.append(
            f"{feed.name}: the evidence of {len(expired):,} deliveries has expired, such as "
            f"{expired[0]}. Their rows {fate}."
        )
    recipes = [recipe for recipe in recipes if not recipe.delivery.expired]
    objections = recompute(feed, draft, recipes, event, judged=undone is None)
    ids = [recipe.delivery.id for recipe in recipes]
    for delivery in map(draft.history.deliveries.__getitem__, ids if is_new else ()):
        # An older version's plan cannot make this version's rows, so there is nothing to undo.
        draft.record(replace(delivery, previous_plan=None, previous_rates=()))
    before = _rows(feed.dataset.partition(feed.name), feed.history, ids)
    changes = (
        row_changes(before, _rows(draft.partition, draft.history, ids)) if ids else RowChanges()
    )
    return ConnectorReplay(feed.name, len(ids), changes, tuple(objections))


def _copy_history(history: History, draft: Draft, version: int) -> None:
    for source, seen in history.seen.items():
        draft.see(source, seen)
    for delivery in history.deliveries.values():
        # Its profile is in the older version's units.
        delivery = replace(delivery, profile=None, previous_plan=None)
        if delivery.expired and delivery.status == "published":
            reason = f"Its evidence had expired, so its rows are only in version {version}."
            delivery = decided(delivery, Event(now(), "superseded", reason=reason), "superseded")
        draft.record(delivery)


def _rows(partition: Partition, history: History, ids: list[str]) -> pl.LazyFrame:
    tables: tuple[Table, ...] = ("canonical", "replaced")
    rows = pl.concat(partition.scan(table, history.files_of(table, ids)) for table in tables)
    return rows.filter(pl.col("_delivery").is_in(ids))
