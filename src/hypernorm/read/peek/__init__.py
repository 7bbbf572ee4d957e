"""Describes a file that no connector names yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.columns import frame_of, raised
from hypernorm.read.delimited.dialect import NO_SEPARATOR
from hypernorm.read.delimited.header import RARE_SEPARATORS
from hypernorm.read.files import Kind, reader_for, source_of, type_of
from hypernorm.read.json.documents import ROOT
from hypernorm.read.json.single import DECODER
from hypernorm.read.names import locate, unique_names
from hypernorm.read.parquet import ParquetReader
from hypernorm.read.peek import nested
from hypernorm.read.peek.layout import TableLayout, layout_of
from hypernorm.read.peek.text import Text
from hypernorm.read.rows import Layout
from hypernorm.read.sheets.reader import SheetReader, with_header
from hypernorm.read.sheets.workbook import Grid, Workbook
from hypernorm.read.source import Source
from hypernorm.read.totals import is_total
from hypernorm.read.unit_rows import is_value
from hypernorm.records import Block, Reader, Wanted

_BLOCK_BYTES = 1 << 18
_SHEET_ROWS = 300
_MOST_COLUMNS = 2000
_NOTHING = Wanted((), ())


@dataclass(frozen=True)
class Peek:
    """What a file is like, as far as its start and its end show it."""

    type: Kind
    # The keys that a connector's `format` needs beyond the declared ones, as plain YAML values.
    format_keys: Mapping[str, object]
    # The declared keys and those together.
    file_format: FileFormat
    delimiter: str | None
    # False if the columns had to be numbered: column_1, column_2 and so on.
    has_header: bool
    # Every column or leaf, by the name that a connector maps it with.
    columns: tuple[str, ...]
    # The text of the unit row, by column.
    units: Mapping[str, str]
    # The first well-formed records, as trimmed text. An empty cell is null.
    sample: pl.DataFrame
    # Which cells of the sample were not text in the file. A column with none is left out.
    bare: Mapping[str, pl.Series]
    # Other sheets, lists or elements that may be the records.
    alternatives: tuple[str, ...]


@dataclass(frozen=True)
class _Guess:
    columns: Sequence[str]
    keys: Mapping[str, object] = field(default_factory=dict)
    units: Sequence[str] = ()
    alternatives: Sequence[str] = ()
    # A sheet that is already loaded.
    grid: Grid | None = None


def peek_file(path: Path, name: str, file_format: FileFormat, rows: int) -> Peek:
    """Find a file's layout without any wanted names, and read up to `rows` of its records.

    Whatever `file_format` declares is taken as it stands. The encoding is never guessed.
    """
    source = replace(source_of(path, name, file_format), block_bytes=_BLOCK_BYTES)
    kind = type_of(source, _NOTHING, file_format)
    guess = _guess(kind, source, file_format)
    declared = file_format.model_dump(exclude_defaults=True)
    keys = {key: value for key, value in guess.keys.items() if value and key not in declared}
    file_format = FileFormat.model_validate(declared | keys)
    kind = "fixed" if file_format.positions else kind
    wanted = Wanted(tuple(guess.columns[:_MOST_COLUMNS]), ())
    if guess.grid:
        sheet = with_header(guess.grid, wanted, file_format)
        reader: Reader = SheetReader(
            sheet, Layout(file_format, *locate(sheet.header, wanted, name))
        )
    else:
        reader = reader_for(kind)(source, wanted, file_format)
    sample, bare = _sample(reader, wanted.names, rows)
    units = {column: unit for column, unit in zip(guess.columns, guess.units, strict=False) if unit}
    return Peek(
        kind,
        keys,
        file_format,
        reader.delimiter,
        "columns" not in keys,
        wanted.names,
        units,
        sample,
        bare,
        tuple(guess.alternatives),
    )


def _guess(kind: Kind, source: Source, file_format: FileFormat) -> _Guess:
    match kind:
        case "csv":
            return _guess_text(source, file_format)
        case "fixed":
            return _Guess(list(file_format.positions or ()))
        case "workbook":
            return _guess_sheet(source, file_format)
        case "jsonl":
            return _Guess(nested.json_lines_columns(source))
        case "json":
            return _guess_json(source, file_format)
        case "xml":
            names, columns = nested.xml_records(source, file_format.records)
            return _Guess(columns, {"records": names and names[0]}, alternatives=names[1:])
        case "parquet":
            schema = ParquetReader(source, _NOTHING, file_format).scan().collect_schema()
            return _Guess(list(nested.typed_columns(pl.Struct(schema))))


def _guess_text(source: Source, file_format: FileFormat) -> _Guess:
    text = Text(source)
    separator, layout = text.split(file_format)
    is_open = not (file_format.delimiter or file_format.columns or file_format.type)
    is_unsplit = separator == NO_SEPARATOR or (separator == " " and layout.header is None)
    if is_open and is_unsplit and (aligned := text.aligned()):
        positions, layout = aligned
        keys = {"positions": {name: list(span) for name, span in positions.items()}}
        return _Guess(list(positions), keys | _margins(layout), layout.units)
    guess = _guess_table(layout, file_format)
    is_unsure = separator in RARE_SEPARATORS or (layout.header is None and layout.width > 1)
    return replace(guess, keys={"delimiter": is_unsure and separator, **guess.keys})


def _guess_sheet(source: Source, file_format: FileFormat) -> _Guess:
    book = Workbook(source)
    grids = book.grids(file_format.sheet)
    sizes = [sum(grid.cells.count().row(0)) for grid in grids]
    # The first that is not a mere cover sheet or index.
    grid = next(grid for grid, size in zip(grids, sizes, strict=True) if 2 * size >= max(sizes))
    tail = grid.rows(max(0, grid.cells.height - _SHEET_ROWS), _SHEET_ROWS)
    guess = _guess_table(layout_of(grid.rows(0, _SHEET_ROWS), tail), file_format)
    others = [one.name for one in grids if one is not grid]
    keys = {"sheet": others and grid.name, **guess.keys}
    # A table need not start in column A.
    used = [name for name, cells in zip(guess.columns, grid.cells, strict=False) if cells.count()]
    units = dict(zip(guess.columns, guess.units, strict=False))
    return _Guess(used, keys, [units.get(name, "") for name in used], others, grid)


def _guess_table(layout: TableLayout, file_format: FileFormat) -> _Guess:
    if file_format.columns:
        return _Guess(file_format.columns, _footer(layout))
    if layout.header is None:
        columns = _numbered(layout.width)
        return _Guess(columns, {"columns": columns, **_margins(layout)})
    width = max(at for at, name in enumerate(layout.header) if name) + 1
    return _Guess(unique_names(layout.header[:width]), _margins(layout), layout.units)


def _guess_json(source: Source, file_format: FileFormat) -> _Guess:
    path, *others = [file_format.records] if file_format.records else nested.json_records(source)
    records = nested.json_first_records(source, file_format.model_copy(update={"records": path}))
    is_plain = path == ROOT and not others and source.head(1)[0].lstrip().startswith(b"[")
    keys: dict[str, object] = {"records": not is_plain and path}
    if not (records and records[0].startswith("[")):
        return _Guess(nested.json_columns(records), keys, alternatives=others)
    columns = list(file_format.columns or _names_of_items(records))
    return _Guess(columns, keys | {"columns": columns}, alternatives=others)


def _names_of_items(lists: Sequence[str]) -> list[str]:
    """The first list, where it is all names and the last one has a number or a date."""
    first, last = DECODER.decode(lists[0]), DECODER.decode(lists[-1])
    names = {one for one in first if type(one) is str and one and not is_value(one)}
    has_values = isinstance(last, list) and any(is_value(str(one)) for one in last)
    return first if len(names) == len(first) and has_values else _numbered(len(first))


def _numbered(width: int) -> list[str]:
    return [f"column_{at + 1}" for at in range(width)]


def _margins(layout: TableLayout) -> dict[str, object]:
    return {"skip_after_header": layout.skipped, **_footer(layout)}


def _footer(layout: TableLayout) -> dict[str, object]:
    """A count of lines would take a record from a later file that has no total."""
    if layout.footer and all(map(is_total, layout.footer)):
        return {"totals": "skip"}
    return {"footer_rows": len(layout.footer)}


def _sample(
    reader: Reader, columns: Sequence[str], rows: int
) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
    blocks: list[Block] = []
    for part in reader.parts():
        blocks.append(part())
        if sum(len(block.cells) + len(block.malformed) for block in blocks) >= rows:
            break
    texts, flags = {}, {}
    for name in columns:
        pieces = [_texts_and_flags(block, name) for block in blocks]
        texts[name] = pl.concat([piece[0] for piece in pieces]).head(rows)
        flags[name] = pl.concat([piece[1] for piece in pieces]).head(rows)
    cell = pl.all().str.strip_chars()
    return frame_of(texts, 0).select(cell.replace("", None)), raised(flags)


def _texts_and_flags(block: Block, name: str) -> tuple[pl.Series, pl.Series]:
    none = pl.repeat(False, len(block.cells), eager=True)
    cells = block.cells.get_column(name, default=none.cast(pl.String).clear(len(none)))
    if cells.dtype == pl.String:
        return cells, block.bare.get(name, none)
    texts = cells.dt.to_string("iso:strict") if cells.dtype.is_temporal() else cells.cast(pl.String)
    return texts, cells.is_not_null()
