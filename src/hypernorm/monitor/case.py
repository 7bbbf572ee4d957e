"""Everything that is known when a delivery is judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time

from hypernorm.contract.plan import FieldPlan, Plan, vendor_zone
from hypernorm.contract.thresholds import Thresholds
from hypernorm.monitor.observer import Observer
from hypernorm.monitor.profile import Profile
from hypernorm.monitor.tally import Tally


@dataclass(frozen=True)
class Past:
    """A published delivery. Times are of its records, in seconds since 1970."""

    profile: Profile
    rows_read: int
    first_time: float | None
    last_time: float | None
    unmatched: tuple[str, ...]
    # The code and field of each of its findings, and of those that a person overruled.
    reported: frozenset[tuple[str, str | None]] = frozenset()
    approved: frozenset[tuple[str, str | None]] = frozenset()

    @property
    def time(self) -> float | None:
        if self.first_time is None or self.last_time is None:
            return None
        return (self.first_time + self.last_time) / 2


@dataclass(frozen=True)
class FirstLook:
    """A new connector's first delivery, before it is judged."""

    delivery: Past
    fields: Mapping[str, FieldPlan]


@dataclass(frozen=True)
class Case:
    delivery: str
    plan: Plan
    thresholds: Thresholds
    tally: Tally
    observer: Observer
    # The last ones to arrive, oldest first, and those around this one's records in time.
    latest: Sequence[Past]
    nearby: Sequence[Past]
    # Asked only where the connector's own history has nothing to say.
    other_connectors: Callable[[], Mapping[str, Sequence[Past]]]
    # The vendor's own text in a field, by `_row`. This reads the delivery again.
    written: Callable[[FieldPlan, int], str | None]

    @property
    def fields(self) -> dict[str, FieldPlan]:
        """The rules of the delivery's newest records."""
        return self.plan.eras[max(self.tally.eras, default=-1)].fields

    @property
    def times(self) -> tuple[float, float] | None:
        counts = self.observer.counts.get(self.plan.contract.record_time or "")
        if counts and counts.lowest and counts.highest:
            return counts.lowest.value, counts.highest.value
        return None

    def change_line(self, rule: str, after: float | None = None, start: float | None = None) -> str:
        """A `changes` entry for the records from `start` on, which leaves those up to `after`.

        By default that is this delivery, and what was published before.
        """
        name = self.plan.contract.record_time or ""
        if start is None:
            ends = [one.last_time for one in (*self.latest, *self.nearby) if one.last_time]
            after = max(ends, default=None)
            times = [one for one in self.observer.with_rejected.get(name, ()) if one is not None]
            start = min([*times, *(self.times or ())], default=None)
        if start is None or (after is not None and after >= start) or name not in self.fields:
            return f"changes: [{{from_delivery: {self.delivery}, {rule}}}]"
        is_date = self.fields[name].field.type == "date"
        moment = datetime.fromtimestamp(
            start, UTC if is_date else vendor_zone(self.fields[name].rules)
        )
        midnight = datetime.combine(moment.date(), time(), moment.tzinfo)
        is_new_day = after is None or after < midnight.timestamp()
        shown = moment.date() if is_new_day else f'"{moment.isoformat(timespec="seconds")}"'
        return f"changes: [{{from: {shown}, {rule}}}]"
