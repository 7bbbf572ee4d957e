import os
import subprocess
import sys
from datetime import date
from fractions import Fraction

import pytest

from hypernorm.errors import RatesError
from hypernorm.rates import RatesUpdate, import_file

THURSDAY = {"2024-03-28": {"USD": "1.50", "GBP": "0.75"}}
DAILY_CSV = b"Date, USD, GBP, \r\n28 March 2024, 1.50, 0.75, \r\n"


@pytest.mark.parametrize("layout", ["history", "daily", "xml"])
@pytest.mark.parametrize("zipped", [False, True])
def test_each_of_the_ecbs_files(ecb, look_up, layout, zipped):
    content = {"history": ecb.csv(THURSDAY), "daily": DAILY_CSV, "xml": ecb.xml(THURSDAY)}[layout]
    assert ecb.load(ecb.zipped(content) if zipped else content) == RatesUpdate(1, date(2024, 3, 28))
    assert look_up(ecb.book(), "GBP USD", "2024-03-28")["outcome"] == 2


def test_only_news_is_saved(ecb, look_up):
    known = {"2024-03-27": {"USD": "1.2500", "GBP": "0.8"}}
    assert ecb.load(known) == RatesUpdate(0, date(2024, 3, 27))
    assert not ecb.folder.exists()
    assert ecb.book().summary().newest_from == ecb.history_file

    ecb.load(THURSDAY)
    assert ecb.load(known | {"2024-03-26": {"USD": "1.2", "GBP": "0.85"}}).days_added == 0
    assert list(ecb.saved().values()) == [
        b"Date,GBP,USD,\n2024-03-28,0.75,1.50,\n2024-03-26,N/A,1.2,\n"
    ]
    assert look_up(ecb.book(), "GBP USD", "2024-03-26")["outcome"] == Fraction(120, 85)
    summary = ecb.book().summary()
    assert (summary.first_ecb_day, summary.last_ecb_day) == (date(2024, 3, 26), date(2024, 3, 28))
    assert (summary.newest_from, summary.currencies) == (ecb.folder, ("GBP", "USD"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not an ECB file"),
        (b"\xff\xfeD\x00", "not UTF-8"),
        (b"Date,USD,\n", "no rates"),
        (b"Date,USD\n2024-04-02,1.0", "cut off"),
        (b"Date,USD,\n2024-04-02,1.5,\n2024-04-02,1.6,\n", ":3: USD has two different"),
        (b"<html><body>Busy<br></body></html>", "web page"),
        (b'<!DOCTYPE a [<!ENTITY r "1.5">]><a>&r;</a>', "DOCTYPE"),
        (b"<Cube currency='USD' rate='1'/>", "outside any day"),
        ({"2999-01-04": {"USD": "1.5"}}, "future"),
        ({"1990-01-04": {"USD": "1.5"}}, "before"),
        ({"2024-04-31": {"USD": "1.5"}}, "not a date"),
        ({"2024-04-02": {"US,D": "1.5"}}, "not a currency"),
        *(({"2024-04-02": {"USD": rate}}, "positive") for rate in ("0.0", "-1", "NaN", "")),
    ],
)
def test_a_bad_file_changes_nothing(ecb, content, words):
    ecb.load(THURSDAY)
    before = ecb.saved()
    with pytest.raises(RatesError, match=words):
        ecb.load(content)
    assert ecb.saved() == before


def test_a_file_cut_off_anywhere_is_refused(ecb):
    for whole in (DAILY_CSV.rstrip(), ecb.xml(THURSDAY), ecb.zipped(DAILY_CSV)):
        for length in range(len(whole)):
            with pytest.raises(RatesError):
                ecb.load(whole[:length])


def test_a_failed_write_changes_nothing(ecb, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    ecb.load(THURSDAY)
    before = ecb.saved()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(RatesError, match="No space"):
        ecb.load({"2024-04-02": {"USD": "1.5"}})
    assert ecb.saved() == before


def test_unusable_paths_are_named(ecb):
    with pytest.raises(RatesError, match=r"absent\.zip: cannot be read"):
        import_file(ecb.folder, ecb.scratch / "absent.zip")
    ecb.load(THURSDAY)
    (saved,) = ecb.folder.iterdir()
    with pytest.raises(RatesError, match="Check that it is a folder"):
        import_file(saved, saved)
    saved.write_bytes(b"Date,USD,\n2024-03-28,0,\n")
    with pytest.raises(RatesError, match=rf"{saved.name}:2: .*Remove this file"):
        ecb.book().summary()


IMPORTER = """
import sys
from pathlib import Path
from hypernorm.rates import bundled, import_file

history, folder, *files = map(Path, sys.argv[1:])
bundled.history_zip = lambda: history
print(flush=True)
sys.stdin.read()
for file in files:
    import_file(folder, file)
"""


def test_racing_processes_lose_no_day(ecb, look_up):
    days = [date(2024, month, day) for month in (6, 7, 8) for day in range(1, 31)]
    days = [day for day in days if day.weekday() < 5]
    files = [ecb.scratch / f"{day}.xml" for day in days]
    for day, file in zip(days, files, strict=True):
        file.write_bytes(ecb.xml({day: {"USD": "1.5"}}))
    command = [sys.executable, "-c", IMPORTER, ecb.history_file, ecb.folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([*command, *files[0::2]], **pipes) as one,
        subprocess.Popen([*command, *files[1::2]], **pipes) as other,
    ):
        for racer in (one, other):
            racer.stdout.readline()
        for racer in (one, other):
            racer.stdin.close()
    assert (one.returncode, other.returncode) == (0, 0)
    book = ecb.book()
    assert [look_up(book, "EUR USD", day)["rate_day"] for day in days] == days
