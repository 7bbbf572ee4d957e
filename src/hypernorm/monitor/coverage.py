"""Finds fields that have lost their values, and deliveries that have lost their rows."""

import math
from collections.abc import Iterator, Sequence
from statistics import median, pstdev

from hypernorm.contract.plan import FieldPlan
from hypernorm.findings import Finding
from hypernorm.monitor.case import Case, Past, on_a_weekend
from hypernorm.monitor.profile import FieldProfile
from hypernorm.phrases import counted

_BY_CHANCE = 1e-4


def null_findings(case: Case) -> Iterator[Finding]:
    for name, plan in case.fields.items():
        now = case.observer.profile[name]
        past = [one.profile[name] for one in case.latest if name in one.profile]
        past = [one for one in past if one.rows]
        finding = (
            _all_null(case, plan, now, past)
            if not now.values
            else _partly_null(case, name, now, past)
        )
        yield from [finding] if finding and now.rows else []


def _all_null(
    case: Case, plan: FieldPlan, now: FieldProfile, past: list[FieldProfile]
) -> Finding | None:
    name = plan.name
    is_absent = not case.tally.found & set(plan.columns) and name in plan.rules.optional_fields
    if not past:
        message = f"{name} has no value in any row."
        return None if is_absent or now.rows < 3 else Finding("empty_field", message, name)
    coverage = sum(one.values for one in past) / (sum(one.rows for one in past) + 1)
    if not past[-1].values or (1 - coverage) ** now.rows > 0.01 or now.rows < 3:
        return None
    # Snow depth comes and goes, and an optional column may.
    shares = [one.coverage for one in past if one.rows >= 5]
    is_steady = all(share >= min(0.3, coverage / 2) for share in shares) and (
        coverage >= 0.5 or (len(shares) >= 2 and min(shares) * now.rows >= 15)
    )
    message = (
        f"{name} is null in all {now.rows:,} rows. Before, {coverage:.0%} of rows had a value."
    )
    return Finding("turned_null", message, name, holds=is_steady and not is_absent)


def _partly_null(
    case: Case, name: str, now: FieldProfile, past: list[FieldProfile]
) -> Finding | None:
    is_steady = bool(past) and all(one.coverage >= 0.7 for one in past if one.rows >= 5)
    runs = {"last": (now.null_tail, [one.null_tail for one in past if one.values])}
    if _time_order(case) < 0:
        runs["first"] = (now.null_head, [one.null_head for one in past if one.values])
    for end, (run, earlier) in runs.items():
        rest = now.rows - run
        coverage = now.values / (rest + 1)
        # Open orders have no delivery date yet, at the end of every file. A sensor that often
        # drops out for a few rows does so at the end of some.
        is_usual = any(one * 2 >= run for one in earlier) or (
            run < 12 and any(one.rows - one.values >= 2 * run for one in past)
        )
        if run >= 5 and (1 - coverage) ** run < _BY_CHANCE / 10 and not is_usual:
            message = (
                f"{name} is null in the {end} {run:,} rows. "
                f"Of the other {rest:,}, {now.values / rest:.0%} have a value."
            )
            return Finding("turned_null", message, name, holds=is_steady and coverage >= 0.7)
    least = min((one.coverage for one in past), default=0)
    if now.rows >= 20 and now.coverage < least - 0.3:
        message = (
            f"{name} has a value in {now.coverage:.0%} of rows, against {least:.0%} or more before."
        )
        return Finding("coverage_dropped", message, name, is_steady and now.coverage < least / 4)
    return None


def _time_order(case: Case) -> int:
    """1 if the records go from old to new, -1 if from new to old, and else 0."""
    column = case.observer.sample.get(case.plan.contract.record_time or "", ())
    times = [time for time in column if time is not None]
    ordered = sorted(times)
    return (times == ordered) - (times == ordered[::-1])


def row_count_findings(case: Case) -> Iterator[Finding]:
    mode, rows = case.plan.connector.mode, case.tally.rows_read
    counts = [one.rows_read for one in _of_like_days(case)]
    # Corrections and log lines come in any number.
    if mode in ("upsert", "log") or case.is_incremental or not counts:
        return
    usual = median(counts)
    if usual < 20 or rows > 0.7 * min(counts):
        return
    scatter = pstdev(math.log(count + 1) for count in counts)
    fall = math.log((usual + 1) / (rows + 1))
    # A few deliveries can be alike by chance, so their likeness counts for less.
    is_steady = fall >= max(math.log(1.6), 4 * max(scatter, 0.01) * (1 + 36 / len(counts)))
    # Counts that wander widely come near zero now and then.
    is_unusual = usual - rows >= 2.5 * pstdev(counts) * (1 + 2 / len(counts))
    is_deep = fall >= max(math.log(5), 4 * scatter) and (is_unusual or rows * 10 < min(counts))
    holds = is_steady or is_deep
    if mode != "snapshot" and len(counts) < 3:
        # A first delivery often has the vendor's whole history.
        holds = is_deep and (len(case.latest) > 1 or _spans_as_long(case))
    # A file in the order of time that was cut off would end early.
    if on_a_weekend(case.times) and _spans_as_long(case) and _time_order(case):
        holds = False
    if holds or fall >= max(math.log(2 if len(counts) > 2 else 5), 3 * scatter):
        message = (
            f"The delivery has {counted(rows, 'row')}, against {_between(counts)} before. "
            "It may have been cut off at the end of a line."
        )
        yield Finding("row_count_collapsed", message, holds=holds)


def _between(counts: list[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))


def _of_like_days(case: Case) -> Sequence[Past]:
    """Where weekends are much quieter or busier, they are compared only with each other."""
    days: dict[bool, list[Past]] = {True: [], False: []}
    for one in case.latest:
        days[on_a_weekend(one.times)].append(one)
    usual = sorted(median(one.rows_read for one in group) for group in days.values() if group)
    differ = case.times and len(usual) == 2 and usual[1] > 1.5 * usual[0]
    return days[on_a_weekend(case.times)] if differ else case.latest


def _spans_as_long(case: Case) -> bool:
    spans = [one.times[1] - one.times[0] for one in case.latest if one.times]
    return bool(spans and case.times and case.times[1] - case.times[0] >= 0.6 * median(spans) > 0)
