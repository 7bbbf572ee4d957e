"""Finds each row's exchange rate, and remembers which rates were asked for."""

from datetime import UTC, date, datetime

import polars as pl

from hypernorm.rates import RateBook
from hypernorm.rates.supply import RateSupply

# The terms are null for a rate that was missing.
PINNED = pl.Schema(
    {
        "from": pl.String(),
        "to": pl.String(),
        "day": pl.Date(),
        "numerator": pl.String(),
        "denominator": pl.String(),
        "rate_day": pl.Date(),
        "rate_source": pl.String(),
    }
)
_RATE = PINNED.names()[3:]
_EPOCH = date(1970, 1, 1)


def currency_number(code: str) -> int:
    """A number is much cheaper than text to compare and look up for each row."""
    return int.from_bytes(code.encode())


def _code(number: int) -> str:
    return number.to_bytes(3).decode()


class Exchange:
    """Serves one conversion, on any number of threads."""

    def __init__(self, supply: RateSupply) -> None:
        self._supply = supply
        self._asked: list[pl.DataFrame] = []

    def rates(
        self, target: str, currency: pl.Series, day: pl.Series, columns: list[str]
    ) -> pl.DataFrame:
        """Columns of the book's daily tables. All null where no rate is asked for."""
        rows = pl.DataFrame({"currency": currency, "day": day.to_physical()})
        packed = pl.col("currency").cast(pl.Int64) * 2**32 + pl.col("day") + 2**31
        distinct = rows.select(packed.unique().drop_nulls()).to_series()
        if distinct.is_empty():
            dtypes = {"due": pl.Boolean(), "problem": pl.String()}
            nulls = {name: pl.lit(None, dtypes.get(name, pl.Int128)) for name in columns}
            return rows.with_columns(**nulls).select(columns)
        pairs = pl.DataFrame({"currency": distinct // 2**32, "day": distinct % 2**32 - 2**31})
        numbers = pairs["currency"].unique().to_list()
        book, found = self._fetching_if_due(target, pairs, numbers)
        self._asked.append(found.hstack(pairs).with_columns(to=pl.lit(target)))
        return _look_up(book, target, rows, numbers, columns)

    def are_known(self, pinned: pl.DataFrame) -> pl.DataFrame:
        """Those of the pinned currencies and days that have a rate now."""
        known = [pinned.clear()]
        for (source, target), part in pinned.group_by("from", "to"):
            number = currency_number(source)
            pairs = part.select(pl.col("day").to_physical(), currency=number)
            _, found = self._fetching_if_due(target, pairs, [number])
            known.append(part.filter(found["numerator"].is_not_null()))
        return pl.concat(known)

    def pinned(self) -> pl.DataFrame:
        """The rate that served each currency and day."""
        if not self._asked:
            return PINNED.to_frame()
        asked = pl.concat(self._asked).unique(["currency", "to", "day"])
        codes = {number: _code(number) for number in asked["currency"].unique()}
        named = asked.with_columns(pl.col("currency").replace_strict(codes).alias("from"))
        return named.select(PINNED.names()).cast(PINNED).sort("from", "to", "day")

    def _fetching_if_due(
        self, target: str, pairs: pl.DataFrame, numbers: list[int]
    ) -> tuple[RateBook, pl.DataFrame]:
        book = self._supply.book
        found = _look_up(book, target, pairs, numbers, [*_RATE, "due"])
        if (found["due"] & (pairs["day"] <= (datetime.now(UTC).date() - _EPOCH).days)).any():
            self._supply.fetch()
            book = self._supply.book
            found = _look_up(book, target, pairs, numbers, [*_RATE, "due"])
        return book, found


def _look_up(
    book: RateBook, target: str, rows: pl.DataFrame, numbers: list[int], columns: list[str]
) -> pl.DataFrame:
    tables = [book.daily(_code(number), target)[columns] for number in numbers]
    days = len(tables[0])
    position = (pl.col("day") - (book.first_day - _EPOCH).days).clip(0, days - 1)
    starts = [index * days for index in range(len(numbers))]
    start = pl.col("currency").replace_strict(numbers, starts, default=None)
    positions = rows.select((start + position).cast(pl.UInt32)).to_series()
    return pl.concat(tables, rechunk=True).select(pl.all().gather(positions))
