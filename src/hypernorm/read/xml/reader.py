"""Reads each record element as a row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Literal
from xml.etree.ElementTree import Element, tostring

import polars as pl

from hypernorm.contract.file_format import FileFormat
from hypernorm.read.columns import Column, block_of
from hypernorm.read.lines import PLACEHOLDER, WAS_MALFORMED, malformed_records
from hypernorm.read.names import Paths, listed
from hypernorm.read.source import Source
from hypernorm.read.xml.elements import events, in_own_encoding
from hypernorm.read.xml.leaves import Leaf, leaves_of, matches_in, paths_by_level, unnumbered_path
from hypernorm.read.xml.outline import find_records, is_named, outline_of
from hypernorm.records import Block, Wanted

BLOCK_RECORDS = 20_000
# What happens, to which element, and inside which others, from the root down.
Step = tuple[Literal["start", "end", "record"], Element, tuple[Element, ...]]


@dataclass(frozen=True)
class _Record:
    element: Element
    parents: tuple[Element, ...]


class XmlReader:
    is_json = False

    delimiter = None

    def __init__(self, source: Source, wanted: Wanted, file_format: FileFormat) -> None:
        self.source = in_own_encoding(source)
        self._wanted = wanted
        self._levels = paths_by_level(wanted.names)
        self._name, self._holders = find_records(self.source, wanted, file_format.records)
        self._frame: list[Element] = []
        # An element beside the records may come after them, so it takes a pass of its own.
        outer = (path for level, paths in self._levels.items() if level for _, path in paths)
        if any(not path.startswith("@") for path in outer):
            self.keep_frame()

    def keep_frame(self) -> list[Element]:
        """Hold the document without its records. Steps then refer to these elements."""
        if not self._frame:
            steps = self._steps(keeps_frame=True)
            self._frame = [element for kind, element, _ in steps if kind == "start"]
        return self._frame

    def steps(self) -> Iterator[Step]:
        return self._steps(keeps_frame=False)

    def _steps(self, *, keeps_frame: bool) -> Iterator[Step]:
        frame = iter(self._frame)
        parsed: list[Element] = []
        parents: tuple[Element, ...] = ()
        record, path = None, ""
        for kind, element in events(self.source):
            if record is not None:
                if element is record:
                    record = None
                    if parsed:
                        parsed[-1].remove(element)
                    yield "record", element, parents
            elif kind == "end":
                path = path.rpartition("/")[0]
                if len(parsed) > 1 and not keeps_frame:
                    parsed[-2].remove(element)
                parsed.pop()
                yield "end", parents[-1], (parents := parents[:-1])
            elif (
                is_named(inner := f"{path}/{element.tag}", self._name)
                and inner not in self._holders
            ):
                record = element
            else:
                # Without the frame only attributes are read, and children must not be in the way.
                outer = (
                    element if keeps_frame else next(frame, Element(element.tag, element.attrib))
                )
                yield "start", outer, parents
                path, parents = inner, (*parents, outer)
                parsed.append(element)

    def parts(self) -> Iterator[Callable[[], Block]]:
        records: list[_Record] = []
        most = BLOCK_RECORDS if self.source.block_bytes is None else BLOCK_RECORDS // 20
        for kind, element, parents in self.steps():
            if kind == "record":
                if len(records) == most:
                    yield partial(self._parse, records)
                    records = []
                records.append(_Record(element, parents))
        if not records:
            self._refuse_a_wrong_name()
        yield partial(self._parse, records)

    def _refuse_a_wrong_name(self) -> None:
        """No records make an empty delivery, unless other elements have the wanted names."""
        for path, elements in outline_of(self.source).items():
            if matches_in(tuple(leaves_of(elements[0])), self._levels[0]):
                raise self.source.error(
                    "missing_column",
                    f'has no element "{self._name}". Did you mean '
                    f"`format: {{records: {path.rpartition('/')[2]}}}`?",
                )

    def _parse(self, records: list[_Record]) -> Block:
        outer = lru_cache(maxsize=64)(matched_leaves)
        # Text alone is kept, which spares the garbage collector most of its work.
        rows: list[dict[str, str | None]] = []
        shapes: dict[tuple[str, ...], None] = {}
        faults: list[str | None] = []
        for record in records:
            leaves = leaves_of(record.element)
            row = _matched(leaves, self._levels[0])
            for level, paths in self._levels.items():
                if 0 < level <= len(record.parents):
                    row |= outer(record.parents[-level], paths)
            faults.append(fault := fault_of(record.element, row))
            if not fault:
                rows.append({name: found[0][0] for name, found in row.items()})
                shapes[tuple(leaves)] = None
        found = {name for row in rows for name in row}
        columns = {
            name: pl.Series([row.get(name) for row in rows], dtype=pl.String) for name in found
        }
        sound = [one for one, fault in zip(records, faults, strict=True) if not fault]
        block = block_of(
            self._wanted,
            {name: Column(values) for name, values in columns.items()},
            len(rows),
            (key for keys in shapes for key in unmatched_leaves(keys, self._levels[0])),
            lambda positions: pl.Series(
                [text_of(sound[at].element) for at in positions], dtype=pl.String
            ),
        )
        if len(sound) == len(records):
            return block
        texts = [fault and text_of(one.element) for one, fault in zip(records, faults, strict=True)]
        return replace(block, malformed=malformed_records(pl.Series(texts), pl.Series(faults)))


def matched_leaves(element: Element, paths: Paths) -> dict[str, list[Leaf]]:
    return _matched(leaves_of(element), paths)


def _matched(leaves: dict[str, Leaf], paths: Paths) -> dict[str, list[Leaf]]:
    matches = matches_in(tuple(leaves), paths)
    return {name: [leaves[key] for key in keys] for name, keys in matches.items()}


def fault_of(record: Element, row: dict[str, list[Leaf]]) -> str | None:
    if record.text == PLACEHOLDER:
        return WAS_MALFORMED
    if repeated := [name for name, leaves in row.items() if len(leaves) > 1]:
        return (
            f"{listed(repeated)} appears more than once. Pick one by its position, as in "
            "Item[1]/Price, or make the repeated element the `records`."
        )
    return None


def unmatched_leaves(keys: tuple[str, ...], paths: Paths) -> list[str]:
    # Without positions, or each longer list would bring new columns.
    read = {unnumbered_path(key) for found in matches_in(keys, paths).values() for key in found}
    return [key for key in map(unnumbered_path, keys) if key not in read]


def text_of(element: Element) -> str:
    element.tail = None
    # Unescaped, a carriage return would be read back as a line feed.
    return tostring(element, encoding="unicode").replace("\r", "&#13;")
