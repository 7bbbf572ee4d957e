"""Finds record times that break the connector's usual timing in a way that has a name."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median

from hypernorm.contract.layouts import declared, swap_day_and_month
from hypernorm.contract.plan import FieldPlan, vendor_zone
from hypernorm.findings import Finding
from hypernorm.monitor.case import Case
from hypernorm.monitor.expectation import DAY

_HOUR = 3600
Span = tuple[float, float]


def timing_findings(case: Case) -> Iterator[Finding]:
    plan = case.fields.get(case.plan.contract.record_time or "")
    if plan is None:
        return
    spans = [
        (one.first_time, one.last_time)
        for one in case.latest
        if one.first_time is not None and one.last_time is not None
    ]
    finding = _swapped_and_unread(case, plan)
    if finding is None and spans and case.times:
        finding = _swapped(case, plan, spans, case.times) or _shifted(case, plan, spans, case.times)
    yield from [finding] if finding else []


def _swap_finding(case: Case, plan: FieldPlan, evidence: str, *, holds: bool) -> Finding:
    formats = ", ".join(
        f'"{swap_day_and_month(layout)}"' for layout in plan.date_formats if "%d" in layout
    )
    rule = f"date_formats: {{{plan.name}: [{formats or '<the layout>'}]}}"
    message = (
        f"{plan.name} seems to have day and month swapped: {evidence}. If so, add to the "
        f"connector: changes: [{{from_delivery: {case.delivery}, {rule}}}]"
    )
    return Finding("swapped_day_month", message, plan.name, holds)


def _swapped_and_unread(case: Case, plan: FieldPlan) -> Finding | None:
    """From the 13th on, swapped dates do not parse. Those before it would pass in silence."""
    cause = case.tally.causes.get((plan.name, "bad_date"))
    if cause is None or cause.value is None or cause.rows * 50 < case.tally.rows_read:
        return None
    for layout in (one for one in plan.date_formats if "%d" in one and "%m" in one):
        match = re.match(declared(layout)[0].pattern, cause.value)
        if match and 1 <= int(match["d"]) <= 12 < int(match["m"]) <= 31:
            days = (_moment(plan, one).day for one in _times(case, plan))
            evidence = f'"{cause.value}" in row {cause.row} is only a date the other way round'
            holds = cause.rows > 1 and all(day <= 12 for day in days)
            return _swap_finding(case, plan, evidence, holds=holds) if holds else None
    return None


def _times(case: Case, plan: FieldPlan) -> list[float]:
    return [one for one in case.observer.sample[plan.name] if one is not None]


def _moment(plan: FieldPlan, seconds: float) -> datetime:
    zone = UTC if plan.field.type == "date" else vendor_zone(plan.rules)
    return datetime.fromtimestamp(min(max(seconds, -6e10), 2.5e11), zone)


def _forecast(spans: Sequence[Span]) -> tuple[Span, float, float]:
    """The next delivery's first and last time, the usual step, and the usual error of both."""
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(spans)]
    if not steps:
        step = spans[0][1] - spans[0][0] + DAY
        return (spans[0][0] + step, spans[0][1] + step), step, 3 * DAY
    first, last = (median(step[end] for step in steps) for end in (0, 1))
    error = median(abs(step[0] - first) + abs(step[1] - last) for step in steps)
    return (spans[-1][0] + first, spans[-1][1] + last), last, error


def _swapped(case: Case, plan: FieldPlan, spans: Sequence[Span], now: Span) -> Finding | None:
    expected, _, usual_error = _forecast(spans)

    def error(span: Span) -> float:
        return abs(span[0] - expected[0]) + abs(span[1] - expected[1])

    is_text = not plan.date_formats or any("%m" in one or one == "iso" for one in plan.date_formats)
    if not is_text or error(now) < max(40 * DAY, 4 * usual_error):
        return None
    moments = [_moment(plan, one) for one in set(_times(case, plan))]
    if not moments or any(moment.day > 12 for moment in moments):
        return None
    swapped = [moment.replace(month=moment.day, day=moment.month) for moment in moments]
    mended = (min(swapped).timestamp(), max(swapped).timestamp())
    # A file of the first twelve days ends early, however it is read.
    slack = (expected[1] - expected[0]) if mended[1] < expected[1] else 0
    usual_length = spans[-1][1] - spans[-1][0]
    oddness = [abs(span[1] - span[0] - usual_length) for span in (now, mended)]
    follows_on = error(mended) <= min(slack + 3 * DAY + 2 * usual_error, error(now) / 3)
    if not follows_on or oddness[1] > oddness[0] + 3 * DAY:
        return None
    evidence = (
        f"the records run from {min(moments):%Y-%m-%d} to {max(moments):%Y-%m-%d}, but "
        f"swapped from {min(swapped):%Y-%m-%d} to {max(swapped):%Y-%m-%d}, which follows "
        f"{_moment(plan, spans[-1][1]):%Y-%m-%d}"
    )
    return _swap_finding(case, plan, evidence, holds=True)


def _shifted(case: Case, plan: FieldPlan, spans: Sequence[Span], now: Span) -> Finding | None:
    if plan.field.type != "timestamp":
        return None
    hours = _shift_of_the_ends(spans, now) or _shift_of_the_pattern(case, plan.name)
    # One hour is what a vendor's own day moves by, twice a year, when its clocks change.
    if not hours:
        return None
    message = (
        f"{plan.name} runs {abs(hours)} hour{'s' * (abs(hours) > 1)} "
        f"{'later' if hours > 0 else 'earlier'} in the day than it usually does. If the vendor "
        "changed its time zone, add to the connector: "
        f"changes: [{{from_delivery: {case.delivery}, timezone: {_zone_for(plan, now[0], hours)}}}]"
    )
    return Finding("shifted_hours", message, plan.name, holds=abs(hours) > 1)


def _zone_for(plan: FieldPlan, time: float, hours: int) -> str:
    offset = _moment(plan, time).utcoffset()
    minutes = round((offset.total_seconds() if offset else 0) / 60) + hours * 60
    zone = f'"{"-" if minutes < 0 else "+"}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"'
    return zone if plan.rules.timezone.zone else f"{{zone: {zone}, override: true}}"


def _within_a_day(seconds: float) -> float:
    return (seconds + DAY / 2) % DAY - DAY / 2


def _shift_of_the_ends(spans: Sequence[Span], now: Span) -> int:
    """For deliveries that start and end at the same times of day."""
    recent = spans[-5:]
    moves = [_within_a_day(span[end] - recent[-1][end]) for span in recent for end in (0, 1)]
    if len(recent) < 3 or max(map(abs, moves)) > _HOUR / 3 or len(set(recent)) < 3:
        return 0
    first, last = (_within_a_day(now[end] - recent[-1][end]) / _HOUR for end in (0, 1))
    hours = round(first)
    return hours if max(abs(first - hours), abs(last - hours)) <= 0.5 else 0


def _shift_of_the_pattern(case: Case, name: str) -> int:
    """For deliveries whose records gather in some hours of the day."""
    now = case.observer.profile[name].hours
    profiles = (one.profile.get(name) for one in case.latest[-10:])
    past = [one.hours for one in profiles if one and one.hours and sum(one.hours) >= 10]
    if now is None or sum(now) < 10 or len(past) < 2:
        return 0
    usual = [sum(hours) for hours in zip(*past, strict=True)]

    def distance(hours: Sequence[int], shift: int = 0) -> float:
        total, usual_total = sum(hours), sum(usual)
        pairs = ((hours[(at + shift) % 24], usual[at]) for at in range(24))
        return sum(abs(own / total - other / usual_total) for own, other in pairs) / 2

    as_it_is = distance(now)
    if as_it_is < 0.2:
        return 0
    # Each past delivery is part of the usual pattern, which makes it seem closer than it is.
    scatter = max(map(distance, past)) * len(past) / (len(past) - 1)
    shift = min(range(-11, 13), key=lambda hours: distance(now, hours))
    fits = distance(now, shift) <= min(scatter + 0.1, as_it_is - 0.15)
    return shift if fits and as_it_is >= scatter + 0.12 else 0
