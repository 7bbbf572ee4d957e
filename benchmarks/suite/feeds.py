"""The same kind of record in four vendors' conventions, with about 0.4% bad rows."""

import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from ruamel.yaml import YAML

CONTRACT = Path(__file__).with_name("four_vendors.yaml")
START = int(datetime(2023, 1, 5, tzinfo=UTC).timestamp())
END = int(datetime(2025, 12, 20, tzinfo=UTC).timestamp())
CURRENCIES = ["USD", "EUR", "GBP", "JPY", "INR", "CHF"]
SYLLABLES = "ka ro ve li mun tra sol dex nor bi qua zen pol ar tis müh"
SUFFIXES = ["Inc.", "GmbH", "Ltd", "LLC", "S.A.", "& Sons, Ltd"]


def fixed(values: np.ndarray, places: int) -> pl.Series:
    return pl.Series(values).round(places).cast(pl.Decimal(18, places)).cast(pl.String)


def records(rng: np.random.Generator, prefix: str, rows: int) -> pl.DataFrame:
    """True values in canonical units, plus a draw that picks the faulty and empty rows."""
    names = [
        "".join(rng.choice(SYLLABLES.split(), 4)).title() + " " + rng.choice(SUFFIXES)
        for _ in range(20_000)
    ]
    return pl.DataFrame(
        {
            "name": pl.Series(names).gather(rng.integers(0, len(names), rows)),
            "epoch": rng.integers(START, END, rows),
            "amount": rng.lognormal(8, 1.5, rows),
            "celsius": rng.normal(24, 9, rows),
            "rise": rng.normal(8, 3, rows),
            "kg": rng.lognormal(2, 1, rows),
            "liters": rng.lognormal(3, 1, rows),
            "active": rng.random(rows) < 0.8,
            "draw": rng.integers(0, 1000, rows),
        }
    ).with_columns(
        id=prefix + pl.int_range(rows).cast(pl.String).str.zfill(9),
        at=pl.from_epoch("epoch").dt.replace_time_zone("UTC"),
        celsius=pl.when(pl.col("draw") == 0).then(350.0).otherwise("celsius"),
    )


def spoil(column: str, low: int, high: int, text: str | None) -> pl.Expr:
    chosen = pl.col("draw").is_between(low, high)
    return pl.when(chosen).then(pl.lit(text)).otherwise(column).alias(column)


def flag(yes: str, no: str) -> pl.Expr:
    return pl.when("active").then(pl.lit(yes)).otherwise(pl.lit(no))


def german(text: pl.Series) -> pl.Series:
    text = text.str.replace(".", ",", literal=True)
    return text.str.replace(r"(\d)(\d{3},)", "$1.$2").str.replace(r"(\d)(\d{3}\.)", "$1.$2")


def vendor_a(true: pl.DataFrame) -> pl.DataFrame:
    return (
        true.select(
            "draw",
            id="id",
            company_name="name",
            created_at=pl.col("at").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
            gross_revenue_usd=fixed(true["amount"], 2),
            temp_c=fixed(true["celsius"], 2),
            rise_c=fixed(true["rise"], 2),
            weight_kg=fixed(true["kg"], 3),
            volume_l=fixed(true["liters"], 3),
            active=flag("true", "false"),
        )
        .with_columns(
            spoil("gross_revenue_usd", 1, 2, "pending"),
            spoil("created_at", 3, 3, "2025-14-03T00:00:00Z"),
            spoil("weight_kg", 10, 29, None),
        )
        .drop("draw")
    )


def vendor_b(true: pl.DataFrame) -> pl.DataFrame:
    return (
        true.select(
            "draw",
            recId="id",
            companyNm="name",
            record_date=pl.col("at")
            .dt.convert_time_zone("Europe/Berlin")
            .dt.strftime("%d.%m.%Y %H:%M:%S"),
            total_rev=german(fixed(true["amount"], 2)),
            tempK=german(fixed(true["celsius"] + 273.15, 2)),
            riseK=german(fixed(true["rise"], 2)),
            gewicht_g=german(fixed(true["kg"] * 1000, 1)),
            volumen_ml=german(fixed(true["liters"] * 1000, 1)),
            aktiv=flag("ja", "nein"),
        )
        .with_columns(
            spoil("total_rev", 1, 2, "offen"),
            spoil("record_date", 3, 3, "31.02.2024 10:00:00"),
            spoil("gewicht_g", 10, 29, "k.A."),
        )
        .drop("draw")
    )


def vendor_c(true: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    return (
        true.select(
            "draw",
            REC_NO="id",
            entity_name="name",
            DATE_CREATED=(pl.col("at") + pl.duration(minutes=330)).dt.strftime("%m/%d/%Y %H:%M:%S"),
            RevAmount=fixed(true["amount"], 2),
            currency_code=pl.Series(CURRENCIES).gather(rng.integers(0, len(CURRENCIES), len(true))),
            TEMP_F=fixed(true["celsius"] * 1.8 + 32, 1),
            RISE_F=fixed(true["rise"] * 1.8, 1),
            WEIGHT_LB=fixed(true["kg"] / 0.45359237, 2),
            VOL_GAL=fixed(true["liters"] / 3.785411784, 2),
            IS_ACTIVE=flag("Y", "N"),
        )
        .with_columns(
            spoil("RevAmount", 1, 2, "TBD"),
            spoil("DATE_CREATED", 3, 3, "14/03/2025 10:00:00"),
            spoil("currency_code", 4, 4, "ZZZ"),
            spoil("WEIGHT_LB", 10, 29, "N/A"),
        )
        .drop("draw")
    )


def vendor_d(true: pl.DataFrame) -> pl.DataFrame:
    weight = pl.when(pl.col("draw").is_between(10, 29)).then(-999.0)
    return true.select(
        uid="id",
        NAME="name",
        ts=pl.when(pl.col("draw") != 3).then(pl.col("epoch") * 1000),
        revenue_eur=pl.col("amount").round(2),
        sensor=pl.struct(
            temp=(pl.col("celsius") * 1.8 + 32).round(1), rise=(pl.col("rise") * 1.8).round(1)
        ),
        weight_oz=weight.otherwise((pl.col("kg") / 0.028349523125).round(1)),
        volume_gal=(pl.col("liters") / 4.54609).round(2),
        live="active",
    )


def sample(rows: int) -> pl.DataFrame:
    """Vendor a's columns, with no bad rows."""
    true = records(np.random.default_rng(1), "A", rows)
    return vendor_a(true.with_columns(draw=999, celsius=pl.col("celsius").clip(-30, 60)))


def write_project(folder: Path, rows: int) -> None:
    """The contract, and `rows` records from each vendor."""
    rng = np.random.default_rng(1)
    vendor_a(records(rng, "A", rows)).write_csv(folder / "vendor_a.csv")
    vendor_b(records(rng, "B", rows)).write_csv(folder / "vendor_b.csv", separator=";")
    vendor_c(records(rng, "C", rows), rng).write_csv(folder / "vendor_c.csv")
    vendor_d(records(rng, "D", rows)).write_ndjson(folder / "vendor_d.jsonl")
    shutil.copy(CONTRACT, folder / "hypernorm.yaml")
    settle(folder)


def contract_of_a(**connector: object) -> dict:
    """The contract with vendor a alone, and these keys of its connector changed."""
    contract = YAML(typ="safe").load(CONTRACT)
    return contract | {"connectors": {"a": contract["connectors"]["a"] | connector}}


def write_contract(folder: Path, contract: dict) -> None:
    YAML().dump(contract, folder / "hypernorm.yaml")
    settle(folder)


def settle(folder: Path) -> None:
    """A run waits for a file that has only just changed, and that wait is not to be timed."""
    for path in folder.glob("*.*"):
        os.utime(path, (END, END))
