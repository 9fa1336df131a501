"""What a file holds, in the one shape that storage takes.

Every table has a ``row`` column, which counts from 1 and lets an error point into the file.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

MAX_ID_BYTES = 2_000

OBJECT_SCHEMA = pl.Schema(
    {
        "row": pl.UInt32(),
        "id": pl.String(),
        "name": pl.String(),
        "attributes": pl.String(),
        "vector": pl.List(pl.Float64()),
    }
)
"""``attributes`` is the text of a JSON object. A null leaves the stored value as it is."""

LINK_SCHEMA = pl.Schema({"row": pl.UInt32(), "source": pl.String(), "target": pl.String(), "weight": pl.Float64()})
"""Ids are not empty, and weights are finite and not negative."""

LABEL_SCHEMA = pl.Schema({"row": pl.UInt32(), "id": pl.String(), "label": pl.String()})
"""A null label marks an unlabelled object."""


@dataclass(frozen=True)
class Links:
    source_type: str
    target_type: str
    batches: Iterable[pl.DataFrame]
    creates_objects: bool = True
    """If not, a link to an object that neither the network nor the file's objects have is ignored."""


@dataclass(frozen=True)
class Skipped:
    """A record that was left out."""

    record: str
    """Its key, or else its place in the file."""
    reason: str


@dataclass(frozen=True)
class Contents:
    """Objects and labels by type, and links by relation."""

    objects: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    links: Mapping[str, Links] = field(default_factory=dict)
    labels: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    n_records: int = 0
    skipped: Sequence[Skipped] = ()
    warnings: Sequence[str] = ()
