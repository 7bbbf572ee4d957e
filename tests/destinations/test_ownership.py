import shutil
from dataclasses import replace

import pytest

FIELDS = {"n": {"type": "integer"}}


@pytest.fixture
def loaded(site, declare):
    declare(FIELDS)
    site.put("in/1.csv", "n\n1\n2\n")
    site.run()


@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
def test_what_someone_else_made_is_never_touched(site, warehouse, declare, kind):
    warehouse.sql(f"CREATE {kind} hypernorm_v1 AS SELECT 7 AS n")
    declare(FIELDS)
    site.put("in/1.csv", "n\n1\n")
    assert "HyperNorm did not make it" in site.cli("run", exit=1)
    assert "did not make it" in site.cli("export", "canonical", "--to", warehouse.url, exit=1)
    assert warehouse.rows("*") == [(7,)]
    declare(FIELDS, destination={"prefix": "other"})
    site.run()
    assert warehouse.rows("n", "other_v1") == [(1,)]


def test_a_table_that_took_the_place_of_ours_is_not_ours(site, warehouse, loaded):
    warehouse.sql("DROP TABLE hypernorm_v1")
    warehouse.sql("CREATE TABLE hypernorm_v1 AS SELECT 7 AS n")
    assert "It was not touched" in site.cli("run", exit=1)
    assert warehouse.rows("*") == [(7,)]


@pytest.mark.parametrize("warehouse", ["sqlite"], indirect=True)
def test_another_store_cannot_overwrite_the_table(site, warehouse, loaded):
    shutil.rmtree(site.store)
    site.put("in/1.csv", "n\n9\n")
    assert "from the store begun at" in site.cli("run", exit=1)
    assert warehouse.rows("n") == [(1,), (2,)]
    warehouse.sql("DROP TABLE hypernorm_v1")
    site.run()
    assert warehouse.rows("n") == [(9,)]


@pytest.mark.parametrize("warehouse", ["sqlite"], indirect=True)
def test_rows_that_someone_deleted_come_back(site, warehouse, loaded):
    warehouse.sql("DELETE FROM hypernorm_v1")
    assert "filled again" in site.cli("run")
    warehouse.sql("DELETE FROM hypernorm_v1 WHERE n = 1")
    site.put("in/2.csv", "n\n3\n")
    assert "filled again" in site.cli("run")
    assert warehouse.rows("n") == [(1,), (2,), (3,)]


def test_a_view_on_the_table_survives(site, warehouse, loaded, declare):
    warehouse.sql("CREATE VIEW mine AS SELECT n FROM hypernorm_v1")
    declare(FIELDS | {"s": {"type": "string"}}, optional_fields=["s"])
    site.put("in/2.csv", "n\n3\n")
    site.run()
    site.cli("withdraw", "in/1.csv")
    assert warehouse.rows("n", "mine") == [(3,)]


@pytest.mark.parametrize("warehouse", ["postgresql", "duckdb"], indirect=True)
def test_a_schema_is_made_when_it_is_missing(site, warehouse, declare):
    declare(FIELDS, destination={"schema": "warehouse"})
    site.put("in/1.csv", "n\n1\n")
    site.run()
    catalog = "warehouse." if warehouse.engine == "duckdb" else ""
    assert warehouse.rows("n", f"{catalog}warehouse.hypernorm_v1") == [(1,)]


def test_rights_on_one_schema_are_enough(site, postgres, monkeypatch):
    user = f"loader_{postgres.name}"
    postgres.sql(f"CREATE USER {user} PASSWORD '{postgres.password}'; CREATE SCHEMA vendors")
    monkeypatch.setenv("URL", replace(postgres, user=user).url)
    site.contract(FIELDS, {"destinations": {"w": {"url": "${URL}", "schema": "vendors"}}})
    site.put("in/1.csv", "n\n1\n")
    site.put("in/2.csv", "n\n2\n")
    assert "permission denied for schema vendors" in site.cli("run", exit=1)
    postgres.sql(f"GRANT USAGE, CREATE ON SCHEMA vendors TO {user}")
    site.run()
    site.cli("withdraw", "in/1.csv")
    assert postgres.sql("SELECT n FROM vendors.hypernorm_v1") == [(2,)]
