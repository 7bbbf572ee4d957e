import shutil
import subprocess
import sys
from collections import Counter

import polars as pl
import pytest

from hypernorm import Project

# Kills `replay --apply` before its first change to the disk, then before its second, and so on,
# each time in a new copy of the store. Forking spares each victim the imports.
KILLER = """
import itertools, os, shutil, signal, sys
import deltalake, hypernorm.cli.history, hypernorm.workflows.replay
from hypernorm.cli import main

def die_at(step):
    steps = itertools.count(1)
    def dying(function):
        def wrapped(*arguments, **options):
            # Syncing a folder changes nothing that a kill could show.
            is_folder = function.__name__ == "fsync" and os.path.isdir(arguments[0])
            if not is_folder and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)
        return wrapped
    for name in ("fsync", "link", "replace", "rename", "unlink"):
        setattr(os, name, dying(getattr(os, name)))
    table = deltalake.DeltaTable
    table.create_write_transaction = dying(table.create_write_transaction)

for step in itertools.count(1):
    shutil.copytree(".hypernorm", store := f"killed/{step:03}")
    if os.fork() == 0:
        die_at(step)
        os._exit(main(["replay", "--apply", "--store", store]))
    status = os.waitstatus_to_exitcode(os.wait()[1])
    if status != -signal.SIGKILL:
        sys.exit(status)
"""
OLD = [("a", 3.785411784), ("b", 7.570823568)]
NEW = [("a", 4.54609), ("b", 9.09218)]


def write(site, gallons, version):
    rules = {"field_mappings": {"v": "v"}, "unit_declarations": {"v": gallons}}
    site.write_contract(
        {
            "version": version,
            "canonical_fields": {"v": {"type": "float", "unit": "L"}},
            "connectors": {name: {"source": f"in/{name}.csv", **rules} for name in "ab"},
        }
    )


def listing(store):
    return frozenset(Counter(path.parent.relative_to(store) for path in store.rglob("*")).items())


def rows(frame):
    return sorted(frame.select("_connector", "v").rows())


@pytest.mark.parametrize("version", [1, 2])
def test_a_kill_at_any_step_leaves_all_old_rows_or_all_new_ones(site, version):
    write(site, "gallons_us", 1)
    site.put("in/a.csv", "v\n1\n")
    site.put("in/b.csv", "v\n2\n")
    site.run()
    shutil.rmtree(site.folder / "in")
    write(site, "gallons_uk", version)
    subprocess.run([sys.executable, "-c", KILLER], check=True, capture_output=True, timeout=300)

    # Several steps leave the same files.
    stores = {listing(store): store for store in sorted((site.folder / "killed").iterdir())}
    seen = []
    for store in sorted(stores.values()):
        project, newest = Project(site.path, store), store / f"hypernorm/v{version}"
        is_current = version == 1 or any(newest.glob("receipts/0*.json"))
        seen.append(rows(project.table(version=version if is_current else 1)))
        assert rows(pl.read_delta(str(store / "hypernorm/v1/canonical"))) in (OLD, NEW)
        assert project.replay(apply=True).applied == (seen[-1] == OLD)
        assert rows(project.table()) == rows(pl.read_delta(str(newest / "canonical"))) == NEW
    assert seen == [OLD] * seen.count(OLD) + [NEW] * seen.count(NEW)
    assert min(seen.count(OLD), seen.count(NEW)) >= 2
