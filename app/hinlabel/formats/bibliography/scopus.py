"""Scopus's CSV export, in its older and newer layouts."""

import re

from hinlabel.formats.bibliography.records import SEPARATOR, Record, Records, collect
from hinlabel.formats.bibliography.rows import export_rows, misshapen
from hinlabel.formats.contents import Skipped
from hinlabel.formats.upload import Upload

_EID = "2-s2.0-"


def read(upload: Upload) -> Records:
    with upload.open_text() as file:
        header, rows = export_rows(file, "Scopus", [["title"], ["authors", "source title", "eid"]])
        return collect(_record(place, row, header) for place, row in rows)


def _record(place: str, row: list[str], header: list[str]) -> Record | Skipped:
    row = _aligned(row, header)
    if skipped := misshapen(place, row, header):
        return skipped
    cell = dict(zip(header, row, strict=False)).get
    key = cell("eid", "").strip()
    year = cell("year", "").strip()
    if (key and not key.startswith(_EID)) or not re.fullmatch(r"(?:\d{4}(?:[.,]0+)?)?", year):
        return Skipped(place, f"Its year is {year[:50]!r} and its EID {key[:50]!r}, so its cells are out of place.")
    names, ids = _authors(cell("authors", ""), cell("author full names", ""), cell("author(s) id", ""))
    return Record(
        place=key or place,
        key=key,
        doi=cell("doi", ""),
        urls=cell("link", ""),
        title=cell("title", ""),
        year=year,
        authors=SEPARATOR.join(names),
        author_ids=SEPARATOR.join(ids),
        venue=cell("source title", ""),
        event=cell("conference name", "") if cell("document type", "").strip().startswith("Conference") else "",
        keywords=f"{cell('author keywords', '')} {cell('index keywords', '')}",
        references=cell("references", ""),
    )


def _aligned(row: list[str], header: list[str]) -> list[str]:
    """Scopus writes as many "Funding Text" columns as an export needs, so joined exports differ in the middle."""
    if len(row) == len(header) or header[-1] != "eid" or not row[-1].strip().startswith(_EID):
        return row
    funding = [index for index, name in enumerate(header) if name.startswith("funding text")]
    if not funding or len(row) < len(header) - len(funding):
        return row
    return row[: funding[0]] + [""] * len(funding) + row[funding[-1] + 1 - len(header) :]


def _authors(short_names: str, full_names: str, written_ids: str) -> tuple[list[str], list[str]]:
    if pairs := re.findall(r"(?:^|;)([^;]*)\((\d+)\)", full_names):
        return [name for name, _ in pairs], [id for _, id in pairs]
    ids = written_ids.replace(";", " ").split()
    if not all(map(str.isdecimal, ids)):
        ids = []
    # The older layout has "Lee A., Wu B., Jr."; the newer has semicolons, and may have "Lee, A.".
    names = (
        short_names.split(";")
        if ";" in short_names
        else re.split(r",\s(?!(?:[JS]r\.?|I[IV]+)(?:,|$)|\w\.)", short_names)
    )
    return (names if not ids or len(names) == len(ids) else []), ids
