import gzip

import pytest

FIELDS = {"id": {"type": "string"}, "n": {"type": "integer"}, "rev": {"type": "integer"}}
LENIENT = {"max_quarantined_percent": 100}


def csv(*records):
    return "id,n,rev\n" + "".join(f"{record.replace(' ', ',')}\n" for record in records)


def deliver(site, name, *records, exit=0):
    site.put(f"in/{name}", csv(*records))
    return site.run(exit)[name]


def test_without_a_mode_a_resent_file_is_held_until_one_is_chosen(site):
    site.contract(FIELDS)
    deliver(site, "latest.csv", "a 1 1")
    held = deliver(site, "latest.csv", "b 2 1", exit=1)
    assert all(
        f"mode: {m}" in held["findings"][0]["message"] for m in ("append", "snapshot", "log")
    )
    deliver(site, "latest.csv", "c 3 1", exit=1)
    site.contract(FIELDS, mode="append")
    site.run()
    assert site.rows("id") == ["a", "b", "c"]


def test_withdrawing_the_first_lets_its_correction_in(site):
    site.contract(FIELDS)
    first = deliver(site, "jan.csv", "a 1 1")
    deliver(site, "jan.csv", "a 2 1", exit=1)
    site.cli("withdraw", first["delivery"], "--reason", "wrong amounts")
    site.run()
    assert site.rows("n") == [2]
    assert site.project.table("ledger")["reason"].to_list() == ["wrong amounts", None]
    assert deliver(site, "copy.csv", "a 1 1")["status"] == "skipped"


def test_a_whole_file_supersedes_its_cut_off_start(site):
    site.contract(FIELDS, mode="append")
    site.put("in/a.csv", csv("a 1 1") + "b,")
    site.run(exit=1)
    deliver(site, "a.csv", "a 1 1", "b 2 1")
    site.contract(FIELDS, mode="append", gates=LENIENT)
    site.run()
    assert site.rows("id") == ["a", "b"]
    assert site.rows("status", table="ledger") == ["published", "superseded"]


def test_append_holds_a_grown_file_and_log_then_takes_only_its_new_lines(site):
    site.contract(FIELDS, mode="append")
    deliver(site, "a.csv", "a 1 1")
    assert site.codes(deliver(site, "a.csv", "a 1 1", "b 2 1", exit=1)) == ["grown_file"]
    site.contract(FIELDS, mode="log")
    site.run()
    assert site.rows("id") == ["a", "b"]
    assert "held" not in site.rows("status", table="ledger")


def test_append_holds_a_key_that_is_published(site):
    site.contract(FIELDS, mode="append", record_key=["id", "rev"])
    site.put("in/1.csv", csv("a 1 1"))
    site.put("in/2.csv", csv("b 1 1", "a 2 1"))
    site.put("in/3.csv", csv("b 3 1", "a 3 2"))
    report = site.run(exit=1)
    assert [one["status"] for one in report.values()] == ["published", "held", "published"]
    assert site.codes(deliver(site, "4.csv", "b 4 1", exit=1)) == ["key_already_published"]


@pytest.mark.parametrize("names", [["s.csv"] * 4, ["8.csv", "9.csv", "10.csv", "11.csv"]])
def test_snapshots_a_b_a_publish_three_times(site, names):
    site.contract(FIELDS, mode="snapshot")
    for name, record, status in zip(
        names, ["a 1 1", "b 1 1", "a 1 1", "a 1 1"], ["published"] * 3 + ["skipped"], strict=True
    ):
        assert deliver(site, name, record)["status"] == status
        assert site.rows("id") == [record[0]]


def test_an_older_snapshot_never_replaces_a_newer(site):
    site.contract(FIELDS, mode="snapshot")
    deliver(site, "1.csv", "a 1 1")
    deliver(site, "3.csv", "a 1 1")
    assert site.codes(deliver(site, "2.csv", "b 1 1", exit=1)) == ["older_snapshot"]
    site.put("in/4.csv", "id,number,rev\nc,1,1\n")
    site.run(exit=1)
    deliver(site, "5.csv", "d 1 1")
    site.contract(FIELDS, mode="snapshot", field_mappings={f: f for f in FIELDS} | {"number": "n"})
    site.run()
    assert site.rows("id") == ["d"]


def test_revised_at_orders_snapshots_whatever_their_names(site):
    site.contract(FIELDS, mode="snapshot", revised_at="rev")
    deliver(site, "jan.csv", "a 1 1")
    deliver(site, "feb.csv", "a 2 2")
    deliver(site, "late.csv", "a 0 0", exit=1)
    assert site.rows("n") == [2]


def test_a_snapshot_says_which_records_vanish_and_is_not_emptied_in_silence(site):
    site.contract(FIELDS, mode="snapshot", record_key="id", gates=LENIENT)
    deliver(site, "s.csv", "a 1 1", "b 1 1")
    [finding] = deliver(site, "s.csv", "a 2 1", "b x 1", "c x 1")["findings"]
    assert (finding["code"], finding["message"][-4:]) == ("records_vanished", ": b.")
    assert site.codes(deliver(site, "s.csv", exit=1)) == ["empty_snapshot"]
    site.cli("approve", site.project.table("ledger")["delivery"][-1])
    assert site.rows("id") == []


def test_withdrawing_snapshots_brings_back_what_they_replaced(site):
    site.contract(FIELDS, mode="append")
    deliver(site, "1.csv", "a 1 1")
    deliver(site, "2.csv", "b 1 1")
    site.contract(FIELDS, mode="snapshot")
    deliver(site, "3.csv", "c 1 1")
    deliver(site, "4.csv", "d 1 1")
    site.cli("withdraw", "in/3.csv")
    assert site.rows("id") == ["d"]
    site.cli("withdraw", "in/4.csv")
    site.run()
    assert site.rows("id") == ["a", "b"]


def test_upsert_by_revision_and_withdraw(site):
    site.contract(FIELDS, mode="upsert", record_key="id", revised_at="rev", gates=LENIENT)
    deliver(site, "1.csv", "a 1 1", "b 1 5", "a 2 1", " 9 9")
    assert "older_revisions" in site.codes(deliver(site, "2.csv", "a 3 2", "b 3 4", "c 3 1"))
    assert site.rows("id", "n") == [("a", 3), ("b", 1), ("c", 3)]
    site.cli("withdraw", "in/1.csv")
    assert site.rows("id", "n") == [("a", 3), ("b", 3), ("c", 3)]
    site.cli("approve", "in/1.csv")
    site.cli("withdraw", "in/2.csv")
    assert site.rows("id", "n") == [("a", 2), ("b", 1)]


def test_upsert_by_delivery_with_a_correction_taken_back(site):
    site.contract(FIELDS, mode="upsert", record_key="id")
    for value in (1, 2, 1):
        deliver(site, "fix.csv", f"a {value} 1")
        assert site.rows("n") == [value]
    assert deliver(site, "copy.csv", "a 2 1")["status"] == "skipped"


def test_a_log_publishes_and_keeps_only_new_whole_lines(site):
    site.contract(FIELDS, mode="log", source="app.csv")
    for piece, expected in [
        ("id,n", []),
        (",rev\na,1,1\nb,2", ["a"]),
        (',1\n"c\n', ["a", "b"]),
        ('d",3,1\n', ["a", "b", "c\nd"]),
        ("", ["a", "b", "c\nd"]),
    ]:
        site.put("app.csv", piece, "ab")
        site.run()
        assert site.rows("id") == expected
    kept = sorted(path.read_text() for path in site.store.glob("*/raw/*"))
    assert kept == [csv('"c\nd" 3 1'), csv("a 1 1"), csv("b 2 1")]


@pytest.mark.parametrize("rotated", ["app.jsonl.1", "app.jsonl-20270104.gz", "app.old"])
@pytest.mark.parametrize("source", ["app.jsonl", "app.jsonl*"])
def test_a_log_survives_rotation(site, rotated, source):
    def line(name):
        return f'{{"id": "{name}", "n": 1, "rev": 1}}\n'

    site.contract(FIELDS, mode="log", source=source)
    site.put("app.jsonl", line("a"))
    site.put("app-other.jsonl", line("z"))
    site.run()
    old = (line("a") + line("b")).encode()
    site.put(rotated, gzip.compress(old) if rotated.endswith(".gz") else old)
    site.put("app.jsonl", line("c") + line("d") + line("e"))
    site.run()
    site.run()
    assert site.rows("id") == ["a", "b", "c", "d", "e"]


def test_the_unfinished_line_of_a_rotated_log_is_held(site):
    site.contract(FIELDS, mode="log", source="app.csv")
    site.put("app.csv.1", csv("a 1 1") + "b,2,1")
    site.put("app.csv", csv("c 1 1"))
    site.run(exit=1)
    assert site.rows("id") == ["a", "c"]
    assert site.rows("status", table="ledger") == ["held", "published", "published"]


@pytest.mark.parametrize(
    "rewritten",
    [["a 9 1", "b 1 1", "c 1 1"], ["a 1 1", "b 9 1", "c 1 1"], ["b 1 1", "c 1 1"]],
)
def test_a_log_that_was_rewritten_is_held(site, rewritten):
    site.contract(FIELDS, mode="log")
    deliver(site, "app.csv", "a 1 1")
    deliver(site, "app.csv", "a 1 1", "b 1 1")
    assert site.codes(deliver(site, "app.csv", *rewritten, exit=1)) == ["log_rewritten"]
    assert site.rows("id") == ["a", "b"]
