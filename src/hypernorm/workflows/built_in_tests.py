"""Examples that every contract gets: anchors, round trips and boundaries."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Context, Decimal
from fractions import Fraction

from hypernorm.contract.connector import Connector
from hypernorm.contract.examples import Example
from hypernorm.contract.field import NUMBERS, CanonicalField
from hypernorm.contract.measure import Quantity
from hypernorm.contract.plan import FieldPlan, Plan
from hypernorm.contract.rules import UnitDeclaration
from hypernorm.units import UnitError

# Each line is one amount in several units. They are written out from the units' definitions, so
# that they do not depend on the table that conversions come from.
_READINGS = (
    "25 celsius, 77 fahrenheit, 298.15 kelvin",
    "-40 celsius, -40 fahrenheit, 233.15 kelvin",
)
_AMOUNTS = (
    "10 celsius, 18 fahrenheit, 10 kelvin",
    "2 K/m, 2 degC/m, 3.6 degF/m, 0.6096 degC/ft, 1.09728 degF/ft",
    "1 K/s, 60 degC/min, 108 degF/min, 3600 degC/h, 6480 degF/h",
    "2000 lb, 907.18474 kg, 907184.74 g, 32000 oz, 1 short_ton, 0.90718474 t",
    "1 mi, 1609.344 m, 1.609344 km, 5280 ft, 63360 in, 160934.4 cm, 1609344 mm, 1760 yd",
    "42 gallons_us, 158.987294928 L, 158987.294928 mL, 0.158987294928 m3, 1 oil_barrel",
    "1 gallons_uk, 4.54609 L, 4546.09 mL, 0.00454609 m3",
    "10 mph, 4.4704 m/s, 16.09344 km/h",
    "9 knot, 4.63 m/s, 16.668 km/h",
    "1 atm, 101325 Pa, 1013.25 hPa, 101.325 kPa, 1.01325 bar, 14.695948775513 psi",
    "1 kWh, 1000 Wh, 3.6 MJ, 3600 kJ, 0.001 MWh",
    "2 hour, 120 minute, 7200 second",
    "25 percent, 0.25 fraction, 250000 ppm",
)
# A rule that is written by hand may be off by 1 part in 10,000.
_AUDITED = Decimal("1e-4")

Tests = tuple[str, Plan, list[Example]]


def built_in_examples(plan: Plan) -> Iterator[Tests]:
    declarations = {
        (name, str(field.declaration)): field
        for era in plan.eras
        for name, field in era.fields.items()
    }
    for field in declarations.values():
        if isinstance(field.measure, Quantity) and not field.derivation:
            yield from _anchors(plan, field, field.measure)
            yield from _round_trips(plan, field, field.measure)
    for name, canonical in plan.fields.items():
        if canonical.type in NUMBERS and canonical.range:
            yield _boundaries(plan, name, canonical)


def _alone(plan: Plan, field: CanonicalField, declaration: UnitDeclaration | None) -> Plan:
    """A plan with just this field, as `v`."""
    update = {"derive": None, "rate_date": None, "allowed": None}
    connector = Connector(
        field_mappings={"v": "v"}, unit_declarations={"v": declaration} if declaration else {}
    )
    parts = {"canonical_fields": {"v": field.model_copy(update=update)}, "as_of": None}
    return Plan(
        plan.contract.model_copy(update=parts | {"connectors": {plan.name: connector}}), plan.name
    )


def _unbounded(field: CanonicalField) -> CanonicalField:
    kept = {"type": "decimal", "places": 12} if field.type == "integer" else {}
    return field.model_copy(update={"range": None, **kept})


def _text(number: Fraction) -> str:
    return f"{Context(prec=25).divide(number.numerator, number.denominator):f}"


def _example(
    name: str, raw: Fraction, want: Fraction, field: CanonicalField, slack: Decimal
) -> Example:
    size = abs(Decimal(_text(want))) + (300 if field.kind == "absolute" else 0)
    rounding = Decimal(10) ** -field.scale if field.type == "decimal" else 0
    tolerance = size * max(slack, Decimal("1e-12")) + rounding
    return Example(
        name=name, record={"v": _text(raw)}, expect={"v": _text(want)}, tolerance=tolerance
    )


def _sources(field: FieldPlan, quantity: Quantity) -> list[UnitDeclaration]:
    declaration = field.declaration
    fixed: dict[str, object] = {
        "from_field": None,
        "from_value": False,
        "tokens": {},
        "kind_from_field": None,
    }
    if not declaration.varies:
        return [declaration.model_copy(update=fixed)]
    fixed |= {"namespace": None, "namespace_from_field": None}
    units = quantity.catalog.alternatives(quantity.unit)
    return [declaration.model_copy(update=fixed | {"unit": unit.name}) for unit in units[:4]]


def _anchors(plan: Plan, field: FieldPlan, quantity: Quantity) -> Iterator[Tests]:
    spec = _unbounded(field.field)
    for declaration in _sources(field, quantity):
        source, examples = quantity.source(declaration.unit or "", declaration), []
        for line in _AMOUNTS if quantity.lowest is None else _READINGS:
            amounts = {}
            for number, token in (amount.split() for amount in line.split(", ")):
                with suppress(UnitError):
                    amounts[quantity.source(token).name] = Fraction(number)
            if source.name in amounts and quantity.name in amounts:
                raw, want = amounts[source.name], amounts[quantity.name]
                name = f"{field.name}: {_text(raw)} {source.name} is {_text(want)} {quantity.name}"
                slack = _AUDITED if quantity.rule_for(source) else Decimal(0)
                examples.append(
                    _example(name, raw / Fraction(declaration.factor), want, spec, slack)
                )
        yield "anchor", _alone(plan, spec, declaration), examples


def _round_trips(plan: Plan, field: FieldPlan, quantity: Quantity) -> Iterator[Tests]:
    """The vendor's number is worked back from a canonical one, and has to lead to it again."""
    spec = _unbounded(field.field)
    for declaration in _sources(field, quantity):
        forward = quantity.step(declaration.unit or "", declaration).affine
        examples = [
            _example(
                f"{field.name}: {_text(want)} {quantity.name} by way of {declaration.unit}",
                (want - forward.offset) / forward.scale,
                want,
                spec,
                Decimal(0),
            )
            for want in (Fraction("1.25"), Fraction(98_765))
        ]
        yield "round trip", _alone(plan, spec, declaration), examples


def _boundaries(plan: Plan, name: str, field: CanonicalField) -> Tests:
    examples = []
    for bound, side in zip(field.range or (), (-1, 1), strict=True):
        if bound is not None:
            edge = Decimal(bound)
            step = (
                abs(edge) / 10**9 + Decimal("1e-9")
                if field.type == "float"
                else Decimal(10) ** -field.scale
            )
            inside = (
                edge
                if field.type == "float"
                else edge.quantize(
                    step, "ROUND_FLOOR" if side > 0 else "ROUND_CEILING", Context(prec=60)
                )
            )
            beyond = f"{inside + side * step:f}"
            examples += [
                Example(
                    name=f"{name}: {bound} is within range",
                    record={"v": f"{inside:f}"},
                    expect={"v": f"{inside:f}"},
                ),
                Example(
                    name=f"{name}: {beyond} is not", record={"v": beyond}, reasons=("out_of_range",)
                ),
            ]
    plain = field.model_copy(update={"unit": None, "kind": None, "conversion_rules": ()})
    return "boundary", _alone(plan, plain, None), examples
