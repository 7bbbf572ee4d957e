"""Streams an XML document's elements, with local names and without entities."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers import expat

from hypernorm.read.source import Source

_READ_BYTES = 1 << 16
_DEEPEST = 100
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}

Event = tuple[Literal["start", "end"], Element]


def in_own_encoding(source: Source) -> Source:
    """XML states its encoding. One that the connector declares wins."""
    start = next(source.content(256), b"")
    if not source.is_utf8:
        return source
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return replace(source, encoding="utf-16")
    if not (declared := _DECLARATION.match(start)):
        return source
    encoding = declared[1].decode()
    try:
        is_possible = "<?xml".encode(encoding) == b"<?xml"
    except LookupError:
        is_possible = False
    if not is_possible:
        raise source.error(
            "bad_encoding",
            f'says that it is in "{encoding}", which it cannot be read in. Declare its encoding '
            "in the connector, such as `format: {encoding: cp1252}`.",
        )
    return replace(source, encoding=encoding)


def events(source: Source, most_characters: int | None = None) -> Iterator[Event]:
    """An element is whole at its end. At its start, only its name and attributes are sure."""
    parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
    guard: expat.XMLParserType | None = _entity_guard(source)
    depth = read = 0
    try:
        for text in source.text(_READ_BYTES):
            text = text if read else text.lstrip()
            if guard:
                guard.Parse(text)
            parser.feed(text)
            for event in cast("Iterator[Event]", parser.read_events()):
                kind, element = event
                depth += 1 if kind == "start" else -1
                if depth > _DEEPEST:
                    raise source.error(
                        "unreadable",
                        f"is nested over {_DEEPEST} levels deep. Ask for a flatter file.",
                    )
                if kind == "start":
                    guard = None  # Entities can only be declared before the first element.
                    _drop_namespaces(element)
                yield event
            read += len(text)
            if most_characters and read > most_characters:
                return
        parser.close()
    except (ParseError, expat.ExpatError) as error:
        if error.code in _ENDS_EARLY:
            raise source.error("cut_off", "the XML ends early. Fetch the file again.") from None
        place = str(error).rpartition(": ")[2]
        raise source.error(
            "unreadable",
            f"is not well-formed XML: {expat.ErrorString(error.code)} at {place}. "
            "Ask for a corrected file.",
        ) from None


def _entity_guard(source: Source) -> expat.XMLParserType:
    def refuse(*_: object) -> None:
        raise source.error(
            "unreadable",
            "declares an entity. Entities are never expanded, since they can read other files or "
            "fill the memory. Ask for the file without them.",
        )

    guard = expat.ParserCreate()
    guard.EntityDeclHandler = refuse
    return guard


def _drop_namespaces(element: Element) -> None:
    if element.tag[0] == "{":
        element.tag = element.tag.rpartition("}")[2]
    for name in element.keys():  # noqa: SIM118 (an element is no dict)
        if name[0] == "{" and (local := name.rpartition("}")[2]) not in element.attrib:
            element.set(local, element.attrib.pop(name))
