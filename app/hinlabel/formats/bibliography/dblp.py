"""dblp's XML, streamed.

The text is cut into records before it is parsed, so a malformed record costs only itself. The parser never sees the
file's own DOCTYPE: nothing is fetched and no entity can be declared. dblp's named entities are those of HTML.
"""

import re
from collections.abc import Iterator
from html.entities import name2codepoint
from typing import TextIO
from xml.etree.ElementTree import Element, ParseError, XMLParser

from hinlabel.errors import InvalidDataError
from hinlabel.formats.bibliography.records import NOT_A_PAPER, SEPARATOR, Record, Records, collect
from hinlabel.formats.contents import Skipped
from hinlabel.formats.upload import Upload
from hinlabel.formats.xml_text import open_xml

_CHUNK_LENGTH = 2**18
_MAX_RECORD_LENGTH = 2**24

_KINDS = "article|inproceedings|proceedings|book|incollection|phdthesis|mastersthesis|www|data"
_START = re.compile(rf"<(?=(?:{_KINDS})[\s>])")
_ENTITIES = {name: chr(code) for name, code in name2codepoint.items()}


def read(upload: Upload) -> Records:
    with open_xml(upload) as file:
        return collect(_records(file))


def _records(file: TextIO) -> Iterator[Record | Skipped | str]:
    n_records = n_pages = 0
    for texts, is_closed in _batches(file):
        for text, element in zip(texts, _elements(texts), strict=True):
            n_records += 1
            if isinstance(element, ParseError):
                key = re.search(r"""\bkey=["']([^"'<>]{1,200})""", text)
                reason = f"It is not well-formed XML: {str(element).partition(':')[0]}."
                yield Skipped(key[1] if key else f"record {n_records}", reason)
            elif element.tag == "www":
                n_pages += 1
            else:
                yield _record(element, f"record {n_records}")
        if is_closed is False:
            yield "The file ends before </dblp>, so it may be cut short."
    if n_pages:
        yield f"{n_pages} <www> elements are people's pages, not papers, and were not read."


def _batches(file: TextIO) -> Iterator[tuple[list[str], bool | None]]:
    """The text of some records, and with the last of them, whether the root element is closed."""
    pending = file.read(_CHUNK_LENGTH)
    if not re.search(r"<dblp(?:person)?[\s>]", pending):
        raise InvalidDataError("The file has no <dblp> element. Check it and its format.")
    while chunk := file.read(_CHUNK_LENGTH):
        whole, comment, unclosed = _without_comments(pending + chunk).partition("<!--")
        _, *texts = _START.split(whole)
        pending = ("<" + texts.pop() if texts else whole) + comment + unclosed
        if len(pending) > _MAX_RECORD_LENGTH:
            raise InvalidDataError(f"The file runs for over {_MAX_RECORD_LENGTH:,} characters without a new record.")
        yield [_trimmed(text) for text in texts], None
    yield [_trimmed(text) for text in _START.split(_without_comments(pending))[1:]], "</dblp" in pending


def _without_comments(text: str) -> str:
    """A comment that is not closed stays."""
    *closed, rest = text.split("-->")
    return "".join(part.partition("<!--")[0] if "<!--" in part else part + "-->" for part in closed) + rest


def _trimmed(text: str) -> str:
    """The record's element, without what follows it."""
    kind = text[:20].replace(">", " ").split(maxsplit=1)[0]
    return "<" + "".join(text.partition(f"</{kind}>")[:2])


def _elements(texts: list[str]) -> list[Element | ParseError]:
    """Parse all at once, and halve the batch only where that fails."""
    parser = XMLParser()
    parser.entity.update(_ENTITIES)
    try:
        # Only under a DOCTYPE with an external part does the parser look names up in `entity`.
        parser.feed(f'<!DOCTYPE dblp SYSTEM "unread"><dblp>{"".join(texts)}</dblp>')
        elements: list[Element | ParseError] = list(parser.close())
        if len(elements) != len(texts):
            raise ParseError("one record lies within another")
    except ParseError as error:
        half = len(texts) // 2
        return _elements(texts[:half]) + _elements(texts[half:]) if half else [error]
    return elements


def _record(element: Element, place: str) -> Record | Skipped:
    key = element.get("key", "")
    if element.tag == "proceedings":
        return Skipped(key or place, NOT_A_PAPER)

    def joined(tag: str, separator: str = " ") -> str:
        return separator.join(
            ["".join(child.itertext()) if len(child) else child.text or "" for child in element.findall(tag)]
        )

    return Record(
        place=key or place,
        key=key,
        urls=joined("ee"),
        title=joined("title"),
        year=joined("year"),
        authors=joined("author", SEPARATOR),
        venue=joined("booktitle") or joined("journal"),
        # dblp writes "..." for a cited work that it does not hold.
        cited_keys=joined("cite").replace("...", ""),
    )
