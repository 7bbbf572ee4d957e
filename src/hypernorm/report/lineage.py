"""An explanation, as lines of text."""

from collections.abc import Iterator, Mapping

from hypernorm.workflows.explain import Explanation, Step, ValueExplanation

_PLACES = {
    "canonical": "published",
    "quarantine": "quarantined",
    "replaced": "published, and since replaced by a newer row",
}


def lineage_lines(one: Explanation) -> Iterator[str]:
    yield f"Row {one.row:,} of {one.source}: {_PLACES[one.table]}"
    yield f"  connector {one.connector}, delivery {one.delivery}, sha256 {one.sha256[:16]}"
    yield f"  plan {one.plan}, contract version {one.version}"
    yield "  its evidence has expired" if one.record is None else f"  record: {one.record[:2000]}"
    yield from (f"  kept: {_texts(one.kept)}" for _ in range(bool(one.kept)))
    yield from (f"  {reason['code']}: {reason['message']}" for reason in one.reasons)
    for value in one.values:
        yield ""
        yield from _value_lines(value)


def _texts(texts: Mapping[str, str | None]) -> str:
    return ", ".join(f'{name} = "{text or ""}"' for name, text in texts.items())


def _value_lines(one: ValueExplanation) -> Iterator[str]:
    meaning = " ".join(filter(None, (one.unit, one.kind and f"({one.kind})")))
    shown = "refused" if one.reasons else "null" if one.value is None else f"{one.value} {meaning}"
    yield f"{one.field} = {shown}".rstrip()
    if one.raw:
        yield f"  from {_texts(one.raw)}"
    if one.inputs:
        yield f"  from {', '.join(f'{name} = {value}' for name, value in one.inputs.items())}"
    if one.source_unit:
        yield f'  unit "{one.source_unit}" in the namespace {one.namespace}'
    yield from (f"  {_step_line(step)}" for step in one.steps)
    yield from (f"  {reason['code']}: {reason['message']}" for reason in one.reasons)


def _step_line(step: Step) -> str:
    parts = [
        step.factor and f"times {step.factor}",
        step.offset not in (None, "0") and f"plus {step.offset}",
        step.rate and f"times {step.rate}, the rate of {step.rate_date}",
    ]
    detail = ", ".join(str(part) for part in parts if part)
    return f"{step.what}: {detail}" if detail else step.what
