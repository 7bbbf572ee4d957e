"""Everything that HyperNorm raises. A bad row is never an exception: it is quarantined."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

__all__ = [
    "ContractError",
    "DeliveryError",
    "DestinationError",
    "ExpectationError",
    "Fault",
    "HyperNormError",
    "RatesError",
    "StoreError",
    "UsageError",
]


class HyperNormError(Exception):
    """The base class. Its text says where the fault is, what it is, and what to do next."""


class UsageError(HyperNormError):
    """A call that cannot be carried out as it was made."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Goes around the imports of an extra. `purpose` starts a sentence: "Writing .xlsx"."""
    try:
        yield
    except ImportError as error:
        raise UsageError(
            f"{purpose} needs {error.name or 'a package'}, which is not installed. "
            f'Run: pip install "hypernorm[{extra}]"'
        ) from None


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong in a contract, and its place."""

    file: str
    line: int | None
    path: str
    message: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return ": ".join(part for part in (place, self.path, self.message) if part)


class ContractError(HyperNormError):
    """A contract that cannot be used. `faults` lists all that is wrong with it."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = tuple(faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class DeliveryError(HyperNormError):
    """A delivery that cannot be read as a whole. `code` is the finding that `run` reports."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code, message, field)
        self.code = code
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return self.message


class DestinationError(HyperNormError):
    """A database that could not be brought up to date. The store has lost nothing."""


class ExpectationError(HyperNormError):
    """A table whose version, units or kinds are not those that its consumer expects."""


class RatesError(HyperNormError):
    """Exchange rates that cannot be fetched, read or trusted."""


class StoreError(HyperNormError):
    """A store that cannot be opened, read or written."""
