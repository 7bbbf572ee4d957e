"""Finds two vendors whose numbers differ by a steady ratio or offset, and says why they might."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from hypernorm.reconcile.causes import Suspects
from hypernorm.reconcile.pairs import PairCount
from hypernorm.reconcile.tables import Reconciled

# One value that is repeated fits any ratio.
_FEWEST_DISTINCT = 6
# An explanation must leave at most this part of the gap, on this share of the keys.
_MOST_MISFIT = 0.15
_SHARE = 0.8
_MOST_CAUSES = 3


@dataclass(frozen=True)
class SteadyGap:
    """`right` is `left` times `ratio`, or plus `offset`. Neither is set if only a cause fits."""

    field: str
    left: str
    right: str
    ratio: float | None
    offset: float | None
    causes: tuple[str, ...]
    message: str


def steady_gaps(reconciled: Reconciled, suspects: Suspects) -> Iterator[SteadyGap]:
    records = reconciled.records.current
    for comparison in reconciled.comparisons:
        count, sample = comparison.count, comparison.sample
        if (
            sample is None
            or min(sample[s].n_unique() for s in ("left", "right")) < _FEWEST_DISTINCT
        ):
            continue
        dated_by = suspects.date_field(count.field)
        for side in ("left", "right"):
            day = pl.lit(records[dated_by].gather(sample[f"{side}_at"]) if dated_by else None)
            sample = sample.with_columns(day.cast(pl.Date).alias(f"{side}_day"))
        if gap := _gap(count, sample, suspects):
            yield gap


def _gap(count: PairCount, sample: pl.DataFrame, suspects: Suspects) -> SteadyGap | None:
    left, right = sample["left"], sample["right"]
    ratio, offset = _median(right / left), _median(right - left)
    by_ratio, by_offset = (_misfit(left, one, right) for one in (left * ratio, left + offset))
    by_cause = _misfits_of_causes(count, sample, suspects)
    # A cause has to fit about as well as the best explanation does, or it is a coincidence.
    bar = min(1.5 * min(by_ratio, by_offset, *by_cause.values()) + 0.003, _MOST_MISFIT)
    causes = tuple(text for text, misfit in by_cause.items() if misfit <= bar)[:_MOST_CAUSES]
    # On a minority of the keys, the tolerance alone can make rounding look like an offset.
    is_steady = min(by_ratio, by_offset) <= bar and 2 * count.conflicts > count.shared_keys
    if not (causes or is_steady):
        return None
    is_ratio = by_ratio <= min(by_offset, _MOST_MISFIT)
    is_offset = not is_ratio and by_offset <= _MOST_MISFIT
    if is_ratio:
        how = f"is steadily {ratio:.5g} times"
    elif is_offset:
        how = f"is steadily {abs(offset):.5g} {'above' if offset > 0 else 'below'}"
    else:
        how = "differs steadily from"
    advice = (
        f"Likely cause: {'; or '.join(causes)}. Check `unit_declarations`."
        if causes
        else "No unit or currency explains it. Ask whether both measure the same thing."
    )
    message = (
        f"{count.field}: {count.right} {how} {count.left}, on {count.conflicts:,} of the "
        f"{count.shared_keys:,} keys that they share. {advice}"
    )
    fitted = (ratio if is_ratio else None, offset if is_offset else None)
    return SteadyGap(count.field, count.left, count.right, *fitted, causes, message)


def _misfits_of_causes(
    count: PairCount, sample: pl.DataFrame, suspects: Suspects
) -> dict[str, float]:
    misfits = {}
    for connector, own, other in ((count.left, "left", "right"), (count.right, "right", "left")):
        days = sample[f"{own}_day"].fill_null(sample[f"{other}_day"])
        for cause in suspects.causes(count.field, connector, sample[own], days):
            misfits[cause.text] = _misfit(sample[own], cause.corrected, sample[other])
    return misfits


def _misfit(values: pl.Series, corrected: pl.Series, others: pl.Series) -> float:
    """The part of the gap that a correction leaves. A huge gap counts as a value's own size."""
    size = others.abs().clip(lower_bound=_median(others.abs()))
    left_over = (corrected - others).abs() / (values - others).abs().clip(upper_bound=size)
    worst = float("inf")
    return float(left_over.fill_nan(worst).fill_null(worst).sort()[int(_SHARE * (len(values) - 1))])


def _median(values: pl.Series) -> float:
    median = values.filter(values.is_finite()).median()
    return median if isinstance(median, float) else 0.0
