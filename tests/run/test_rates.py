from datetime import date, timedelta
from decimal import Decimal

import pytest

from hypernorm.rates.ecb_calendar import working_days_between

FIELDS = {
    "id": {"type": "string"},
    "day": {"type": "date"},
    "v": {"type": "decimal", "places": 2, "unit": "usd"},
}
BY_RECORD = {"unit_declarations": {"v": {"from_field": "ccy"}}}


@pytest.fixture
def days(site):
    """The first two working days after the bundled history."""
    site.contract(FIELDS, **BY_RECORD)
    last = site.project.rates().last_ecb_day
    first, second = list(working_days_between(last, last + timedelta(days=12)))[:2]
    if second > date.today():
        pytest.skip("the bundled rates are so new that no later day has come yet")
    return first, second


def test_run_fetches_rates_only_when_a_record_needs_them(site, ecb, days):
    ecb({days[0]: "1.5"})
    site.put("in/1.csv", "id,day,v,ccy\na,2024-01-15,1200,EUR\n")
    site.run()
    assert ecb.requests == []
    site.put("in/2.csv", f"id,day,v,ccy\nb,{days[0]},1000,EUR\n")
    site.run()
    assert site.rows("v") == [Decimal("1313.40"), 1500]
    assert len(ecb.requests) == 1


def test_rows_wait_for_their_rate_and_are_published_once(site, ecb, days):
    site.put(
        "in/1.csv", f"id,day,v,ccy\na,{days[0]},10,EUR\nb,{days[1]},10,EUR\nc,{days[1]},1,USD\n"
    )
    assert "could not be fetched" in site.cli("run")
    assert site.rows("waiting", table="quarantine") == [True, True]
    ecb({days[0]: "1.5"})
    site.run()
    assert site.rows("id", "v") == [("a", 15), ("c", 1)]
    # Neither a revised rate nor a changed contract touches what was delivered before.
    ecb({days[0]: "9", days[1]: "2"})
    site.contract(FIELDS, unit_declarations={"v": "usd"})
    site.run()
    site.run()
    assert site.rows("id", "v", "_row") == [("a", 15, 1), ("b", 20, 2), ("c", 1, 3)]
    assert site.rows("_row", table="quarantine") == []
    assert site.rows("rows_accepted", "rows_quarantined", table="ledger") == [(3, 0)]


def test_offline_fetches_nothing_until_asked(site, ecb, days, monkeypatch):
    ecb({days[0]: "1.5"})
    site.put("in/1.csv", f"id,day,v,ccy\na,{days[0]},10,EUR\n")
    site.contract(FIELDS, {"rates": "offline"}, **BY_RECORD)
    assert site.run()["1.csv"]["rows_waiting"] == 1
    site.contract(FIELDS, **BY_RECORD)
    monkeypatch.setenv("HYPERNORM_OFFLINE", "1")
    assert "1 row waiting" in site.cli("run")
    assert ecb.requests == []
    assert "Added 1 day" in site.cli("rates", "update")
    assert "1 EUR = 1.5 USD" in site.cli("rates", "show", "EUR", "USD", "--on", days[0])
    site.run()
    assert site.rows("v") == [15]


@pytest.fixture
def table(site):
    def rates(*days, **connector):
        lines = "".join(f"2025-01-{day:02},AED,USD,0.25\n" for day in days)
        site.put("rates.csv", f"date,from,to,rate\n2024-01-01,SAR,USD,1\n{lines}")
        top = {"rates": {"table": "rates.csv", "max_age_days": 0}}
        site.contract(FIELDS, top, **BY_RECORD, **connector)

    return rates


def test_a_delivery_held_for_want_of_rates_is_tried_when_they_come(site, table):
    table()
    site.put("in/1.csv", "id,day,v,ccy\na,2025-01-02,8,AED\n")
    site.run(exit=1)
    table(2)
    site.run()
    assert site.rows("v") == [2]


def test_a_waiting_key_counts_as_published(site, table):
    table(1, mode="append", record_key="id")
    site.put("in/1.csv", "id,day,v,ccy\na,2025-01-02,8,AED\n")
    site.put("in/2.csv", "id,day,v,ccy\na,2025-01-02,2,USD\n")
    assert site.codes(site.run(exit=1)["2.csv"]) == ["key_already_published"]


@pytest.mark.parametrize("mode", ["snapshot", "upsert"])
def test_a_waiting_row_never_overwrites_a_newer_one(site, table, mode):
    table(1, mode=mode, record_key="id")
    site.put("in/1.csv", "id,day,v,ccy\na,2025-01-02,8,AED\n")
    site.put("in/2.csv", "id,day,v,ccy\na,2025-01-02,5,USD\n")
    site.run()
    table(1, 2, mode=mode, record_key="id")
    site.run()
    assert site.rows("v") == [5]
    site.cli("withdraw", "in/2.csv")
    assert site.rows("v") == [2]


def amounts(day, currency, factor=1):
    lines = (
        f"r{day}-{n},2025-01-{day:02},{(400 + n * 4) * factor},{currency}\n" for n in range(60)
    )
    return "id,day,v,ccy\n" + "".join(lines)


@pytest.mark.parametrize("mode", ["append", "snapshot"])
def test_a_delivery_that_waited_whole_still_meets_the_gates(site, table, mode):
    for day in range(2, 8):
        table(*range(1, day), mode=mode)
        site.put(f"in/{day}.csv", amounts(day, "AED", factor=100 if day == 7 else 1))
        assert site.run()[f"{day}.csv"]["rows_waiting"] == 60
    table(*range(1, 8), mode=mode)
    assert "suspected_unit" in site.codes(site.run(exit=1)["7.csv"])
    assert max(site.rows("v")) == 159
    assert site.rows("_row", table="quarantine") == []
    site.cli("approve", "in/7.csv")
    assert max(site.rows("v")) == 15900


def test_a_key_that_repeats_in_a_waiting_row_holds(site, table):
    table(1, mode="append", record_key="id")
    site.put("in/1.csv", "id,day,v,ccy\na,2025-01-02,8,AED\na,2025-01-02,2,USD\n")
    assert "repeated_keys" in site.codes(site.run(exit=1)["1.csv"])


def test_a_row_stops_waiting_once_its_record_has_come_another_way(site, table):
    table(1, mode="append", record_key="id")
    site.put("in/1.csv", "id,day,v,ccy\na,2025-01-02,8,AED\nb,2025-01-02,4,AED\n")
    site.put("in/2.csv", "id,day,v,ccy\na,2025-01-02,3,USD\n")
    site.run(exit=1)
    site.cli("approve", "in/2.csv")
    table(1, 2, mode="append", record_key="id")
    site.run()
    assert site.rows("id", "v") == [("a", 3), ("b", 1)]
    assert site.rows("record_key", "waiting", table="quarantine") == [("a", False)]
    assert "waiting" not in site.cli("run")


def test_a_snapshot_is_not_older_because_its_newest_rows_wait(site, table):
    table(1, 2, mode="snapshot", revised_at="day")
    site.put("in/1.csv", "id,day,v,ccy\na,2025-01-01,4,AED\nb,2025-01-02,4,AED\n")
    site.put("in/3.csv", "id,day,v,ccy\na,2025-01-01,4,AED\nb,2025-01-04,12,AED\n")
    site.run()
    table(1, 2, 3, 4, mode="snapshot", revised_at="day")
    site.put("in/late.csv", "id,day,v,ccy\na,2025-01-01,4,AED\nb,2025-01-03,8,AED\n")
    assert site.codes(site.run(exit=1)["late.csv"]) == ["older_snapshot"]
    assert site.rows("v") == [1, 3]


def test_a_withdrawn_delivery_has_no_rows_waiting(site, table):
    table(1)
    site.put("in/1.csv", "id,day,v,ccy\na,2025-01-02,8,AED\n")
    site.run()
    site.cli("withdraw", "in/1.csv")
    table(1, 2)
    assert "waiting" not in site.cli("run")
    assert site.rows("v") == []


def test_a_waiting_row_keeps_the_rate_that_its_other_amount_had(site):
    fields = FIELDS | {"fee": FIELDS["v"]}
    units = {"unit_declarations": {"v": "AED", "fee": "SAR"}}
    site.contract(fields, {"rates": {"table": "rates.csv", "max_age_days": 0}}, **units)
    site.put("rates.csv", "date,from,to,rate\n2025-01-01,AED,USD,2\n2025-01-02,SAR,USD,3\n")
    site.put("in/1.csv", "id,day,v,fee\na,2025-01-02,1,1\n")
    site.run()
    site.put("rates.csv", "date,from,to,rate\n2025-01-02,AED,USD,2\n2025-01-02,SAR,USD,9\n")
    site.run()
    assert site.rows("v", "fee") == [(2, 3)]


@pytest.mark.parametrize(
    "saved",
    [
        "Treasury rates\n\nDate\tFrom\tTo\tRate\n2025-03-04\tAED\tUSD\t0.25\n",
        "sep=;\ndate;from;to;rate\n04.03.2025;AED;USD;0,25\n",
        "date,from,to,rate\n3/4/2025,AED,USD,0.25\n3/25/2025,AED,USD,0.5\n",
    ],
)
def test_a_rate_table_may_be_saved_by_a_spreadsheet(site, saved):
    site.contract(FIELDS, {"rates": {"table": "rates.csv"}}, **BY_RECORD)
    site.put("rates.csv", saved)
    assert "= 0.25 USD" in site.cli("rates", "show", "AED", "USD", "--on", "2025-03-04")
    site.put("rates.csv", "date,from,to,rate\n3/4/2025,AED,USD,0.25\n")
    assert "order of day and month" in site.cli("rates", "show", exit=1)


def test_a_row_that_is_out_of_range_once_converted_is_reported(site):
    fields = FIELDS | {"v": FIELDS["v"] | {"range": [0, 10]}}
    site.contract(fields, {"rates": {"table": "rates.csv", "max_age_days": 0}}, **BY_RECORD)
    site.put("rates.csv", "date,from,to,rate\n2025-01-01,AED,USD,2\n")
    site.put("in/1.csv", "id,day,v,ccy\na,2025-01-01,1,AED\nb,2025-01-02,8,AED\n")
    site.run()
    site.put("rates.csv", "2025-01-02,AED,USD,2\n", "ab")
    assert "out_of_range" in site.cli("run")
    assert site.rows("id") == ["a"]
    assert site.rows("waiting", table="quarantine") == [False]


def test_the_previous_days_rate_serves_a_same_day_feed(site, ecb, days):
    site.contract(FIELDS, **BY_RECORD, rate_day="previous")
    ecb({days[0]: "1.5"})
    site.put("in/1.csv", f"id,day,v,ccy\na,{days[1]},10,EUR\n")
    assert site.run()["1.csv"]["rows_waiting"] == 0
    assert site.rows("v") == [15]
