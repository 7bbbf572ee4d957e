"""Finds a number that stands for no value, such as -9999, and is not declared."""

import re
from collections.abc import Iterator

from hypernorm.contract.field import NUMBERS
from hypernorm.contract.measure import Money
from hypernorm.contract.plan import FieldPlan
from hypernorm.findings import Finding
from hypernorm.monitor.case import Case
from hypernorm.monitor.meaning import earlier_of
from hypernorm.monitor.profile import Numbers
from hypernorm.monitor.weighing import is_reading

CODE = "suspected_sentinel"
_USUAL_SENTINEL = re.compile(
    r"(?:-?9{3,}(?:[.,]9+)?|-?99[.,]9+|-99|-?8{4,}|-?7{4,}|-?3276[78]|65535|-?214748364[78]"
    r"|-?1(?:[.,]0*)?[eE]\+?[23]\d)(?:[.,]0*|(?<=[.,]9)0+)?"
)


def _looks_like_a_sentinel(text: str | None) -> bool:
    return text is not None and bool(_USUAL_SENTINEL.fullmatch(text.strip()))


def sentinel_findings(case: Case) -> Iterator[Finding]:
    for plan in case.fields.values():
        if plan.field.type in NUMBERS:
            finding = _among_accepted(case, plan) or _among_quarantined(case, plan)
            yield from [finding] if finding else []


def _finding(plan: FieldPlan, text: str, where: str, *, holds: bool) -> Finding:
    tokens = ", ".join((*plan.rules.null_values.get(plan.name, ()), text.strip()))
    tokens = f'"{text.strip()}"' if "," in text else tokens
    message = (
        f"{plan.name} has {text.strip()} {where}, which looks like a marker for no value. "
        f"If so, add to the connector: null_values: {{{plan.name}: [{tokens}]}}"
    )
    return Finding(CODE, message, plan.name, holds)


def _among_quarantined(case: Case, plan: FieldPlan) -> Finding | None:
    cause = case.tally.causes.get((plan.name, "out_of_range"))
    if cause is None or not _looks_like_a_sentinel(cause.value):
        return None
    # No wrong value would be published, but each such row would be lost to quarantine.
    was_there = any((CODE, plan.name) in one.reported for one in case.latest)
    is_new = bool(case.latest) and not was_there
    where = f"out of range, as in row {cause.row}"
    return _finding(plan, cause.value or "", where, holds=is_new and cause.rows > 1)


def _among_accepted(case: Case, plan: FieldPlan) -> Finding | None:
    counts, now = case.observer.counts[plan.name], case.observer.profile[plan.name].numbers
    if now is None or counts.lowest is None or counts.highest is None:
        return None
    values = [value for value in case.observer.sample[plan.name] if value is not None]
    past = [one.numbers for one in earlier_of(case.nearby, plan.name)]
    for extreme in (counts.lowest, counts.highest):
        # One marker in another currency becomes many amounts, as the rate moves.
        slack = abs(extreme.value) * (0.1 if isinstance(plan.measure, Money) else 1e-9)
        rest = [value for value in values if abs(value - extreme.value) > slack]
        if not past and len(rest) < 3:
            continue
        lows = [one.quantiles[0] for one in past] + ([min(rest)] if rest else [])
        highs = [one.quantiles[-1] for one in past] + ([max(rest)] if rest else [])
        low, high = min(lows), max(highs)
        gap = max(low - extreme.value, extreme.value - high)
        is_other_sign = extreme.value < 0 <= low and not is_reading(plan)
        if gap <= 0 or not (gap > 2 * (high - low) or is_other_sign):
            continue
        # A long tail reaches far beyond its sample. Looking the text up would read the file again.
        middle = abs(now.median)
        is_tail = extreme.value * middle < high * high and high > 5 * middle > 0
        if (
            case.observer.is_sampled
            and is_tail
            and extreme.value > 0
            and len(rest) + 1 >= len(values)
        ):
            continue
        repeats = len(values) - len(rest)
        text = case.written(plan, extreme.row)
        is_usual = _looks_like_a_sentinel(text)
        if text and (is_usual or (repeats >= 3 and rest and _has_variety(now, past))):
            is_far = gap > 4 * (high - low)
            holds = is_usual or (bool(past) and (is_far or is_other_sign))
            where = f"in row {extreme.row:,}, far from its usual {low:.4g} to {high:.4g}"
            return _finding(plan, text, where, holds=holds)
    return None


def _has_variety(now: Numbers, past: list[Numbers]) -> bool:
    """Where a field has only a few values, such as a price list, one more is no marker."""
    return any(len(set(one.quantiles)) > 8 for one in (now, *past))
