from typing import get_args

import pytest

from hypernorm.contract.destinations import TableName

FIELDS = {"name": {"type": "string"}, "n": {"type": "integer"}}


def test_every_table_can_be_exported_and_again(site, warehouse):
    mappings = {"name": "name", "n": "n"}
    top = {
        "name": "Sales-EU",
        "key": "entity_id",
        "entities": {"name": "name"},
        "gates": {"max_quarantined_percent": 100},
        "connectors": {one: {"source": f"{one}.csv", "field_mappings": mappings} for one in "ab"},
    }
    site.contract(FIELDS, top)
    site.put("a.csv", "name,n\nAcme Inc,1\nZenith,x\n")
    site.put("b.csv", "name,n\nACME Inc.,2\n")
    site.run()
    counts = {"canonical": 2, "quarantine": 1, "ledger": 2, "resolved": 1, "conflicts": 2}
    for table in get_args(TableName):
        first, again = (site.json("export", table, "--to", warehouse.url) for _ in range(2))
        name = f"sales_eu_v1_{table}".removesuffix("_canonical")
        rows = counts.get(table, site.project.table(table).height)
        assert (first["name"], first["added"], again["added"]) == (name, rows, 0)
        assert warehouse.rows("count(*)", name) == [(rows,)]


@pytest.mark.parametrize("warehouse", ["sqlite"], indirect=True)
def test_an_export_takes_a_name_and_keeps_it_for_one_meaning(site, warehouse):
    site.contract(FIELDS)
    site.put("in/1.csv", "name,n\na,1\n")
    site.run()
    export = ("export", "canonical", "--to", warehouse.url, "--as", "mine")
    assert "mine has 1 row (1 added" in site.cli(*export)
    site.contract(FIELDS, {"version": 2})
    site.put("in/2.csv", "name,n\nb,2\n")
    site.run()
    assert "mine holds the canonical table of hypernorm v1" in site.cli(*export, exit=1)
    site.cli(*export, "--version", 1)
    assert warehouse.rows("n", "mine") == [(1,)]
    assert site.project.export("canonical", warehouse.url) == 2


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["canonical", "--to", "mysql://me:hunter22@127.0.0.1/db"], "not a database that"),
        (["canonical", "--to", "a.db"], "A database is a .duckdb or .sqlite file"),
        (["canonical", "--to", "sqlite://"], "name a file"),
        (["canonical", "--to", "duckdb:///:memory:"], "name a file"),
        (["canonical", "--to", "${NO_SUCH_VARIABLE}"], "NO_SUCH_VARIABLE is not set"),
        (["canonical", "--to", "a.sqlite", "--schema", "s"], "SQLite has no schemas"),
        (["canonical", "--to", "a.csv", "--as", "t"], "are for a database"),
        (["canonicl", "--to", "a.sqlite"], 'Did you mean "canonical"'),
        (["resolved", "--to", "a.sqlite"], "has no `key`"),
    ],
)
def test_a_mistaken_export_gets_a_message_and_makes_no_file(site, words, says):
    site.contract(FIELDS)
    site.put("in/1.csv", "name,n\na,1\n")
    site.run()
    printed = site.cli("export", *words, exit=2)
    assert says in printed
    assert "hunter22" not in printed
    assert not list(site.folder.glob("a.*"))
