"""Converts arrivals, judges each, and commits them in batches."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from hypernorm.errors import DeliveryError
from hypernorm.monitor.tally import Tally
from hypernorm.normalize import Exchange
from hypernorm.store.draft import Draft
from hypernorm.store.receipts import Delivery, Event
from hypernorm.workflows.conversion import check_whole, convert_one, convert_small
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.intake import Arrival
from hypernorm.workflows.judging import Converted, judge_and_place
from hypernorm.workflows.opening import Opened
from hypernorm.workflows.results import DeliveryReport

# A commit costs more than a small delivery does, so these share one.
_BATCH_DELIVERIES = 500
_BATCH_BYTES = 8 << 20


@dataclass
class _Batch:
    exchange: Exchange
    arrivals: list[Arrival] = field(default_factory=list)
    opened: dict[str, Opened] = field(default_factory=dict)
    errors: dict[str, DeliveryError] = field(default_factory=dict)
    size: int = 0


def publish(feed: Feed, arrivals: Iterable[Arrival], approval: Event | None = None) -> None:
    batch, known = _Batch(Exchange(feed.rates)), feed.remembered_spelling()
    for arrival in arrivals:
        delivery, is_last = arrival.delivery, feed.connector.mode == "snapshot"
        if delivery is not None:
            try:
                opened = feed.open(
                    delivery, feed.converter(delivery.sequence), known, batch.exchange
                )
            except DeliveryError as error:
                batch.errors[delivery.id] = error
            else:
                if (block := opened.small_block) is None and batch.opened:
                    _commit(feed, batch, approval)
                    batch = _Batch(Exchange(feed.rates))
                batch.opened[delivery.id] = opened
                batch.size += int(block.cells.estimated_size()) if block else _BATCH_BYTES
                # A spelling binds later deliveries only once its own is published.
                is_last |= opened.settled.over(known) != known
        batch.arrivals.append(arrival)
        if is_last or batch.size >= _BATCH_BYTES or len(batch.arrivals) >= _BATCH_DELIVERIES:
            _commit(feed, batch, approval)
            batch, known = _Batch(Exchange(feed.rates)), feed.remembered_spelling()
    _commit(feed, batch, approval)


def _commit(feed: Feed, batch: _Batch, approval: Event | None) -> None:
    if not batch.arrivals:
        return
    with feed.dataset.draft(feed.history) as draft:
        tallies = _convert(feed, batch, draft)
        draft.publish_staged()
        pinned = batch.exchange.pinned()
        rates = (feed.dataset.evidence.save_rates(pinned),) if pinned.height else ()
        converted = [
            Converted(
                one, batch.opened.get(one.id), tallies.get(one.id), batch.errors.get(one.id), rates
            )
            for arrival in batch.arrivals
            if (one := arrival.delivery)
        ]
        judge_and_place(feed, draft, converted, approval)
        for arrival in batch.arrivals:
            if arrival.file and arrival.seen:
                draft.see(arrival.file.name, arrival.seen)
    for arrival in batch.arrivals:
        if delivery := feed.history.deliveries.get(arrival.delivery.id if arrival.delivery else ""):
            feed.report(DeliveryReport.of(delivery, is_new=not _is_same_hold(arrival, delivery)))
        elif arrival.file and arrival.known:
            known = feed.history.deliveries[arrival.known]
            feed.report(DeliveryReport.of(known, arrival.file.name, is_new=False))


def _is_same_hold(arrival: Arrival, judged: Delivery) -> bool:
    """Held again under the same rules, after a decision on some other delivery."""
    before = arrival.delivery.conditions if arrival.delivery else None
    rules = [(one or "").partition("/")[0] for one in (before, judged.conditions)]
    return judged.status == "held" and rules[0] == rules[1]


def _convert(feed: Feed, batch: _Batch, draft: Draft) -> dict[str, Tally]:
    group = list(batch.opened.values())
    tallies = {}
    if all(opened.small_block for opened in group):
        tallies = convert_small(group, draft, batch.exchange, feed.progress)
    for opened in group:
        try:
            if opened.delivery not in tallies:
                tally = convert_one(opened, draft, batch.exchange, feed.progress, watched=True)
                tallies[opened.delivery] = tally
            check_whole(opened, tallies[opened.delivery])
        except DeliveryError as error:
            batch.errors[opened.delivery] = error
    return tallies
