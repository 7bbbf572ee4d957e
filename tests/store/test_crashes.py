"""Kills, full disks, read-only stores and races, on a disk."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from hypernorm.errors import StoreError
from hypernorm.store import delta

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

DYING = """
import os, sys
from hypernorm.cli import main
link = os.link
die = lambda *paths: (sys.argv[1] == "after" and link(*paths), os.kill(os.getpid(), 9))
os.link = lambda *paths: (die if "receipts" in str(paths[1]) else link)(*paths)
main(["run"])
"""

LIMITED = """
import resource, sys
from hypernorm.cli import main
for size in map(int, sys.argv[1:]):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    print(main(["run"]), file=sys.stderr)
"""


def states_during(weights, monkeypatch, command):
    """Copies of the store as a kill would leave it, before and after each step that writes."""
    copies, seen = [], set()

    def copy():
        # Unfinished files are in the copies too, but nothing reads them, so they are no step.
        files = frozenset(path for path in weights.store.rglob("[!.]*") if path.is_file())
        if files not in seen:
            seen.add(files)
            copies.append(shutil.copytree(weights.store, f"{weights.store}-{len(copies)}"))

    def watched(function):
        return lambda *arguments, **named: (copy(), function(*arguments, **named), copy())[1]

    with monkeypatch.context() as patch:
        for name in ("fsync", "link", "replace", "unlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        patch.setattr(delta, "bring_up_to_date", watched(delta.bring_up_to_date))
        weights.cli(*command)
    return copies


@pytest.mark.parametrize("command", ["run", "approve in/3.csv", "compact"])
def test_a_kill_at_any_step_shows_whole_deliveries_and_loses_nothing(weights, monkeypatch, command):
    weights.declare("upsert")
    weights.publish("ab", "c")
    before, after = "a1 b1 c2", "a1 b1 c2" if command == "compact" else "a1 b3 c2 d3"
    if command != "compact":
        weights.put(3, "bd", 1003)
    if command.startswith("approve"):
        weights.declare("upsert", gates={"max_quarantined_percent": 1})
        weights.cli("run", exit=1)
    states, seen = states_during(weights, monkeypatch, command.split()), set()
    assert len(states) > 5
    for state in states:
        weights.store = state
        seen.add(rows := weights.rows())
        assert sorted(weights.outside()["id"]) in (list("abc"), list("abcd"))
        assert weights.project.verify().ok
        is_approved = command.startswith("approve") and rows == after
        weights.cli(*(["run"] if is_approved else command.split()))
        assert weights.rows() == after
        weights.assert_whole()
    assert seen == {before, after}


@pytest.mark.parametrize(("moment", "rows"), [("before", "a1"), ("after", "a1 b2")])
def test_a_killed_process_leaves_no_data_file_behind(weights, moment, rows):
    weights.declare()
    weights.publish("a")
    weights.put(2, "b", 1002)
    assert subprocess.run([sys.executable, "-c", DYING, moment]).returncode == -signal.SIGKILL
    assert weights.rows() == rows
    weights.cli("run")
    assert weights.rows() == "a1 b2"
    assert len(weights.files("v1/canonical/*/*.parquet")) == 2
    weights.assert_whole()


def test_racing_runs_and_a_compaction_publish_each_delivery_once(weights, site):
    weights.declare("snapshot")
    weights.publish("a")
    for number in range(2, 9):
        weights.put(number, "s", 1000 + number)
    commands = [[sys.executable, "-m", "hypernorm", verb] for verb in ("run", "run", "compact")]
    racers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert weights.rows() == "s8"
    assert site.rows("sequence", table="ledger") == list(range(1, 9))
    weights.assert_whole()


def test_a_disk_that_fills_up_at_any_sync_loses_nothing(weights, monkeypatch):
    weights.declare()
    weights.put(1, "a", 1001)
    real = os.fsync
    for failing in range(1, 99, 3):
        weights.store, calls = weights.store.with_name(f"store-{failing}"), iter(range(1, 999))

        def full(file, calls=calls, failing=failing):
            if next(calls) >= failing:
                raise OSError(28, "No space left on device")
            real(file)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            try:
                weights.project.run()
                break
            except StoreError as error:
                message = str(error)
        assert "No space left on device. Nothing that was published is lost" in message
        weights.cli("run")
        assert weights.rows() == "a1"
        assert weights.project.verify().ok
    assert 10 < failing < 97


def test_writes_that_the_system_cuts_short_lose_nothing(weights):
    weights.declare()
    weights.publish("a")
    weights.put(2, "b", 1002)
    command = [sys.executable, "-B", "-c", LIMITED, "10", "500", "1500", "2500"]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    assert said.count("Check that the disk has room") == said.splitlines().count("1") >= 3, said
    weights.cli("run")
    assert weights.rows() == "a1 b2"
    weights.assert_whole()


def test_a_read_only_store_can_be_read_and_refuses_writes_clearly(weights):
    weights.declare()
    weights.publish("a", "b")
    # Permissions do not bind root, unless it gives up its power to override them.
    plain = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if plain and not shutil.which("setpriv"):
        pytest.skip("needs another user than root, or setpriv")
    script = (
        "import sys; from hypernorm.cli import main\n"
        "print([main(words.split()) for words in sys.argv[1:]])"
    )
    reading = ["status", "verify", "export canonical", "replay"]
    writing = ["run", "compact", "withdraw in/1.csv"]
    weights.put(3, "c", 1003)
    subprocess.run(["chmod", "-R", "a-w", weights.store], check=True)
    command = [*plain, sys.executable, "-c", script, *reading, *writing]
    done = subprocess.run(command, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", weights.store], check=True)
    assert done.stdout.endswith("[0, 0, 0, 0, 1, 1, 1]\n"), done.stderr
    assert done.stderr.count("Permission denied") == done.stderr.count("is writable") == 3
    weights.cli("run")
    assert weights.rows() == "a1 b2 c3"
