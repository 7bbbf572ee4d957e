"""What a person decides about a delivery: `approve`, `reject` and `withdraw`."""

import getpass
from collections.abc import Callable
from dataclasses import replace

from hypernorm.errors import UsageError
from hypernorm.phrases import nearest
from hypernorm.store.dataset import Dataset, now
from hypernorm.store.receipts import Delivery, Event, Status
from hypernorm.workflows import upserts
from hypernorm.workflows.committing import follow_up, until_committed
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.intake import Arrival
from hypernorm.workflows.judging import decided
from hypernorm.workflows.publishing import publish
from hypernorm.workflows.workspace import Workspace

_SHORTEST_PREFIX = 6


def approve(workspace: Workspace, name: str, reason: str | None, by: str | None) -> Delivery:
    def act(dataset: Dataset, delivery: Delivery) -> None:
        connector = workspace.connector_name(delivery.connector)
        rates = workspace.rate_supply(may_fetch=True)
        feed = Feed(workspace, dataset, connector, rates, lambda *_: None)
        feed.check_changes()
        publish(feed, [Arrival(delivery)], _event("approved", reason, by))

    return _decide(workspace, name, ("held", "rejected", "withdrawn"), "approved", act)


def reject(workspace: Workspace, name: str, reason: str | None, by: str | None) -> Delivery:
    def act(dataset: Dataset, delivery: Delivery) -> None:
        with dataset.draft(dataset.history(delivery.connector)) as draft:
            draft.record(decided(delivery, _event("rejected", reason, by), "rejected"))

    return _decide(workspace, name, ("held",), "rejected", act)


def withdraw(workspace: Workspace, name: str, reason: str | None, by: str | None) -> Delivery:
    def act(dataset: Dataset, delivery: Delivery) -> None:
        _withdraw(dataset, delivery, _event("withdrawn", reason, by))

    return _decide(workspace, name, ("published",), "withdrawn", act)


def find_delivery(dataset: Dataset, name: str) -> Delivery:
    """By its id, the start of its id, or the name of a file that came only once."""
    histories = map(dataset.history, dataset.connectors)
    known = {key: one for history in histories for key, one in history.deliveries.items()}
    is_prefix = len(name) >= _SHORTEST_PREFIX
    found = [
        one
        for one in known.values()
        if one.source == name or (is_prefix and one.id.startswith(name))
    ]
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(f"{one.id} ({one.status})" for one in found[-10:])
        raise UsageError(f'"{name}" fits several deliveries. Name one by its id: {choices}.')
    close = nearest(name, [*known, *(one.source for one in known.values())])
    advice = f'Did you mean "{close}"?' if close else "`hypernorm export ledger` lists them."
    raise UsageError(f'"{name}" is not a delivery in {dataset.store}. {advice}')


def _decide(
    workspace: Workspace,
    name: str,
    allowed: tuple[Status, ...],
    outcome: str,
    act: Callable[[Dataset, Delivery], None],
) -> Delivery:
    dataset = workspace.published_dataset()

    def attempt() -> None:
        delivery = find_delivery(dataset, name)
        if delivery.status not in allowed:
            instead = {"published": " Use `withdraw`.", "held": " Use `approve` or `reject`."}
            advice = instead.get(delivery.status, "") if outcome != "approved" else ""
            raise UsageError(
                f"Delivery {delivery.id} is {delivery.status}, so it cannot be {outcome}.{advice}"
            )
        dataset.prepare()
        act(dataset, delivery)

    until_committed(attempt)
    follow_up(workspace, dataset)
    return find_delivery(dataset, name)


def _event(action: str, reason: str | None, by: str | None) -> Event:
    try:
        by = by or getpass.getuser()
    except (KeyError, OSError):
        by = None
    return Event(now(), action, by, reason)


def _withdraw(dataset: Dataset, delivery: Delivery, event: Event) -> None:
    with dataset.draft(dataset.history(delivery.connector)) as draft:
        replaced = [d for d in draft.history.deliveries.values() if d.replaced_by == delivery.id]
        for one in replaced:
            draft.record(replace(one, replaced_by=delivery.replaced_by))
        returning = replaced if delivery.replaced_by is None else []
        draft.move_deliveries([one.id for one in returning], "replaced", "canonical")
        upserted = [one for one in (delivery, *returning) if one.mode == "upsert"]
        connector = dataset.evidence.plan(upserted[0].plan or "").connector if upserted else None
        keys = upserts.keys_of(draft, connector, [d.id for d in upserted]) if connector else None
        for table in ("canonical", "quarantine", "replaced"):
            draft.move_deliveries([delivery.id], table, None)
        withdrawn = replace(delivery, replaced_by=None, rows_waiting=0)
        draft.record(decided(withdrawn, event, "withdrawn"))
        if connector is not None and keys is not None:
            upserts.keep_newest(draft, connector, keys, brings_back=True)
