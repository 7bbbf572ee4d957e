import json
import threading
import uuid
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

CELSIUS = {"type": "float", "unit": "celsius", "kind": "absolute"}
FIELDS = {
    "id": {"type": "string"},
    "day": {"type": "date"},
    "price": {"type": "decimal", "unit": "usd"},
    "inside": CELSIUS,
    "outside": CELSIUS,
    "rise": CELSIUS | {"kind": "delta", "reference": "outside", "derive": "inside - outside"},
}
RULES = {
    "field_mappings": {"Nr": "id", "Preis": "price", "Ti": "inside", "To": "outside"},
    "templates": {"day": "{Y}-{MD}"},
    "unit_declarations": {"price": {"from_field": "Ccy"}, "inside": "F", "outside": "F"},
    "keep": ["Note"],
}
CSV = "Nr,Y,MD,Preis,Ccy,Ti,To,Note\nprivate,2024,01-15,1,EUR,70,50,x\n"


def events(site):
    return [json.loads(line) for line in (site.folder / "events.jsonl").read_text().splitlines()]


def kinds(found):
    return [(event["job"]["name"], event["eventType"]) for event in found]


def origins(dataset):
    return {
        name: {one["field"]: one["transformations"][0]["subtype"] for one in field["inputFields"]}
        for name, field in dataset["facets"]["columnLineage"]["fields"].items()
    }


def test_each_column_is_traced_to_the_vendors_columns(site):
    site.contract(FIELDS, {"openlineage": "events.jsonl"}, **RULES)
    site.put("in/a.csv", CSV)
    site.run()
    start, end = events(site)
    assert kinds([start, end]) == [("hypernorm", "START"), ("hypernorm", "COMPLETE")]
    assert uuid.UUID(start["run"]["runId"]) == uuid.UUID(end["run"]["runId"])
    (source,), canonical = end["inputs"], end["outputs"][0]
    assert (source["namespace"], source["name"]) == ("file", f"{site.folder}/in/*")
    assert canonical["name"] == f"{site.store}/hypernorm/v1/canonical"
    assert canonical["outputFacets"]["outputStatistics"]["rowCount"] == 1
    converted, decides = "TRANSFORMATION", "CONDITIONAL"
    assert origins(canonical) == {
        "id": {"Nr": "IDENTITY"},
        "day": {"Y": converted, "MD": converted},
        "price": {"Preis": converted, "Ccy": decides, "Y": decides, "MD": decides},
        "inside": {"Ti": converted},
        "outside": {"To": converted},
        "rise": {"Ti": converted, "To": converted},
        "_raw_Note": {"Note": "IDENTITY"},
    }
    assert "private" not in json.dumps(end)


def test_events_have_what_the_specification_requires(site):
    top = {"openlineage": "events.jsonl", "key": "id", "destinations": {"w": "a.sqlite"}}
    site.contract(FIELDS, top, **RULES)
    site.put("in/a.csv", CSV)
    site.put("in/b.csv", "other\n1\n")
    site.run(exit=1)
    assert [kind for _, kind in kinds(events(site))] == ["START", "FAIL", "START", "COMPLETE"]
    for event in events(site):
        assert datetime.fromisoformat(event["eventTime"]).tzinfo
        assert all(urlsplit(event[key]).scheme for key in ("producer", "schemaURL"))
        assert {"namespace", "name"} <= event["job"].keys()
        datasets = [*event["inputs"], *event["outputs"]]
        known = {(one["namespace"], one["name"]) for one in datasets}
        for part in (event["run"], *datasets):
            for facet in (part.get("facets", {}) | part.get("outputFacets", {})).values():
                assert all(urlsplit(facet[key]).scheme for key in ("_producer", "_schemaURL"))
            lineage = part.get("facets", {}).get("columnLineage", {"fields": {}})
            for field in lineage["fields"].values():
                assert {(one["namespace"], one["name"]) for one in field["inputFields"]} <= known


def test_a_load_is_a_job_of_its_own_unless_it_is_idle(site, postgres, monkeypatch):
    monkeypatch.setenv("URL", postgres.url)
    top = {"openlineage": "events.jsonl", "destinations": {"w": "${URL}"}}
    site.contract({"xmin": {"type": "integer"}}, top)
    site.put("in/a.csv", "xmin\n1\n")
    site.run()
    site.run()
    site.cli("withdraw", "nothing", exit=2)
    found = events(site)
    assert kinds(found)[1::2] == [
        ("hypernorm", "COMPLETE"),
        ("hypernorm.w", "COMPLETE"),
        ("hypernorm", "COMPLETE"),
        ("hypernorm", "FAIL"),
    ]
    (table,) = found[3]["outputs"]
    assert table["namespace"] == f"postgres://127.0.0.1:{postgres.port}"
    assert table["name"] == f"{postgres.name}.public.hypernorm_v1"
    assert origins(table) == {"xmin_": {"xmin": "IDENTITY"}}
    assert "s3cr3t" not in json.dumps(found)


@pytest.mark.parametrize(("answer", "calls"), [(201, 2), (500, 1)])
def test_an_endpoint_gets_the_events_and_cannot_fail_a_run(site, monkeypatch, answer, calls):
    received = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.append((self.path, self.headers["Authorization"], event["job"]["namespace"]))
            self.send_response(answer)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("KEY", "hush-hush")
    site.put("in/a.csv", "n\n1\n")
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/api/v1/lineage"
        target = {"to": url, "api_key": "${KEY}", "namespace": "prod"}
        site.contract({"n": {"type": "integer"}}, {"openlineage": target})
        try:
            printed = site.cli("run")
        finally:
            server.shutdown()
    assert received == [("/api/v1/lineage", "Bearer hush-hush", "prod")] * calls
    assert ("answered 500" in printed) == (answer == 500)
    assert "hush" not in printed


def test_a_key_is_never_written_in_the_contract(site):
    site.contract({"n": {"type": "integer"}}, {"openlineage": {"to": "e.jsonl", "api_key": "hush"}})
    printed = site.cli("check", exit=2)
    assert "is a secret" in printed
    assert "hush" not in printed
