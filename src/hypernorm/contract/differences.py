"""Classifies the changes from one contract to another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from hypernorm.contract.model import Contract
from hypernorm.contract.plan import Plan, catalog_of
from hypernorm.contract.table import Column, columns_of

# From harmless to harmful. `versioned` would break consumers, but comes with a new version.
Impact = Literal["wording", "compatible", "rules", "versioned", "breaking"]


@dataclass(frozen=True)
class Difference:
    impact: Impact
    place: str
    message: str


@dataclass(frozen=True)
class Side:
    """What is compared of a contract, or of what a store has published."""

    version: int
    columns: Sequence[Column]
    plans: Mapping[str, Plan]
    contract: Contract | None = None

    @classmethod
    def of(cls, contract: Contract) -> "Side":
        plans = {name: Plan(contract, name) for name in contract.connectors}
        return cls(contract.version, columns_of(contract, catalog_of(contract)), plans, contract)


def differences(old: Side, new: Side) -> list[Difference]:
    found = [*_of_columns(old, new), *_of_connectors(old, new)]
    if new.version != old.version:
        impact: Impact = "versioned" if new.version > old.version else "breaking"
        found.insert(0, Difference(impact, "version", f"{old.version} becomes {new.version}"))
    if old.contract and new.contract:
        found += _of_the_rest(old.contract, new.contract, found)
    return found


def _of_columns(old: Side, new: Side) -> Iterator[Difference]:
    breaks: Impact = "versioned" if new.version > old.version else "breaking"
    before, after = ({column.name: column for column in side.columns} for side in (old, new))
    for name in before | after:
        place = f"canonical_fields.{name}"
        if name not in before:
            yield Difference("compatible", place, "is new; published rows have it as null")
        elif name not in after:
            yield Difference(breaks, place, "is gone; new rows would have it as null")
        else:
            yield from (
                Difference(breaks, f"{place}.{at}", text)
                for at, text in _changed(asdict(before[name]), asdict(after[name]))
            )


def _of_connectors(old: Side, new: Side) -> Iterator[Difference]:
    for name in {**old.plans, **new.plans}:
        place = f"connectors.{name}"
        if name not in old.plans:
            yield Difference(
                "compatible", place, "is new" if old.contract else "has published nothing"
            )
        elif name not in new.plans:
            yield Difference("compatible", place, "is gone; its published rows stay")
        elif old.plans[name].fingerprint != new.plans[name].fingerprint:
            documents = [_unversioned(side.plans[name]) for side in (old, new)]
            shown = "; ".join(f"{at} {text}" for at, text in _changed(documents[0], documents[1]))
            plans = f"plan {old.plans[name].fingerprint} becomes {new.plans[name].fingerprint}"
            yield Difference("rules", place, f"{plans}: {shown}" if shown else plans)


def _unversioned(plan: Plan) -> dict[str, Any]:
    contract = dict(plan.document["contract"])
    contract.pop("version", None)
    engine = {key: value for key, value in plan.document.items() if key != "contract"}
    return {**contract.pop("connectors")[plan.name], **contract, "engine": engine}


def _of_the_rest(old: Contract, new: Contract, found: Sequence[Difference]) -> Iterator[Difference]:
    dumps = [
        one.model_dump(mode="json", by_alias=True, exclude={"version", "name"})
        for one in (old, new)
    ]
    for place, text in _changed(dumps[0], dumps[1]):
        steps = set(place.split("."))
        if steps & {"description", "owner"}:
            yield Difference("wording", place, "is reworded")
        elif steps & Plan.OUTSIDE - {"connectors"} or place == "rates.offline":
            # A URL may be a secret.
            yield Difference("compatible", place, "changes" if "notify" in steps else text)
        elif not any(one.impact == "rules" or place.startswith(one.place) for one in found):
            yield Difference("wording", place, f"{text}, which changes no plan")


def _changed(old: Any, new: Any, place: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changed(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif old != new:
        shown = ["nothing" if one is None else str(one)[:80] for one in (old, new)]
        yield place, f"was {shown[0]}, is {shown[1]}"
