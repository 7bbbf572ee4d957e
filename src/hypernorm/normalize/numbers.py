"""From a number as a vendor writes it to a plain one, such as -1234.5."""

from dataclasses import dataclass

import polars as pl

from hypernorm.normalize.cells import Cell
from hypernorm.normalize.steps import Steps

_SPACES = " \u00a0\u202f\u2009"
_APOSTROPHES = "'\u2019"
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_SIGN = "[-+\u2212\u2013]"
# A currency sign or a unit, such as US$, kr., °C or m3/h.
_LABEL_BEFORE = r"[^0-9\s.,()+\u2212\u2013-]+"
_LABEL_AFTER = r"[^0-9\s.,()+\u2212\u2013-](?:[^()]*[^\s()\u2212\u2013-])?"


@dataclass(frozen=True)
class Style:
    decimal: str
    # None allows any usual mark but the decimal one.
    thousands: str | None = None

    @property
    def group_marks(self) -> list[str]:
        """Each item holds the spellings of one mark."""
        marks = ["," if self.decimal == "." else ".", _SPACES, _APOSTROPHES]
        return [mark for mark in marks if self.thousands in (None, mark[0])]

    @property
    def pattern(self) -> str:
        """A number without its sign. Groups are of three, or by lakh."""
        wholes = []
        for mark in self.group_marks:
            wholes.append(f"[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+")
            wholes.append(f"[1-9][0-9]?(?:[{mark}][0-9]{{2}})+[{mark}][0-9]{{3}}")
        wholes.append("[0-9]+")
        point = f"[{self.decimal}]"
        return f"(?:(?:{'|'.join(wholes)})(?:{point}[0-9]*)?|{point}[0-9]+){_EXPONENT}"

    @property
    def example(self) -> str:
        return f"1{self.group_marks[0][0] if self.group_marks else ''}234{self.decimal}56"


@dataclass(frozen=True)
class Number:
    """`plain` is null, or text that no cast accepts, where the cell holds no number."""

    plain: pl.Expr
    label: pl.Expr | None = None


def number_of(steps: Steps, cell: Cell, style: Style) -> Number:
    plain = cell.text
    if style != Style("."):
        # The first mark is the usual one. The others are left to the careful steps.
        usual = Style(style.decimal, style.group_marks[0][0] if style.group_marks else "")
        unmarked = steps.let(_without_marks(cell.text, style, usual.thousands or ""))
        has_groups = unmarked.str.len_bytes() != cell.text.str.len_bytes()
        if usual.thousands != "." and style.decimal == ",":
            has_groups |= cell.text.str.contains(".", literal=True)
        is_proper = cell.text.str.contains(f"^-?{usual.pattern}$")
        styled: pl.Expr = pl.when(pl.when(has_groups).then(is_proper).otherwise(True)).then(
            unmarked
        )
        if cell.bare is not None:
            styled = pl.when(cell.bare).then(cell.text).otherwise(styled)
        plain = steps.let(styled)
    if not steps.careful:
        return Number(plain)
    is_plain = steps.let(plain.cast(pl.Float64, strict=False).is_not_null())
    written, label = steps.where_present(
        pl.when(~is_plain & cell.text.str.contains("[0-9]")).then(cell.text),
        lambda steps, text: _written_number(steps, text, style),
        dict.fromkeys(("plain", "label"), pl.String()),
    )
    return Number(steps.let(pl.when(is_plain).then(plain).otherwise(written)), label)


def _without_marks(text: pl.Expr, style: Style, marks: str) -> pl.Expr:
    if len(marks) == 1:
        text = text.str.replace_all(marks, "", literal=True)
    elif marks:
        text = text.str.replace_all(f"[{marks}]", "")
    return text.str.replace(",", ".", literal=True) if style.decimal == "," else text


def _written_number(steps: Steps, text: pl.Expr, style: Style) -> tuple[pl.Expr, pl.Expr]:
    """The plain form and the label of one that is grouped, labelled or signed in any usual way."""
    pattern = (
        rf"^(?:(?P<first>{_LABEL_BEFORE})\s*)??(?P<open>\()?\s*(?P<lead>{_SIGN})?\s*"
        rf"(?:(?P<before>{_LABEL_BEFORE}(?:\.\s)?)\s*(?P<inner>{_SIGN})?\s*)?"
        rf"(?P<digits>{style.pattern})(?P<trail>{_SIGN})?"
        rf"\s*(?P<after>{_LABEL_AFTER})?\s*(?P<end>{_SIGN})?(?P<close>\))?$"
    )
    part = steps.let(text.str.extract_groups(pattern)).struct.field
    signs = [part(name) for name in ("open", "lead", "inner", "trail", "end")]
    labels = [part(name) for name in ("first", "before", "after")]
    is_sound = (
        (pl.sum_horizontal(sign.is_not_null() for sign in signs) <= 1)
        & (pl.sum_horizontal(label.is_not_null() for label in labels) <= 1)
        & (part("open").is_null() == part("close").is_null())
    )
    minus = pl.when(pl.coalesce(signs) != "+").then(pl.lit("-")).otherwise(pl.lit(""))
    digits = _without_marks(part("digits"), style, "".join(style.group_marks))
    return pl.when(is_sound).then(minus + digits), pl.coalesce(labels).str.strip_chars()
