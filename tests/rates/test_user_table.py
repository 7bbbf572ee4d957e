from datetime import date
from fractions import Fraction

import pytest

from hypernorm.errors import RatesError
from hypernorm.rates import RateBook, TablePair


@pytest.fixture
def book_of(ecb, tmp_path):
    def book_of(*rows, header="date,from,to,rate", **options):
        table = tmp_path / "rates.csv"
        table.write_bytes("\n".join([header, *rows]).encode(errors="surrogateescape"))
        return RateBook(ecb.folder, table, **options)

    return book_of


def test_a_listed_pair_uses_the_table_alone_in_both_directions(book_of, look_up):
    book = book_of("1990-01-01,EUR,USD,2", "2030-01-01,USD,EUR,0.25", max_age_days=31)
    expected = {
        "1989-12-31": "none",
        "1990-02-01": 2,
        "1990-02-02": "none",
        "2024-03-27": "none",
        "2030-02-01": 4,
        "2030-02-02": "due",
        "9999-01-01": "due",
    }
    assert {day: look_up(book, "EUR USD", day)["outcome"] for day in expected} == expected
    assert look_up(book, "USD EUR", "1990-01-01")["outcome"] == Fraction(1, 2)
    assert look_up(book, "EUR GBP", "2024-03-27")["rate_source"] == "ecb"
    assert look_up(book, "DEM USD", "2030-01-01")["outcome"] == 4 / Fraction("1.95583")
    assert book.summary().table_pairs == (
        TablePair("EUR", "USD", date(1990, 1, 1), date(2030, 1, 1)),
    )


@pytest.mark.parametrize(
    ("pair", "day", "outcome", "source"),
    [
        ("AED EUR", "2024-03-27", Fraction("0.2"), "table+ecb"),
        ("GBP AED", "2024-03-27", Fraction("6.25"), "table+ecb"),
        ("AED DEM", "2024-03-27", Fraction("0.391166"), "table+ecb"),
        ("AED SAR", "2024-03-27", Fraction("0.9375"), "table"),
        ("AED EUR", "2024-03-28", "due", None),
        ("AED EUR", "2024-03-01", "none", None),
        ("AED VND", "2024-03-27", "none", None),
        ("AED TWD", "2099-01-01", "none", None),
        ("RUB EUR", "2024-03-26", Fraction("0.01"), "ecb"),
    ],
)
def test_through_one_other_currency(book_of, look_up, pair, day, outcome, source):
    rows = ["AED,USD,0.25", "USD,SAR,3.75", "EUR,VND,27000", "RUB,USD,0.5"]
    row = look_up(book_of(*(f"2024-03-25,{row}" for row in rows)), pair, day)
    assert (row["outcome"], row["rate_source"]) == (outcome, source)


def test_the_table_takes_over_a_currency_that_the_ecb_stopped(ecb, book_of, look_up):
    ecb.load({"2024-04-10": {"USD": "2"}})
    row = look_up(book_of("2024-04-08,RUB,USD,0.5"), "RUB EUR", "2024-04-10")
    assert (row["outcome"], row["rate_day"]) == (Fraction(1, 4), date(2024, 4, 8))


def test_the_ecb_can_be_turned_off(ecb, book_of, look_up):
    ecb.history_file.unlink()
    book = book_of("2024-03-27,EUR,USD,2", "2024-03-27,EUR,GBP,0.5", ecb=False)
    assert look_up(book, "GBP USD", "2024-03-27")["outcome"] == 4
    assert look_up(book, "EUR DEM", "2099-01-01")["outcome"] == Fraction("1.95583")
    assert "off" in look_up(book, "JPY USD", "2024-03-27")["problem"]
    assert book.summary().last_ecb_day is None


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("\ufeff Date ; FROM;To;Rate\r\n\r\n2024-03-27; gbp ;usd; 1,2345 \r\n;;;\r\n", "1.2345"),
        ("date;from;to;rate\n2024-03-27;GBP;USD;1,234\n2024-03-28;GBP;USD;1,2", "1.234"),
        ('rate,note,to,from,date\n1.234,"a, b",USD,GBP,2024-03-27,,', "1.234"),
        ("date,from,to,rate\n2024-03-27,GBp,USD,1.25E-02\n2024-03-27,USD,USD,1", "1.25"),
        ("date,from,to,rate\n2024-03-27,GBP,USD,1.25\n2024-03-27,USD,GBP,0.80", "1.25"),
        ("date,from,to,rate\n2024-03-27,GBP,USD,1.23456789012345678901", "1.23456789012345678901"),
    ],
)
def test_spellings(book_of, look_up, text, rate):
    assert look_up(book_of(header=text), "GBP USD", "2024-03-27")["outcome"] == Fraction(rate)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("2024-01-02,AED,USD,0", "above zero"),
        ("2024-01-02,AED,USD,-1", "above zero"),
        ("2024-01-02,AED,USD,nan", "not a number"),
        ("2024-01-02,AED,USD,1/3", "not a number"),
        ("2024-01-02,AED,USD,", "not a number"),
        ("2024-01-02,AED,USD,1e99", "Round it"),
        ('2024-01-02,AED,USD,"1,234"', "ambiguous"),
        ('2024-01-02,AED,USD,"1,2"', "decimal mark"),
        ("2024-01-02,AED,USD,1,2", "does not fit"),
        ("2024-01-02,AED,USD", "does not fit"),
        ("2024-01-02,ZZZ,USD,1", "not a currency"),
        ("2024-01-02,USD,USD,2", "itself"),
        ("02/01/2024,AED,USD,1", "not a date"),
        ("2024-02-30,AED,USD,1", "not a date"),
        ("0024-01-02,AED,USD,1", "not a date"),
        ("2024-01-01,AED,USD,0.26", "line 2 has a different rate"),
        ("2024-01-01,USD,AED,3.9", "line 2 has a different rate"),
        ("2024-01-02,\udc80,USD,1", "UTF-8"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(book_of, row, words):
    book = book_of("2024-01-01,AED,USD,0.25", row)
    with pytest.raises(RatesError, match=rf"rates\.csv:3: .*{words}"):
        book.daily("AED", "USD")


def test_faults_of_the_whole_table(book_of, tmp_path):
    with pytest.raises(RatesError, match=r":2: .*ambiguous"):
        book_of("2024-01-01;USD;ARS;1.234", header="date;from;to;rate").summary()
    with pytest.raises(RatesError, match=":1: the header"):
        book_of(header="").summary()
    with pytest.raises(RatesError, match="cannot be read"):
        RateBook(tmp_path, tmp_path / "absent.csv").summary()
    with pytest.raises(RatesError, match="max_age_days"):
        RateBook(tmp_path, max_age_days=-1)


def test_a_product_beyond_128_bits_is_refused(book_of):
    rate = "1." + "1" * 24
    book = book_of(f"2024-01-01,AED,USD,{rate}", f"2024-01-01,USD,SAR,{rate}")
    with pytest.raises(RatesError, match="too many digits"):
        book.daily("AED", "SAR")
