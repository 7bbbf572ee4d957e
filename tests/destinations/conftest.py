import sqlite3
from contextlib import closing

import duckdb
import pytest

from tests.servers.postgres import postgres, postgres_server  # noqa: F401
from tests.servers.s3 import s3, s3_server  # noqa: F401

NO_DOWNLOADS = {"autoinstall_known_extensions": False}


class Warehouse:
    """A database, read with its own driver."""

    def __init__(self, engine, url, sql):
        self.engine, self.url, self.sql = engine, url, sql

    def rows(self, columns, table="hypernorm_v1"):
        return sorted(self.sql(f"SELECT {columns} FROM {table}"), key=repr)

    def comment(self, table, column):
        if self.engine == "duckdb":
            where = f"table_name = '{table}' AND column_name = '{column}'"
            return self.sql(f"SELECT comment FROM duckdb_columns() WHERE {where}")[0][0]
        return self.sql(
            "SELECT col_description(attrelid, attnum) FROM pg_attribute "
            f"WHERE attrelid = '{table}'::regclass AND attname = '{column}'"
        )[0][0]


@pytest.fixture(params=["postgresql", "duckdb", "sqlite"])
def warehouse(request, site, monkeypatch):
    engine = request.param
    if engine == "postgresql":
        database = request.getfixturevalue("postgres")
        monkeypatch.setenv("WAREHOUSE", database.url)
        return Warehouse(engine, "${WAREHOUSE}", database.sql)
    file = site.folder / f"warehouse.{engine}"

    def sql(statement):
        if engine == "duckdb":
            opened = duckdb.connect(file, config=NO_DOWNLOADS)
        else:
            opened = sqlite3.connect(file, isolation_level=None)
        with closing(opened) as connection:
            return connection.execute(statement).fetchall()

    return Warehouse(engine, file.name, sql)


@pytest.fixture
def declare(site, warehouse):
    """Writes a contract whose destination `w` is the warehouse."""

    def write(fields, top=(), destination=(), **connector):
        destinations = {"w": {"url": warehouse.url, **dict(destination)}}
        site.contract(fields, {"destinations": destinations, **dict(top)}, **connector)

    return write
