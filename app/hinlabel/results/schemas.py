"""What the API says about results."""

from typing import Literal

from pydantic import Field

from hinlabel.runs.schemas import ObjectStatus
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


class ResultQuery(RowsQuery):
    id: list[str] | None = None
    """Only these objects. An id that the run does not know is left out."""
    label: list[str] | None = None
    status: list[ObjectStatus] | None = None
    min_confidence: float | None = Field(None, ge=0, le=1)
    sort: Literal["confidence"] | None = None
    """The most confident first. Otherwise objects come in the order in which they were created."""
