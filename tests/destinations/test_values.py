import json
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

TEXT = {"type": "string"}
FIELDS = {
    "id": TEXT,
    "n": {"type": "integer"},
    "t": {"type": "float", "unit": "celsius", "kind": "absolute", "description": "It's outside."},
    "v": {"type": "decimal", "places": 9, "unit": "usd", "rate_date": "day"},
    "ok": {"type": "boolean"},
    "day": {"type": "date"},
    "moment": {"type": "timestamp"},
}
UNITS = {"unit_declarations": {"t": "celsius", "v": "usd"}}
CSV = (
    "id,n,t,v,ok,day,moment\n"
    "a,-9223372036854775807,0.30000000000000004,12345678901234567890.123456789,yes,"
    "0001-01-01,2025-03-30T02:30:00.000001+05:30\n"
    "b,,,,,,\n"
    "c,0,1e300,-0.000000001,no,9999-12-31,9999-12-31T23:59:59.999999Z\n"
)


def test_every_type_arrives_exactly(site, warehouse, declare):
    declare(FIELDS, **UNITS)
    site.put("in/a.csv", CSV)
    assert "Destination w: hypernorm_v1 has 3 rows (3 added, 0 removed)." in site.cli("run")
    assert warehouse.rows("id, n, t, ok, _connector, _row") == [
        ("a", -9223372036854775807, 0.30000000000000004, True, "x", 1),
        ("b", None, None, None, "x", 2),
        ("c", 0, 1e300, False, "x", 3),
    ]
    if warehouse.engine == "sqlite":
        assert warehouse.rows("id, v, day, moment") == [
            ("a", "12345678901234567890.123456789", "0001-01-01", "2025-03-29T21:00:00.000001Z"),
            ("b", None, None, None),
            ("c", "-0.000000001", "9999-12-31", "9999-12-31T23:59:59.999999Z"),
        ]
        return
    first, last = datetime(2025, 3, 29, 21, 0, 0, 1), datetime.max
    assert warehouse.rows("id, v, day, moment AT TIME ZONE 'UTC'") == [
        ("a", Decimal("12345678901234567890.123456789"), date.min, first),
        ("b", None, None, None),
        ("c", Decimal("-0.000000001"), date.max, last),
    ]


@pytest.mark.parametrize("warehouse", ["postgresql", "duckdb"], indirect=True)
def test_comments_give_units_and_follow_the_contract(site, warehouse, declare):
    declare(FIELDS, **UNITS)
    site.put("in/a.csv", CSV)
    site.run()
    assert warehouse.comment("hypernorm_v1", "t") == "unit: celsius; kind: absolute; It's outside."
    assert warehouse.comment("hypernorm_v1", "v").lower() == "unit: usd"
    declare(FIELDS | {"n": {"type": "integer", "description": "100% \\' ; -- $1"}}, **UNITS)
    assert "no change" in site.cli("run")
    assert warehouse.comment("hypernorm_v1", "n") == "100% \\' ; -- $1"


def test_odd_text_and_odd_names_stay_text(site, warehouse, declare):
    texts = ["'); DROP TABLE x; --", 'a"b,c', "a\n\\.\nb", "\\.", "\\N", "NULL", "a\r\nb", "007"]
    texts += ["%s $1 ?", "😀 é", "=1+1", "a\\"]
    names = ['a"b', "select", "100%s", "$1", "it's", "größe", "a.b", "x--", "?"]
    declare(dict.fromkeys(names, TEXT), destination={"prefix": 'my "t"; %s'})
    pl.DataFrame(dict.fromkeys(names, texts)).write_parquet(site.put("in/a.parquet", ""))
    site.run()
    columns = ", ".join('"' + name.replace('"', '""') + '"' for name in names)
    found = warehouse.sql(f'SELECT {columns} FROM "my ""t""; %s_v1" ORDER BY _row')
    assert found == [(text,) * len(names) for text in texts]


@pytest.mark.parametrize("warehouse", ["postgresql"], indirect=True)
def test_names_that_postgres_would_refuse_or_cut_are_changed(site, warehouse, declare):
    long = ["ü" * 40 + "a", "ü" * 40 + "b"]
    declare(dict.fromkeys(["xmin", *long], TEXT))
    site.put("in/a.csv", f"xmin,{long[0]},{long[1]}\n1,2,3\n")
    site.run()
    assert warehouse.rows("xmin_") == [("1",)]
    assert warehouse.rows("*")[0][:3] == ("1", "2", "3")
    declare(dict.fromkeys(["xmin", *long], TEXT), destination={"prefix": "p" * 61})
    assert "Set a shorter `prefix`" in site.cli("run", exit=1)


def test_a_nul_character_does_not_block_the_destination(site, warehouse, declare):
    top = {"gates": {"max_quarantined_percent": 100}}
    declare({"s": TEXT, "n": {"type": "integer"}}, top, {"tables": ["canonical", "quarantine"]})
    rows = {"s": ["a\0b", "c", "d"], "n": ["1", "x\0", "y\\u0000"]}
    pl.DataFrame(rows).write_parquet(site.put("in/a.parquet", ""))
    printed = site.cli("run")
    nul = "\ufffd" if warehouse.engine == "postgresql" else "\0"
    assert ("U+FFFD" in printed) == (warehouse.engine == "postgresql")
    assert warehouse.rows("s") == [(f"a{nul}b",)]
    reasons = warehouse.sql("SELECT CAST(reasons AS TEXT) FROM hypernorm_v1_quarantine")
    assert sorted(json.loads(text)[0]["value"] for (text,) in reasons) == [f"x{nul}", "y\\u0000"]


@pytest.mark.parametrize("warehouse", ["postgresql"], indirect=True)
def test_the_servers_settings_change_no_value(site, warehouse, declare, postgres):
    for setting in (
        "timezone = 'Asia/Tokyo'",
        "datestyle = 'German, DMY'",
        "client_encoding = 'LATIN1'",
        "standard_conforming_strings = off",
        "default_transaction_isolation = 'serializable'",
    ):
        postgres.sql(f"ALTER DATABASE {postgres.name} SET {setting}")
    declare({"s": TEXT | {"description": "a\\"}, "moment": {"type": "timestamp"}})
    site.put("in/a.csv", "s,moment\n€ü,2025-01-02T03:04:05Z\n")
    site.run()
    moment = datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC).timestamp()
    assert warehouse.rows("s, extract(epoch FROM moment)") == [("€ü", moment)]
    assert warehouse.comment("hypernorm_v1", "s") == "a\\"
