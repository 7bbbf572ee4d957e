"""The columns that the canonical and quarantine tables have under any contract."""

from collections.abc import Iterable, Sequence

import polars as pl

TIMESTAMP = pl.Datetime("us", "UTC")
LINEAGE = pl.Schema(
    {"_connector": pl.String, "_delivery": pl.String, "_row": pl.Int64, "_plan": pl.String}
)
REASON = pl.Struct(dict.fromkeys(("field", "code", "value", "message"), pl.String))
# `waiting`: the row lacks nothing but an exchange rate that is still due.
QUARANTINE = pl.Schema(
    {
        **LINEAGE,
        "raw": pl.String(),
        "reasons": pl.List(REASON),
        "record_key": pl.String(),
        "waiting": pl.Boolean(),
    }
)

_DTYPES: dict[str, pl.DataType] = {
    "string": pl.String(),
    "integer": pl.Int64(),
    "float": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "timestamp": TIMESTAMP,
}


def dtype_of(field_type: str, places: int) -> pl.DataType:
    return pl.Decimal(38, places) if field_type == "decimal" else _DTYPES[field_type]


def canonical_schema(columns: Iterable[tuple[str, str, int]]) -> pl.Schema:
    """From (name, type, places): the fields, then the lineage, then the kept columns."""
    dtypes = {name: dtype_of(field_type, places) for name, field_type, places in columns}
    fields = {name: dtype for name, dtype in dtypes.items() if not name.startswith("_")}
    return pl.Schema({**fields, **LINEAGE, **dtypes})


def key_text(parts: Sequence[pl.Expr]) -> pl.Expr:
    """A record's key as one text, or null if a part of it is missing."""
    if not parts:
        return pl.lit(None, pl.String)
    texts = [part.cast(pl.String) for part in parts]
    if len(texts) == 1:
        return texts[0]
    escaped = (text.str.replace_many(["\\", "|"], ["\\\\", "\\|"]) for text in texts)
    return pl.concat_str(escaped, separator="|")
