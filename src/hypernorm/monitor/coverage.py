"""Finds fields that have lost their values, and deliveries that have lost their rows."""

import math
from collections.abc import Iterator
from statistics import median, pstdev

from hypernorm.contract.plan import FieldPlan
from hypernorm.findings import Finding
from hypernorm.monitor.case import Case
from hypernorm.monitor.profile import FieldProfile
from hypernorm.phrases import counted

_BY_CHANCE = 1e-4


def null_findings(case: Case) -> Iterator[Finding]:
    for name, plan in case.fields.items():
        now = case.observer.profile[name]
        past = [one.profile[name] for one in case.latest if name in one.profile]
        past = [one for one in past if one.rows]
        finding = (
            _all_null(case, plan, now, past) if not now.values else _partly_null(name, now, past)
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
    is_steady = all(one.coverage >= 0.3 for one in past if one.rows >= 5) and coverage >= 0.5
    message = (
        f"{name} is null in all {now.rows:,} rows. Before, {coverage:.0%} of rows had a value."
    )
    return Finding("turned_null", message, name, holds=is_steady and not is_absent)


def _partly_null(name: str, now: FieldProfile, past: list[FieldProfile]) -> Finding | None:
    head = now.rows - now.null_tail
    coverage = now.values / (head + 1)
    # Open orders have no delivery date yet, at the end of every file.
    is_usual = any(one.null_tail * 2 >= now.null_tail and one.values for one in past)
    if now.null_tail >= 5 and (1 - coverage) ** now.null_tail < _BY_CHANCE / 10 and not is_usual:
        message = (
            f"{name} is null in the last {now.null_tail:,} rows, "
            f"after {head:,} rows of which {now.values / head:.0%} had a value."
        )
        is_steady = bool(past) and all(one.coverage >= 0.7 for one in past if one.rows >= 5)
        return Finding("turned_null", message, name, holds=is_steady and coverage >= 0.7)
    least = min((one.coverage for one in past), default=0)
    if now.rows >= 20 and now.coverage < least - 0.3:
        message = (
            f"{name} has a value in {now.coverage:.0%} of rows, against {least:.0%} or more before."
        )
        return Finding("coverage_dropped", message, name)
    return None


def row_count_findings(case: Case) -> Iterator[Finding]:
    mode, rows = case.plan.connector.mode, case.tally.rows_read
    counts = [one.rows_read for one in case.latest]
    # Corrections and log lines come in any number.
    if mode in ("upsert", "log") or len(counts) < (1 if mode == "snapshot" else 3):
        return
    usual = median(counts)
    if usual < 20 or rows > 0.7 * min(counts):
        return
    scatter = pstdev(math.log(count + 1) for count in counts)
    fall = math.log((usual + 1) / (rows + 1))
    # A few deliveries can be alike by chance, so their likeness counts for less.
    is_steady = fall >= max(math.log(1.6), 4 * max(scatter, 0.01) * (1 + 36 / len(counts)))
    is_deep = fall >= max(math.log(5), 4 * scatter)
    if is_steady or is_deep or fall >= max(math.log(2), 3 * scatter):
        message = (
            f"The delivery has {counted(rows, 'row')}, against {min(counts):,} to {max(counts):,} "
            "before. It may have been cut off at the end of a line."
        )
        yield Finding("row_count_collapsed", message, holds=is_steady or is_deep)
