"""Compares vendors two by two, on the keys that both have a value for."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from hypernorm.contract.field import NUMBERS
from hypernorm.reconcile.candidates import GIVEN
from hypernorm.reconcile.records import KEY, STARTS_VENDOR, VENDOR
from hypernorm.reconcile.rules import FieldRule

_SAMPLE = 2000


@dataclass(frozen=True)
class PairCount:
    """`left` and `right` are the same where a vendor disagrees with itself."""

    field: str
    left: str
    right: str
    shared_keys: int
    conflicts: int


@dataclass(frozen=True)
class Comparison:
    count: PairCount
    # Of a number: `left` and `right` as floats, with `left_at` and `right_at`, the places of their
    # records. The rows are spread evenly over the keys on which the two disagree.
    sample: pl.DataFrame | None = None


def compare_vendors(
    candidates: pl.DataFrame, rule: FieldRule, vendors: list[str]
) -> Iterator[Comparison]:
    """Only the pairs that disagree somewhere."""
    offers = _one_offer_each(candidates)
    torn = offers.filter(rule.exceeds(pl.col("high"), pl.col("low")))
    for vendor, conflicts in sorted(torn.group_by(VENDOR).len().rows()):
        shared = int((offers["_vendor"] == vendor).sum())
        yield Comparison(PairCount(rule.name, vendors[vendor], vendors[vendor], shared, conflicts))
    pairs = pl.concat(_pairs(offers, rule, len(vendors)))
    counts = pairs.group_by("pair").agg(pl.len(), pl.col("differ").sum())
    differing = pairs.filter("differ").partition_by("pair", as_dict=True)
    for pair, shared, conflicts in sorted(counts.filter(pl.col("differ") > 0).rows()):
        left, right = (vendors[number] for number in divmod(pair, len(vendors)))
        sample = _sample(offers, differing[pair,]) if rule.type in NUMBERS else None
        yield Comparison(PairCount(rule.name, left, right, shared, conflicts), sample)


def _one_offer_each(candidates: pl.DataFrame) -> pl.DataFrame:
    """A vendor's candidates for a key are in order, so its first and last are the extremes."""
    lowest = candidates.select(KEY, VENDOR, "at", low=GIVEN).filter(STARTS_VENDOR)
    is_last = STARTS_VENDOR.shift(-1, fill_value=True)
    return lowest.hstack(candidates.select(high=GIVEN.filter(is_last)))


def _pairs(offers: pl.DataFrame, rule: FieldRule, vendors: int) -> Iterator[pl.DataFrame]:
    """A key's offers are neighbours, so shifting pairs them up, at less cost than a join."""
    high, low = pl.col("high"), pl.col("low")
    place = pl.int_range(pl.len(), dtype=pl.UInt32)
    for distance in range(1, vendors + 1):
        pairs = offers.select(
            pair=VENDOR.shift(distance).cast(pl.UInt32) * vendors + VENDOR,
            left=place.shift(distance),
            right=place,
            differ=rule.exceeds(high, low.shift(distance))
            | rule.exceeds(high.shift(distance), low),
            same_key=KEY.eq(KEY.shift(distance)),
        ).filter("same_key")
        yield pairs
        if pairs.is_empty():
            return


def _sample(offers: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    chosen = pairs.sort("left").gather_every(-(-pairs.height // _SAMPLE))
    left, right = (offers[chosen[side]] for side in ("left", "right"))
    return pl.DataFrame(
        {
            "left": left["low"].cast(pl.Float64),
            "right": right["low"].cast(pl.Float64),
            "left_at": left["at"],
            "right_at": right["at"],
        }
    ).filter((left["low"] == left["high"]) & (right["low"] == right["high"]))
