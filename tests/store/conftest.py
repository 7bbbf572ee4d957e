import polars as pl
import pytest
from polars.testing import assert_frame_equal

from hypernorm import Project
from tests.servers.s3 import s3, s3_server  # noqa: F401

FIELDS = {
    "id": {"type": "string"},
    "at": {"type": "timestamp"},
    "w": {"type": "decimal", "places": 3, "unit": "kg"},
}
RULES = {"unit_declarations": {"w": "g"}, "gates": {"max_quarantined_percent": 50}}


class Weights:
    """A project whose every delivery has one row for each id, and one bad row."""

    fields = FIELDS

    def __init__(self, site):
        self.site = site
        self.store = site.store

    def declare(self, mode=None, fields=(), top=(), **connector):
        connector |= {"mode": mode} if mode else {}
        connector |= {"record_key": "id"} if mode == "upsert" else {}
        self.site.contract(FIELDS | dict(fields), top, **RULES | connector)

    def put(self, name, ids, grams=1500):
        rows = "".join(f"{one},2025-01-01T00:00:00Z,{grams}\n" for one in ids)
        return self.site.put(f"in/{name}.csv", f"id,at,w\n{rows}z{name},,x\n")

    def cli(self, *words, exit=0):
        return self.site.cli(*words, "--store", self.store, exit=exit)

    def json(self, *words, exit=0):
        return self.site.json(*words, "--store", self.store, exit=exit)

    def publish(self, *batches):
        """One run for each, as files 1, 2 and so on, whose weights are 1.001 kg, 1.002 kg..."""
        first = len(list(self.site.folder.glob("in/*"))) + 1
        for number, ids in enumerate(batches, first):
            self.put(number, ids, 1000 + number)
            self.cli("run")

    @property
    def project(self):
        return Project(self.site.path, self.store)

    def table(self, name="canonical"):
        return self.project.table(name).sort("_delivery", "_row")

    def rows(self):
        """As in "a1 b2": each row's id, and the number of the file that `publish` gave it in."""
        rows = sorted(self.project.table().select("id", "w").rows())
        return " ".join(f"{name}{int(weight * 1000) - 1000}" for name, weight in rows)

    def files(self, pattern):
        return sorted((self.store / "hypernorm").glob(pattern))

    def outside(self, table="canonical"):
        return pl.read_delta(f"{self.store}/hypernorm/v1/{table}")

    def assert_whole(self):
        found = self.project.verify()
        assert (found.problems, found.notes) == ((), ())
        for table in ("canonical", "quarantine"):
            outside = self.outside(table).sort("_delivery", "_row")
            assert_frame_equal(outside, self.table(table), check_column_order=False)


@pytest.fixture
def weights(site):
    return Weights(site)


@pytest.fixture
def weights_on_s3(weights, s3):  # noqa: F811
    weights.store = f"{s3.url}/teams/a"
    return weights
