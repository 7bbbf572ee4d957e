"""The named ways in which a vendor's numbers can come to mean something else."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from hypernorm.contract.measure import Money, Quantity
from hypernorm.contract.plan import FieldPlan
from hypernorm.contract.rules import UnitDeclaration
from hypernorm.units import Affine, Unit, UnitError, conversion

_POWERS = {1: "tens", 2: "hundreds", 3: "thousands", 6: "millions"}
_FRACTIONS = {1: "tenths", 2: "hundredths", 3: "thousandths", 6: "millionths"}


@dataclass(frozen=True)
class Explanation:
    """If it is true, a published value times `scale` plus `offset` is the right one."""

    name: str
    scale: float
    offset: float
    # The rule that mends it, as it stands in a change.
    rule: str
    # Of two that fit as well, the one that vendors do more often wins. In squared steps.
    rarity: float = 0.0
    is_minor_units: bool = False


def explanations_of(plan: FieldPlan) -> list[Explanation]:
    declared, measure = plan.declaration, plan.measure
    found: list[Explanation] = []
    if isinstance(measure, Quantity) and declared.is_static:
        found += _other_units(plan, measure)
        if measure.kind == "delta" and measure.unit.involves_temperature:
            found += _differences_as_readings(plan, measure)
    if isinstance(measure, Money):
        found.append(_minor_units(plan, measure))
    # A factor comes before the unit's offset, so that offset has to be known.
    step = _step(plan, declared)
    if step is not None:
        for power in _POWERS:
            for factor, name in (
                (10**power, _POWERS[power]),
                (Decimal(10) ** -power, _FRACTIONS[power]),
            ):
                found.append(_scaled(plan, step, Decimal(factor), name))
        found.append(_scaled(plan, step, Decimal(-1), "the opposite sign"))
    return [one for one in found if (one.scale, one.offset) != (1, 0)]


def _step(plan: FieldPlan, declaration: UnitDeclaration) -> Affine | None:
    measure = plan.measure
    if not isinstance(measure, Quantity):
        return Affine(Fraction(declaration.factor))
    if declaration.is_static:
        return measure.step(declaration.unit or "", declaration).affine
    return None if measure.lowest is not None else Affine(Fraction(declaration.factor))


def _correction(declared: Affine, actual: Affine) -> tuple[float, float]:
    undone = Affine(1 / declared.scale, -declared.offset / declared.scale)
    correction = undone.then(actual)
    return float(correction.scale), float(correction.offset)


def _other_units(plan: FieldPlan, measure: Quantity) -> Iterator[Explanation]:
    declared = plan.declaration
    step = measure.step(declared.unit or "", declared).affine
    for rank, unit in enumerate(measure.catalog.alternatives(measure.unit)):
        for factor in dict.fromkeys((declared.factor, Decimal(1))):
            other = declared.model_copy(update={"unit": unit.name, "factor": factor})
            try:
                actual = measure.step(unit.name, other).affine
            except UnitError:
                continue
            name = unit.name if factor == 1 else f"{factor} {unit.name}"
            yield Explanation(name, *_correction(step, actual), _rule(plan, other), rank * 0.35)


def _differences_as_readings(plan: FieldPlan, measure: Quantity) -> Iterator[Explanation]:
    source: Unit = measure.source(plan.declaration.unit or "")
    per_unit = conversion(source, measure.unit, "delta").scale
    for rank, unit in enumerate(measure.catalog.alternatives(measure.unit)):
        if (added := conversion(unit, source, "absolute").offset) and plan.aliases:
            shown = float(added / Fraction(plan.declaration.factor))
            formula = f"{{{plan.aliases[-1]}}} {'-' if shown > 0 else '+'} {abs(shown):.12g}"
            rule = f"formulas: {{{plan.name}: {json.dumps(formula, ensure_ascii=False)}}}"
            name = f"a difference in {unit.name} that was converted as a reading"
            yield Explanation(name, 1, float(-added * per_unit), rule, 1 + rank * 0.4)


def _minor_units(plan: FieldPlan, money: Money) -> Explanation:
    declared = plan.declaration
    digits = money.source(declared.unit).minor_digits if declared.unit else 2
    other = declared.model_copy(update={"minor_units": not declared.minor_units})
    size = 10.0 ** (digits or 0)
    if declared.minor_units:
        return Explanation("whole units, not minor ones", size, 0, _rule(plan, other))
    name = "minor units (cents)"
    return Explanation(name, 1 / size, 0, _rule(plan, other), is_minor_units=True)


def _scaled(plan: FieldPlan, step: Affine, factor: Decimal, name: str) -> Explanation:
    actual = Affine(step.scale * Fraction(factor), step.offset)
    other = plan.declaration.model_copy(update={"factor": plan.declaration.factor * factor})
    if factor > 0 and plan.declaration.is_static:
        name = f"{name} of {plan.declaration.unit}"
    if factor > 0:
        name = f"{name} (a power of ten: {factor.normalize():f})"
    return Explanation(name, *_correction(step, actual), _rule(plan, other), 4)


def _rule(plan: FieldPlan, declaration: UnitDeclaration) -> str:
    return f"unit_declarations: {{{plan.name}: {declaration.as_yaml()}}}"
