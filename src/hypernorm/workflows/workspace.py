"""A contract, with the store and the rates that belong to it."""

import os
from dataclasses import dataclass
from pathlib import Path

from hypernorm.contract.model import Contract
from hypernorm.contract.plan import catalog_of
from hypernorm.contract.table import Column, columns_of
from hypernorm.errors import UsageError
from hypernorm.phrases import suggestion
from hypernorm.rates import RateBook
from hypernorm.rates.supply import RateSupply
from hypernorm.store.dataset import Dataset


@dataclass(frozen=True)
class Workspace:
    contract: Contract
    folder: Path
    store: Path

    @property
    def columns(self) -> list[Column]:
        return columns_of(self.contract, catalog_of(self.contract))

    @property
    def rates_folder(self) -> Path:
        # No contract's name starts with a dot, so none can collide with this.
        return self.store / ".ecb"

    def rate_book(self) -> RateBook:
        rates = self.contract.rates
        table = self.folder / rates.table if rates.table else None
        return RateBook(self.rates_folder, table, ecb=rates.ecb, max_age_days=rates.max_age_days)

    def rate_supply(self, *, may_fetch: bool) -> RateSupply:
        rates = self.contract.rates
        is_offline = rates.offline or os.environ.get("HYPERNORM_OFFLINE", "") not in ("", "0")
        fetches = may_fetch and rates.ecb and not is_offline
        return RateSupply(self.rate_book, self.rates_folder if fetches else None)

    def dataset(self) -> Dataset:
        return Dataset(self.store, self.contract.name, self.contract.version, self.columns)

    def connector_name(self, name: str | None) -> str:
        """A contract's only connector need not be named."""
        names = list(self.contract.connectors)
        if name is None and len(names) == 1:
            return names[0]
        if name not in names:
            problem = f'"{name}" is not a connector.' if name else "Name a connector."
            raise UsageError(f"{problem} {suggestion(name or '', names)}")
        return name or ""
