"""Puts a converted delivery before the monitor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from hypernorm.findings import Finding
from hypernorm.monitor.case import Case, Past
from hypernorm.monitor.contradictions import may_name_units
from hypernorm.monitor.suspicions import suspicions_of
from hypernorm.monitor.tally import Tally
from hypernorm.store.receipts import Delivery
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.rereading import Rereader

# These come from how a connector is declared, so one approval answers them for good.
_STANDING = ("contradicting_name", "contradicting_column", "repeated_keys")


def with_metrics(delivery: Delivery, tally: Tally, time_field: str | None) -> Delivery:
    observer = tally.observer
    if observer is None:
        return delivery
    times = observer.counts.get(time_field or "")
    filled = sum(counts.values > 0 for counts in observer.counts.values())
    return replace(
        delivery,
        rows_unparsed=tally.rows_unparsed,
        coverage=round(filled / len(observer.counts), 4),
        seconds=round(tally.seconds, 4),
        first_time=times.lowest.value if times and times.lowest else None,
        last_time=times.highest.value if times and times.highest else None,
    )


def suspicions(feed: Feed, delivery: Delivery, tally: Tally) -> Iterator[Finding]:
    assert tally.observer is not None
    plan, baseline = feed.converter(delivery.sequence).plan, feed.baseline
    rereader = Rereader(feed.dataset.evidence, delivery, plan)
    times = [one for one in (delivery.first_time, delivery.last_time) if one is not None]
    time = sum(times) / 2 if times else None

    @cache
    def other_connectors() -> Mapping[str, Sequence[Past]]:
        return {name: other.nearby(time) for name, other in feed.other_baselines().items()}

    case = Case(
        delivery.id,
        plan,
        feed.thresholds,
        tally,
        tally.observer,
        baseline.latest(delivery.sequence),
        baseline.nearby(time),
        other_connectors,
        rereader.written,
    )
    has_static_units = any(
        one.measure and one.declaration.is_static for one in case.fields.values()
    )
    unread = rereader.distinct(may_name_units(list(tally.unmatched)) if has_static_units else [])
    return suspicions_of(case, unread)


def softened(feed: Feed, finding: Finding) -> Finding:
    """A finding holds unless the contract, or an earlier approval, says otherwise."""
    is_answered = (
        finding.code in _STANDING and (finding.code, finding.field) in feed.baseline.approved
    )
    may_hold = feed.thresholds.may_hold(finding.code, finding.field) and not is_answered
    return finding if may_hold else replace(finding, holds=False)
