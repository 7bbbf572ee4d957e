import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal

import pyarrow.parquet
import pytest

from hypernorm import Project
from hypernorm.errors import ExpectationError

CELSIUS = {"type": "decimal", "places": 2, "unit": "celsius", "kind": "absolute"}
KELVIN = CELSIUS | {"unit": "kelvin"}
RISE = CELSIUS | {"kind": "delta", "reference": "ambient"}


def contract(site, field=CELSIUS, source_unit="fahrenheit", connector=(), **top):
    fields = {"id": {"type": "integer"}, "t": field}
    site.contract(fields, top, unit_declarations={"t": source_unit}, **dict(connector))


def publish(site, *arguments, **top):
    contract(site, *arguments, **top)
    site.put("in/a.csv", "id,t\n1,77\n")
    site.run()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (CELSIUS, KELVIN),
        (CELSIUS, CELSIUS | {"places": 3}),
        (CELSIUS, RISE),
        (RISE, RISE | {"reference": "inlet"}),
    ],
)
def test_a_change_of_meaning_needs_a_new_version(site, old, new):
    publish(site, old)
    contract(site, new)
    for command in (["run"], ["replay", "--apply"]):
        assert "version: 2" in site.cli(*command, exit=2)
    assert site.json("diff", exit=1)["impact"] == "breaking"


def test_a_new_version_is_filled_before_it_is_current_and_the_old_one_stays(site):
    publish(site)
    shutil.rmtree(site.folder / "in")
    contract(site, KELVIN, version=2)
    assert "not filled yet" in site.cli("export", "canonical", exit=2)
    assert "25.00 to 298.15" in site.cli("replay")
    site.put("in/b.csv", "id,t\n2,32\n")
    site.run()
    assert site.rows("t") == [Decimal("273.15"), Decimal("298.15")]
    assert site.project.table(version=1)["t"].to_list() == [25]
    assert site.json("explain", "in/a.csv", 1, "--version", 1)["values"][1]["value"] == "25.00"
    assert site.json("explain", "in/a.csv", 1)["version"] == 2
    site.cli("replay", "--undo", exit=2)

    contract(site, source_unit="celsius")
    site.cli("replay", "--apply")
    assert site.rows("t") == [77]
    assert site.project.table(version=2).height == 2
    assert "does not reach version 2" in site.cli("run")


def test_a_version_that_fails_its_gates_does_not_become_current(site):
    publish(site)
    contract(site, KELVIN | {"range": [0, 100]}, version=2)
    assert "version 1 is still current" in site.cli("run", exit=1)
    assert not list(site.store.glob("hypernorm/v2/**/*.parquet"))


def test_a_new_version_keeps_the_ledger_and_the_winners_of_upserts(site):
    upsert = {"mode": "upsert", "record_key": ["id"]}
    publish(site, connector=upsert)
    for name, rows in {"b": "1,86", "c": "2,95", "d": "3,warm"}.items():
        site.put(f"in/{name}.csv", f"id,t\n{rows}\n")
    site.run(exit=1)
    site.cli("withdraw", "in/c.csv")
    contract(site, KELVIN, connector=upsert, version=2)
    site.cli("replay", "--apply")
    assert site.rows("id", "t") == [(1, Decimal("303.15"))]
    assert site.rows("status", table="ledger") == ["held", "published", "published", "withdrawn"]
    site.cli("withdraw", "in/b.csv")
    assert site.rows("t") == [Decimal("298.15")]


def test_rows_without_evidence_are_converted_into_a_new_version(site, expire):
    lenient = {"gates": {"max_quarantined_percent": 100}}
    contract(site, **lenient)
    site.put("in/a.csv", "id,t\n1,77\n2,warm\n")
    site.run()
    expire()
    contract(site, {"type": "float", "unit": "kelvin", "kind": "absolute"}, version=2, **lenient)
    assert "carried over" in site.cli("run")
    assert site.rows("id", "t") == [(1, 298.15)]
    assert site.rows("_row", table="quarantine") == [2]
    [value] = site.project.explain("in/a.csv", 1, "t").values
    assert (value.value, value.unit) == (298.15, "kelvin")
    assert value.steps[-1].what == "carried over from version 1"

    contract(site, RISE, version=3, **lenient)
    assert "would be null" in site.cli("run", exit=1)
    site.cli("replay", "--apply", "--force")
    assert site.rows("id", "t") == [(1, None)]


def test_a_version_only_goes_up(site):
    publish(site, version=3)
    contract(site, version=2)
    assert "only goes up" in site.cli("run", exit=2)


def test_a_renamed_contract_does_not_start_an_empty_table(site):
    publish(site)
    contract(site, name="readings")
    for command in ("run", "replay"):
        assert "name: hypernorm" in site.cli(command, exit=2)
    assert site.json("diff", exit=1)["differences"][0]["place"] == "name"

    contract(site)
    site.path.rename(site.folder / "readings.yaml")
    assert "name: hypernorm" in site.cli("run", "-c", "readings.yaml", exit=2)


def test_two_contracts_may_share_a_store(site):
    publish(site)
    shutil.copy(site.path, site.folder / "other.yaml")
    site.cli("run", "-c", "other.yaml")
    assert Project(site.folder / "other.yaml").table().height == 1


@pytest.mark.parametrize(
    "source", ["in/*", "in", {"url": "sqlite:///a.db", "query": "select * from t"}]
)
def test_a_renamed_connector_does_not_publish_its_records_again(site, source):
    with closing(sqlite3.connect(site.folder / "a.db")) as database:
        database.executescript("create table t as select 1 as id, 77 as t")
    publish(site, connector={"source": source, "mode": "snapshot"})
    site.path.write_text(site.path.read_text().replace("  x:", "  z:"))
    assert "counted twice" in site.cli("run", exit=2)
    assert "renamed to z" in site.cli("diff", exit=1)
    site.path.write_text(site.path.read_text() + "version: 2\n")
    site.run()
    assert site.rows("_connector") == ["z"]


def test_a_unit_of_ones_own_cannot_change_its_size(site):
    def write(size):
        units = {"units": {"pallet": {"equals": size}}}
        site.contract(
            {"n": {"type": "float", "unit": "pallet"}}, units, unit_declarations={"n": "t"}
        )

    write("750 kg")
    site.put("in/a.csv", "n\n3\n")
    site.run()
    write("0.75 t")
    site.run()
    site.project.expect(units={"n": "pallet"})
    write("500 kg")
    assert "version: 2" in site.cli("run", exit=2)


def test_a_consumer_states_what_it_expects(site):
    publish(site)
    project = site.project
    assert project.expect(1, units={"t": "°C"}, kinds={"t": "absolute"}).table().height == 1
    with pytest.raises(ExpectationError) as raised:
        project.expect(2, units={"t": "kelvin", "u": "kg", "id": "kg"}, kinds={"t": "delta"})
    for part in ("not 2", "not in kelvin", 'no field "u"', "no unit", "not delta"):
        assert part in str(raised.value)
    site.cli("export", "canonical", "--expect", "t=degC:absolute", "--expect-version", 1)
    site.cli("export", "canonical", "--to", "out.csv", "--expect", "t=kelvin", exit=1)
    assert not (site.folder / "out.csv").exists()

    # What is published counts, not what an edited contract claims.
    contract(site, KELVIN)
    with pytest.raises(ExpectationError):
        site.project.expect(units={"t": "kelvin"})


def test_pence_are_not_pounds_to_a_consumer(site):
    site.contract({"p": {"type": "integer", "unit": "GBp"}}, unit_declarations={"p": "GBp"})
    site.put("in/a.csv", "p\n1\n")
    site.run()
    site.project.expect(units={"p": "GBp"})
    with pytest.raises(ExpectationError):
        site.project.expect(units={"p": "GBP"})


def test_exports_carry_unit_kind_and_version(site):
    publish(site, RISE)
    contract(site, RISE | {"unit": "degF"}, version=2)
    site.run()
    for version, unit in ((1, b"celsius"), (2, b"fahrenheit")):
        site.cli("export", "canonical", "--to", "out.parquet", "--version", version)
        assert pyarrow.parquet.read_schema(site.folder / "out.parquet").field("t").metadata == {
            b"unit": unit,
            b"kind": b"delta",
            b"reference": b"ambient",
            b"version": str(version).encode(),
        }
