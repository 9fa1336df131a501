"""What the API says about imports and exports."""

from typing import Literal

from pydantic import Field

from hinlabel.formats.detection import ImportFormat
from hinlabel.networks.schemas import Counts, TextQuery, Write
from hinlabel.schemas import Name, Reply, Request

ExportFormat = Literal["archive", "graphml"]


class ImportQuery(TextQuery):
    format: ImportFormat | Literal["archive"] | None = None
    """Worked out from the file's first bytes if it is left out."""
    type_attribute: str | None = None
    """For a graph, the node attribute that holds each object's type."""
    label_attribute: str | None = None
    """For a graph, the node attribute that holds the known labels."""
    id_attribute: str | None = None
    name_attribute: str | None = None
    weight_attribute: str | None = None
    relation_attribute: str | None = None
    relation: Name | None = None
    """For a graph or a matrix, the relation of links that name none."""
    source_type: Name | None = None
    """The type of nodes that name none, or of a matrix's rows."""
    target_type: Name | None = None


class SkippedRecord(Reply):
    record: str
    reason: str


class Imported(Reply):
    format: str
    n_records: int
    n_skipped: int
    skipped: list[SkippedRecord]
    """Each record that was left out."""
    warnings: list[str]
    objects: dict[str, Counts]
    """By type."""
    links: dict[str, Counts]
    """By relation."""
    labels: dict[str, Counts]
    """By type."""

    def total(self) -> Counts:
        return sum([*self.objects.values(), *self.links.values(), *self.labels.values()], Counts())


class Import(Imported, Write):
    """The counts at the top add up those of all the objects, links and labels."""


class ExportQuery(Request):
    format: ExportFormat = "archive"
    """`archive` is a zip of Parquet files that imports again without loss; `graphml` opens in Gephi."""
    run: str | None = Field(None, examples=["latest"])
    """Export the version that this run saw. GraphML then has the run's results on its nodes."""
