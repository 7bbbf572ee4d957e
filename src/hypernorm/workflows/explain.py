"""`explain`: how one row, or one value, came to be. It describes the plan that ran."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Context
from fractions import Fraction
from typing import Any

import polars as pl

from hypernorm.contract.derivation import inputs_of
from hypernorm.contract.field import TIMES
from hypernorm.contract.measure import NAMESPACE_END, Money, Quantity
from hypernorm.contract.plan import FieldPlan, Plan
from hypernorm.errors import RatesError, UsageError
from hypernorm.normalize import Converter, Exchange, Spelling
from hypernorm.phrases import suggestion
from hypernorm.rates.pinned import DailyRates
from hypernorm.rates.quote import quote
from hypernorm.store.dataset import Dataset
from hypernorm.store.receipts import Delivery, Table
from hypernorm.units import UnitError
from hypernorm.workflows.rereading import Rereader, record_of
from hypernorm.workflows.workspace import Workspace


@dataclass(frozen=True)
class Step:
    """One operation. A factor, offset or rate is exact, written as a decimal or a fraction."""

    what: str
    factor: str | None = None
    offset: str | None = None
    rate: str | None = None
    rate_date: date | None = None


@dataclass(frozen=True)
class ValueExplanation:
    field: str
    value: object
    unit: str | None
    kind: str | None
    # The vendor's columns with their text, and its unit as spelled, in `namespace`.
    raw: dict[str, str | None]
    source_unit: str | None
    namespace: str | None
    steps: tuple[Step, ...]
    # The values that a derived field was computed from.
    inputs: dict[str, object]
    reasons: tuple[dict[str, str | None], ...]


@dataclass(frozen=True)
class Explanation:
    """`record` is None, and there are no raw texts, once the evidence has expired."""

    connector: str
    delivery: str
    source: str
    sha256: str
    row: int
    table: Table
    plan: str
    version: int
    record: str | None
    kept: dict[str, str | None]
    values: tuple[ValueExplanation, ...]
    # The faults of the record as a whole.
    reasons: tuple[dict[str, str | None], ...]


def explain(
    workspace: Workspace, dataset: Dataset, delivery: Delivery, row: int, field: str | None
) -> Explanation:
    table, stored = _stored_row(dataset, delivery, row)
    plan = dataset.evidence.plan(delivery.plan or "")
    if field is not None and field not in plan.fields:
        advice = suggestion(field, plan.fields)
        raise UsageError(f'"{field}" is not a field that {delivery.connector} filled. {advice}')
    rates = workspace.rate_supply(may_fetch=False).pinned(dataset.evidence.rates(delivery.rates))
    record, cells, traced = None, dict[str, str | None](), None
    if not delivery.expired:
        dataset.evidence.checked_raw(delivery.raw)
        block, within = Rereader(dataset.evidence, delivery, plan).block_with(row)
        spelling = Spelling(**delivery.spelling)
        traced = Converter(plan).trace(block, within, spelling, Exchange(rates))
        record, cells = record_of(block, within)
    fields = traced[0].fields if traced else _fields_without_a_record(plan, stored, delivery)
    traces = traced[1] if traced else {}
    reasons = stored.get("reasons") or []
    values = {name: stored.get(name, traces.get(name, {}).get("value")) for name in fields}
    explained = tuple(
        _value(one, values, cells, traces.get(name, {}), reasons, rates.book, delivery)
        for name, one in fields.items()
        if field in (None, name)
    )
    return Explanation(
        delivery.connector,
        delivery.id,
        delivery.source,
        delivery.sha256,
        row,
        table,
        delivery.plan or "",
        plan.contract.version,
        record,
        {name: cells.get(name) for name in plan.connector.keep} if cells else _kept(stored),
        explained,
        tuple(reason for reason in reasons if reason["field"] not in fields),
    )


def _stored_row(dataset: Dataset, delivery: Delivery, row: int) -> tuple[Table, dict[str, Any]]:
    if delivery.status != "published":
        raise UsageError(
            f"Delivery {delivery.id} is {delivery.status}, so it has no rows. To see what they "
            f"would be: hypernorm normalize FILE --connector {delivery.connector}"
        )
    history, partition = dataset.history(delivery.connector), dataset.partition(delivery.connector)
    tables: tuple[Table, ...] = ("canonical", "quarantine", "replaced")
    for table in tables:
        rows = partition.scan(table, history.files_of(table, [delivery.id]))
        if found := rows.filter(_row=row, _delivery=delivery.id).collect().to_dicts():
            return table, found[0]
    raise UsageError(
        f"Delivery {delivery.id} has no row {row}. It has rows 1 to {delivery.rows_read}."
    )


def _kept(stored: Mapping[str, Any]) -> dict[str, str | None]:
    return {
        name.removeprefix("_raw_"): one for name, one in stored.items() if name.startswith("_raw_")
    }


def _fields_without_a_record(
    plan: Plan, stored: Mapping[str, Any], delivery: Delivery
) -> dict[str, FieldPlan]:
    """After expiry, the stored time still tells which rules applied."""
    time = stored.get(plan.contract.record_time or "")
    if not delivery.expired or "reasons" in stored:
        return {}
    started = (
        era
        for era in reversed(plan.eras)
        if era.start is None
        or (time and time >= (era.start if hasattr(time, "hour") else era.start.date()))
    )
    return next(started).fields


def _value(
    plan: FieldPlan,
    values: Mapping[str, object],
    cells: Mapping[str, str | None],
    trace: Mapping[str, Any],
    reasons: list[dict[str, str | None]],
    book: DailyRates,
    delivery: Delivery,
) -> ValueExplanation:
    measure, declaration = plan.measure, plan.declaration
    token = trace.get("token") or (None if declaration.varies and not trace else declaration.unit)
    own = tuple(reason for reason in reasons if reason["field"] == plan.name)
    namespace = declaration.namespace or ("iso4217" if isinstance(measure, Money) else "hypernorm")
    steps = [*_reading_steps(plan, trace, delivery)]
    if token and (trace.get("number") is not None or not trace):
        steps += _unit_steps(plan, token, trace, book)
    elif declaration.factor != 1 and measure is None:
        steps.append(Step("scaled as declared", factor=f"{declaration.factor:f}"))
    if plan.field.type == "decimal" and values[plan.name] is not None:
        steps.append(Step(f"rounded to {plan.field.scale} places, half to even"))
    return ValueExplanation(
        plan.name,
        None if own else values[plan.name],
        plan.field.unit,
        measure.kind if isinstance(measure, Quantity) else None,
        {name: cells[name] for name in plan.columns if name in cells},
        token,
        (trace.get("namespace") or namespace) if token else None,
        tuple(steps),
        {name: values.get(name) for name in inputs_of(plan.field)},
        own,
    )


def _reading_steps(plan: FieldPlan, trace: Mapping[str, Any], delivery: Delivery) -> Iterator[Step]:
    rules, name = plan.rules, plan.name
    if plan.field.derive:
        yield Step(f"derived as {plan.field.derive}")
        return
    if name in rules.constants:
        yield Step(f"the constant {rules.constants[name]}")
    if name in rules.templates:
        yield Step(f'joined as "{rules.templates[name]}"')
    if name in rules.formulas:
        yield Step(f"computed as {rules.formulas[name].formula}")
    if name in rules.value_maps and trace.get("text") is not None:
        yield Step(f'"{trace["text"]}" after value_maps')
    if trace and trace.get("number", trace.get("text")) is None:
        is_unread = "number" in trace and trace["text"] is not None and not plan.null_tokens
        yield from [] if is_unread else [Step("no value: empty, or one of the null_values")]
    elif trace.get("number") is not None:
        yield Step(f"read as the number {trace['number']}")
    elif plan.field.type in TIMES:
        order = str(delivery.spelling.get("date_order", "")).replace("_", " ")
        layout = " or ".join(plan.date_formats) or f"a date of a known layout {order}"
        yield Step(f"read as {layout.strip()}")
        if plan.field.type == "timestamp" and (zone := rules.timezone.zone):
            unless = "" if rules.timezone.override else ", unless it has its own offset"
            yield Step(f"placed in {zone}{unless}, then in UTC")


def _unit_steps(
    plan: FieldPlan, token: str, trace: Mapping[str, Any], book: DailyRates
) -> Iterator[Step]:
    measure, declaration = plan.measure, plan.declaration
    unit = declaration.tokens.get(token, token)
    if declaration.namespace_from_field:
        unit = f"{trace.get('namespace') or ''}{NAMESPACE_END}{unit}"
    if measure is None:
        return
    try:
        step = measure.step(unit, declaration.model_copy(update={"factor": 1}))
    except UnitError:
        return
    if declaration.factor != 1:
        yield Step("scaled as declared", factor=f"{declaration.factor:f}")
    scale, offset = step.affine.scale, step.affine.offset
    if isinstance(measure, Quantity):
        source = measure.source(unit, declaration)
        by = ", by the contract's own rule" if measure.rule_for(source) else ""
        yield Step(f"{source.name} to {measure.name}{by}", _exact(scale), _exact(offset))
        return
    if scale != 1:
        yield Step(f"to whole {step.currency}", _exact(scale))
    if day := trace.get("day"):
        with suppress(RatesError):
            found = quote(book, step.currency or "", measure.currency.code, day)
            what = f"{found.source} to {found.target}, at the rate for {day} ({found.rate_source})"
            rate = _exact(Fraction(found.numerator, found.denominator))
            yield Step(what, rate=rate, rate_date=found.rate_day)


def _exact(number: Fraction) -> str:
    decimal = Context(prec=40).divide(number.numerator, number.denominator)
    return f"{decimal:f}" if Fraction(decimal) == number else str(number)


def find_row(dataset: Dataset, where: Mapping[str, str]) -> tuple[str, int]:
    """The delivery and row of the one canonical row that has these values."""
    schema = dataset.schema
    if unknown := [name for name in where if name not in schema]:
        raise UsageError(f'"{unknown[0]}" is not a column. {suggestion(unknown[0], schema)}')
    tests = (pl.col(n) == pl.lit(text).cast(schema[n], strict=False) for n, text in where.items())
    found = dataset.scan("canonical").filter(*tests).select("_delivery", "_row").head(6).collect()
    if found.height == 1:
        return found[0, 0], found[0, 1]
    listed = "; ".join(f"{delivery} {row}" for delivery, row in found.head(5).iter_rows())
    raise UsageError(
        f"Several rows have these values. Name one by delivery and row: {listed}."
        if found.height
        else "No canonical row has these values. A quarantined one is named by delivery and row."
    )
