"""BibTeX and BibLaTeX, split by bibtexparser."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.model import Block, DuplicateBlockKeyBlock, Entry, ImplicitComment, ParsingFailedBlock, String
from bibtexparser.splitter import Splitter

from hinlabel.formats.bibliography.latex import to_unicode
from hinlabel.formats.bibliography.records import NOT_A_PAPER, SEPARATOR, Record, Records, collect
from hinlabel.formats.contents import Skipped
from hinlabel.formats.upload import Upload

_MAX_STRING_LENGTH = 10_000
_COMMENTED_OUT = re.compile(r"^[ \t]*%(?:[ \t%]*(?:@|[\w-]+[ \t]*=|\}[ \t]*$).*|[^{}\n]*$)", re.MULTILINE)
_FIELD = re.compile(r"^[ \t,]*(?:title|author|booktitle|journal|year|doi)[ \t]*=", re.IGNORECASE | re.MULTILINE)
_AND = re.compile(r" (?:and|AND) |; ")
_SOURCE_KEY = re.compile(r"DBLP:(\w+/.+)|(?:WOS|ISI):(\w+)")


def read(upload: Upload) -> Records:
    # Broken entries are reported to the caller, so the parser need not log them.
    logging.getLogger("bibtexparser").setLevel(logging.ERROR)
    with upload.open_text() as file:
        text = file.read()
    blocks = Splitter(_COMMENTED_OUT.sub("", text) if "%" in text else text).split().blocks
    records = collect(_records(blocks))
    columns = ("title", "authors", "venue", "event", "keywords")
    return replace(records, table=records.table.with_columns(to_unicode(records.table[name]) for name in columns))


def _records(blocks: list[Block]) -> Iterator[Record | Skipped | str]:
    strings: dict[str, str] = {}
    entries = []
    previous = None
    for block in blocks:
        # The parser sets repeated keys and fields aside. Keys are made by hand, so they decide nothing here.
        while isinstance(block, ParsingFailedBlock) and block.ignore_error_block is not None:
            if isinstance(block, DuplicateBlockKeyBlock) and block.key and isinstance(block.ignore_error_block, Entry):
                yield f"The key {block.key} is used again at line {_line(block)}; DOIs and titles tell entries apart."
            block = block.ignore_error_block
        if isinstance(block, Entry):
            entries.append(block)
        elif isinstance(block, String):
            strings[block.key.lower()] = _value(block.value, strings)[:_MAX_STRING_LENGTH]
        elif isinstance(block, ParsingFailedBlock):
            yield _broken(block, getattr(block.error, "abort_reason", str(block.error)))
        elif isinstance(block, ImplicitComment) and _FIELD.search(block.comment):
            if re.match(r"@?\w+\s*[{(]|@", block.comment) or not isinstance(previous, Entry | ParsingFailedBlock):
                yield _broken(block, "Fields lie outside any entry; look for a missing `@` or `{`.")
            elif isinstance(previous, Entry):
                yield _broken(entries.pop(), "Fields follow the entry's end; look for a stray `}`.")
        previous = block
    parents = {entry.key.lower(): entry for entry in entries}
    for entry in entries:
        yield _record(entry, strings, parents)


def _line(block: Block) -> int:
    return (block.start_line or 0) + 1


def _broken(block: Block, reason: str) -> Skipped:
    key = re.match(r"@?\w+\s*[{(]\s*([^\s,={}]{1,200})", block.raw or "")
    return Skipped(
        key[1] if key else f"line {_line(block)}", f"Broken BibTeX from line {_line(block)}: {reason}".strip()
    )


def _record(entry: Entry, strings: Mapping[str, str], parents: Mapping[str, Entry]) -> Record | Skipped:
    place = entry.key or f"line {_line(entry)}"
    if entry.entry_type == "proceedings":
        return Skipped(place, NOT_A_PAPER)
    fields = _fields(entry)

    def first(*names: str) -> str:
        for name in names:
            if name in fields and (value := _value(fields[name], strings)):
                return value
        return ""

    # The parser takes a field that follows a missing comma as part of the value before it.
    if run_on := re.search(r'[}"\d][ \t]*\n\s*([A-Za-z]+)[ \t]*=[ \t]*[{"]', " ".join(fields.values())):
        return _broken(entry, f"A comma is missing before `{run_on[1]}`.")
    if "crossref" in fields and (parent := parents.get(first("crossref").lower())):
        inherited = _fields(parent)
        inherited.setdefault("booktitle", inherited.get("title", ""))
        fields = {name: inherited[name] for name in ("booktitle", "journal", "year") if name in inherited} | fields
    key = _SOURCE_KEY.fullmatch(entry.key)
    return Record(
        place=place,
        key=(key[1] or f"WOS:{key[2]}") if key else "",
        doi=first("doi") or (entry.key if entry.key.startswith("10.") else ""),
        urls=first("url", "ee"),
        title=first("title"),
        year=first("year", "date"),
        authors=_authors(first("author")),
        # Astronomers name a journal by a command, such as \mnras, that only their style files define.
        venue=re.sub(r"^\\([a-z]+)$", r"\1", first("booktitle", "journal", "journaltitle")),
        event=first("eventtitle", "series"),
        keywords=f"{first('keywords', 'keyword')} {first('author_keywords', 'keywords-plus')}",
        references=first("cited-references", "references").replace("\\", "").replace("}", ""),
    )


def _fields(entry: Entry) -> dict[str, str]:
    # A comment at the end of a line becomes the start of the next field's name.
    return {field.key.rpartition("\n")[2].strip().lower(): field.value for field in reversed(entry.fields)}


def _value(written: str, strings: Mapping[str, str]) -> str:
    """Strip the delimiters, look up @string names, and join what ``#`` joins."""
    if "#" in written and len(pieces := _pieces(written)) > 1:
        return "".join(_value(piece, strings) for piece in pieces)[:_MAX_STRING_LENGTH]
    if written[:1] + written[-1:] in ("{}", '""'):
        return written[1:-1]
    if comment := re.search(r'(?<=[}"\d])[ \t]*%[^{}]*$', written):
        return _value(written[: comment.start()], strings)
    return strings.get(written.lower(), written)


def _pieces(written: str) -> list[str]:
    pieces, start, depth, quoted = [], 0, 0, False
    for mark in re.finditer(r'(?<!\\)[{}"#]', written):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        quoted ^= mark[0] == '"' and not depth
        if mark[0] == "#" and not depth and not quoted:
            pieces.append(written[start : mark.start()].strip())
            start = mark.end()
    return [*pieces, written[start:].strip()]


def _authors(written: str) -> str:
    written = " ".join(written.split())
    names = _AND.split(written)
    if "{" in written:
        if any(name.count("{") != name.count("}") for name in names):
            names = split_multiple_persons_names(written)
        # Braces around a whole name mark an organisation, which `author_ids` knows by two last commas.
        names = [name + ",," if re.fullmatch(r"\{[^{}]*\}", name) else name for name in names]
    return SEPARATOR.join(map(_unlisted, names) if "," in written else names)


def _unlisted(name: str) -> str:
    """Part "Ann Lee, Bo Wu, Cy Ray", which BibTeX forbids and people write."""
    parts = name.rstrip(",").split(", ")
    is_list = len(parts) > 2 and all(" " in part for part in parts) and not name.startswith("{")
    return SEPARATOR.join(parts) if is_list else name
