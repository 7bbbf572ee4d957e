"""The table of one pair's rate for each calendar day, and the ways to make and combine it."""

from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from math import gcd

import polars as pl

from hypernorm.errors import RatesError

_INT128_LIMIT = 2**127

HAS_RATE = pl.col("numerator").is_not_null()


@dataclass(frozen=True)
class Span:
    """The days that a book's tables cover. A day's row is its distance from the first."""

    first: date
    last: date

    def __len__(self) -> int:
        return self.row_of(self.last) + 1

    def row_of(self, day: date) -> int:
        return (day - self.first).days

    def days(self) -> pl.Series:
        return pl.date_range(self.first, self.last, eager=True).alias("day")

    def spread(self, days: pl.Series, values: pl.Series) -> pl.Series:
        """The values in the rows of their days, which must ascend, and null in the others."""
        rows = (days.to_physical() - (self.first - date(1970, 1, 1)).days).cast(pl.UInt32)
        return values.clear(len(self)).scatter(rows, values)


def daily_rates(
    days: pl.DataFrame,
    *,
    served: pl.Expr,
    source: pl.Expr,
    due: pl.Expr,
    problem: pl.Expr,
) -> pl.DataFrame:
    """The final columns, from each day's candidate `numerator`, `denominator` and `rate_day`."""
    has_rate = pl.col("served")
    return days.with_columns(served=served.fill_null(False)).select(
        pl.when(has_rate).then(pl.col("numerator", "denominator")).cast(pl.Int128).name.keep(),
        rate_day=pl.when(has_rate).then("rate_day"),
        rate_source=pl.when(has_rate).then(source),
        due=~has_rate & due.fill_null(False),
        problem=pl.when(~has_rate).then(problem),
    )


def at_most_days_old(limit: int) -> pl.Expr:
    return pl.col("day").to_physical() - pl.col("rate_day").to_physical() <= limit


def at_par(span: Span, since: date | None) -> pl.DataFrame:
    """One for one on every day."""
    return _same_every_day(span, since, None)


def without_rates(span: Span, problem: str) -> pl.DataFrame:
    return _same_every_day(span, None, problem)


def _same_every_day(span: Span, since: date | None, problem: str | None) -> pl.DataFrame:
    one_day = daily_rates(
        pl.select(numerator=1, denominator=1, rate_day=pl.lit(since, pl.Date)),
        served=pl.lit(problem is None),
        source=pl.lit("fixed"),
        due=pl.lit(False),
        problem=pl.lit(problem, pl.String),
    )
    return one_day.select(pl.all().gather(pl.repeat(0, len(span))))


def scaled(rates: pl.DataFrame, factor: Fraction) -> pl.DataFrame:
    return rates.with_columns(
        pl.col("numerator") * pl.lit(factor.numerator, pl.Int128),
        pl.col("denominator") * pl.lit(factor.denominator, pl.Int128),
    )


def chained(first: pl.DataFrame, second: pl.DataFrame, route: str) -> pl.DataFrame:
    """One conversion and then the other, at least one of them by the user's table."""
    legs = pl.concat(
        [first.select(pl.all().name.suffix("_1")), second.select(pl.all().name.suffix("_2"))],
        how="horizontal",
    )
    hopeless = [pl.col(f"numerator_{n}").is_null() & ~pl.col(f"due_{n}") for n in (1, 2)]
    # A fixed rate never ages, so its day says nothing about how old the result is.
    days = [pl.when(pl.col(f"rate_source_{n}") != "fixed").then(f"rate_day_{n}") for n in (1, 2)]
    uses_ecb = pl.any_horizontal(pl.col("rate_source_1", "rate_source_2") == "ecb")
    return daily_rates(
        legs.with_columns(*_products(first, second, route), rate_day=pl.min_horizontal(days)),
        served=HAS_RATE,
        source=pl.when(uses_ecb).then(pl.lit("table+ecb")).otherwise(pl.lit("table")),
        due=~pl.any_horizontal(hopeless),
        problem=pl.coalesce(
            pl.when(hopeless[1] & ~hopeless[0]).then("problem_2"), "problem_1", "problem_2"
        ),
    )


def _products(first: pl.DataFrame, second: pl.DataFrame, route: str) -> list[pl.Series]:
    # In Python, because Polars has no gcd and lets an Int128 product wrap around.
    numerators: list[int | None] = []
    denominators: list[int | None] = []
    terms = (
        leg[name].to_list() for leg in (first, second) for name in ("numerator", "denominator")
    )
    for top_1, bottom_1, top_2, bottom_2 in zip(*terms, strict=True):
        top = bottom = None
        if top_1 and top_2:
            top, bottom = top_1 * top_2, bottom_1 * bottom_2
            common = gcd(top, bottom)
            top, bottom = top // common, bottom // common
            if max(top, bottom) >= _INT128_LIMIT:
                raise RatesError(
                    f"{route}: the two rates have too many digits to be multiplied exactly. "
                    "Round them in the rate table, or list the pair itself."
                )
        numerators.append(top)
        denominators.append(bottom)
    return [
        pl.Series("numerator", numerators, pl.Int128),
        pl.Series("denominator", denominators, pl.Int128),
    ]


def either(keep: pl.Series, preferred: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """The preferred table's row where `keep` is true, and the other's elsewhere."""
    return pl.DataFrame([column.zip_with(keep, other[column.name]) for column in preferred])


def standing(rates: pl.DataFrame) -> pl.Series:
    """2 for a day with a rate, 1 for a day whose rate is due, and 0 for the rest."""
    return rates.select(HAS_RATE.cast(pl.Int8) * 2 + pl.col("due").cast(pl.Int8)).to_series()
