"""What a database holds of each table. It is committed with the rows, so the two always agree."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypedDict

import polars as pl

from hypernorm.destinations.database import Database
from hypernorm.errors import DestinationError

_TABLE = "_hypernorm_tables"
_COLUMNS = ("name", "origin", "contents", "design", "row_count", "columns", "loaded_at")


class KnownColumn(TypedDict):
    # The type in the store, and what the database made of it.
    dtype: str
    type: str
    comment: str


@dataclass(frozen=True)
class Entry:
    """Its fields are those of an Offer, as they were at the last load."""

    origin: str
    contents: str
    design: str
    rows: int
    columns: dict[str, KnownColumn]


def read_entry(database: Database, name: str) -> Entry | None:
    if database.columns(_TABLE) is None:
        return None
    wanted = ", ".join(_COLUMNS[1:-1])
    found = database.execute(f"SELECT {wanted} FROM {database.path(_TABLE)} WHERE name = $1", name)
    if not found:
        return None
    origin, contents, design, rows, columns = found[0]
    try:
        return Entry(origin, contents, design, rows, json.loads(columns))
    except (ValueError, TypeError):
        raise DestinationError(
            f"The row of {name} in {_TABLE} is damaged. Delete it and drop {name}, "
            "and the table is made again."
        ) from None


def write_entry(database: Database, name: str, entry: Entry) -> None:
    if database.columns(_TABLE) is None:
        types = dict.fromkeys(_COLUMNS, database.type_of(pl.String()))
        # PostgreSQL deletes from a replicated table only if it has a key.
        types["name"] += " PRIMARY KEY"
        database.create(_TABLE, types | {"row_count": database.type_of(pl.Int64())})
    updates = ", ".join(f"{column} = excluded.{column}" for column in _COLUMNS[1:])
    database.execute(
        f"INSERT INTO {database.path(_TABLE)} ({', '.join(_COLUMNS)}) "
        f"VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (name) DO UPDATE SET {updates}",
        name,
        entry.origin,
        entry.contents,
        entry.design,
        entry.rows,
        json.dumps(entry.columns),
        datetime.now(UTC).isoformat(timespec="seconds"),
    )
