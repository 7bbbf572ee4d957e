"""Resolves three real records of Seattle's weather by date, through the command line.

    python .ci/check_seattle.py SHARED_DIR

The files in SHARED_DIR/data/weather give tenths of a degree Celsius, Celsius and Fahrenheit.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

TOLERANCE = 0.3
FIELDS = ("high", "low")


def contract(weather: Path, unit_of_538: str) -> dict:
    def connector(file: str, columns: str, unit: object, **more: object) -> dict:
        return {
            "source": str(weather / file),
            "field_mappings": dict(zip(columns.split(), ("day", *FIELDS, "city"), strict=False)),
            "unit_declarations": dict.fromkeys(FIELDS, unit),
            **more,
        }

    seattle = {"city": "Seattle"}
    reading = {"type": "float", "unit": "celsius", "kind": "absolute", "tolerance": TOLERANCE}
    return {
        # One of the files also holds New York.
        "key": ["city", "day"],
        "canonical_fields": {
            "city": {"type": "string"},
            "day": {"type": "date"},
            **dict.fromkeys(FIELDS, reading),
        },
        "connectors": {
            "noaa": connector(
                "seattle_noaa_ghcn_2014.csv",
                "DATE TMAX TMIN",
                {"unit": "celsius", "factor": 0.1},
                constants=seattle,
                date_formats={"day": "%Y%m%d"},
                null_values=[-9999],
            ),
            "vega": connector(
                "seattle_newyork_vega.csv", "date temp_max temp_min location", "celsius"
            ),
            "five38": connector(
                "seattle_538_KSEA.csv",
                "date actual_max_temp actual_min_temp",
                unit_of_538,
                constants=seattle,
                date_formats={"day": "%Y-%m-%d"},
            ),
        },
    }


def hypernorm(folder: Path, *words: str) -> str:
    call = [sys.executable, "-m", "hypernorm", *words]
    environment = os.environ | {"HYPERNORM_OFFLINE": "1"}
    done = subprocess.run(call, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 1) or not done.stdout:
        raise SystemExit(f"hypernorm {' '.join(words)}: {done.stderr}\n0 passed, 1 failed")
    return done.stdout


def resolved(folder: Path, weather: Path, unit_of_538: str) -> dict:
    folder.mkdir()
    (folder / "hypernorm.yaml").write_text(json.dumps(contract(weather, unit_of_538)))
    for delivery in json.loads(hypernorm(folder, "run", "--json"))["deliveries"]:
        # A wrong unit may be held, and this is about what `resolve` says once it is published.
        if delivery["status"] == "held" and unit_of_538 != "fahrenheit":
            hypernorm(folder, "approve", delivery["delivery"])
    return json.loads(hypernorm(folder, "resolve", "--json"))


def seattle_rows(folder: Path, table: str) -> list[dict[str, str]]:
    rows = csv.DictReader(hypernorm(folder, "export", table).splitlines())
    return [row for row in rows if row["city"] == "Seattle"]


def checks(weather: Path, scratch: Path) -> Iterator[tuple[str, bool]]:
    report = resolved(folder := scratch / "right", weather, "fahrenheit")
    by_day: dict[str, list[dict[str, str]]] = {}
    for row in seattle_rows(folder, "canonical"):
        by_day.setdefault(row["day"], []).append(row)
    days = {row["day"]: row for row in seattle_rows(folder, "resolved")}
    yield f"one row for each day of 2012 to 2015: {len(days)}", len(days) == 1461
    shared = sum(len(rows) == 3 for rows in by_day.values())
    yield f"all three files have July to December 2014: {shared} days", shared == 184
    for field in FIELDS:
        readings = [[float(row[field]) for row in rows] for rows in by_day.values()]
        widest = max(max(values) - min(values) for values in readings)
        yield f"{field}: the widest gap is {widest:.3f} °C", widest <= TOLERANCE
        yield f"{field}: every day has a value", all(row[field] for row in days.values())
    yield "no conflict and no steady gap", not report["fields"] and not report["steady_gaps"]
    high = days["2014-07-01"]["high"]
    yield f"1 July 2014 was 94 °F: {high} °C", abs(float(high or 0) - 34.4) < 0.1

    gaps = resolved(scratch / "wrong", weather, "celsius")["steady_gaps"]
    named = [gap["causes"] for gap in gaps] == [["five38 sends fahrenheit, taken for celsius"]] * 4
    yield "Fahrenheit declared as Celsius is named, against both other files", named


def main() -> int:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        results = list(checks(Path(sys.argv[1]).resolve() / "data" / "weather", Path(scratch)))
    for text, passed in results:
        print("ok  " if passed else "FAIL", text)
    failed = sum(not passed for _, passed in results)
    print(f"{len(results) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
