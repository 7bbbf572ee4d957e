"""Finds numbers that have changed their meaning, and names the cause."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from statistics import median

from hypernorm.contract.field import NUMBERS
from hypernorm.contract.plan import FieldPlan
from hypernorm.findings import Finding
from hypernorm.monitor.case import Case, Past
from hypernorm.monitor.explanations import Explanation, explanations_of
from hypernorm.monitor.profile import Level, Numbers
from hypernorm.monitor.weighing import Earlier, Scales, Verdict, is_reading

CODE = "suspected_unit"
# Fewer values than this can all be outliers.
_ENOUGH_VALUES = 5
_ENOUGH_TO_SPLIT = 12
_explanations = lru_cache(maxsize=1024)(explanations_of)


def meaning_findings(case: Case) -> Iterator[Finding]:
    for plan in case.fields.values():
        if plan.field.type in NUMBERS and not (
            plan.name in plan.rules.constants or plan.derivation
        ):
            finding = _FieldCheck(case, plan).finding()
            yield from [finding] if finding else []


def earlier_of(past: Sequence[Past], name: str) -> list[Earlier]:
    """A level that was suspected, and not approved, only counts once it has come again."""
    suspects = [(CODE, name) in one.reported - one.approved for one in past]
    alone = [own and not before for own, before in zip(suspects, [False, *suspects], strict=False)]
    return [
        Earlier(profile.numbers, one.time, (CODE, name) in one.approved)
        for one, is_left_out in zip(past, alone, strict=True)
        if (profile := one.profile.get(name))
        and profile.numbers
        and not (is_left_out and len(past) > 1)
    ]


def _typical(numbers: Numbers, now: Numbers) -> float:
    """The median, unless most of the new values are zero, as with rain."""
    is_sparse = now.size is not None and now.size.count * 2 <= now.level.count + 1
    return math.exp(numbers.size.middle) if is_sparse and numbers.size else numbers.median


def _figure(number: float) -> str:
    return f"{number:,.1f}" if 1 <= abs(number) < 1e9 else f"{number:.3g}"


class _FieldCheck:
    def __init__(self, case: Case, plan: FieldPlan) -> None:
        self._case = case
        self._plan = plan
        self._max_shift = case.thresholds.max_shift(plan.name)
        self._time = sum(case.times) / 2 if case.times else None
        out_of_range = case.tally.causes.get((plan.name, "out_of_range"))
        self._is_cut = out_of_range is not None and out_of_range.rows * 10 > case.tally.rows_read
        self._sample = case.observer.with_rejected if self._is_cut else case.observer.sample
        column = self._sample.get(plan.name, ())
        self._places = [at for at, value in enumerate(column) if value is not None]
        self._values = [value for value in column if value is not None]

    def finding(self) -> Finding | None:
        case, name = self._case, self._plan.name
        now = (
            Numbers.of(self._values)
            if self._is_cut and self._values
            else case.observer.profile[name].numbers
        )
        if now is None:
            return None
        past = earlier_of(case.nearby, name)
        if not past:
            return self._against_others(now) or self._switch(None)
        scales = Scales(self._plan, past, self._time)
        verdict = self._weigh(scales, now)
        switch = self._switch(scales)
        if switch and (switch.holds or not verdict.is_strong(self._max_shift)):
            return switch
        before = _figure(median(_typical(one.numbers, now) for one in past[-3:]))
        if verdict.explanation and verdict.shift >= self._max_shift:
            holds = verdict.is_strong(self._max_shift) and self._has_enough(now, past)
            line = case.change_line(verdict.explanation.rule)
            return self._named(verdict.explanation, now, f"{before} before", line, holds=holds)
        if verdict.shift >= 2 * self._max_shift and now.level.count >= _ENOUGH_VALUES:
            moved = f"{name} has moved: median {_figure(now.median)} against {before} before."
            return Finding("level_shift", f"{moved} No change of unit explains it.", name)
        return None

    def _weigh(self, scales: Scales, now: Numbers) -> Verdict:
        return scales.weigh(now, _explanations(self._plan), self._max_shift)

    def _has_enough(self, now: Numbers, past: Sequence[Earlier]) -> bool:
        # A plain number may be a counter or an id, which only its history can show.
        deliveries = 1 if self._plan.measure else 3
        earlier = sum(one.numbers.level.count for one in past)
        return min(now.level.count, earlier) >= _ENOUGH_VALUES and len(past) >= deliveries

    def _named(
        self,
        cause: Explanation,
        now: Numbers,
        usual: str,
        line: str,
        *,
        holds: bool,
        where: str = "",
    ) -> Finding:
        typical = _typical(now, now)
        mended = _figure(typical * cause.scale + cause.offset)
        measure = "median" if typical == now.median else "apart from zeros, typically"
        short = cause.name.partition(" (")[0] if len(cause.name) < 50 else "such"
        message = (
            f"{self._plan.name} looks like {cause.name}{where}: {measure} {_figure(typical)} "
            f"against {usual}; as {short} it is {mended}. If so, add to the connector: {line}"
        )
        return Finding(CODE, message, self._plan.name, holds)

    def _against_others(self, now: Numbers) -> Finding | None:
        """Vendors really differ in scale, so a ratio alone is seldom strong evidence."""
        plan = self._plan
        if plan.measure is None or now.level.count < _ENOUGH_VALUES:
            return None
        by_connector = {
            connector: past
            for connector, deliveries in self._case.other_connectors().items()
            if (past := earlier_of(deliveries, plan.name))
        }
        verdicts = [
            self._weigh(Scales(plan, past, self._time), now) for past in by_connector.values()
        ]
        if not verdicts or any(verdict.shift < self._max_shift for verdict in verdicts):
            return None
        others = [past[-1].numbers for past in by_connector.values()]
        usual = f"{_figure(median(one.median for one in others))} from {', '.join(by_connector)}"
        closest = min(verdicts, key=lambda verdict: (not verdict.explanation, verdict.remaining))
        cause = closest.explanation
        if cause is None or not closest.is_strong(self._max_shift):
            if not is_reading(plan):
                return None
            message = (
                f"{plan.name} has median {_figure(now.median)}, against {usual}. If they measure "
                "the same thing, check the unit that each declares."
            )
            return Finding("level_shift", message, plan.name)
        agreeing = [one for one in verdicts if one.explanation == cause and one.remaining <= 1.5]
        in_cents = cause.is_minor_units and all(
            now.whole_share > one.whole_share + 0.5 for one in others
        )
        is_vast = not 1 / 50 < abs(cause.scale) < 50
        holds = bool(cause.offset or is_reading(plan) or in_cents) or (
            is_vast and len(agreeing) >= 2
        )
        return self._named(cause, now, usual, cause.rule, holds=holds and closest.remaining <= 2.5)

    def _switch(self, scales: Scales | None) -> Finding | None:
        """A change of meaning partway through the file."""
        values, plan = self._values, self._plan
        step = _sharpest_step(values, by_size=not is_reading(plan))
        if step is None:
            return None
        at, alike = step
        parts = [Numbers.of(values[:at]), Numbers.of(values[at:])]
        side = 1
        if scales:
            side = int(self._weigh(scales, parts[1]).shift >= self._weigh(scales, parts[0]).shift)
        odd, usual = parts[side], parts[1 - side]
        verdict = self._weigh(scales or Scales(plan, [Earlier(usual)], None), _thinned(odd, alike))
        cause = verdict.explanation
        if not (cause and verdict.is_strong(self._max_shift)):
            return None
        # A trend, or a file in order of size, has no jump that the explanation would close.
        near = [values[max(at - 7, 0) : at], values[at : at + 7]]
        edge, other = median(near[side]), median(near[1 - side])
        if abs(edge * cause.scale + cause.offset - other) * 2 > abs(edge - other):
            return None
        if scales:
            # A file that is grouped by site or product has had such values before.
            marks = [one.numbers.quantiles for one in scales.past[-3:]]
            was_usual = all(one[1] <= odd.median <= one[-2] for one in marks) and (
                odd.level.count < 100
                or all(one[-2] - one[1] > 4 * usual.level.spread for one in marks)
            )
            if was_usual or self._weigh(scales, usual).shift >= self._max_shift:
                return None
        elif plan.measure is None:
            return None
        number = self._sample["_row"][self._places[at]]
        row = f"{'about ' * self._case.observer.is_sampled}row {number:,}"
        where = f" from {row} on" if side else f" before {row}"
        holds = scales is not None and self._has_enough(odd, scales.past)
        rest = f"{_figure(usual.median)} in the other rows"
        return self._named(
            cause, odd, rest, self._line_from(cause, at, side), holds=holds, where=where
        )

    def _line_from(self, cause: Explanation, at: int, side: int) -> str:
        times = self._sample.get(self._case.plan.contract.record_time or "")
        if times:
            known = [times[place] for place in self._places]
            parts = [[t for t in part if t is not None] for part in (known[:at], known[at:])]
            if all(parts) and max(parts[1 - side]) < min(parts[side]):
                return self._case.change_line(cause.rule, max(parts[1 - side]), min(parts[side]))
        return f"{cause.rule}, once the vendor has sent these rows in a file of their own"


def _thinned(numbers: Numbers, alike: float) -> Numbers:
    def thin(level: Level) -> Level:
        return replace(level, count=max(round(level.count / alike), 1))

    size = numbers.size and thin(numbers.size)
    return replace(numbers, level=thin(numbers.level), size=size)


def _sharpest_step(values: Sequence[float], *, by_size: bool) -> tuple[int, float] | None:
    """The place that divides the values into the two most different parts, if they differ much.

    Neighbours in a time series resemble each other, so this also gives how many of them are
    worth one independent value.
    """
    count = len(values)
    if count < _ENOUGH_TO_SPLIT:
        return None
    if by_size:
        # Like a logarithm, but with a place for zero that is not far from the small values.
        sizes = sorted(abs(value) for value in values if value) or [1.0]
        values = [math.asinh(value / sizes[len(sizes) // 10]) for value in values]
    sums = list(accumulate(values, initial=0.0))
    mean = sums[-1] / count
    places = range(_ENOUGH_VALUES, count - _ENOUGH_VALUES + 1)

    def explained(at: int) -> float:
        distance = sums[at] - at * mean
        return distance * distance * count / (at * (count - at))

    at = max(places, key=explained)
    rest = sum((value - mean) * (value - mean) for value in values) - explained(at)
    # The F statistic of a split by chance stays well under this.
    if explained(at) * (count - 2) <= 25 * rest:
        return None
    jumps = [(later - earlier) ** 2 for earlier, later in pairwise(values)]
    roughness = sum(jumps) - jumps[at - 1]
    alike = max(4 * rest / roughness - 1, 1) if roughness > 0 else 1
    return (at, alike) if explained(at) * (count - 2) > 25 * rest * alike else None
