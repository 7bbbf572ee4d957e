"""Commands about exchange rates."""

from argparse import Namespace
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from hypernorm.cli import output
from hypernorm.cli.opening import project_of
from hypernorm.contract.load import DEFAULT_CONTRACT
from hypernorm.errors import UsageError
from hypernorm.phrases import counted
from hypernorm.project import Project
from hypernorm.rates import RatesSummary, RatesUpdate

# Stands in where there is no contract, since the ECB's rates need none.
_ECB_ONLY = {"canonical_fields": {"rate": {"type": "float"}}}


def show(arguments: Namespace) -> int:
    has_contract = arguments.contract or Path(DEFAULT_CONTRACT).exists()
    project = project_of(arguments) if has_contract else Project(_ECB_ONLY, arguments.store)
    if not arguments.pair:
        summary = project.rates()
        output.show(arguments, summary, lambda: _summary_lines(summary))
        return 0
    if len(arguments.pair) != 2:
        raise UsageError("Name two currencies, as in: hypernorm rates show GBP USD")
    source, target = arguments.pair
    quote = project.rate(source, target, arguments.on or datetime.now(UTC).date())
    origin = f" ({quote.rate_source}, {quote.rate_day})" if quote.rate_day else ""
    line = f"{quote.day}: 1 {quote.source} = {quote.rate:.10g} {quote.target}{origin}"
    output.show(arguments, quote, lambda: [line])
    return 0


def update(arguments: Namespace) -> int:
    return _added(arguments, project_of(arguments).update_rates(arguments.url))


def add(arguments: Namespace) -> int:
    return _added(arguments, project_of(arguments).import_rates(arguments.file))


def _added(arguments: Namespace, result: RatesUpdate) -> int:
    line = f"Added {counted(result.days_added, 'day')}. The newest rates are of {result.last_day}."
    output.show(arguments, result, lambda: [line])
    return 0


def _summary_lines(summary: RatesSummary) -> Iterator[str]:
    if summary.last_ecb_day:
        yield f"European Central Bank rates from {summary.first_ecb_day} to {summary.last_ecb_day}."
        yield f"Quoted on the last day: {' '.join(summary.currencies)}"
        yield "For newer ones: hypernorm rates update"
    for pair in summary.table_pairs:
        yield f"Your table: {pair.source} to {pair.target}, {pair.first_day} to {pair.last_day}."
