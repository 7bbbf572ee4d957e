"""A store in a bucket, against moto's server."""

import gc
import hashlib
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from hypernorm import Project
from hypernorm.errors import StoreError, UsageError
from hypernorm.places import bucket, place_at

RECEIPT = r"PUT .*/receipts/0000000001.json"


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("temporary")))
    return folder


def test_every_command_gives_the_rows_that_it_gives_on_a_disk(site, s3, temporary):
    site.cli("init", ".", "--example")
    stores = [str(site.folder / "local"), f"{s3.url}/a/b/"]
    rates = site.put("rates.csv", "Date,USD,\n2024-03-28,1.5,\n")
    for store in stores:
        site.cli("run", "--store", store)
        first = Project(site.path, store).table().sort("_delivery", "_row").row(0, named=True)
        source = Project(site.path, store).table("ledger")["source"].min()
        for words in (
            ["check"],
            ["status"],
            ["report"],
            ["diff"],
            ["explain", first["_delivery"], first["_row"]],
            ["infer", source],
            ["withdraw", source],
            ["approve", source],
            ["replay", "--apply"],
            ["compact"],
            ["verify"],
            ["export", "canonical", "--to", "out.parquet"],
            ["rates", "import", rates],
        ):
            site.cli(*words, "--store", store)
        assert "1.5" in site.cli("rates", "show", "EUR", "USD", "--on=2024-03-28", "--store", store)
    for table in ("canonical", "quarantine"):
        local, remote = (Project(site.path, store).table(table) for store in stores)
        assert local.height
        assert_frame_equal(local, remote, check_row_order=False)
    assert not site.store.exists()
    assert not list(site.folder.glob("s3*"))
    gc.collect()
    assert not list(temporary.iterdir())
    assert not any(b"dummy-" in s3.get(key) for key in s3.keys())  # noqa: SIM118


def test_outside_readers_follow_snapshots_resolving_and_a_new_version(weights_on_s3):
    weights = weights_on_s3
    weights.declare("snapshot", top={"key": ["id"]})
    weights.publish("ab", "bc")
    weights.cli("withdraw", "in/2.csv")
    weights.assert_whole()
    assert sorted(weights.outside("resolved")["id"]) == ["a", "b"]
    grams = {"w": weights.fields["w"] | {"unit": "g"}}
    weights.declare("snapshot", fields=grams, top={"version": 2})
    weights.cli("run")
    assert pl.read_delta(f"{weights.store}/hypernorm/v2/canonical")["w"].to_list() == [1001] * 2


def test_racing_runs_publish_each_delivery_once(weights_on_s3):
    weights = weights_on_s3
    weights.declare("snapshot")
    for number in range(1, 4):
        weights.put(number, "s", 1000 + number)
    command = [sys.executable, "-m", "hypernorm", "run", "--store", weights.store]
    racers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert weights.rows() == "s3"
    assert weights.project.table("ledger")["sequence"].to_list() == [1, 2, 3]
    weights.assert_whole()


@pytest.mark.parametrize(
    ("request_", "status", "code", "carried_out", "exit"),
    [
        (RECEIPT, 409, "ConditionalRequestConflict", False, 0),
        # The first attempt lands and its answer is lost, so the second is refused.
        (RECEIPT, 500, "InternalError", True, 0),
        (RECEIPT, 403, "AccessDenied", True, 1),
        (r"PUT .*\.parquet", 403, "AccessDenied", False, 1),
        (r"PUT .*/_delta_log/", 403, "AccessDenied", False, 1),
    ],
)
def test_a_failed_request_loses_and_doubles_nothing(
    weights_on_s3, s3, request_, status, code, carried_out, exit
):
    weights = weights_on_s3
    weights.declare()
    weights.put(1, "a", 1001)
    s3.fail(request_, status, code, times=99 if exit else 1, carried_out=carried_out)
    said = weights.cli("run", exit=exit)
    assert ("AccessDenied" in said and "dummy-" not in said) if exit else "published" in said
    s3.fail(".", 500, "", times=0)
    weights.cli("run")
    assert weights.outside()["id"].to_list() == ["a"]
    assert weights.project.verify().ok


def test_a_server_that_ignores_the_condition_is_refused(weights_on_s3, s3):
    weights_on_s3.declare()
    weights_on_s3.put(1, "a")
    s3.fail(r"PUT .*\.unfinished-", 200, "", times=2)
    assert "ignores If-None-Match" in weights_on_s3.cli("run", exit=1)
    assert s3.keys() == []


def test_a_missing_bucket_or_missing_keys_are_named(weights_on_s3, s3, monkeypatch):
    weights_on_s3.declare()
    weights_on_s3.store = f"{s3.url}-absent/x"
    assert "NoSuchBucket" in weights_on_s3.cli("status", exit=1)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "Unable to locate credentials" in weights_on_s3.cli("run", exit=1)


def test_damage_in_a_bucket_is_named_and_mended(weights_on_s3, s3):
    weights = weights_on_s3
    weights.declare()
    weights.publish("a")
    s3.delete(*s3.keys("teams/a/hypernorm/v1/canonical/_connector"))
    s3.put(*s3.keys("teams/a/hypernorm/raw/"), b"other")
    with pytest.raises(StoreError, match="`hypernorm verify`"):
        weights.rows()
    assert [one.code for one in weights.project.verify(mend=True).mended] == ["raw", "data"]
    assert weights.rows() == "a1"


def test_an_idle_run_only_reads(weights_on_s3, s3):
    weights_on_s3.declare()
    weights_on_s3.publish("a")
    s3.requests()
    weights_on_s3.cli("run")
    assert {request.split()[0] for request in s3.requests()} <= {"GET", "HEAD"}


def test_large_files_go_up_in_parts_and_local_copies_are_bounded(s3, monkeypatch, temporary):
    monkeypatch.setattr(bucket, "_PART_BYTES", 5 << 20)
    monkeypatch.setattr(bucket, "_SPARE_COPY_BYTES", 1)
    view, large = place_at(f"{s3.url}/raw").local_view(), random.Random(1).randbytes(6 << 20)
    for number, content in enumerate([large, *[b"xx"] * 5]):
        with view.scratch() as scratch:
            scratch.write_bytes(content)
            view.keep(scratch, str(number))
    assert sum("partNumber" in request for request in s3.requests()) == 2
    assert sorted(path.name for path in temporary.glob("*/*")) == list("2345")
    assert hashlib.sha256(view.path("0").read_bytes()).digest() == hashlib.sha256(large).digest()


@pytest.mark.parametrize(
    "store", ["gs://b/x", "s3://", "s3://key:hunter2@b/x", "s3://b/a/../c", Path("s3://b/x")]
)
def test_other_urls_are_refused_and_not_repeated(weights, site, store):
    weights.declare()
    with pytest.raises(UsageError, match="s3://bucket/prefix") as raised:
        Project(site.path, store)
    assert "hunter2" not in str(raised.value)
