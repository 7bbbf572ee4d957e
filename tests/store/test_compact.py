import json
import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from hypernorm.store import merging, sweep
from hypernorm.store.draft import Draft
from hypernorm.store.partition import Partition
from hypernorm.store.receipts import DataFile


def test_small_files_become_one_and_no_row_changes(weights, monkeypatch):
    weights.declare()
    weights.publish("ab", "c")
    weights.declare(fields={"site": {"type": "string"}}, constants={"site": "B"})
    weights.publish("d")
    before = {name: weights.project.table(name) for name in ("canonical", "quarantine", "ledger")}
    queries = [weights.project.scan(), pl.scan_delta(str(weights.files("v1/canonical")[0]))]
    done = weights.json("compact")
    assert (done["files_before"], done["files_after"], done["files_deleted"]) == (6, 2, 0)
    for name, rows in before.items():
        assert_frame_equal(weights.project.table(name), rows)
    assert [sorted(query.collect()["id"]) for query in queries] == [list("abcd")] * 2
    lines = weights.files("v1/canonical/_delta_log/*.json")[-1].read_text().splitlines()
    actions = [action for line in lines for action in json.loads(line).values()]
    assert [one["dataChange"] for one in actions if "dataChange" in one] == [False] * 4
    monkeypatch.setattr(sweep, "GRACE_SECONDS", 0)
    assert "nothing to merge.\nDeleted 6 files" in weights.cli("compact")
    weights.assert_whole()
    assert {one["status"] for one in weights.json("run")["deliveries"]} == {"skipped"}


@pytest.mark.parametrize(
    ("mode", "after_withdrawal", "at_the_end"),
    [
        ("append", "a1 b1 b2 c2", "a1 a4 b1 b2 c2 d4"),
        ("snapshot", "b2 c2", "a4 d4"),
        ("upsert", "a1 b2 c2", "a4 b2 c2 d4"),
    ],
)
def test_decisions_and_replays_work_on_merged_files(weights, mode, after_withdrawal, at_the_end):
    weights.declare(mode)
    weights.publish("ab", "bc", "ac")
    weights.cli("compact")
    weights.cli("withdraw", "in/3.csv")
    assert weights.rows() == after_withdrawal
    weights.publish("ad")
    weights.declare(mode, unit_declarations={"w": "kg"})
    weights.cli("replay", "--apply", "--force")
    weights.cli("compact")
    assert weights.table()["w"].min() > 1000
    weights.cli("replay", "--undo")
    assert weights.rows() == at_the_end
    weights.assert_whole()


def test_expiry_reaches_merged_files_and_those_that_they_replaced(weights):
    weights.declare(retain="30d")
    weights.publish("a", "b")
    query = weights.project.scan("quarantine")
    weights.cli("compact")
    assert query.collect().height == 2
    weights.declare(retain="0s")
    weights.cli("run")
    (file,) = weights.files("v1/quarantine/*/*.parquet")
    assert pl.read_parquet(file)["raw"].to_list() == [None, None]
    weights.assert_whole()


def test_the_resolved_tables_stay_current(weights):
    weights.declare("append", top={"key": ["id"]})
    weights.publish("ab", "c")
    weights.cli("compact")
    assert weights.json("resolve")["is_new"] is False
    assert sorted(weights.outside("resolved")["id"]) == list("abc")


@pytest.mark.parametrize(("step", "rival"), [("merge", "run"), ("publish_staged", "compact")])
def test_a_run_and_a_compaction_overtake_each_other(weights, monkeypatch, step, rival):
    weights.declare("upsert")
    weights.publish("ab", "c")
    weights.put(3, "ad", 1003)
    original = getattr(Draft, step)

    def overtaken(*arguments):
        original(*arguments)
        monkeypatch.setattr(Draft, step, original)
        getattr(weights.project, rival)()

    monkeypatch.setattr(Draft, step, overtaken)
    weights.cli("run" if rival == "compact" else "compact")
    assert getattr(Draft, step) is original
    assert weights.rows() == "a3 b1 c2 d3"
    weights.assert_whole()


def test_a_run_whose_files_the_winner_has_swept_starts_again(weights, monkeypatch):
    weights.declare("upsert")
    weights.put(1, "aab", 1001)
    read = Partition.read

    def overtaken(*arguments):
        monkeypatch.setattr(Partition, "read", read)
        weights.project.run()
        return read(*arguments)

    monkeypatch.setattr(Partition, "read", overtaken)
    weights.cli("run")
    assert Partition.read is read
    assert weights.rows() == "a1 b1"


def test_only_what_no_job_can_commit_is_deleted(weights, monkeypatch):
    weights.declare()
    weights.publish("a")
    (folder,), (raw,) = weights.files("v1/canonical/_connector=x"), weights.files("raw")
    overtaken, foreign = folder / "part-0000000000-aa.parquet", folder / "part-mine.parquet"
    in_work = [folder / "part-0000000001-bb.parquet", raw / ("c" * 64), raw / ".unfinished-d"]
    for path in (overtaken, foreign, *in_work):
        path.touch()
    assert weights.json("compact")["files_deleted"] == 1
    assert not overtaken.exists()
    monkeypatch.setattr(sweep, "GRACE_SECONDS", -1)
    monkeypatch.setattr(sweep, "UNFINISHED_SECONDS", -1)
    assert weights.json("compact")["files_deleted"] == 3
    assert [path for path in (foreign, *in_work) if path.exists()] == [foreign]
    weights.assert_whole()


def test_groups_are_bounded_and_leave_at_most_one_small_file():
    draw, full = random.Random(1), 8 << 20
    for _ in range(200):
        sizes = [int(2 ** draw.uniform(10, 25)) for _ in range(draw.randrange(30))]
        files = [DataFile("canonical", str(n), 1, size, "", ()) for n, size in enumerate(sizes)]
        groups = list(merging.groups_to_merge(files, 1))
        assert all(len(g) > 1 and sum(one.size for one in g) < 1.5 * full for g in groups)
        merged, small = (
            [one for g in groups for one in g],
            [one for one in files if one.size < full / 2],
        )
        assert merged in (small, small[:-1])
