"""The tables of a store, as they stand."""

from typing import Literal, get_args

import polars as pl

from hypernorm.errors import UsageError
from hypernorm.phrases import suggestion
from hypernorm.store.ledger import ledger_of
from hypernorm.workflows.workspace import Workspace

TableName = Literal[
    "canonical",
    "quarantine",
    "ledger",
    "resolved",
    "conflicts",
    "entities",
    "review",
    "entity_changes",
]


def scan_table(workspace: Workspace, table: TableName, version: int | None) -> pl.LazyFrame:
    if table not in get_args(TableName):
        raise UsageError(f'"{table}" is not a table. {suggestion(table, get_args(TableName))}')
    dataset = workspace.published_dataset(version)
    if table in ("canonical", "quarantine"):
        return dataset.scan(table)
    if table != "ledger":
        from hypernorm.workflows.resolve import scan_resolution

        return scan_resolution(workspace, dataset, table)
    histories = map(dataset.history, dataset.connectors)
    deliveries = (one for history in histories for one in history.deliveries.values())
    return ledger_of(deliveries, dataset.version, dataset.evidence)
