"""Chooses where a pair's rates come from: the user's table, the fixed euro rates or the ECB."""

from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise

import polars as pl

from hypernorm.rates.daily import Span, at_par, chained, either, scaled, standing, without_rates
from hypernorm.rates.ecb_history import EcbHistory
from hypernorm.rates.ecb_rates import EcbRates
from hypernorm.rates.euro import ADOPTION_DAYS, FIXED_RATES, quoted_as
from hypernorm.rates.user_table import UserTable, how_to_add


class Routes:
    def __init__(self, table: UserTable, history: EcbHistory | None) -> None:
        self.table = table
        self.history = history
        # The first and last rows stand for all earlier and later days, so every change must
        # happen between them.
        turning_days = [*ADOPTION_DAYS, *table.turning_days()]
        if history:
            turning_days += [history.first_day, history.horizon]
        self.span = Span(min(turning_days) - timedelta(1), max(turning_days))
        self._ecb = EcbRates(history, self.span) if history else None

    def daily(self, source: str, target: str) -> pl.DataFrame:
        if source == target:
            return at_par(self.span, None)
        direct = self._direct(source, target)
        if target in self.table.partners(source):
            return direct
        indirect = self._through_another_currency(source, target)
        # Decided by the day, since the ECB knew some currencies, such as RUB, for a time only.
        return direct if indirect is None else either(standing(direct) > 0, direct, indirect)

    def _direct(self, source: str, target: str) -> pl.DataFrame:
        adoptions = {FIXED_RATES[code].since for code in (source, target) if code in FIXED_RATES}
        if not adoptions or target in self.table.partners(source):
            return self._quoted(source, target)
        bounds = [self.span.first, *sorted(adoptions), self.span.last + timedelta(1)]
        eras = [
            self._fixed_as_on(start, source, target).slice(
                self.span.row_of(start), (end - start).days
            )
            for start, end in pairwise(bounds)
        ]
        return pl.concat(eras, rechunk=True)

    def _fixed_as_on(self, day: date, source: str, target: str) -> pl.DataFrame:
        """The rates as they are if each currency that has joined the euro by `day` follows it."""
        source, source_units = quoted_as(source, day)
        target, target_units = quoted_as(target, day)
        rates = at_par(self.span, day) if source == target else self._quoted(source, target)
        return scaled(rates, target_units / source_units)

    def _quoted(self, source: str, target: str) -> pl.DataFrame:
        if target in self.table.partners(source):
            return self.table.daily(source, target, self.span)
        if self._ecb:
            return self._ecb.daily(source, target)
        problem = f"The contract turns the ECB's rates off. {how_to_add(source, target)}"
        return without_rates(self.span, problem)

    def _through_another_currency(self, source: str, target: str) -> pl.DataFrame | None:
        partners = {code: self.table.partners(code) for code in (source, target)}
        middles = {
            middle for code in partners for middle in partners[code] if code not in self._official
        }
        wholly_in_table = partners[source] & partners[target]
        best = None
        for middle in sorted(middles, key=lambda code: (code not in wholly_in_table, code)):
            legs = self._direct(source, middle), self._direct(middle, target)
            if all(standing(leg).max() for leg in legs):
                rates = chained(*legs, f"{source} to {middle} to {target}")
                best = (
                    rates
                    if best is None
                    else either(standing(best) >= standing(rates), best, rates)
                )
        return best

    @cached_property
    def _official(self) -> set[str]:
        """The currencies that need no table."""
        return {"EUR", *FIXED_RATES, *(self.history.newest_codes() if self.history else ())}
