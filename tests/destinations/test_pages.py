"""The examples of the pages on destinations, scheduling and reading, run as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture
def weather(site):
    contract = blocks("destinations.md", "yaml")[0]
    site.path.write_text(re.sub(r"  warehouse:\n(    .*\n)+", "", contract))
    site.put("feeds/1.csv", "Station,TempF\nOslo,50\nRome,77\n")
    return contract


def test_the_destinations_page(site, weather, postgres, monkeypatch):
    site.path.write_text(weather)
    monkeypatch.setenv("DATABASE_URL", postgres.url)
    assert site.cli("run").endswith(blocks("destinations.md", "text")[0])
    rows = postgres.sql("SELECT station, temperature FROM vendors.weather_v1 ORDER BY 1")
    assert rows == [("Oslo", 10), ("Rome", 25)]
    for line in blocks("destinations.md", "sh")[0].splitlines():
        site.cli(*shlex.split(line)[1:])
    assert postgres.sql("SELECT count(*) FROM vendors.bad_rows") == [(0,)]


def test_every_reader_sees_only_published_rows(site, weather):
    site.put("feeds/2.csv", "Station,TempF\nCairo,95\n")
    site.run()
    site.cli("withdraw", "feeds/2.csv")
    names = {}
    for example in blocks("reading.md", "python"):
        exec(example, names)
        assert names.pop("warmest") == 25
    assert names["units"]["temperature"] == "celsius"
    assert names["canonical"].select("_connector").fetchall() == [("acme",)] * 2


def test_the_task_stays_red_while_a_delivery_is_held(site, weather):
    exec(blocks("scheduling.md", "python")[0], names := {})
    assert [names["take_deliveries"](site.path) for _ in range(2)] == [2, 0]
    site.put("feeds/2.csv", "Station,Other\nCairo,95\n")
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"feeds/2\.csv is held"):
            names["take_deliveries"](site.path)


def test_the_cron_script_is_silent_until_something_is_wrong(site, weather):
    script = site.put("run.sh", blocks("scheduling.md", "sh")[0])
    site.put("environment", f"PATH='{Path(sys.executable).parent}:{os.defpath}'\n")
    environment = os.environ | {"PATH": os.defpath}

    def tick():
        done = subprocess.run(["sh", script], cwd="/", env=environment, capture_output=True)
        return done.returncode, done.stdout + done.stderr

    assert tick() == (0, b"")
    site.put("feeds/2.csv", "Station,Other\nCairo,95\n")
    site.run(exit=1)
    status, printed = tick()
    assert status == 1
    assert b"feeds/2.csv" in printed
