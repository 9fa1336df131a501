"""What the API says about results."""

from typing import Annotated, Literal

from pydantic import Field

from hinlabel.methods.diagnostics import Evaluation, ObjectStatus
from hinlabel.schemas import Reply, RowsQuery


class Item(Reply):
    """A classifier's result for one object."""

    id: str
    name: str | None
    label: str | None
    """Null for a tied or unreached object."""
    status: ObjectStatus
    confidence: float | None
    """That of the label; for a tied object, that of each class in the tie."""
    confidences: dict[str, float] | None
    scores: dict[str, float]


class SpectralItem(Reply):
    """A spectral run's result for one object."""

    id: str
    name: str | None
    vector: list[float]
    """The object's entries in f_2, f_3, ..."""
    cluster: int
    component: int
    label: str | None
    """With `use_labels`, the class of the known objects in its cluster."""


class TruthEvaluation(Evaluation):
    n_known: int
    """Rows that were left out, because the run was given their label."""
    n_missing: int
    """Rows whose id the run does not have. They count as wrong."""


class ResultQuery(RowsQuery):
    id: list[str] | None = None
    """Only these objects. An id that the run does not know is left out."""
    q: str | None = Field(None, max_length=2_000)
    """Only objects whose name or id holds this text, in any case."""
    label: list[str] | None = None
    status: list[ObjectStatus] | None = None
    min_confidence: float | None = Field(None, ge=0, le=1)
    cluster: list[Annotated[int, Field(ge=0, lt=2**31)]] | None = None
    sort: Literal["confidence"] | None = None
    """The most confident first. Otherwise objects come in the order in which they were created."""
