"""Finds record times that have moved by whole hours, as when a vendor changes its time zone."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from hypernorm.contract.plan import FieldPlan
from hypernorm.findings import Finding
from hypernorm.monitor.case import Case, Span, moment_of
from hypernorm.monitor.expectation import DAY

_HOUR = 3600
# Between them, these change their clocks on the days that most of the world does.
_CLOCKS = ("America/New_York", "Europe/Berlin", "Australia/Sydney")
_RECENT = 5


def shift_finding(case: Case, plan: FieldPlan) -> Finding | None:
    spans, now = [one.times for one in case.latest if one.times][-_RECENT:], case.times
    # Records that all have one time were stamped by the export, which may just have run late.
    if plan.field.type != "timestamp" or not (spans and now) or now[1] - now[0] < _HOUR:
        return None
    # A vendor's day follows its own clock, or else UTC.
    local = [(t + _offset(plan, t), u + _offset(plan, u)) for t, u in (*spans, now)]
    by_ends = (_shift_of_the_ends(local[:-1], local[-1]), _shift_of_the_ends(spans, now))
    if 0 in by_ends:
        return None
    hours = by_ends[0] or by_ends[1] or _shift_of_the_pattern(case, plan.name)
    if not hours:
        return None
    # One hour is what a vendor's own day moves by, twice a year, when its clocks change.
    since = min(one.times[0] for one in case.latest if one.times)
    is_daylight = abs(hours) == 1 and _clocks_changed(plan, since, now[1])
    if is_daylight and _offset(plan, since) != _offset(plan, now[1]):
        return None
    advice = case.advice_by_delivery(f"timezone: {_zone_for(plan, now[0], hours)}")
    message = (
        f"{plan.name} runs {abs(hours)} hour{'s' * (abs(hours) > 1)} "
        f"{'later' if hours > 0 else 'earlier'} in the day than it usually does. If the vendor "
        f"changed its time zone, {advice}"
    )
    return Finding("shifted_hours", message, plan.name, holds=not is_daylight)


def _offset(plan: FieldPlan, time: float) -> float:
    offset = moment_of(plan, time).utcoffset()
    return offset.total_seconds() if offset else 0


def _clocks_changed(plan: FieldPlan, start: float, end: float) -> bool:
    ends = [moment_of(plan, time) for time in (start, end)]
    zones = (ends[0].tzinfo, *map(ZoneInfo, _CLOCKS))
    return abs(end - start) > 120 * DAY or any(
        ends[0].astimezone(zone).utcoffset() != ends[1].astimezone(zone).utcoffset()
        for zone in zones
    )


def _zone_for(plan: FieldPlan, time: float, hours: int) -> str:
    minutes = round(_offset(plan, time) / 60) + hours * 60
    # Twelve hours earlier and twelve later look the same.
    minutes += 1440 if minutes < -720 else -1440 * (minutes > 840)
    zone = f'"{"-" if minutes < 0 else "+"}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"'
    return zone if plan.rules.timezone.zone else f"{{zone: {zone}, override: true}}"


def _within_a_day(seconds: float) -> float:
    return (seconds + DAY / 2) % DAY - DAY / 2


def _shift_of_the_ends(recent: Sequence[Span], now: Span) -> int | None:
    """For deliveries that start and end at the same times of day. None if they show nothing."""
    moves = [_within_a_day(span[end] - recent[-1][end]) for span in recent for end in (0, 1)]
    if len(set(recent)) < 2 or max(map(abs, moves)) > (_HOUR / 3 if len(recent) > 2 else 60):
        return None
    first, last = (_within_a_day(now[end] - recent[-1][end]) / _HOUR for end in (0, 1))
    hours = round(first)
    return hours if max(abs(first - hours), abs(last - hours)) <= 0.5 else None


def _shift_of_the_pattern(case: Case, name: str) -> int:
    """For deliveries whose records gather in some hours of the day."""
    now = case.observer.profile[name].hours
    profiles = (one.profile.get(name) for one in case.latest[-10:])
    past = [one.hours for one in profiles if one and one.hours and sum(one.hours) >= 10]
    if now is None or sum(now) < 10 or len(past) < 2:
        return 0
    usual = [sum(hours) for hours in zip(*past, strict=True)]
    usual_total = sum(usual)
    shares = [count / usual_total for count in usual]

    def distance(hours: Sequence[int], shift: int = 0) -> float:
        total, moved = sum(hours), (*hours[shift:], *hours[:shift])
        return sum(abs(own / total - one) for own, one in zip(moved, shares, strict=True)) / 2

    as_it_is = distance(now)
    if as_it_is < 0.2:
        return 0
    # Each past delivery is part of the usual pattern, which makes it seem closer than it is.
    scatter = max(map(distance, past)) * len(past) / (len(past) - 1)
    if as_it_is < scatter + 0.12:
        return 0
    shift = min(range(-11, 13), key=lambda hours: distance(now, hours))
    fits = distance(now, shift) <= min(scatter + 0.1, as_it_is - 0.15)
    return shift if fits else 0
