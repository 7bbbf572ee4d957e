"""Puts a block's converted parts together as accepted rows and quarantined rows."""

from dataclasses import dataclass

import polars as pl

from hypernorm.contract.plan import Plan
from hypernorm.records import Block
from hypernorm.tables import QUARANTINE, REASON, key_text

_QUARANTINED = pl.Schema({name: QUARANTINE[name] for name in ["_row", *QUARANTINE.names()[4:]]})


@dataclass(frozen=True)
class Split:
    """`_row` counts the block's records from 1. Every record is in one of the two frames."""

    accepted: pl.DataFrame
    quarantined: pl.DataFrame
    # Each record's `era`, under a plan that has several.
    eras: pl.DataFrame | None


def split_block(
    block: Block,
    accepted: list[pl.DataFrame],
    rejected: list[pl.DataFrame],
    faults: pl.DataFrame,
    plan: Plan,
    eras: pl.DataFrame | None,
) -> Split:
    row = _row_number(block)
    filled = [part for part in accepted if part.height] or accepted[:1]
    rows = filled[0] if len(filled) == 1 else pl.concat(filled, how="diagonal").sort("_position")
    quarantined = [_QUARANTINED.to_frame()]
    if faults.height:
        bad = _by_record(faults, plan)
        key = plan.connector.record_key
        if key and rejected:
            keys = pl.concat(rejected, how="diagonal").select(
                "_position", record_key=key_text([pl.col(name) for name in key])
            )
            bad = bad.drop("record_key").join(keys, "_position", "left", maintain_order="left")
        bad = bad.with_columns(_row=row, raw=block.raw(bad["_position"]))
        quarantined.append(bad.select(_QUARANTINED.names()))
    if block.malformed.height:
        quarantined.append(_malformed(block.malformed))
    return Split(
        rows.with_columns(_row=row).drop("_position"),
        pl.concat(quarantined).sort("_row") if len(quarantined) > 2 else quarantined[-1],
        None if eras is None else eras.select("era", _row=row),
    )


def _row_number(block: Block) -> pl.Expr:
    """From a position among the well-formed records to a number among all of them."""
    position = pl.col("_position").cast(pl.Int64)
    if not block.malformed.height:
        return position + 1
    places = block.malformed["position"].cast(pl.Int64).sort()
    sound_before = places - pl.int_range(len(places), eager=True)
    return position + 1 + pl.lit(sound_before).search_sorted(position, side="right")


def _by_record(faults: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    field_order = pl.col("field").cast(pl.Enum(list(plan.fields))).to_physical()
    return (
        faults.sort("position", field_order, maintain_order=True)
        .group_by(pl.col("position").alias("_position"), maintain_order=True)
        .agg(reasons=pl.struct(list(REASON.to_schema())), waiting=pl.col("waiting").all())
        .with_columns(record_key=pl.lit(None, pl.String))
    )


def _malformed(malformed: pl.DataFrame) -> pl.DataFrame:
    nothing = pl.lit(None, pl.String)
    reason = pl.struct(
        field=nothing, code=pl.lit("malformed_row"), value=nothing, message="message"
    )
    return malformed.select(
        _row=pl.col("position").cast(pl.Int64) + 1,
        raw="raw",
        reasons=pl.concat_list(reason),
        record_key=nothing,
        waiting=pl.lit(False),
    )
