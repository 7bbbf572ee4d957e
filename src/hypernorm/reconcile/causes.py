"""The mistakes that would put one vendor's numbers steadily off."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from hypernorm.contract.measure import Measure, Money, Quantity, declaration_of, measure_of
from hypernorm.contract.model import Contract
from hypernorm.contract.plan import catalog_of
from hypernorm.rates import RateBook
from hypernorm.units import UnitError, conversion

_POWERS_OF_TEN = (10, 100, 1000, 10**4, 10**6, 10**9)


@dataclass(frozen=True)
class Cause:
    text: str
    # What the vendor's values would be without this mistake.
    corrected: pl.Series


class Suspects:
    def __init__(self, contract: Contract, rates: RateBook) -> None:
        self._contract = contract
        self._catalog = catalog_of(contract)
        self._rates = rates

    def date_field(self, field: str) -> str | None:
        return self._contract.canonical_fields[field].rate_date or self._contract.record_time

    def causes(
        self, field: str, connector: str, values: pl.Series, days: pl.Series
    ) -> Iterator[Cause]:
        """`days` are the dates of the records that `values` are from."""
        measure = measure_of(self._contract.canonical_fields[field], self._catalog, connector)
        if measure is not None:
            # A connector whose contract has changed since can name a unit that no longer fits.
            with suppress(UnitError):
                token = self._declared_unit(field, connector)
                for sent, taken_for, corrected in self._mix_ups(measure, token, values, days):
                    yield Cause(f"{connector} sends {sent}, taken for {taken_for}", corrected)
        for power in _POWERS_OF_TEN:
            yield Cause(f"{connector}'s numbers are {power:,} times too large", values / power)
            yield Cause(f"{connector}'s numbers are {power:,} times too small", values * power)

    def _declared_unit(self, field: str, connector: str) -> str | None:
        if (known := self._contract.connectors.get(connector)) is None:
            return None
        declared = known.unit_declarations.get(field)
        whole = declaration_of(self._contract.canonical_fields[field], declared, connector)
        return None if whole.from_field else whole.unit

    def _mix_ups(
        self, measure: Measure, token: str | None, values: pl.Series, days: pl.Series
    ) -> Iterator[tuple[str, str, pl.Series]]:
        if isinstance(measure, Money):
            code = (measure.source(token) if token else measure.currency).code
            return self._other_currencies(code, values, days)
        return _other_units(measure, token, values)

    def _other_currencies(
        self, declared: str, values: pl.Series, days: pl.Series
    ) -> Iterator[tuple[str, str, pl.Series]]:
        if days.is_null().all():
            return
        summary = self._rates.summary()
        codes = {"EUR", *summary.currencies} if summary.currencies else set()
        for code in sorted(codes - {declared}):
            daily = self._rates.daily(code, declared)
            rate = daily["numerator"].cast(pl.Float64) / daily["denominator"].cast(pl.Float64)
            place = (days - self._rates.first_day).dt.total_days().clip(0, daily.height - 1)
            yield code, declared, values * rate.gather(place)


def _other_units(
    quantity: Quantity, token: str | None, values: pl.Series
) -> Iterator[tuple[str, str, pl.Series]]:
    declared = quantity.source(token) if token else quantity.unit
    as_sent = conversion(quantity.unit, declared, quantity.kind)
    for unit in quantity.catalog.alternatives(declared):
        again = as_sent.then(conversion(unit, quantity.unit, quantity.kind))
        yield unit.name, declared.name, values * float(again.scale) + float(again.offset)
