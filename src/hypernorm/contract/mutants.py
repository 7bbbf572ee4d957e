"""Plans with one conversion made wrong on purpose, to learn whether the examples would notice."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from hypernorm.contract.connector_checks import needs_rates
from hypernorm.contract.layouts import swap_day_and_month
from hypernorm.contract.measure import Quantity, Step
from hypernorm.contract.plan import Era, FieldPlan, Plan
from hypernorm.contract.rules import Timezone, UnitDeclaration, fixed_offset
from hypernorm.units import Affine, Unit, conversion

_OTHER_GALLON = {"gallons_us": "gallons_uk", "gallons_uk": "gallons_us"}
# From a source unit and its right conversion to a wrong one.
Spoiler = Callable[[Quantity, Unit, Affine], Affine]


@dataclass(frozen=True)
class Mutant:
    field: str
    mutation: str
    plan: Plan
    inverts_rates: bool = False


@dataclass(frozen=True)
class _SpoiledQuantity(Quantity):
    spoil: Spoiler

    def step(self, token: str, declaration: UnitDeclaration) -> Step:
        right = super().step(token, declaration).affine
        return Step(self.spoil(self, self.source(token, declaration), right))


def _offset_dropped(_: Quantity, __: Unit, right: Affine) -> Affine:
    return Affine(right.scale)


def _offset_added(quantity: Quantity, source: Unit, right: Affine) -> Affine:
    return Affine(right.scale, conversion(source, quantity.unit, "absolute").offset)


def _other_gallon(quantity: Quantity, source: Unit, right: Affine) -> Affine:
    other = re.sub("gallons_u[sk]", lambda match: _OTHER_GALLON[match[0]], source.name)
    if other == source.name:
        return right
    return Affine(right.scale * quantity.source(other).scale / source.scale)


def _not_converted(_: Quantity, __: Unit, ___: Affine) -> Affine:
    return Affine(Fraction(1))


def mutants_of(plan: Plan) -> Iterator[Mutant]:
    for at, era in enumerate(plan.eras):
        since = f" (from {era.start:%Y-%m-%d})" if era.start else ""
        for name, field in era.fields.items():
            earlier = plan.eras[at - 1].fields.get(name) if at else None
            if earlier is None or _conversion_rules(earlier) != _conversion_rules(field):
                for mutation, spoiled in _mutations(field):
                    yield Mutant(name, mutation + since, _with(plan, at, spoiled))
            if needs_rates(field) and not at:
                yield Mutant(name, "rate inverted", plan, inverts_rates=True)


def _conversion_rules(field: FieldPlan) -> tuple[object, ...]:
    return field.declaration, field.date_formats, field.rules.timezone


def _with(plan: Plan, at: int, field: FieldPlan) -> Plan:
    eras = list(plan.eras)
    eras[at] = Era(eras[at].start, eras[at].fields | {field.name: field})
    mutant = replace(plan)
    vars(mutant)["eras"] = tuple(eras)
    return mutant


def _mutations(field: FieldPlan) -> Iterator[tuple[str, FieldPlan]]:
    if field.derivation:
        return
    if isinstance(field.measure, Quantity):
        yield from _unit_mutations(field, field.measure)
    rules = field.rules
    if any("%d" in one and "%m" in one for one in field.date_formats):
        swapped = tuple(map(swap_day_and_month, field.date_formats))
        changed = rules.model_copy(
            update={"date_formats": rules.date_formats | {field.name: swapped}}
        )
        yield "day and month swapped", replace(field, rules=changed)
    is_epoch = field.date_formats and all(one.startswith("epoch") for one in field.date_formats)
    zone = rules.timezone.zone
    if field.field.type == "timestamp" and zone and fixed_offset(zone) != 0 and not is_epoch:
        changed = rules.model_copy(update={"timezone": Timezone(zone="UTC")})
        yield "zone ignored", replace(field, rules=changed)


def _unit_mutations(field: FieldPlan, quantity: Quantity) -> Iterator[tuple[str, FieldPlan]]:
    declaration = field.declaration
    spoilers: dict[str, Spoiler] = {"offset dropped": _offset_dropped}
    if quantity.kind == "delta" and quantity.unit.involves_temperature:
        spoilers["offset added to a difference"] = _offset_added
    spoilers |= {"the other gallon": _other_gallon, "not converted": _not_converted}
    # Where each record names its unit, any usual one may come.
    plain = declaration.model_copy(update={"namespace": None})
    possible = [(unit.name, plain) for unit in quantity.catalog.alternatives(quantity.unit)]
    sources = possible if declaration.varies else [(declaration.unit or "", declaration)]
    for mutation, spoil in spoilers.items():
        spoiled = _SpoiledQuantity(**vars(quantity), spoil=spoil)
        if any(spoiled.step(*source) != quantity.step(*source) for source in sources):
            yield mutation, replace(field, measure=spoiled)
