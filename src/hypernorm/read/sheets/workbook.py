"""Loads a workbook's sheets as text, with a flag on each cell that was not text."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice

import polars as pl

from hypernorm.read import typed
from hypernorm.read.archives import ZIP
from hypernorm.read.names import Names, listed
from hypernorm.read.objects import Bare
from hypernorm.read.sheets.xlsx_cells import misread_cells
from hypernorm.read.source import Source

# A workbook is read in memory.
LARGEST_WORKBOOK = 1 << 30
_BARE = (float, int, date, time, Bare)


@dataclass(frozen=True)
class Grid:
    """A sheet's rows that are not blank, from column A on."""

    name: str
    cells: pl.DataFrame
    bare: pl.DataFrame
    blank_rows: int

    def rows(self, start: int, length: int) -> list[tuple[str, ...]]:
        cells = self.cells.slice(start, length)
        return cells.select(pl.all().fill_null("").str.strip_chars()).rows()


class Workbook:
    def __init__(self, source: Source) -> None:
        import python_calamine as calamine

        self._source = source
        content = io.BytesIO()
        for piece in source.content(1 << 20):
            content.write(piece)
            self._limit(content.tell())
        if not content.tell():
            raise source.error("cut_off", "is empty. Fetch the file again.")
        self._archive = None
        with self._explaining_failure():
            if content.getbuffer()[: len(ZIP)] == ZIP:
                self._archive = zipfile.ZipFile(content)
                self._limit(sum(part.file_size for part in self._archive.infolist()))
            content.seek(0)
            self._book = calamine.CalamineWorkbook.from_filelike(content)
        self.visible = [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            and sheet.visible == calamine.SheetVisibleEnum.Visible
        ]

    def grids(self, declared: str | None) -> list[Grid]:
        """The sheets that may hold the records."""
        grids = [grid for grid in map(self._grid, self._choices(declared)) if grid.cells.height]
        if not grids:
            raise self._source.error("cut_off", "is empty, with no header. Fetch the file again.")
        return grids

    def _choices(self, declared: str | None) -> list[str]:
        """A hidden sheet has to be named."""
        names = self._book.sheet_names
        if declared is None:
            return self.visible or names
        if len(matches := Names(names).matches(declared)) == 1:
            return [names[matches[0]]]
        if declared.isdecimal() and 1 <= int(declared) <= len(self.visible):
            return [self.visible[int(declared) - 1]]
        raise self._source.error(
            "missing_column",
            f'has no sheet "{declared}". Its sheets are {listed(names)}. Correct `sheet` in the '
            "connector's format.",
        )

    def _grid(self, name: str) -> Grid:
        with self._explaining_failure():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            corrections = misread_cells(self._archive, name) if self._archive else {}
            if sheet.start is None:
                return Grid(name, pl.DataFrame(schema={"0": pl.String}), pl.DataFrame(), 0)
            rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
            left, width = sheet.start[1], sheet.width
            batches: list[list[tuple[pl.Series, pl.Series]]] = []
            height = 0
            while batch := list(islice(rows, typed.BLOCK_ROWS)):
                columns: list[list[object]] = [list(values) for values in zip(*batch, strict=True)]
                columns[:0] = [[None] * len(batch) for _ in range(left + width - len(columns))]
                for (row, at), text in corrections.items():
                    if 0 <= row - height < len(batch) and at < len(columns):
                        columns[at][row - height] = text
                batches.append([_spelled(values) for values in columns])
                height += len(batch)
        cells = pl.concat(_frame([texts for texts, _ in batch]) for batch in batches)
        bare = pl.concat(_frame([flags for _, flags in batch]) for batch in batches)
        is_filled = pl.any_horizontal(pl.all().str.strip_chars() != "").fill_null(False)
        filled = cells.select(is_filled).to_series()
        return Grid(name, cells.filter(filled), bare.filter(filled), height - int(filled.sum()))

    def _limit(self, size: int) -> None:
        if size > LARGEST_WORKBOOK:
            raise self._source.error(
                "unreadable", f"unpacks to over {LARGEST_WORKBOOK >> 20:,} MB. Save it as CSV."
            )

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        from python_calamine import CalamineError, PasswordError

        try:
            with self._source.unpacking():
                yield
        except PasswordError:
            raise self._source.error("unreadable", "has a password. Save it without.") from None
        except (CalamineError, ValueError, OverflowError, KeyError, SyntaxError) as error:
            reason = "" if self._source.is_private else f" ({error})"
            raise self._source.error(
                "unreadable", f"is not a sound workbook{reason}. Fetch or save the file again."
            ) from None
        except BaseException as error:
            # The parser panics on some damaged files, with a class that cannot be imported.
            if type(error).__name__ != "PanicException":
                raise
            raise self._source.error(
                "unreadable", "is a damaged workbook. Fetch or save the file again."
            ) from None


def _frame(columns: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(at): column for at, column in enumerate(columns)})


def _spelled(values: Sequence[object]) -> tuple[pl.Series, pl.Series]:
    texts = [_text(value) for value in values]
    is_bare = [isinstance(value, _BARE) for value in values]
    return pl.Series(texts, dtype=pl.String), pl.Series(is_bare, dtype=pl.Boolean)


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        # The shortest text that is this double, as a spreadsheet shows it: 7, not 7.0.
        text = repr(value)
        return f"{Decimal(text):f}" if "e" in text else text.removesuffix(".0")
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value), timedelta(minutes=1))
        sign = "-" if value < timedelta() else ""
        return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{str(seconds)[5:]}"
    # An error cell goes on as #DIV/0! or the like, which is no number and never null.
    return str(getattr(value, "value", value))
