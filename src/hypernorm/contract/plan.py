"""A plan: everything that decides how one connector's records become canonical rows."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cached_property
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo

from hypernorm.contract.connector import Change, Connector
from hypernorm.contract.derivation import derivable, derivation_of
from hypernorm.contract.field import CanonicalField
from hypernorm.contract.file_format import FileFormat
from hypernorm.contract.measure import Measure, declaration_of, measure_of
from hypernorm.contract.model import Contract
from hypernorm.contract.rules import (
    EVERY_FIELD,
    NumberStyle,
    Rules,
    UnitDeclaration,
    fixed_offset,
    template_parts,
)
from hypernorm.contract.section import Section
from hypernorm.units import TOKEN_LIST_VERSION, Catalog, UnitError
from hypernorm.units.arithmetic import Node

# Raised when a release turns the same bytes and rules into other rows.
SEMANTICS = 1


@dataclass(frozen=True, eq=False)
class FieldPlan:
    """How one canonical field is filled."""

    name: str
    field: CanonicalField
    rules: Rules
    measure: Measure | None
    declaration: UnitDeclaration
    rate_date: str | None
    rate_day_shift: int
    required: bool
    # For a derived field: arithmetic over the values of the others.
    derivation: Node | None = None

    @cached_property
    def aliases(self) -> tuple[str, ...]:
        names = [column for column, name in self.rules.field_mappings.items() if name == self.name]
        # OPC UA's older JSON wraps a value as {"Type": 11, "Body": 77.0}.
        bodies = [f"{name}.Body" for name in names if self._has_opcua_status]
        return tuple(dict.fromkeys((*bodies, *names)))

    @property
    def _has_opcua_status(self) -> bool:
        return self.name in self.rules.quality and self.rules.quality[self.name].scheme == "opcua"

    @property
    def operands(self) -> tuple[str, ...]:
        formula = self.rules.formulas.get(self.name)
        return formula.columns if formula else ()

    @property
    def quality_columns(self) -> tuple[str, ...]:
        """OPC UA's own clients call the status by two names, and a missing one means Good."""
        if self.name not in self.rules.quality:
            return ()
        name = self.rules.quality[self.name].from_field
        stem = re.sub(r"(?i)status(?:code)?(?:\.code)?$", "", name)
        if not self._has_opcua_status or stem == name:
            return (name,)
        return tuple(dict.fromkeys((name, f"{stem}Status", f"{stem}StatusCode")))

    @property
    def _meaning_columns(self) -> list[str]:
        declaration = self.declaration
        return [
            one for one in (declaration.kind_from_field, declaration.namespace_from_field) if one
        ]

    @property
    def template(self) -> list[str]:
        template = self.rules.templates.get(self.name)
        return [] if template is None else template_parts(template)

    @property
    def unit_columns(self) -> tuple[str, ...]:
        """`from_field` names a column, or else a field that the connector maps."""
        name, mappings = self.declaration.from_field, self.rules.field_mappings
        if name is None or name in mappings:
            return () if name is None else (name,)
        return tuple(column for column, field in mappings.items() if field == name) or (name,)

    @property
    def columns(self) -> tuple[str, ...]:
        values = (*self.aliases, *self.template[1::2], *self.operands)
        return (*values, *self.unit_columns, *self._meaning_columns, *self.quality_columns)

    @property
    def needed_columns(self) -> list[tuple[str, ...]]:
        """A delivery must have one column of each group."""
        if self.name in self.rules.optional_fields:
            return []
        singles = (*self.template[1::2], *self.operands, *self._meaning_columns)
        groups = [self.aliases, *((column,) for column in singles)]
        if not self._has_opcua_status:
            groups.append(self.quality_columns)
        if self.declaration.unit is None:
            groups.append(self.unit_columns)
        return [group for group in groups if group]

    @property
    def null_tokens(self) -> tuple[str, ...]:
        tokens = self.rules.null_values
        return (*tokens.get(EVERY_FIELD, ()), *tokens.get(self.name, ()))

    @property
    def number_style(self) -> NumberStyle:
        return self.rules.numbers.fields.get(self.name, self.rules.numbers)

    @property
    def date_formats(self) -> tuple[str, ...]:
        return self.rules.date_formats.get(self.name, ())


@dataclass(frozen=True)
class Era:
    """The rules for the records from `start` up to the next era's."""

    start: datetime | None
    fields: dict[str, FieldPlan]


@dataclass(frozen=True, eq=False)
class Plan:
    """`reached` names the `from_delivery` changes that apply; None means all of them."""

    contract: Contract
    name: str
    reached: Collection[str] | None = None

    # These keys say which deliveries are taken, judged and combined, not what their rows are.
    OUTSIDE: ClassVar = frozenset(
        {"name", "connectors", "source", "order", "quiet_for", "retain", "gates", "notify"}
        | {"expect_every", "examples", "key", "entities", "on_conflict", "tolerance"}
    )

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        contract = Contract.model_validate(document["contract"])
        return cls(contract, next(iter(contract.connectors)))

    @property
    def connector(self) -> Connector:
        return self.contract.connectors[self.name]

    @cached_property
    def changes(self) -> list[Change]:
        return [
            change
            for change in self.connector.changes
            if self.reached is None or change.from_delivery in (None, *self.reached)
        ]

    @cached_property
    def eras(self) -> tuple[Era, ...]:
        catalog = catalog_of(self.contract)
        return tuple(
            Era(start, dict(self._field_plans(rules, catalog))) for start, rules in self.timeline
        )

    @cached_property
    def timeline(self) -> list[tuple[datetime | None, Rules]]:
        dated = [change for change in self.changes if change.start is not None]
        timeline: list[tuple[datetime | None, Rules]] = []
        for count in range(len(dated) + 1):
            rules: Rules = self.connector
            for change in self.changes:
                if not any(change is later for later in dated[count:]):
                    rules = change.applied_to(rules)
            start = _moment(dated[count - 1].start or "", rules) if count else None
            timeline.append((start, rules))
        return timeline

    @property
    def format(self) -> FileFormat:
        return self.timeline[0][1].format

    @cached_property
    def fields(self) -> dict[str, CanonicalField]:
        """The fields that this connector feeds, in the contract's order."""
        fed = {name for era in self.eras for name in era.fields}
        return {name: f for name, f in self.contract.canonical_fields.items() if name in fed}

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Every column that is read."""
        read = (c for era in self.eras for field in era.fields.values() for c in field.columns)
        return tuple(dict.fromkeys((*read, *self.connector.keep)))

    @cached_property
    def needed_columns(self) -> tuple[tuple[str, ...], ...]:
        """Groups of columns. A delivery must have one of each, whatever its records' times."""
        statuses = {c for era in self.eras for f in era.fields.values() for c in f.quality_columns}
        groups: list[tuple[str, ...]] = [
            (one,) for one in self.connector.keep if one not in statuses
        ]
        for name in self.fields:
            by_era = [e.fields[name].needed_columns if name in e.fields else [] for e in self.eras]
            for alike in zip(*by_era, strict=False):
                groups.append(tuple(dict.fromkeys(column for one in alike for column in one)))
        return tuple(groups)

    @cached_property
    def document(self) -> dict[str, Any]:
        """A contract with only what this plan depends on, from which it can be made again."""
        dumped = _without_notes(self.contract, leave_out=self.OUTSIDE)
        dumped["canonical_fields"] = {
            name: _without_notes(field, leave_out=self.OUTSIDE)
            for name, field in self.fields.items()
        }
        dumped["rates"] = _without_notes(self.contract.rates, leave_out={"offline"})
        if self.contract.record_time in self.fields:
            dumped["as_of"] = self.contract.record_time
        connector = _without_notes(self.connector, leave_out={*self.OUTSIDE, "changes"})
        if self.changes:
            connector["changes"] = [_without_notes(change) for change in self.changes]
        dumped["connectors"] = {self.name: connector}
        return {"contract": dumped, "semantics": SEMANTICS, "units": TOKEN_LIST_VERSION}

    @cached_property
    def fingerprint(self) -> str:
        text = json.dumps(self._by_meaning(), sort_keys=True)
        return "p" + hashlib.sha256(text.encode()).hexdigest()[:11]

    def _by_meaning(self) -> dict[str, Any]:
        """The document, with each unit under its one name: kilograms for kg is only wording."""
        document: dict[str, Any] = json.loads(json.dumps(self.document))
        contract = document["contract"]
        connector = contract["connectors"][self.name]
        for name, plan in {n: p for era in self.eras for n, p in era.fields.items()}.items():
            if plan.measure is None:
                continue
            contract["canonical_fields"][name]["unit"] = plan.measure.name
            for rules in (connector, *connector.get("changes", ())):
                declared = rules.get("unit_declarations", {}).get(name, {})
                if "unit" in declared and "namespace" not in declared:
                    with suppress(UnitError):
                        declared["unit"] = str(plan.measure.source(declared["unit"]))
        return document

    def _field_plans(self, rules: Rules, catalog: Catalog) -> Iterator[tuple[str, FieldPlan]]:
        fed = rules.fed_fields
        for name, field in self.contract.canonical_fields.items():
            if name in fed:
                yield name, self.field_plan(name, rules, measure_of(field, catalog, self.name))
        fields = self.contract.canonical_fields
        for name in derivable(fields, fed):
            plan = self.field_plan(name, rules, measure_of(fields[name], catalog, self.name))
            yield name, replace(plan, derivation=derivation_of(name, fields, catalog))

    def field_plan(self, name: str, rules: Rules, measure: Measure | None) -> FieldPlan:
        field, connector = self.contract.canonical_fields[name], self.connector
        rate_day = rules.rate_day or field.rate_day or self.contract.rate_day
        # Without its key and revision, a record cannot be placed among the others.
        placed_by = (*connector.record_key, connector.revised_at)
        return FieldPlan(
            name=name,
            field=field,
            rules=rules,
            measure=measure,
            declaration=declaration_of(field, rules.unit_declarations.get(name), self.name),
            rate_date=field.rate_date or self.contract.record_time,
            rate_day_shift=-1 if rate_day == "previous" else 0,
            required=field.required or (connector.mode == "upsert" and name in placed_by),
        )


def catalog_of(contract: Contract) -> Catalog:
    catalog = Catalog()
    for name, unit in contract.units.items():
        catalog.define(name, unit.equals, unit.aliases)
    return catalog


def vendor_zone(rules: Rules) -> tzinfo:
    name = rules.timezone.zone or "UTC"
    offset = fixed_offset(name)
    return ZoneInfo(name) if offset is None else timezone(timedelta(seconds=offset))


def _moment(text: str, rules: Rules) -> datetime:
    """A change's start. Without an offset, it is on the vendor's own clock."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=vendor_zone(rules))


def _without_notes(value: Any, leave_out: Collection[str] = ()) -> Any:
    """Plain data. Defaults are left out, so that a new option changes no fingerprint."""
    if isinstance(value, Section):
        dumped = {}
        for key, info in type(value).model_fields.items():
            if key in ("description", "owner", "questions", *leave_out):
                continue
            own = _without_notes(getattr(value, key))
            # In a change, a default that is written out replaces what went before.
            replaces = isinstance(value, Change) and key in value.model_fields_set
            if replaces or own != _without_notes(info.get_default(call_default_factory=True)):
                dumped[info.alias or key] = own
        return dumped
    if isinstance(value, dict):
        return {key: _without_notes(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_without_notes(item) for item in value]
    return value if value is None or isinstance(value, bool | int | float) else str(value)
