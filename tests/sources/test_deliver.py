import json
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hypernorm.errors import UsageError
from hypernorm.sources.json_lines import json_lines

FIELDS = {
    "id": {"type": "integer"},
    "price": {"type": "decimal", "places": 3},
    "at": {"type": "timestamp"},
}
NOON = datetime(2025, 3, 1, 12, 0, 0, 5, UTC)
ROWS = [(1, Decimal("12345678901234567.891"), NOON), (2, Decimal("1.234"), NOON), (3, None, None)]
RECORDS = [dict(zip(FIELDS, row, strict=True)) for row in ROWS]
FRAME = pl.DataFrame(RECORDS)


def one_dict_for_all():
    record = {}
    for values in RECORDS:
        record.update(values)
        yield record


KINDS = {
    "polars": lambda: FRAME,
    "lazy": FRAME.lazy,
    "arrow": FRAME.to_arrow,
    "arrow batches": lambda: iter(FRAME.to_arrow().to_batches(2)),
    "pandas": lambda: pd.DataFrame(RECORDS).set_index("id"),
    "pandas scalars": lambda: [
        RECORDS[0] | {"id": np.int64(1)},
        RECORDS[1],
        RECORDS[2] | {"at": pd.NaT},
    ],
    "dicts": lambda: RECORDS,
    "one dict for all": one_dict_for_all,
    "pages": lambda: iter([RECORDS[:2], [], RECORDS[2:]]),
    "unlike frames": lambda: [FRAME[:2], pl.DataFrame(RECORDS[2:])],
    "frames and dicts": lambda: [FRAME[:1], RECORDS[1], FRAME[2:]],
}


@pytest.mark.parametrize("kind", KINDS)
def test_any_kind_of_data_is_one_delivery(site, kind):
    site.contract(FIELDS, format={"type": "csv", "encoding": "utf-16"}, numbers={"decimal": ","})
    statuses = [site.project.deliver(KINDS[kind]()).deliveries[0].status for _ in range(2)]
    assert (statuses, site.rows(*FIELDS)) == (["published", "skipped"], ROWS)


@pytest.mark.parametrize("kind", ["polars", "dicts"])
def test_a_delivery_is_redacted_kept_and_judged_as_a_file_is(site, stored, kind):
    def deliver(*records):
        data = pl.DataFrame(list(records)) if kind == "polars" else records
        return site.project.deliver(data, name="crm").deliveries[0]

    site.contract({"id": FIELDS["id"]}, source=None, redact="email", mode="append")
    first = deliver({"id": "0041", "email": "ann@example.org"})
    assert deliver({"key": 2, "email": "bob@example.org"}).status != "published"
    assert deliver({"id": 3, "mail": "cat@example.org"}).status == "failed"
    assert b"example.org" not in stored()
    assert "0041" in str(site.project.explain(first.delivery, 1))
    site.contract(
        {"id": FIELDS["id"]}, redact="email", mode="append", value_maps={"id": {"0041": 7}}
    )
    site.cli("replay", "--apply")
    assert site.rows("id") == [7]


def test_an_iterator_that_fails_stores_nothing(site):
    def records():
        yield from RECORDS
        raise ConnectionError

    site.contract(FIELDS)
    with pytest.raises(ConnectionError):
        site.project.deliver(records())
    assert not site.store.exists()


@pytest.mark.parametrize("data", [[], FRAME.clear()])
def test_no_records_are_a_delivery_too(site, data):
    site.contract(FIELDS, mode="snapshot")
    site.project.deliver(FRAME)
    [delivery] = site.project.deliver(data).deliveries
    assert "empty_snapshot" in [one.code for one in delivery.findings]


def test_what_is_no_record_is_quarantined(site):
    site.contract(FIELDS, gates={"max_quarantined_percent": 50})
    [delivery] = site.project.deliver([*RECORDS, "text", None]).deliveries
    assert (delivery.rows_accepted, delivery.rows_quarantined) == (3, 2)


@pytest.mark.parametrize("data", ["in/a.csv", RECORDS[0], 5, [{date(2025, 1, 1): 1}]])
def test_what_cannot_be_delivered_is_refused(site, data):
    site.contract(FIELDS)
    with pytest.raises(UsageError):
        site.project.deliver(data)


_scalars = st.none() | st.integers() | st.text() | st.decimals(-1e20, 1e20, places=12)


@settings(max_examples=25)
@given(st.lists(st.dictionaries(st.text(), _scalars | st.lists(_scalars, max_size=3), max_size=4)))
def test_json_lines_lose_nothing(records):
    lines = json_lines(records).split(b"\n")[:-1]
    assert [json.loads(line, parse_float=Decimal) for line in lines] == records


def test_a_whole_float_is_the_same_id_as_in_a_frame(site):
    site.contract({"id": {"type": "string"}, "note": {"type": "string"}}, source=None)
    site.project.deliver([{"id": 1001.0, "note": ':7.0,"a":7.0}'}])
    assert site.rows("id", "note") == [("1001", ':7.0,"a":7.0}')]
