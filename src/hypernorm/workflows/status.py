"""`status`: what needs a person, and how each connector is doing. It writes nothing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from math import dist, inf, sqrt
from typing import Self

from hypernorm.contract.connector import duration
from hypernorm.errors import UsageError
from hypernorm.findings import Finding
from hypernorm.sources.files import find_files
from hypernorm.store.dataset import Dataset
from hypernorm.store.history import History
from hypernorm.store.receipts import Delivery
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.workspace import Workspace

_RECENT = timedelta(days=7)
# A daily file may come a little later than yesterday's, or an hour later when the clocks change.
_GRACE = 1.1
_BURST = timedelta(minutes=15).total_seconds()
# Until a feed has been through a weekend, nothing says that it works on one.
_SHORTEST_HISTORY = timedelta(days=7).total_seconds()
_FEWEST_GAPS = 5
# A rhythm is learned from this many gaps or this much time, whichever reaches further back.
_MEMORY_GAPS, _MEMORY = 60, timedelta(weeks=4).total_seconds()


@dataclass(frozen=True)
class DeliveryStatus:
    """`since` is when it was held or published. The rows of a held one are not in any table."""

    connector: str
    source: str
    delivery: str
    since: str
    rows_read: int
    rows_quarantined: int
    rows_unparsed: int
    coverage: float | None
    seconds: float | None
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, one: Delivery, findings: Iterable[Finding] = ()) -> Self:
        rows = (one.rows_read, one.rows_quarantined, one.rows_unparsed)
        named = (one.connector, one.source, one.id, _decided_at(one))
        return cls(*named, *rows, one.coverage, one.seconds, tuple(findings))


@dataclass(frozen=True)
class Rhythm:
    """A connector is overdue once it has been silent for longer than it is allowed.

    `awaits_run` is true if only a file that no run has taken yet keeps it from being so.
    """

    last_file_at: str
    silent_seconds: float
    allowed_seconds: float | None
    expect_every: str | None
    overdue: bool
    awaits_run: bool


@dataclass(frozen=True)
class ConnectorStatus:
    """The rows are those of published deliveries that no snapshot has replaced."""

    name: str
    published: int
    held: int
    rows_accepted: int
    rows_quarantined: int
    rows_waiting: int
    on_older_plan: int
    plan: str | None
    latest: DeliveryStatus | None
    rhythm: Rhythm | None


@dataclass(frozen=True)
class Status:
    """`ok` is false while a delivery is held or a connector is overdue."""

    name: str
    version: int
    at: str
    ok: bool
    held: tuple[DeliveryStatus, ...]
    overdue: tuple[str, ...]
    # Published in the last seven days, with findings that no person has answered. Newest first.
    recent_findings: tuple[DeliveryStatus, ...]
    connectors: tuple[ConnectorStatus, ...]
    notes: tuple[str, ...]


def status(workspace: Workspace, dataset: Dataset | None = None) -> Status:
    contract, dataset = workspace.contract, dataset or workspace.dataset()
    now, notes = datetime.now(UTC), list[str]()
    # A connector that has left the contract may still have deliveries to decide on.
    histories = list(
        map(dataset.history, dict.fromkeys([*contract.connectors, *dataset.connectors]))
    )
    connectors = []
    for history in histories:
        try:
            older = _on_older_plan(workspace, dataset, history)
        except UsageError as error:
            older = 0
            notes.append(str(error))
        rhythm = _rhythm(workspace, history, now.timestamp())
        connectors.append(_connector_status(history, older, rhythm))
    held = tuple(
        DeliveryStatus.of(one, one.findings)
        for history in histories
        for one in history.with_status("held")
    )
    overdue = tuple(one.name for one in connectors if one.rhythm and one.rhythm.overdue)
    recent = _with_findings(histories, (now - _RECENT).isoformat())
    return Status(
        contract.name,
        contract.version,
        now.isoformat(timespec="seconds"),
        ok=not (held or overdue),
        held=held,
        overdue=overdue,
        recent_findings=tuple(sorted(recent, key=lambda one: one.since, reverse=True)),
        connectors=tuple(connectors),
        notes=tuple(notes),
    )


def _decided_at(delivery: Delivery) -> str:
    decisions = (one.at for one in reversed(delivery.history) if one.action != "expired")
    return next(decisions, delivery.received_at)


def _connector_status(history: History, older: int, rhythm: Rhythm | None) -> ConnectorStatus:
    live = history.live()
    latest = max(history.deliveries.values(), key=lambda one: one.sequence, default=None)
    return ConnectorStatus(
        history.connector,
        published=len(history.with_status("published")),
        held=len(history.with_status("held")),
        rows_accepted=sum(one.rows_accepted for one in live),
        rows_quarantined=sum(one.rows_quarantined for one in live),
        rows_waiting=sum(one.rows_waiting for one in live),
        on_older_plan=older,
        plan=latest.plan if latest else None,
        latest=DeliveryStatus.of(latest) if latest else None,
        rhythm=rhythm,
    )


def _with_findings(histories: Iterable[History], since: str) -> Iterator[DeliveryStatus]:
    for delivery in (one for history in histories for one in history.live() if one.findings):
        # An approval has answered those that hold, and waiting rows are counted by connector.
        findings = [f for f in delivery.findings if not f.holds and f.code != "waiting_for_rates"]
        if findings and not delivery.expired and _decided_at(delivery) >= since:
            yield DeliveryStatus.of(delivery, findings)


def _on_older_plan(workspace: Workspace, dataset: Dataset, history: History) -> int:
    """Those whose bytes have expired are left out: nothing can mend them."""
    kept = [one for one in history.live() if not one.expired]
    if not kept or history.connector not in workspace.contract.connectors:
        return 0
    rates = workspace.rate_supply(may_fetch=False)
    feed = Feed(workspace, dataset, history.connector, rates, lambda *_: None)
    feed.check_changes()
    return sum(one.plan != feed.converter(one.sequence).plan.fingerprint for one in kept)


def _rhythm(workspace: Workspace, history: History, now: float) -> Rhythm | None:
    if not (times := _file_times(history, now)):
        return None
    connector = workspace.contract.connectors.get(history.connector)
    every, source = (connector.expect_every, connector.source) if connector else (None, None)
    allowed = None
    if every:
        allowed = duration(every).total_seconds() * _GRACE
    elif source:
        allowed = learned_silence(times)
    last, limit = times[-1], now - allowed if allowed is not None else -inf
    if last < limit and source:
        # Runs may be rarer than files, and that is no fault of the vendor's.
        with suppress(OSError):
            files = find_files(workspace.folder, source, workspace.store)
            last = max([last, *(at for one in files if (at := one.modified_ns / 1e9) <= now)])
    return Rhythm(
        datetime.fromtimestamp(last, UTC).isoformat(timespec="seconds"),
        max(round(now - last), 0),
        allowed,
        every,
        overdue=last < limit,
        awaits_run=times[-1] < limit <= last,
    )


def _file_times(history: History, now: float) -> list[float]:
    """A file that repeats known bytes is no delivery, but it shows that the vendor is alive."""
    # A vendor's clock that runs ahead must not hide a silence.
    times = {
        one.modified_ns: min(
            one.modified_ns / 1e9, datetime.fromisoformat(one.received_at).timestamp()
        )
        for one in history.deliveries.values()
    }
    stamps = {seen.stamp[1] for seen in history.seen.values()} - times.keys()
    repeats = (stamp / 1e9 for stamp in stamps if stamp / 1e9 <= now)
    return sorted(max(time, 0) for time in (*times.values(), *repeats))


def learned_silence(times: Sequence[float]) -> float | None:
    """The seconds that a feed with files at these times, in order, may stay silent.

    It starts from the longest recent gap, so nights and weekends need no calendar.
    """
    bursts = [times[0]]
    for time in times:
        if time - bursts[-1] >= _BURST:
            bursts.append(time)
    if len(bursts) <= _FEWEST_GAPS or bursts[-1] - bursts[0] < _SHORTEST_HISTORY:
        return None
    start = min(bursts[-_MEMORY_GAPS:][0], bursts[-1] - _MEMORY)
    gaps = [later - earlier for earlier, later in pairwise(bursts) if later >= start]
    deviation = dist(gaps, [sum(gaps) / len(gaps)] * len(gaps)) / sqrt(len(gaps))
    # The fewer and the more uneven the gaps, the likelier it is that a longer one is still to come.
    return round(1.5 * max(gaps) + deviation * (1 + 30 / len(gaps)))
