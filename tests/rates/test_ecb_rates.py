import shutil
from datetime import date, timedelta
from fractions import Fraction

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

DAYS = [date(2024, 3, 18) + timedelta(offset) for offset in range(45)]
CLOSED = {date(2024, 3, 29), date(2024, 4, 1), date(2024, 5, 1)}
WORKING_DAYS = [day for day in DAYS if day.weekday() < 5 and day not in CLOSED]


def test_the_newest_rate_serves_until_the_next_working_day(ecb, look_up):
    assert look_up(ecb.book(), "EUR USD", "2024-03-28")["outcome"] == "due"
    ecb.load({"2024-03-28": {"USD": "1.5"}})
    book = ecb.book()
    assert look_up(book, "EUR USD", "2024-04-01")["outcome"] == Fraction("1.5")
    assert look_up(book, "EUR USD", "2024-04-02")["outcome"] == "due"


def test_a_hole_in_our_copy_is_due(ecb, look_up):
    ecb.load({"2024-04-19": {"USD": "1.5"}})
    book = ecb.book()
    assert "hole" in look_up(book, "EUR USD", "2024-03-28")["problem"]
    assert look_up(book, "EUR USD", "2024-04-18")["outcome"] == "due"
    assert look_up(book, "EUR RUB", "2024-04-18")["outcome"] == "none"
    assert look_up(book, "EUR USD", "2024-04-21")["outcome"] == Fraction("1.5")


def test_only_a_short_gap_within_one_file_is_the_ecbs_own(ecb, look_up):
    ecb.load({day: {"USD": "1.5"} for day in ("2024-04-02", "2024-04-04", "2024-04-15")})
    assert look_up(ecb.book(), "EUR USD", "2024-04-03")["rate_day"] == date(2024, 4, 2)
    assert look_up(ecb.book(), "EUR USD", "2024-04-05")["outcome"] == "due"


def model(published, missing, codes, day):
    """Walks back from the day, as a clerk would."""

    def quoted(on):
        return set(codes) <= {"EUR", *published.get(on, ())}

    for earlier in (day - timedelta(age) for age in range(6)):
        if earlier in missing:
            break
        if quoted(earlier):
            source, target = (Fraction(published[earlier].get(code, 1)) for code in codes)
            return target / source, earlier
    before = sorted(on for on in published if on <= day)[-1:]
    after = sorted(on for on in published if on > day)[:1]
    in_hole = before and any(before[0] < on <= day for on in missing)
    return "due" if in_hole and any(map(quoted, before + after)) else "none", None


rates = st.decimals("0.000001", "2000000", places=6).map(lambda rate: f"{rate.normalize():f}")
quotes = st.fixed_dictionaries({"USD": rates}, optional={"GBP": rates, "JPY": rates})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    bundled=st.dictionaries(st.sampled_from(WORKING_DAYS[:9]), quotes, min_size=1),
    imported=st.dictionaries(st.sampled_from(WORKING_DAYS[5:20]), quotes, max_size=6),
    codes=st.permutations(["EUR", "USD", "GBP", "JPY"]).map(lambda codes: codes[:2]),
)
def test_every_day_agrees_with_a_plain_model(ecb, look_up, bundled, imported, codes):
    shutil.rmtree(ecb.folder, ignore_errors=True)
    ecb.bundle({str(day): rates for day, rates in bundled.items()})
    for day, rates in imported.items():
        ecb.load({day: rates})
    published = {day: bundled.get(day, {}) | imported.get(day, {}) for day in bundled | imported}
    missing = {day for day in WORKING_DAYS if day > max(bundled) and day not in imported}

    book = ecb.book()
    for day in DAYS:
        row = look_up(book, " ".join(codes), day)
        assert (row["outcome"], row["rate_day"]) == model(published, missing, codes, day), day
