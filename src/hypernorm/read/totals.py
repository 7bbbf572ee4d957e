"""Tells a table's totals from its records."""

import math
import re
from collections.abc import Sequence

import polars as pl

_PLAIN = "totals?|totaal|totale|totalt|sum|summe|summa|suma|gesamt"
# No record is called this, so other words may follow.
_EXPLICIT = (
    r"(?:grand|sub|sous)[\s-]*totals?|total g[eé]n[eé]ral|gesamtsumme|gesamtergebnis|zwischensumme"
)
_LABEL = rf"(?i)^\s*(?:(?:{_PLAIN})\s*:?|(?:{_EXPLICIT})\b.*)\s*$"
_LOOSE_LABEL = re.compile(rf"(?i)(?:{_PLAIN})\b|.*\btotals?:?$")
_NUMBER = r"^\s*[-+−(]?[$€£¥]?\s*[-−]?[.,]?\d[\d\s.,'’]*(?:e[-+]?\d+)?[)%$€£¥-]?\s*$"
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}")
_LABEL_COLUMNS = 3
_LAST_ROWS = 20


def totals_among(cells: pl.DataFrame) -> list[int]:
    """The rows that have a total's label, and beside it nothing but numbers."""
    label = cells.to_series(0)
    for at in range(1, min(cells.width, _LABEL_COLUMNS)):
        if label.has_nulls():
            label = label.fill_null(cells.to_series(at))
    # The pattern costs ten times as much as a comparison, so those come first. Numbers and
    # dates, the usual first cells, sort before any label that is not padded.
    may_be_total = (label >= "G") | (label < "!")
    if not cells.to_series(0).has_nulls() and may_be_total.any():
        may_be_total &= _may_lack_text(cells)
    if not may_be_total.any():
        return []
    labelled = may_be_total.arg_true().filter(label.filter(may_be_total).str.contains(_LABEL))
    if labelled.is_empty():
        return []
    numbers = pl.sum_horizontal(pl.all().str.contains(_NUMBER))
    filled = pl.sum_horizontal(pl.all().str.strip_chars() != "")
    are_totals = cells[labelled].select((numbers > 0) & (numbers == filled - 1))
    return labelled.filter(are_totals.to_series()).to_list()


def _may_lack_text(cells: pl.DataFrame) -> pl.Series | bool:
    """False where a column of words or dates has one, which a total's row would not."""
    for at, first in enumerate(cells.row(0)[1:], 1):
        if first and first >= "A":
            words = cells.to_series(at)
            return ((words < "A") | (words > "\x7f")).fill_null(True)
        if first and _DATE.match(first):
            return cells.to_series(at).str.len_bytes().ne_missing(len(first.encode()))
    return True


def closing_totals(cells: pl.DataFrame, faults: pl.Series | None, is_whole: bool) -> list[int]:
    """The totals that end a table. Only notes and malformed lines may follow them."""
    found = []
    for at in reversed(range(max(0, cells.height - _LAST_ROWS), cells.height)):
        row = [(cell or "").strip() for cell in cells.row(at)]
        is_note = cells.width > 1 and sum(map(bool, row)) <= 1
        if is_total(row) or (is_whole and _sums_the_rows_above(row, cells.head(at))):
            found.append(at)
        elif not is_note and (faults is None or faults[at] is None):
            break
    return found


def is_total(row: Sequence[str]) -> bool:
    """Whether the trimmed cells of a row at a table's end are a total."""
    label, *others = [cell for cell in row if cell] or [""]
    if re.match(_LABEL, label):
        return True
    # "Total SA" is a company, so a longer label needs more evidence.
    is_sparse = 0 < len(others) < len(row) - 1
    return is_sparse and bool(_LOOSE_LABEL.match(label)) and all(map(is_number, others))


def is_number(cell: str) -> bool:
    return bool(re.match(_NUMBER, cell))


def _sums_the_rows_above(row: Sequence[str], above: pl.DataFrame) -> bool:
    """A total without a label: the one row with no first cell, whose numbers are all sums."""
    if row[0] or above.height < 2 or (above.to_series().fill_null("") == "").any():
        return False
    filled = [at for at, cell in enumerate(row) if cell]

    def adds_up(at: int, decimal_mark: str) -> bool:
        texts = above.to_series(at).fill_null("").append(pl.Series([row[at]]))
        digits = texts.str.replace_all(f"[^0-9{decimal_mark}-]", "").str.replace(",", ".")
        numbers = digits.cast(pl.Float64, strict=False)
        return bool(numbers[-1]) and math.isclose(numbers.head(-1).sum(), numbers[-1])

    return bool(filled) and all(
        is_number(row[at]) and (adds_up(at, ".") or adds_up(at, ",")) for at in filled
    )
