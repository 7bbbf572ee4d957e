"""Which ECB rate serves each day, and why a day has none."""

from dataclasses import dataclass

import polars as pl

from hypernorm.rates.daily import Span, at_most_days_old, daily_rates, without_rates
from hypernorm.rates.ecb_calendar import LONGEST_GAP_DAYS
from hypernorm.rates.ecb_history import EcbHistory
from hypernorm.rates.user_table import how_to_add


@dataclass(frozen=True)
class _PerEuro:
    """A currency's rate in the row of each day that has one, times 10 ** `places`."""

    digits: pl.Expr
    places: int


class EcbRates:
    def __init__(self, history: EcbHistory, span: Span) -> None:
        self._history = history
        self._span = span
        self._per_euro = {"EUR": _PerEuro(pl.lit(1, pl.Int64), 0)}
        published = history.publication_days()
        missing = pl.Series(history.missing_days(), dtype=pl.Date)
        self._calendar = pl.DataFrame(
            {
                "day": span.days(),
                "published": span.spread(published, published),
                "last_missing": span.spread(missing, missing).fill_null(strategy="forward"),
            }
        )

    def daily(self, source: str, target: str) -> pl.DataFrame:
        for code in (source, target):
            if code != "EUR" and code not in self._history.codes:
                problem = f"The ECB has no rates for {code}. {how_to_add(source, target)}"
                return without_rates(self._span, problem)

        bottom, top = self._quotes(source), self._quotes(target)
        places = max(bottom.places, top.places)
        quoted = top.digits.is_not_null() & bottom.digits.is_not_null()
        published, last_missing = pl.col("published"), pl.col("last_missing")
        candidates = self._calendar.with_columns(
            numerator=pl.when(quoted).then(top.digits * 10 ** (places - top.places)),
            denominator=pl.when(quoted).then(bottom.digits * 10 ** (places - bottom.places)),
            rate_day=pl.when(quoted).then(published),
            quoted=pl.when(published.is_not_null()).then(quoted),
        ).with_columns(
            pl.col("numerator", "denominator", "rate_day").forward_fill(),
            # The publications on either side of a hole tell whether it hides a rate for the pair.
            due=(last_missing > published.forward_fill())
            & (pl.col("quoted").forward_fill() | pl.col("quoted").backward_fill()),
        )
        superseded = (last_missing > pl.col("rate_day")).fill_null(False)
        return daily_rates(
            candidates,
            served=at_most_days_old(LONGEST_GAP_DAYS) & ~superseded,
            source=pl.lit("ecb"),
            due=pl.col("due"),
            problem=self._problem(source, target),
        )

    def _quotes(self, code: str) -> _PerEuro:
        if code not in self._per_euro:
            days, text = self._history.quotes(code)
            decimals = text.str.len_bytes() - text.str.find(".", literal=True) - 1
            places = pl.select(pl.lit(decimals).max()).item() or 0
            digits = text.cast(pl.Decimal(18, places)).to_physical().cast(pl.Int64)
            self._per_euro[code] = _PerEuro(pl.lit(self._span.spread(days, digits)), places)
        return self._per_euro[code]

    def _problem(self, source: str, target: str) -> pl.Expr:
        pair = f"from {source} to {target}"
        fetch = (
            "Run `hypernorm rates update` (the ECB publishes at about 16:00 CET on working days), "
            "or `hypernorm rates import FILE` with a file from the ECB."
        )
        add = how_to_add(source, target)
        last_day = self._history.last_day
        too_new = f"The ECB rate {pair} is still due: the rates here end on {last_day}. {fetch}"
        in_hole = f"The ECB rates here have a hole, so the rate {pair} is still due. {fetch}"
        too_old = f"The ECB's rates {pair} do not go back that far. {add}"
        stopped = f"The ECB had stopped or suspended its rates {pair} by then. {add}"
        return (
            pl.when(pl.col("due") & (pl.col("day") > last_day))
            .then(pl.lit(too_new))
            .when(pl.col("due"))
            .then(pl.lit(in_hole))
            .when(pl.col("rate_day").is_null())
            .then(pl.lit(too_old))
            .otherwise(pl.lit(stopped))
        )
