"""OpenAlex works: a page of the API, an array, JSON Lines, or the CSV export."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

from hinlabel.errors import InvalidDataError
from hinlabel.formats.bibliography.records import SEPARATOR, Record, Records, collect
from hinlabel.formats.bibliography.rows import export_rows, misshapen
from hinlabel.formats.contents import Skipped
from hinlabel.formats.upload import Upload

_PREFIX = "https://openalex.org/"
_NOT_A_WORK = "It is not an OpenAlex work: its `id` is not like https://openalex.org/W123."


def read(upload: Upload) -> Records:
    with upload.open_text() as file:
        is_json = file.read(1000).lstrip().startswith(("{", "["))
    with upload.open_text() as file:
        if is_json:
            return collect(_json_records(file))
        header, rows = export_rows(file, "OpenAlex", [["id"], ["title", "display name"]])
        return collect(
            misshapen(place, row, header) or _csv_record(place, dict(zip(header, row, strict=False)))
            for place, row in rows
        )


def _json_records(file: TextIO) -> Iterator[Record | Skipped]:
    lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
    head = list(islice(lines, 2))
    if not _is_json_lines([line for _, line in head]):
        head = [(1, "".join(line for _, line in head) + file.read())]
    for number, text in chain(head, lines):
        document = _parsed(text)
        if not isinstance(document, Exception):
            yield from _works(document, f"line {number}")
        elif len(head) == 1:
            raise InvalidDataError(f"The file is not valid JSON: {document}. Mend it, or download it again.")
        else:
            yield Skipped(f"line {number}", f"It is not valid JSON: {getattr(document, 'msg', document)}.")


def _is_json_lines(head: list[str]) -> bool:
    """Whether one of the first two lines is a whole object; the other may be broken."""
    return len(head) == 2 and head[0].strip() != "[" and any(isinstance(_parsed(line), dict) for line in head)


def _parsed(text: str) -> Any:
    """The document, or the error in it."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        return error


def _works(document: Any, place: str) -> Iterator[Record | Skipped]:
    if isinstance(document, dict) and "results" not in document:
        yield _json_record(place, document)
        return
    items = document if isinstance(document, list) else [document]
    pages = (item["results"] if isinstance(item, dict) and "results" in item else [item] for item in items)
    works = chain.from_iterable(page if isinstance(page, list) else [page] for page in pages)
    for number, work in enumerate(works, 1):
        yield _json_record(f"{place}, work {number}", work)


def _key(id: Any) -> str | None:
    key = id.strip().removeprefix(_PREFIX) if isinstance(id, str) else ""
    return key if re.fullmatch(r"W\d+", key) else None


def _json_record(place: str, work: Any) -> Record | Skipped:
    if not isinstance(work, dict) or not (key := _key(work.get("id"))):
        return Skipped(place, _NOT_A_WORK)
    try:
        record = _work(key, work)
        # Joining fails on a field that is not text, and encoding on half of a surrogate pair.
        "".join(record).encode()
    except (AttributeError, TypeError, UnicodeError):
        return Skipped(key, "One of its fields does not have the form that OpenAlex gives it.")
    return record


def _work(key: str, work: dict[str, Any]) -> Record:
    location = work.get("primary_location") or {}
    source = location.get("source") or work.get("host_venue") or {}
    # A publisher's "eBooks" is a platform; the book is the venue.
    venue = source.get("display_name") if source.get("type") != "ebook platform" else None
    authorships = [(authorship.get("author") or {}, authorship) for authorship in work.get("authorships") or ()]
    keywords = (keyword.get("display_name") or keyword.get("keyword") or "" for keyword in work.get("keywords") or ())
    return Record(
        place=key,
        key=key,
        doi=work.get("doi") or "",
        title=work.get("title") or work.get("display_name") or "",
        year=str(work.get("publication_year") or ""),
        authors=SEPARATOR.join(a.get("display_name") or raw.get("raw_author_name") or "" for a, raw in authorships),
        author_ids=SEPARATOR.join(author.get("id") or "" for author, _ in authorships).replace(_PREFIX, ""),
        venue=venue or location.get("raw_source_name") or source.get("display_name") or "",
        keywords=" ".join(keywords),
        cited_keys=" ".join(work.get("referenced_works") or ()).replace(_PREFIX, ""),
    )


def _csv_record(place: str, row: dict[str, str]) -> Record | Skipped:
    def cell(*names: str) -> str:
        return next(filter(None, map(row.get, names)), "")

    def items(*names: str) -> list[str]:
        return ["" if item == "None" else item for item in cell(*names).replace(_PREFIX, "").split("|")]

    if not (key := _key(cell("id"))):
        return Skipped(place, _NOT_A_WORK)
    names = items("authorships author display name", "author names", "authorships raw author name")
    ids = items("authorships author id", "author ids")
    return Record(
        place=key,
        key=key,
        doi=cell("doi"),
        title=cell("title", "display name"),
        year=cell("publication year", "publication date"),
        authors=SEPARATOR.join(names) if len(names) == len(ids) or not any(ids) else "",
        author_ids=SEPARATOR.join(ids),
        venue=cell(
            "primary location source display name",
            "primary location raw source name",
            "primary location display name",
            "host venue display name",
        ),
        keywords=cell("keywords display name"),
        cited_keys=" ".join(items("referenced works")),
    )
