"""The `resolved` and `conflicts` tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from hypernorm.reconcile.candidates import GIVEN, VALUE, candidates_of
from hypernorm.reconcile.pairs import Comparison, compare_vendors
from hypernorm.reconcile.records import KEY, Records, current_records
from hypernorm.reconcile.rules import Rules
from hypernorm.reconcile.strategies import FLAGGED, Settled, settle

_ORIGIN = {"_connector": "connector", "_delivery": "delivery", "_row": "row"}
_CANDIDATE = pl.Struct(
    {"connector": pl.String, "delivery": pl.String, "row": pl.Int64, "value": pl.String}
)
_CONFLICT = pl.Schema(
    {
        "field": pl.String(),
        "outcome": pl.String(),
        "value": pl.String(),
        "candidates": pl.List(_CANDIDATE),
    }
)


@dataclass(frozen=True)
class FieldCount:
    """`flagged` conflicts left the value null. The strategy settled the others."""

    field: str
    strategy: str
    conflicts: int
    flagged: int


@dataclass(frozen=True)
class Keyless:
    """A connector's rows that lack a part of the key, and the place of one of them."""

    connector: str
    rows: int
    delivery: str
    row: int


@dataclass(frozen=True)
class Reconciled:
    resolved: pl.DataFrame
    conflicts: pl.DataFrame
    records: Records
    fields: tuple[FieldCount, ...]
    comparisons: tuple[Comparison, ...]
    keyless: tuple[Keyless, ...]


def source_column(field: str) -> str:
    return f"_source_{field}"


def reconcile(rows: pl.DataFrame, rules: Rules) -> Reconciled:
    """`rows` are canonical rows with their SEQUENCE, and ENTITY_NAME if a strategy needs it."""
    has_key = pl.all_horizontal(pl.col(name).is_not_null() for name in rules.key)
    records = current_records(rows.filter(has_key), rules)
    origins = records.current.select(*_ORIGIN).rename(_ORIGIN)
    values, sources, counts = [], [], []
    comparisons: list[Comparison] = []
    conflicts = [pl.Schema({"_key": pl.UInt32(), **_CONFLICT}).to_frame()]
    for rule in rules.fields:
        candidates = candidates_of(records, rule, rules.as_of)
        settled = settle(candidates, rule, records.vendors)
        chosen = _by_key(settled.choices, records.keys.height)
        values.append(chosen["value"].alias(rule.name))
        sources.append(_sources(chosen, origins).alias(source_column(rule.name)))
        if not settled.conflicting.is_empty():
            conflicts.append(listed := _conflicts(rule.name, settled, chosen, origins))
            flagged = int((listed["outcome"] == FLAGGED).sum())
            counts.append(FieldCount(rule.name, rule.strategy, listed.height, flagged))
            comparisons += compare_vendors(candidates, settled.conflicting, rule, records.vendors)
    return Reconciled(
        records.keys.hstack(values + sources),
        _with_keys(pl.concat(conflicts), records.keys),
        records,
        tuple(counts),
        tuple(comparisons),
        tuple(_keyless(rows.filter(~has_key))),
    )


def _by_key(choices: pl.DataFrame, keys: int) -> pl.DataFrame:
    """Row n is the choice for key n, or null."""
    places = pl.repeat(None, keys, dtype=pl.UInt32, eager=True)
    places.scatter(choices["_key"], pl.int_range(choices.height, dtype=pl.UInt32, eager=True))
    return choices.select(pl.all().gather(places))


def _sources(chosen: pl.DataFrame, origins: pl.DataFrame) -> pl.Series:
    parts = chosen.select("outcome").hstack(origins.select(pl.all().gather(chosen["at"])))
    has_candidates = pl.col("outcome").is_not_null()
    return parts.select(pl.when(has_candidates).then(pl.struct(pl.all()))).to_series()


def _conflicts(
    field: str, settled: Settled, chosen: pl.DataFrame, origins: pl.DataFrame
) -> pl.DataFrame:
    candidates, dtype = settled.conflicting, chosen.schema["value"]
    listed = (
        origins[candidates["at"]]
        .hstack(candidates.select(KEY.set_sorted(), value=as_text(GIVEN, dtype)))
        .select(KEY, candidates=pl.struct(pl.exclude("_key")))
        .group_by("_key", maintain_order=True)
        .agg("candidates")
    )
    return chosen[listed["_key"]].select(
        KEY,
        pl.lit(field).alias("field"),
        "outcome",
        as_text(VALUE, dtype),
        listed["candidates"],
    )


def as_text(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    is_timestamp = isinstance(dtype, pl.Datetime)
    return value.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ") if is_timestamp else value.cast(pl.String)


def _with_keys(conflicts: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    clashes = {name: f"_key_{name}" for name in keys.columns if name.lower() in _CONFLICT}
    return keys.rename(clashes)[conflicts["_key"]].hstack(conflicts.drop("_key"))


def _keyless(rows: pl.DataFrame) -> Iterator[Keyless]:
    in_order = rows.select(*_ORIGIN).sort(*_ORIGIN)
    firsts = in_order.group_by("_connector", maintain_order=True).agg(pl.len(), pl.all().first())
    return (Keyless(*row) for row in firsts.iter_rows())
