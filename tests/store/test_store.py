import json
import os
import shutil
import signal
import subprocess
import sys
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from hypernorm.store import journal, sweep

FIELDS = {
    "id": {"type": "string"},
    "at": {"type": "timestamp"},
    "w": {"type": "decimal", "places": 3, "unit": "kg"},
}
RULES = {"unit_declarations": {"w": "g"}, "gates": {"max_quarantined_percent": 50}}


def csv(*ids):
    return "id,at,w\n" + "".join(f"{one},2025-01-01T00:00:00Z,1500\n" for one in ids) + "z,,x\n"


def assert_delta_agrees(site, name="hypernorm"):
    for table in ("canonical", "quarantine"):
        ours = site.project.table(table).sort("_delivery", "_row")
        outside = pl.read_delta(str(site.store / name / "v1" / table))
        assert_frame_equal(outside.sort("_delivery", "_row"), ours, check_column_order=False)


def test_outside_readers_see_the_same_tables(site):
    site.contract(FIELDS, mode="upsert", record_key="id", **RULES)
    for name, ids in {"1": "ab", "2": "bc"}.items():
        site.put(f"in/{name}.csv", csv(*ids))
        site.run()
        assert_delta_agrees(site)
    site.cli("withdraw", "in/2.csv")
    assert_delta_agrees(site)
    assert site.rows("id", "w") == [("a", Decimal("1.5")), ("b", Decimal("1.5"))]
    shutil.rmtree(site.store / "hypernorm/v1/canonical/_delta_log")
    site.run()
    assert_delta_agrees(site)


def test_a_new_field_is_added_in_place_and_a_changed_unit_is_refused(site):
    site.contract(FIELDS, **RULES)
    site.put("in/1.csv", csv("a"))
    site.run()
    site.contract(FIELDS | {"site": {"type": "string"}}, constants={"site": "B"}, **RULES)
    site.put("in/2.csv", csv("b"))
    site.run()
    assert site.rows("id", "site") == [("a", None), ("b", "B")]
    assert_delta_agrees(site)
    site.contract(FIELDS | {"w": FIELDS["w"] | {"unit": "kilograms"}}, **RULES)
    site.run()
    site.contract(FIELDS | {"w": FIELDS["w"] | {"unit": "lb"}}, **RULES)
    for command in ("run", "check"):
        assert "version: 2" in site.cli(command, exit=2)


def test_a_newer_or_damaged_store_is_refused(site):
    site.contract(FIELDS, **RULES)
    for name in "123":
        site.put(f"in/{name}.csv", csv(name))
        site.run()
    receipt = site.store / "hypernorm/v1/receipts/0000000002.json"
    receipt.write_text("{")
    assert "0000000002.json" in site.cli("run", exit=1)
    receipt.unlink()
    assert "is missing" in site.cli("run", exit=1)
    (site.store / "store.json").write_text(json.dumps({"format": 2}))
    assert "Upgrade HyperNorm" in site.cli("run", exit=1)


def test_bundled_receipts_give_the_same_history(site, monkeypatch):
    monkeypatch.setattr(journal, "_BUNDLE", 2)
    site.contract(FIELDS, **RULES)
    for name in "12345":
        site.put(f"in/{name}.csv", csv(name))
        site.run()
    assert len(list(site.store.rglob("bundles/*"))) == 2
    assert site.rows("id") == list("12345")


def test_replaced_files_are_swept_after_their_grace(site, monkeypatch):
    site.contract(FIELDS, mode="upsert", record_key="id", **RULES)
    for name, ids in {"1": "ab", "2": "b"}.items():
        site.put(f"in/{name}.csv", csv(*ids))
        site.run()
    folder = site.store / "hypernorm/v1/canonical/_connector=x"
    assert len(list(folder.iterdir())) == 3
    monkeypatch.setattr(sweep, "GRACE_SECONDS", 0)
    site.run()
    assert len(list(folder.iterdir())) == 2
    assert_delta_agrees(site)


DYING = """
import itertools, os, sys
from hypernorm.cli import main
calls, real = itertools.count(1), os.fsync
os.fsync = lambda file: os.kill(os.getpid(), 9) if next(calls) == int(sys.argv[1]) else real(file)
sys.exit(main(sys.argv[2:]))
"""


def test_a_kill_at_any_step_shows_whole_deliveries_and_loses_nothing(site):
    site.contract(FIELDS, mode="upsert", record_key="id", **RULES)
    site.put("in/1.csv", csv("a", "b"))
    site.run()
    before = site.rows("id", "_row")
    site.put("in/2.csv", csv("b", "c"))
    after = [("a", 1), ("b", 1), ("c", 2)]
    shutil.copytree(site.store, saved := site.folder / "saved")
    for step in range(1, 40):
        status = subprocess.run([sys.executable, "-c", DYING, str(step), "run"]).returncode
        assert site.rows("id", "_row") in (before, after)
        site.run()
        assert site.rows("id", "_row") == after
        assert_delta_agrees(site)
        if status == 0:
            break
        assert status == -signal.SIGKILL
        shutil.rmtree(site.store)
        shutil.copytree(saved, site.store)
    assert 5 < step < 39


def test_racing_runs_publish_each_delivery_once(site):
    site.contract(FIELDS, mode="snapshot", **RULES)
    for number in range(8):
        site.put(f"in/{number}.csv", csv(f"s{number}"))
    command = [sys.executable, "-m", "hypernorm", "run"]
    racers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert site.rows("id") == ["s7"]
    assert site.rows("sequence", table="ledger") == list(range(1, 9))
    assert_delta_agrees(site)


@pytest.mark.parametrize("failing", range(1, 12, 2))
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(site, monkeypatch, failing):
    site.contract(FIELDS, **RULES)
    site.put("in/1.csv", csv("a"))
    calls, real = iter(range(1, 999)), os.fsync

    def full(file):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        real(file)

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left on device" in site.cli("run", exit=1)
    site.run()
    assert site.rows("id") == ["a"]
