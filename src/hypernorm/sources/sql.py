"""Pulls the rows of a query."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from math import ceil
from typing import Any

from hypernorm.contract.durations import duration
from hypernorm.contract.source import SqlSource
from hypernorm.contract.source_checks import CURSOR_IN_QUERY
from hypernorm.errors import needs_extra
from hypernorm.sources.cursor import as_number
from hypernorm.sources.files import SourceError
from hypernorm.sources.json_lines import json_lines
from hypernorm.sources.pulls import ONLY_STREAM, Pull

with needs_extra("sql", "A query as a source"):
    import sqlalchemy

_BATCH_ROWS = 10_000
# SQLAlchemy would take these for parameters, inside quotes too.
_OTHER_COLONS = re.compile(r"(?<![:\w\\]):(?!cursor\b)(?=\w+(?![:\w]))")


def sql_records(source: SqlSource, pull: Pull) -> Iterator[bytes]:
    # The brackets let a cast follow, as in :cursor::date.
    query = CURSOR_IN_QUERY.sub("(:cursor)", _OTHER_COLONS.sub(r"\\:", source.query))
    values = {"cursor": as_number(pull.since[ONLY_STREAM])} if source.incremental else {}
    with pull.guarded():
        try:
            # Nothing is ever committed.
            with (
                _engine(source, pull).connect() as connection,
                connection.execute(sqlalchemy.text(query), values) as result,
            ):
                names = list(result.keys())
                if twice := [name for name, count in Counter(names).items() if count > 1]:
                    raise SourceError(f'The query gives "{twice[0]}" twice. Rename one with AS.')
                for rows in result.partitions(_BATCH_ROWS):
                    yield json_lines([dict(zip(names, row, strict=True)) for row in rows])
        except sqlalchemy.exc.DBAPIError as error:
            raise SourceError(f"The database says: {error.orig}") from None


def _engine(source: SqlSource, pull: Pull) -> sqlalchemy.Engine:
    url = sqlalchemy.make_url(pull.secrets.fill_url(source.url))
    seconds = duration(source.timeout).total_seconds()
    options: dict[str, Any] = {}
    execution: dict[str, Any] = {"stream_results": True, "max_row_buffer": _BATCH_ROWS}
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        with needs_extra("postgres", "A PostgreSQL source"):
            import psycopg  # noqa: F401
        url = url.set(drivername="postgresql+psycopg")
        options["connect_args"] = {"connect_timeout": ceil(seconds)}
        options["json_deserializer"] = partial(json.loads, parse_float=Decimal)
        execution["postgresql_readonly"] = True
    elif url.get_backend_name() == "sqlite":
        if not (file := pull.path(url.database or "")).is_file():
            raise SourceError(f"There is no database at {file}.")
        url = url.set(database=file.absolute().as_uri(), query={"mode": "ro", "uri": "true"})
        options["connect_args"] = {"timeout": seconds}
    return sqlalchemy.create_engine(
        url, poolclass=sqlalchemy.NullPool, execution_options=execution, **options
    )
