"""`mode: upsert`: of all the rows with one `record_key`, the table holds the newest."""

from collections.abc import Iterator, Sequence

import polars as pl

from hypernorm.contract.connector import Connector
from hypernorm.findings import Finding
from hypernorm.phrases import counted
from hypernorm.store.draft import ROW_ID, Draft
from hypernorm.store.receipts import Delivery, Table
from hypernorm.workflows.record_keys import listed, quarantined_keys


def keys_of(
    draft: Draft, connector: Connector, deliveries: Sequence[str], *, everywhere: bool = False
) -> pl.DataFrame:
    """The keys of these deliveries' rows in the table, or of their replaced rows too."""
    tables: list[Table] = ["canonical", "replaced"] if everywhere else ["canonical"]
    rows = pl.concat(draft.scan(table, deliveries) for table in tables)
    return rows.select(connector.record_key).unique().collect()


def keep_newest(
    draft: Draft, connector: Connector, keys: pl.DataFrame, *, brings_back: bool = False
) -> pl.DataFrame:
    """Settles the rows with these keys, and gives the ids of those that left the table.

    The newest has the highest `revised_at`, then the latest delivery, then the last row.
    """
    key, revision = list(connector.record_key), list(filter(None, [connector.revised_at]))
    tables: list[Table] = ["canonical", "replaced"] if brings_back else ["canonical"]
    sequences = {delivery.id: delivery.sequence for delivery in draft.history.live()}
    columns = dict.fromkeys([*key, *revision, *ROW_ID])
    candidates = pl.concat(
        draft.scan(table)
        .select(*columns, _in_table=pl.lit(table == "canonical"))
        .join(keys.lazy(), key, "semi")
        for table in tables
    )
    sequence = pl.col("_delivery").replace_strict(sequences, default=None, return_dtype=pl.Int64)
    ranked = (
        candidates.with_columns(_sequence=sequence)
        .drop_nulls("_sequence")
        .filter(pl.struct(key).is_duplicated() | ~pl.col("_in_table"))
        .sort(*revision, "_sequence", "_row")
        .select(*ROW_ID, "_in_table", _is_newest=pl.struct(key).is_last_distinct())
        .collect()
    )
    leaving = ranked.filter("_in_table", ~pl.col("_is_newest"))
    draft.move_rows(ranked.filter("_is_newest", ~pl.col("_in_table")), "replaced", "canonical")
    draft.move_rows(leaving, "canonical", "replaced")
    return leaving.select(ROW_ID)


def missed_corrections(draft: Draft, connector: Connector, new: Delivery) -> Iterator[Finding]:
    if new.rows_quarantined > new.rows_waiting and (
        keys := quarantined_keys(draft, connector, new)
    ):
        message = (
            f"{counted(len(keys), 'record keeps its', 'records keep their')} earlier values, "
            f"because the new rows were quarantined: {listed(keys)}."
        )
        yield Finding("corrections_quarantined", message)
