"""Makes published deliveries' rows again from their kept bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hypernorm.findings import Finding
from hypernorm.normalize import Converter, Spelling
from hypernorm.store.draft import Draft
from hypernorm.store.receipts import Delivery, Event
from hypernorm.workflows import upserts
from hypernorm.workflows.baseline import approved_findings
from hypernorm.workflows.batch import Batch, Converted, opened
from hypernorm.workflows.feed import Feed
from hypernorm.workflows.judging import decided, described, own_findings
from hypernorm.workflows.watching import softened


@dataclass(frozen=True)
class Recipe:
    """How one delivery is made again. Rates that `pins` lacks are today's."""

    delivery: Delivery
    converter: Converter
    pins: tuple[str, ...]


@dataclass(frozen=True)
class Objection:
    """A finding that would hold a delivery. With `is_final`, its rows cannot be made at all."""

    delivery: str
    source: str
    finding: Finding
    is_final: bool


def recompute(
    feed: Feed, draft: Draft, recipes: Sequence[Recipe], event: Event, *, judged: bool
) -> list[Objection]:
    """Each delivery keeps its place: a replaced snapshot stays replaced."""
    ids = [recipe.delivery.id for recipe in recipes]
    for table in ("canonical", "quarantine", "replaced"):
        draft.move_deliveries(ids, table, None)
    objections: list[Objection] = []
    for batch, pins in _batches(feed, recipes):
        batch.convert(feed, draft, feed.pinned_rates(pins))
        for one in batch.members:
            objections += _record(feed, draft, one, pins, event, judged=judged)
    replaced = [recipe.delivery.id for recipe in recipes if recipe.delivery.replaced_by]
    draft.move_deliveries(replaced, "canonical", "replaced")
    live = draft.history.live()
    if upserted := [delivery for delivery in live if delivery.mode == "upsert"]:
        plans = [feed.stored_converter(upserted[-1]).plan.connector, feed.connector]
        connector = next((one for one in plans if one.record_key), None)
        if connector and recipes:
            keys = upserts.keys_of(draft, connector, [one.id for one in upserted], everywhere=True)
            upserts.keep_newest(draft, connector, keys, brings_back=True)
    return objections


def _batches(feed: Feed, recipes: Sequence[Recipe]) -> Iterator[tuple[Batch, tuple[str, ...]]]:
    batch, pins = Batch(), tuple[str, ...]()
    for recipe in sorted(recipes, key=lambda one: one.delivery.sequence):
        member = opened(
            feed, recipe.delivery, recipe.converter, Spelling(**recipe.delivery.spelling)
        )
        if batch.members and (
            batch.is_full or pins != recipe.pins or not batch.has_room_for(member)
        ):
            yield batch, pins
            batch = Batch()
        batch.add(member)
        pins = recipe.pins
    if batch.members:
        yield batch, pins


def _record(
    feed: Feed, draft: Draft, one: Converted, pins: tuple[str, ...], event: Event, *, judged: bool
) -> list[Objection]:
    old = one.delivery
    new = described(feed, draft, one, 0)
    findings = old.findings
    if judged or one.error:
        findings = tuple(softened(feed, finding) for finding in own_findings(feed, new, one))
    new = replace(
        new,
        mode=old.mode,
        conditions=old.conditions,
        settled=old.settled | new.settled,
        rates=tuple(dict.fromkeys((*pins, *one.rates))),
        findings=findings,
        previous_plan=old.plan,
        previous_rates=old.rates,
    )
    draft.record(decided(new, event, "published"))
    if one.tally and one.tally.observer:
        feed.baseline.add(new, one.tally.observer.profile)
    answered = approved_findings(old)
    return [
        Objection(old.id, old.source, finding, one.error is not None)
        for finding in findings
        if finding.holds and (one.error or (finding.code, finding.field) not in answered)
    ]
