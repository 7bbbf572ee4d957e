"""Converts deliveries block by block, into a sink."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

import polars as pl

from hypernorm.errors import DeliveryError
from hypernorm.monitor.tally import Tally, add_rows
from hypernorm.normalize import Evidence, Exchange, Split
from hypernorm.read import require_columns
from hypernorm.records import Block, Wanted
from hypernorm.workflows.merging import Merged, mergeable
from hypernorm.workflows.opening import Opened
from hypernorm.workflows.threads import in_order

# Called with a delivery's name, and the count of its records that were just converted.
Progress = Callable[[str, int], None]


class Sink(Protocol):
    def stage(self, accepted: pl.DataFrame, quarantined: pl.DataFrame) -> None: ...

    def unstage(self) -> None:
        """Forget all rows, since they were read in the wrong spelling."""


def convert_one(opened: Opened, sink: Sink, exchange: Exchange, progress: Progress) -> Tally:
    """After a DeliveryError, the rows in the sink must not be used."""
    doubts = Evidence()
    tally = _stream(opened, sink, exchange, progress, doubts)
    if doubts.seen:
        assumed = opened.spelling
        opened.survey_all()
        if opened.spelling != assumed:
            sink.unstage()
            tally = _stream(opened, sink, exchange, progress, doubts)
    check_whole(opened, tally)
    return tally


def convert_small(
    group: Sequence[Opened], sink: Sink, exchange: Exchange, progress: Progress
) -> dict[str, Tally]:
    """Running a plan has a fixed cost, which small deliveries share by being run as one."""
    tallies = {opened.delivery: Tally() for opened in group}
    for alike in mergeable(group):
        converter = alike[0].converter
        merged = Merged({one.delivery: block for one in alike if (block := one.small_block)})
        for delivery, block in merged.blocks.items():
            tallies[delivery].add_block(block)
        split = converter.convert(merged.block, alike[0].spelling, exchange)
        lineage = merged.lineage | {"_plan": pl.lit(converter.plan.fingerprint)}
        sink.stage(*_counted(split, lineage, {name: tallies[name] for name in merged.blocks}))
        progress(alike[-1].name, split.accepted.height + split.quarantined.height)
    return tallies


def check_whole(opened: Opened, tally: Tally) -> None:
    """What can only be known after a delivery's last record."""
    assert tally.rows_read == tally.rows_accepted + tally.rows_quarantined, "rows were lost"
    plan = opened.converter.plan
    if {"_connector", "_row", "_plan"} <= {*tally.unmatched}:
        raise DeliveryError(
            "already_normalized",
            f"{opened.name}: has the columns _connector, _row and _plan, so it is already "
            "normalized, and would be converted twice. Use the vendor's own file.",
        )
    if tally.rows_read and not tally.cut_off:
        used = [plan.eras[era].fields.values() for era in sorted(tally.eras)]
        groups = [group for era in used for field in era for group in field.needed_columns]
        wanted = Wanted(plan.columns, tuple(dict.fromkeys((*plan.needed_columns, *groups))))
        has_records = tally.found or tally.unmatched
        if has_records or (None, "malformed_row") not in tally.causes:
            require_columns(wanted, tally.found, list(tally.unmatched), opened.name)


def _stream(
    opened: Opened, sink: Sink, exchange: Exchange, progress: Progress, doubts: Evidence
) -> Tally:
    converter, tally = opened.converter, Tally()

    def converted(part: Callable[[], Block]) -> tuple[Block, Split]:
        block = part()
        return block, converter.convert(block, opened.spelling, exchange)

    for block, split in in_order(partial(converted, part) for part in opened.parts()):
        before = tally.rows_read
        tally.add_block(block)
        lineage = {
            "_delivery": pl.lit(opened.delivery),
            "_row": pl.col("_row") + before,
            "_plan": pl.lit(converter.plan.fingerprint),
        }
        rows = _counted(split, lineage, {opened.delivery: tally})
        if not opened.is_surveyed:
            for name, values in _unparsed(split.quarantined):
                converter.add_evidence(name, values, doubts)
        del block, split
        sink.stage(*rows)
        progress(opened.name, tally.rows_read - before)
    return tally


def _counted(
    split: Split, lineage: dict[str, pl.Expr], tallies: dict[str, Tally]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    accepted, bad = (rows.with_columns(**lineage) for rows in (split.accepted, split.quarantined))
    add_rows(tallies, accepted, bad)
    if split.eras is not None:
        for delivery, era in split.eras.select(lineage["_delivery"], "era").unique().iter_rows():
            tallies[delivery].eras.add(era)
    return accepted, bad


def _unparsed(quarantined: pl.DataFrame) -> Iterator[tuple[str, pl.Series]]:
    if quarantined.is_empty():
        return
    reasons = quarantined["reasons"].explode().struct.unnest()
    unparsed = reasons.filter(pl.col("code").is_in(["bad_number", "bad_date"]))
    for (name,), rows in unparsed.partition_by("field", as_dict=True).items():
        yield name, rows["value"]
