from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

BERLIN = ZoneInfo("Europe/Berlin")


def days(first, count):
    return [first + timedelta(day) for day in range(count)]


def send(vendor, times, layout):
    return vendor.send(at=[time.strftime(layout) for time in times])


@pytest.mark.parametrize(("declared", "count"), [(True, 10), (True, 28), (False, 10)])
def test_swapped_day_and_month(vendor, declared, count):
    formats = {"date_formats": {"at": "%d/%m/%Y"}} if declared else {}
    vendor.declare({"at": {"type": "date"}}, **formats)
    months = [days(date(2024, month, 1), 28) for month in (1, 2)] + [days(date(2024, 3, 1), count)]
    for month in months[:2]:
        send(vendor, month, "%d/%m/%Y")
    message = vendor.held(send(vendor, months[2], "%m/%d/%Y"), "swapped_day_month", "at")
    vendor.mends(message, "at", [day for month in months for day in month])


def test_daily_files_stay_held_for_as_long_as_they_are_swapped(vendor):
    vendor.declare({"at": {"type": "date"}}, date_formats={"at": "%d/%m/%Y"})
    true = days(date(2024, 2, 25), 17)
    for day in true:
        send(vendor, [day], "%d/%m/%Y" if day < date(2024, 3, 4) else "%m/%d/%Y")
    reports = list(vendor.site.run(exit=1).values())
    assert [one["status"] for one in reports] == ["published"] * 8 + ["held"] * 9
    vendor.mends(vendor.message(reports[8], "swapped_day_month", "at"), "at", true)


@pytest.mark.parametrize(
    "deliveries",
    [
        pytest.param([[date(2024, month, 1)] for month in range(1, 7)], id="the first of a month"),
        pytest.param([days(date(2024, month, 1), 9) for month in (1, 2, 3, 9)], id="a pause"),
        pytest.param([[day] for day in (*days(date(2024, 5, 1), 5), date(2024, 2, 9))], id="late"),
    ],
)
def test_other_gaps_in_the_dates_are_published(vendor, deliveries):
    vendor.declare({"at": {"type": "date"}}, date_formats={"at": "%d/%m/%Y"})
    assert vendor.published([send(vendor, one, "%d/%m/%Y") for one in deliveries][-1]) == []


def hours_of(day, zone=BERLIN):
    return [datetime(day.year, day.month, day.day, hour, tzinfo=zone) for hour in range(4, 22)]


@pytest.mark.parametrize(("month", "words"), [(1, "1 hour earlier"), (7, "2 hours earlier")])
def test_a_vendor_that_changes_to_utc(vendor, month, words):
    vendor.declare({"at": {"type": "timestamp"}}, timezone="Europe/Berlin")
    true = [hours_of(day) for day in days(date(2024, month, 8), 4)]
    for times in true[:3]:
        send(vendor, times, "%Y-%m-%d %H:%M")
    name = send(vendor, [time.astimezone(UTC) for time in true[3]], "%Y-%m-%d %H:%M")
    message = vendor.held(name, "shifted_hours", "at")
    assert words in message
    vendor.mends(message, "at", [time for times in true for time in times])


def test_office_hours_that_move(vendor):
    vendor.declare({"at": {"type": "timestamp"}}, timezone="UTC")
    true = []
    for month in range(1, 6):
        start, chance = datetime(2024, month, 1, tzinfo=UTC), vendor.chance
        offsets = (timedelta(chance.randrange(28), chance.randrange(8 * 3600)) for _ in range(150))
        true += (times := sorted(start + timedelta(hours=9) + one for one in offsets))
        name = send(vendor, [time - timedelta(hours=5 * (month == 5)) for time in times], "%F %T")
    vendor.mends(vendor.held(name, "shifted_hours", "at"), "at", true)


@pytest.mark.parametrize("layout", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"])
def test_daylight_saving_is_no_shift(vendor, layout):
    zone = {} if "%z" in layout else {"timezone": "Europe/Berlin"}
    vendor.declare({"at": {"type": "timestamp"}}, **zone)
    names = [send(vendor, hours_of(day), layout) for day in days(date(2024, 3, 25), 12)]
    assert vendor.published(names[-1]) == []


def test_an_export_may_run_late(vendor):
    vendor.declare({"at": {"type": "timestamp"}})
    for day, hour in enumerate((6, 6, 6, 6, 9), start=1):
        name = vendor.send(at=[datetime(2024, 1, day, hour, tzinfo=UTC)] * 20)
    assert vendor.published(name) == []
