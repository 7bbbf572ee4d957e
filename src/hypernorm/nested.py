"""Lists and structs, for the formats and databases that have none."""

import polars as pl


def nested_as_json(table: pl.LazyFrame) -> pl.LazyFrame:
    """They become JSON text. A null stays null."""
    nested = [name for name, dtype in table.collect_schema().items() if dtype.is_nested()]
    texts = {name: pl.struct(x=name).struct.json_encode() for name in nested}
    return table.with_columns(
        pl.when(pl.col(name).is_not_null())
        .then(text.str.strip_prefix('{"x":').str.head(-1))
        .alias(name)
        for name, text in texts.items()
    )
