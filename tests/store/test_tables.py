"""The tables as outside readers see them, and the receipts behind them."""

import shutil

import polars as pl
import pytest
from deltalake import DeltaTable

from hypernorm.store import journal, sweep


def test_outside_readers_see_the_same_tables(weights):
    weights.declare("upsert")
    for ids in ("ab", "bc"):
        weights.publish(ids)
        weights.assert_whole()
    weights.cli("withdraw", "in/2.csv")
    weights.assert_whole()
    assert weights.rows() == "a1 b1"
    shutil.rmtree(weights.files("v1/canonical/_delta_log")[0])
    weights.cli("run")
    weights.assert_whole()


def test_a_log_that_has_gone_astray_comes_right(weights):
    weights.declare()
    weights.publish("a")
    DeltaTable(weights.files("v1/canonical")[0]).delete()
    assert weights.outside().is_empty()
    weights.cli("run")
    assert weights.outside()["id"].to_list() == ["a"]


def test_a_backup_whose_receipts_are_older_than_its_logs_goes_on_after_mending(weights):
    weights.declare()
    weights.publish("a", "b")
    for path in (*weights.files("v1/latest.json"), *weights.files("v1/receipts/*2.json")):
        path.unlink()
    (weights.site.folder / "in/2.csv").unlink()
    assert "show receipt 2, which is not there" in weights.cli("run", exit=1)
    weights.cli("verify", "--mend")
    assert weights.rows() == "a1"
    weights.assert_whole()


@pytest.mark.parametrize("folder", ["my store", "50%25 #1?", "größe[1]*"])
def test_odd_names_of_the_store_and_the_connector(weights, site, folder):
    weights.store = site.folder / folder
    connector = {"source": "in/*", "mode": "snapshot", "field_mappings": {"id": "id"}}
    site.write_contract(
        {"canonical_fields": {"id": {"type": "string"}}, "connectors": {"müller.2": connector}}
    )
    weights.publish("a", "b")
    assert sorted(weights.project.table()["id"]) == ["b", "z2"]
    assert weights.project.verify().notes == ()
    log = DeltaTable(weights.store / "hypernorm/v1/canonical")
    assert pl.DataFrame(log.get_add_actions())["num_records"].to_list() == [2]


def test_a_new_field_is_added_in_place_and_a_changed_unit_is_refused(weights, site):
    weights.declare()
    weights.publish("a")
    weights.declare(fields={"site": {"type": "string"}}, constants={"site": "B"})
    weights.publish("b")
    assert site.rows("id", "site") == [("a", None), ("b", "B")]
    weights.assert_whole()
    weights.declare(fields={"w": weights.fields["w"] | {"unit": "kilograms"}})
    weights.cli("run")
    weights.declare(fields={"w": weights.fields["w"] | {"unit": "lb"}})
    for command in ("run", "check"):
        assert "version: 2" in weights.cli(command, exit=2)


def test_a_renamed_contract_does_not_read_as_an_empty_table(weights):
    weights.declare()
    weights.publish("a")
    weights.declare(top={"name": "other"})
    assert "It has: hypernorm." in weights.cli("export", "canonical", exit=2)


def test_an_empty_name_is_no_store(weights):
    weights.declare()
    weights.store = ""
    assert "unset variable" in weights.cli("run", exit=2)


def test_bundles_and_receipts_stand_in_for_each_other(weights, monkeypatch):
    monkeypatch.setattr(journal, "_BUNDLE", 2)
    weights.declare()
    weights.publish(*"abcdefg")
    missing, damaged, _ = bundles = weights.files("v1/bundles/*")
    kept = {path: path.read_bytes() for path in [*bundles, *weights.files("v1/receipts/*")]}
    missing.unlink()
    damaged.write_bytes(kept[damaged][:-9])
    weights.files("v1/receipts/*5.json")[0].unlink()
    assert weights.rows() == "a1 b2 c3 d4 e5 f6 g7"
    assert [one.code for one in weights.project.verify(mend=True).mended] == ["receipt_copy"] * 2
    weights.cli("compact")
    assert {path: path.read_bytes() for path in kept} == kept


def test_replaced_files_are_swept_after_their_grace(weights, monkeypatch):
    weights.declare("upsert")
    weights.publish("ab", "b")
    assert len(weights.files("v1/canonical/*/*.parquet")) == 3
    monkeypatch.setattr(sweep, "GRACE_SECONDS", 0)
    weights.cli("run")
    assert len(weights.files("v1/canonical/*/*.parquet")) == 2
    weights.assert_whole()
