"""RIS, as Scopus, Zotero, EndNote and publishers write it."""

import re

from rispy import RisParser

from hinlabel.formats.bibliography.records import SEPARATOR, Record, Records, collect
from hinlabel.formats.bibliography.tagged import Tags, joined, tagged_records, tagged_text
from hinlabel.formats.contents import Skipped
from hinlabel.formats.upload import Upload


def read(upload: Upload) -> Records:
    text = tagged_text(upload)
    # Some writers, and people, space the tags in their own way.
    text = re.sub(r"\n(?![A-Z][A-Z0-9]  - )[^\S\n]*([A-Z][A-Z0-9])[^\S\n]+[-–—] ?", r"\n\1  - ", "\n" + text)[1:]
    items = tagged_records(text, RisParser, "TY  - ", "ER  - ")
    return collect(item if isinstance(item, Skipped) else _record(*item) for item in items)


def _record(place: str, tags: Tags) -> Record:
    accession, notes = joined(tags, "AN"), joined(tags, "N1")
    is_conference = tags["TY"][0] in ("CONF", "CPAPER")
    return Record(
        place=place,
        key=accession if accession.startswith("WOS:") else "",
        doi=joined(tags, "DO", "DI", "M3"),
        urls=joined(tags, "UR"),
        title=joined(tags, "TI", "T1"),
        year=joined(tags, "PY", "Y1", "DA"),
        authors=joined(tags, "AU", "A1", separator=SEPARATOR),
        venue=joined(tags, *(["C3"] if is_conference else []), "JF", "T2", "BT", "JO", "JA", "J2"),
        event=joined(tags, "T3", "T2") if is_conference else "",
        keywords=joined(tags, "KW"),
        references=joined(tags, "CR") or notes.partition("References:")[2],
    )
