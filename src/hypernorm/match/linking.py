"""Links records in order of authority: decisions, identifiers, equal names, similar names."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from hypernorm.match.clusters import Clusters
from hypernorm.match.decisions import Rulings
from hypernorm.match.records import Records
from hypernorm.similarity.name_cleaning import serial_marks


@dataclass(frozen=True)
class Linkage:
    """`links` (firmest first) and `doubts` are pairs of records: left, right and score."""

    cluster: pl.Series
    links: pl.DataFrame
    doubts: pl.DataFrame
    threshold: float


def link_records(records: Records, rulings: Rulings) -> Linkage:
    frame = records.frame
    clusters = Clusters(frame.height)
    links = []

    def join(pairs: pl.DataFrame, reason: str) -> None:
        clusters.join_all(pairs)
        links.append(pairs.with_columns(linked_by=pl.lit(reason)))

    join(neighbours(rulings.of("same"), ["decision"]), "decision")
    rulings.refuse_contradictions(clusters.of)
    clusters.mark(
        rulings.of("different").with_columns(kind=pl.col("decision").cast(pl.String), value="side")
    )
    for column in records.identifiers:
        clusters.mark(frame.select("record", kind=pl.lit(column), value=column))
    for column in records.identifiers:
        join(neighbours(frame, [column]), "identifier")
    clusters.mark(frame.select("record", kind=pl.lit("serial"), value=serial_marks(pl.col("core"))))
    join(neighbours(frame, ["key"]), "name")
    made = pl.concat(links)
    made = made.filter(clusters.of.gather(made["left"]) == clusters.of.gather(made["right"]))
    return Linkage(clusters.of, made, made.clear(), 1.0)


def neighbours(frame: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Each record with the next of its group: enough pairs to connect the group."""
    return (
        frame.drop_nulls(by)
        .select(left="record", right=pl.col("record").shift(-1).over(by), score=1.0)
        .drop_nulls()
    )
