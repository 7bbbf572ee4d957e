"""Tells a table's totals from its records."""

import math
import re
from collections.abc import Sequence

import polars as pl

_PLAIN = (
    "totals?|totaal|totale|totalt|sum|summe|summa|suma|gesamt|razem|celkem|toplam|yhteensä"
    "|итого|всего|[合总總小][计計]|합계"
)
# No record is called this, so other words may follow.
_EXPLICIT = (
    r"(?:grand|sub|sous)[\s-]*totals?|total g[eé]n[eé]ral|gesamtsumme|gesamtergebnis|zwischensumme"
)
_LABEL = rf"(?i)^\s*(?:(?:{_PLAIN})\s*:?|(?:{_EXPLICIT})\b.*)\s*$"
# At a table's end, a label may be decorated, or say what it is the total of.
_CLOSING_LABEL = re.compile(
    rf"(?i)\W*(?:{_PLAIN})\W*(?:\s(?:amount|sum|value|for .*|of .*|\(\d.*\))\W*)?$"
)
_LOOSE_LABEL = re.compile(rf"(?i)(?:{_PLAIN})\b|.*\btotals?:?$")
_STATISTIC = re.compile(r"(?i)\W*(?:average|avg|mean|median|count|min(?:imum)?|max(?:imum)?)\W*$")
# Spreadsheets call the subtotal of a group "North Total".
_GROUP_TOTAL = " Total"
_NUMBER = r"^\s*[-+−(]?[$€£¥]?\s*[-−]?[.,]?\d[\d\s.,'’]*(?:e[-+]?\d+)?[)%$€£¥-]?\s*$"
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}")
_LABEL_COLUMNS = 3
_LAST_ROWS = 20
_PROVING_ROWS, _PROVING_DIGITS = 4, 3


def totals_among(cells: pl.DataFrame) -> list[int]:
    """The rows that have a total's label, and beside it nothing but numbers."""
    label = cells.to_series(0)
    for at in range(1, min(cells.width, _LABEL_COLUMNS)):
        if label.has_nulls():
            label = label.fill_null(cells.to_series(at))
    # The pattern costs ten times as much as a comparison, so those come first. Numbers and
    # dates, the usual first cells, sort before any label that is not padded.
    may_be_total = (label >= "G") | (label < "!") | label.str.ends_with(_GROUP_TOTAL)
    if not cells.to_series(0).has_nulls() and may_be_total.any():
        may_be_total &= _may_lack_text(cells)
    if not may_be_total.any():
        return []
    labels = label.filter(may_be_total)
    is_labelled = labels.str.contains(_LABEL)
    if (is_of_group := labels.str.ends_with(_GROUP_TOTAL)).any():
        groups = labels.str.strip_suffix(_GROUP_TOTAL)
        is_labelled |= is_of_group & groups.is_in(label.implode())
    labelled = may_be_total.arg_true().filter(is_labelled)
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
        is_note = is_note or bool(_STATISTIC.match(next(filter(None, row), "")))
        if is_total(row) or (is_whole and _sums_the_rows_above(row, cells.head(at))):
            found.append(at)
        elif not is_note and (faults is None or faults[at] is None):
            break
    return found


def is_total(row: Sequence[str]) -> bool:
    """Whether the trimmed cells of a row at a table's end are a total."""
    label, *others = [cell for cell in row if cell] or [""]
    if re.match(_LABEL, label) or (_CLOSING_LABEL.match(label) and all(map(is_number, others))):
        return True
    # "Total SA" is a company, so a longer label needs more evidence.
    is_sparse = 0 < len(others) < len(row) - 1
    return is_sparse and bool(_LOOSE_LABEL.match(label)) and all(map(is_number, others))


def is_number(cell: str) -> bool:
    return bool(re.match(_NUMBER, cell))


def _sums_the_rows_above(row: Sequence[str], above: pl.DataFrame) -> bool:
    """A total under any label or none: a row unlike the others, whose numbers are all sums."""
    label, filled = row[0], [at for at, cell in enumerate(row) if cell and at]
    if not filled or above.height < 2 or not all(is_number(row[at]) for at in filled):
        return False
    if re.search(r"^\W*\d", label) or (above.to_series().fill_null("") == label).any():
        return False
    # Under a label that could be a record's, 1, 2 and 3 are no proof.
    is_plain = bool(label) and not _LOOSE_LABEL.match(label)
    if is_plain and sum(map(str.isdigit, "".join(row[at] for at in filled))) < _PROVING_DIGITS:
        return False

    def adds_up(at: int, decimal_mark: str) -> bool:
        texts = above.to_series(at).fill_null("").append(pl.Series([row[at]]))
        digits = texts.str.replace_all(f"[^0-9{decimal_mark}-]", "").str.replace(",", ".")
        numbers = digits.cast(pl.Float64, strict=False)
        addends, total = numbers.head(-1), numbers[-1]
        has_enough = not is_plain or (addends != 0).sum() >= _PROVING_ROWS
        return bool(total) and has_enough and math.isclose(addends.sum(), total)

    return all(adds_up(at, ".") or adds_up(at, ",") for at in filled)
