"""`test`: runs the contract's examples and the built-in checks, then tries to fool the examples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import polars as pl

from hypernorm.contract.examples import Example
from hypernorm.contract.field import NUMBERS
from hypernorm.contract.mutants import mutants_of
from hypernorm.contract.plan import Plan
from hypernorm.contract.values import typed
from hypernorm.errors import DeliveryError
from hypernorm.rates.pinned import DailyRates
from hypernorm.rates.supply import RateSupply
from hypernorm.workflows.built_in_tests import built_in_examples
from hypernorm.workflows.standalone import Normalizer
from hypernorm.workflows.workspace import Workspace

_FLOAT_TOLERANCE = Decimal("1e-9")


@dataclass(frozen=True)
class Check:
    """`sort` is example, anchor, round trip or boundary. It passed if it has no `problem`."""

    connector: str
    sort: str
    name: str
    problem: str | None


@dataclass(frozen=True)
class MutantResult:
    connector: str
    field: str
    mutation: str
    caught: bool


@dataclass(frozen=True)
class ContractTests:
    checks: tuple[Check, ...]
    mutants: tuple[MutantResult, ...]

    @property
    def ok(self) -> bool:
        return all(check.problem is None for check in self.checks)


def run_tests(workspace: Workspace, names: Sequence[str]) -> ContractTests:
    rates = workspace.rate_supply(may_fetch=False)
    checks, mutants = [], []
    for name in names:
        plan = Plan(workspace.contract, name)
        examples, normalizer, passing = plan.connector.examples, Normalizer(plan, rates), []
        for number, example in enumerate(examples, 1):
            problem = _problem(normalizer, example)
            checks.append(Check(name, "example", example.name or f"number {number}", problem))
            passing += [] if problem else [example]
        for sort, small_plan, built_in in built_in_examples(plan):
            normalizer = Normalizer(small_plan, rates)
            checks += [
                Check(name, sort, one.name or "", _problem(normalizer, one)) for one in built_in
            ]
        for mutant in mutants_of(plan):
            supply = RateSupply(lambda: _Inverted(rates.book)) if mutant.inverts_rates else rates
            normalizer = Normalizer(mutant.plan, supply)
            telling = [
                one for one in passing if mutant.field in one.expect or not mutant.inverts_rates
            ]
            caught = any(_problem(normalizer, example) for example in telling)
            mutants.append(MutantResult(name, mutant.field, mutant.mutation, caught))
    return ContractTests(tuple(checks), tuple(mutants))


class _Inverted:
    def __init__(self, book: DailyRates) -> None:
        self._book = book
        self.first_day = book.first_day

    def daily(self, source: str, target: str) -> pl.DataFrame:
        return self._book.daily(target, source)


def _problem(normalizer: Normalizer, example: Example) -> str | None:
    try:
        accepted, quarantined = normalizer.partial_record(example.record)
    except DeliveryError as error:
        return str(error)
    if quarantined is not None:
        reasons = quarantined["reasons"]
        if {reason["code"] for reason in reasons} == set(example.reasons):
            return None
        return "quarantined: " + " ".join(
            f"{r['code']} in {r['field']}: {r['message']}" for r in reasons
        )
    if example.reasons:
        return f"accepted, but {' and '.join(example.reasons)} was expected"
    return "; ".join(_wrong_values(normalizer.plan, example, accepted or {})) or None


def _wrong_values(plan: Plan, example: Example, row: Mapping[str, Any]) -> Iterator[str]:
    for name, text in example.expect.items():
        field, got = plan.contract.canonical_fields[name], row[name]
        want = None if text is None else typed(text, field.type)
        is_right = got == want
        if field.type in NUMBERS and got is not None and isinstance(want, Decimal):
            default = _FLOAT_TOLERANCE if field.type == "float" else 0
            is_right = abs(Decimal(str(got)) - want) <= (example.tolerance or default)
        if not is_right:
            yield f"{name} is {got}, but {text} was expected"
