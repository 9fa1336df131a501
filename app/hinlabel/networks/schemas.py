"""What the API says about networks and their rows."""

from typing import Any, Literal, Self

from pydantic import Field

from hinlabel.methods.diagnostics import PointGraph
from hinlabel.schemas import Name, Reply, Request, RowsQuery

OnRepeat = Literal["replace", "sum"]


class RelationSummary(Reply):
    source_type: str
    target_type: str
    n_links: int


class Network(Reply):
    name: str
    version: int
    types: dict[str, int]
    """The number of objects of each type."""
    relations: dict[str, RelationSummary]
    classes: list[str]
    labels: dict[str, int]
    """The number of known labels of each type that has any."""


class Counts(Reply):
    """What became of the rows of a write. Each row is in exactly one of the first six counts."""

    n_added: int = 0
    n_changed: int = 0
    n_unchanged: int = 0
    n_removed: int = 0
    n_repeated: int = 0
    """Rows for the same thing as another row of this write."""
    n_ignored: int = 0
    """Links from an object to itself, and rows that remove what is not there."""
    n_objects_created: int = 0

    def __add__(self, other: Self) -> "Counts":
        return Counts(**{name: getattr(self, name) + getattr(other, name) for name in Counts.model_fields})


class Write(Counts):
    version: int


class VectorLinks(Write):
    graph: PointGraph


class Object(Reply):
    id: str
    name: str | None = None
    attributes: dict[str, Any] | None = None
    vector: list[float] | None = None


class Link(Reply):
    source: str
    target: str
    weight: float = Field(1, ge=0)


class Label(Reply):
    id: str
    label: str | None


class ObjectId(Reply):
    id: str


class TextQuery(Request):
    charset: str | None = None
    """The file's encoding, if it is not UTF-8."""


class FileQuery(TextQuery):
    header: bool | None = None
    """Whether a table's first row names its columns. Needed only if the reply says that this is unclear."""


class ObjectFileQuery(FileQuery):
    vector_columns: str | None = None
    """A pattern such as `x*`, for the columns of a file that make up each object's vector."""


class LinkEndsQuery(FileQuery):
    source_type: Name | None = Field(None, examples=["paper"])
    """Needed when the relation is new."""
    target_type: Name | None = Field(None, examples=["author"])


class LinkFileQuery(LinkEndsQuery):
    on_repeat: OnRepeat = "replace"
    """For a link that stands in several rows of this write: keep the last weight, or add them up."""


class VectorsQuery(Request):
    type: Name
    """The type whose vectors are joined."""


class ObjectsQuery(RowsQuery):
    id: list[str] | None = None
    """Only these objects."""


class ObjectSearchQuery(ObjectsQuery):
    q: str | None = Field(None, max_length=2_000)
    """Only objects whose name or id holds this text, in any case."""
