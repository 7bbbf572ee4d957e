"""One exchange rate, for a person to read."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from hypernorm.errors import RatesError, UsageError
from hypernorm.rates.pinned import DailyRates
from hypernorm.units.currencies import find_currency


@dataclass(frozen=True)
class Quote:
    """One `source` is exactly `numerator / denominator` of `target`; `rate` is that, rounded."""

    source: str
    target: str
    day: date
    rate: Decimal
    numerator: int
    denominator: int
    rate_day: date | None
    rate_source: str | None


def quote(book: DailyRates, source: str, target: str, day: date) -> Quote:
    codes = []
    for token in (source, target):
        if (currency := find_currency(token)) is None or currency.scale != 1:
            raise UsageError(f'"{token}" is not a currency. Use an ISO 4217 code, such as EUR.')
        codes.append(currency.code)
    days = book.daily(*codes)
    row = days.row(min(max((day - book.first_day).days, 0), days.height - 1), named=True)
    if row["numerator"] is None:
        raise RatesError(f"No rate from {codes[0]} to {codes[1]} for {day}. {row['problem']}")
    terms = (row["numerator"], row["denominator"])
    rate = Decimal(terms[0]) / terms[1]
    return Quote(codes[0], codes[1], day, rate, *terms, row["rate_day"], row["rate_source"])
