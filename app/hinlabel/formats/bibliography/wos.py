"""Web of Science's tagged plain text."""

from rispy import WokParser

from hinlabel.formats.bibliography.records import SEPARATOR, Record, Records, collect
from hinlabel.formats.bibliography.tagged import Tags, joined, tagged_records, tagged_text
from hinlabel.formats.contents import Skipped
from hinlabel.formats.upload import Upload


def read(upload: Upload) -> Records:
    items = tagged_records(tagged_text(upload), WokParser, "PT ", r"ER\b")
    return collect(item if isinstance(item, Skipped) else _record(*item) for item in items)


def _record(place: str, tags: Tags) -> Record:
    key = joined(tags, "UT").replace("ISI:", "WOS:")
    return Record(
        place=key or place,
        key=key,
        doi=joined(tags, "DI"),
        title=joined(tags, "TI"),
        year=joined(tags, "PY", "EA"),
        authors=joined(tags, "AF", "AU", "BF", "BA", separator=SEPARATOR),
        venue=joined(tags, "SO"),
        event="" if tags["PT"] == ["J"] else joined(tags, "CT"),
        keywords=f"{joined(tags, 'DE')} {joined(tags, 'ID')}",
        references=joined(tags, "CR"),
    )
