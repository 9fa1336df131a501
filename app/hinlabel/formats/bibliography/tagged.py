"""Tagged text, as in RIS and Web of Science files, parsed by rispy."""

import re
from collections.abc import Iterator
from itertools import product
from string import ascii_uppercase, digits

from rispy import RisParser

from hinlabel.formats.contents import Skipped
from hinlabel.formats.upload import Upload

Tags = dict[str, list[str]]
"""The lines of each tag."""


def tagged_text(upload: Upload) -> str:
    """Files that were joined keep their byte-order marks, which would hide a tag."""
    with upload.open_text() as file:
        return file.read().replace("\ufeff", "")


def tagged_records(
    text: str, parser_type: type[RisParser], start: str, end: str
) -> Iterator[tuple[str, Tags] | Skipped]:
    """Each record with its place. `start` and `end` are patterns for its first and last line.

    rispy would join a record that lacks its end to the next one, or drop it, so it is given one record at a time.
    """
    tags = {"".join(tag): "".join(tag) for tag in product(ascii_uppercase, ascii_uppercase + digits)}
    parser = parser_type(mapping=tags, list_tags=set(tags), delimiter_tags_mapping={}, skip_unknown_tags=True)
    *closed, rest = re.split(rf"\n(?={end})", "\n" + text)
    starts = re.compile(rf"\n(?={start})")
    line = 0
    for block in [*closed, rest]:
        before, *records = starts.split(block)
        if not records and block is not rest and "\n" in before.strip():
            yield Skipped(f"line {line + 1}", f"The record does not start with {parser.START_TAG}.")
        line += before.count("\n") + 1
        for record in records:
            if record is records[-1] and block is not rest:
                yield f"line {line}", _parsed(record, parser)
            else:
                yield Skipped(f"line {line}", "The record does not end with ER, so it may be cut short.")
            line += record.count("\n") + 1


def _parsed(record: str, parser: RisParser) -> Tags:
    first, *lines = filter(str.strip, record.split("\n"))
    # rispy needs a tag to which it can add a stray line that follows the first.
    tags: Tags = parser.parse_lines(iter([first, "ZZ  - ", *lines, "ER  - "]))[0]
    tags[parser.START_TAG] = [parser.parse_line(first)[1]]
    return tags


def joined(tags: Tags, *names: str, separator: str = " ") -> str:
    """The lines of the first of these tags that has any text."""
    for name in names:
        if (lines := tags.get(name)) and any(lines):
            return separator.join(lines)
    return ""
