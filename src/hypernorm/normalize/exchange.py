"""Finds each row's exchange rate, and remembers which rates were asked for."""

from datetime import UTC, date, datetime

import polars as pl

from hypernorm.rates.pinned import DailyRates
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
        # Currency and day packed into one number, by the book that answered and the target.
        self._asked: dict[tuple[DailyRates, str], list[pl.Series]] = {}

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
        numbers = (distinct // 2**32).unique().to_list()
        book, found = self._fetching_if_due(target, rows, numbers, columns)
        self._asked.setdefault((book, target), []).append(distinct)
        return found

    def are_known(self, pinned: pl.DataFrame) -> pl.DataFrame:
        """Those of the pinned currencies and days that have a rate now."""
        known = [pinned.clear()]
        for (source, target), part in pinned.group_by("from", "to"):
            number = currency_number(source)
            pairs = part.select(pl.col("day").to_physical(), currency=number)
            _, found = self._fetching_if_due(target, pairs, [number], ["numerator"])
            known.append(part.filter(found["numerator"].is_not_null()))
        return pl.concat(known)

    def pinned(self) -> pl.DataFrame:
        """The rate that served each currency and day."""
        frames = [PINNED.to_frame()]
        for (book, target), parts in self._asked.items():
            packed = pl.concat(parts).unique().sort()
            pairs = pl.DataFrame({"currency": packed // 2**32, "day": packed % 2**32 - 2**31})
            codes = {number: _code(number) for number in pairs["currency"].unique()}
            found = _look_up(book, target, pairs, list(codes), _RATE).hstack(pairs)
            source = pl.col("currency").replace_strict(codes).alias("from")
            frames.append(
                found.select(source, pl.lit(target).alias("to"), "day", *_RATE).cast(PINNED)
            )
        return pl.concat(frames)

    def _fetching_if_due(
        self, target: str, rows: pl.DataFrame, numbers: list[int], columns: list[str]
    ) -> tuple[DailyRates, pl.DataFrame]:
        book, wanted = self._supply.book, list(dict.fromkeys([*columns, "due"]))
        found = _look_up(book, target, rows, numbers, wanted)
        today = (datetime.now(UTC).date() - _EPOCH).days
        if found["due"].any() and (found["due"] & (rows["day"] <= today)).any():
            self._supply.fetch()
            book = self._supply.book
            found = _look_up(book, target, rows, numbers, wanted)
        return book, found


def _look_up(
    book: DailyRates, target: str, rows: pl.DataFrame, numbers: list[int], columns: list[str]
) -> pl.DataFrame:
    """A day's place in the daily tables is plain arithmetic, which is cheaper than a join."""
    tables = [book.daily(_code(number), target)[columns] for number in numbers]
    days = len(tables[0])
    position = (pl.col("day") - (book.first_day - _EPOCH).days).clip(0, days - 1)
    starts = [
        (pl.col("currency") == n).cast(pl.Int32) * (at * days) for at, n in enumerate(numbers)
    ]
    positions = rows.select(sum(starts, position).cast(pl.UInt32)).to_series()
    return pl.concat(tables, rechunk=True).select(pl.all().gather(positions))
