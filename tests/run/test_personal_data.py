import hashlib

import polars as pl
import pytest

FIELDS = {"id": {"type": "string"}, "n": {"type": "integer"}}
LENIENT = {"max_quarantined_percent": 100}


def traces(store, secret):
    """The files that hold `secret`, as bytes or inside Parquet."""
    files = [path for path in store.rglob("*") if path.is_file()]
    tables = [path for path in files if path.suffix == ".parquet"]
    found = [path for path in files if secret.encode() in path.read_bytes()]
    return found + [path for path in tables if secret in pl.read_parquet(path).write_json()]


@pytest.mark.parametrize("mode", ["append", "log"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,E-Mail,n\na,secret@x,1\nb,secret@y,x\nc,secret@z\n"),
        (
            "a.jsonl",
            '{"id": "a", "email": "secret@x", "n": 1}\n'
            '{"id": "b", "email": "secret@y", "n": "x"}\n{"email": "secret@z\n',
        ),
    ],
)
def test_redacted_columns_never_reach_the_store(site, name, content, mode):
    site.contract(FIELDS, redact=["email"], gates=LENIENT, mode=mode)
    site.put(f"in/{name}", content)
    assert site.run()[name]["rows_quarantined"] == 2
    assert site.rows("id") == ["a"]
    assert traces(site.store, "secret") == []
    assert site.rows("sha256", table="ledger") == [hashlib.sha256(content.encode()).hexdigest()]


def test_a_renamed_personal_column_fails_with_nothing_stored(site):
    site.contract(FIELDS, redact=["email"])
    site.put("in/1.csv", "id,n,email,note\na,1,secret,hi\n")
    site.put("in/2.csv", "id,n,contact,note\nb,1,secret,hi\n")
    site.put("in/3.csv", "id,n,note\nc,1,hi\n")
    report = site.run(exit=1)
    assert [one["status"] for one in report.values()] == ["published", "failed", "published"]
    assert traces(site.store, "secret") == []


def test_retain_expires_bytes_and_quarantined_values(site):
    site.contract(FIELDS, retain="90d")
    site.put("in/1.csv", "id,n\n" + "a,1\n" * 30 + "b,secret\n")
    site.put("in/2.csv", "id,n\nc,secret\n")
    site.run(exit=1)
    assert len(traces(site.store, "secret")) >= 4
    site.contract(FIELDS, retain="0s")
    assert "expired while it was held" in site.cli("run")
    assert traces(site.store, "secret") == []
    assert len(site.rows("id")) == 30
    [bad] = site.project.table("quarantine").to_dicts()
    assert (bad["_row"], bad["raw"], bad["reasons"][0]["code"]) == (31, None, "bad_number")
    site.put("in/1.csv", "id,n\n" + "a,1\n" * 30 + "b,secret\n")
    assert site.run()["1.csv"]["status"] == "skipped"
    assert traces(site.store, "secret") == []
