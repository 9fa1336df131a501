"""What the readers of all bibliographic formats have in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import polars as pl

from hinlabel.formats.contents import Skipped

SEPARATOR = "\x1f"
"""Joins a record's authors. Polars takes a column of strings many times faster than a column of lists."""

NOT_A_PAPER = "It is a whole volume of proceedings, not a paper."

_BATCH_SIZE = 500  # few enough that records are gone before the garbage collector looks at them twice


class Record(NamedTuple):
    """One publication as its source wrote it. What the source does not give is empty."""

    place: str
    """Names the record in a report: its key, or else its place in the file."""
    key: str = ""
    """The source's own id, if that is unique beyond this file."""
    doi: str = ""
    urls: str = ""
    title: str = ""
    year: str = ""
    authors: str = ""
    author_ids: str = ""
    """The source's own ids, in the order of `authors`."""
    venue: str = ""
    event: str = ""
    """The conference, where the source names it apart from the publication."""
    keywords: str = ""
    references: str = ""
    """Free text that holds the DOIs of cited works."""
    cited_keys: str = ""
    """The `key` of each cited work, separated by spaces."""


@dataclass(frozen=True)
class Records:
    table: pl.DataFrame
    """A text column for each field of `Record`."""
    skipped: list[Skipped]
    warnings: list[str]


def collect(items: Iterable[Record | Skipped | str]) -> Records:
    """Gather a reader's records, those that it left out, and its warnings, a batch at a time."""
    schema = dict.fromkeys(Record._fields, pl.String)
    tables, skipped, warnings = [pl.DataFrame(schema=schema)], [], []
    remaining = iter(items)
    while batch := list(islice(remaining, _BATCH_SIZE)):
        skipped += [item for item in batch if isinstance(item, Skipped)]
        warnings += [item for item in batch if isinstance(item, str)]
        if records := [item for item in batch if isinstance(item, Record)]:
            tables.append(pl.DataFrame(dict(zip(schema, zip(*records, strict=True), strict=True)), schema=schema))
    return Records(pl.concat(tables, rechunk=True), skipped, warnings)
