"""The requests and replies of the labelling loop. All its routes lie below ``/v1/networks/{network}/runs/{run}``."""

from typing import Literal

from pydantic import Field

from hinlabel.methods.diagnostics import ObjectStatus
from hinlabel.methods.options import Number, Positive, Text
from hinlabel.results.schemas import Item
from hinlabel.schemas import MAX_PAGE_ITEMS, Page, PageQuery, Reply, Request


class ExplanationQuery(Request):
    id: str
    limit: int = Field(20, ge=1, le=MAX_PAGE_ITEMS)
    """How many parts each list names. The rest are added up in its `rest`."""


class Part(Reply):
    """One contribution to an object's scores."""

    scores: dict[str, float]
    """By class."""
    share: float
    """Its part of the score of the explained class."""


class ObjectPart(Part):
    type: str
    id: str
    name: str | None
    label: str | None


class NeighbourPart(ObjectPart):
    relation: str | None
    """Null where the method works on a path or on points."""


class RelationPart(Part):
    relation: str


class StepPart(Part):
    step: str


class Parts(Reply):
    n_parts: int
    """Listed or not."""
    rest: Part


class LabelParts(Parts):
    items: list[ObjectPart]


class NeighbourParts(Parts):
    items: list[NeighbourPart]


class Explanation(Reply):
    """An object's scores, taken apart in three ways. Each way adds up to the scores:

    `labels` with `steps`; `relations` with `own`; and `neighbours` with `own`.
    """

    item: Item
    explained_class: str | None
    """The object's label, or the first of its tied classes; null if it is unreached."""
    labels: LabelParts
    """By the known label that the score came from."""
    steps: list[StepPart]
    """What did not come from a known label: `auto`'s self-training, or an external classifier."""
    relations: list[RelationPart]
    neighbours: NeighbourParts
    own: Part
    """What starts at the object itself, and does not arrive by a link."""


class TopQuery(PageQuery):
    label: str | None = None
    """Without it, the list takes from each class in turn."""
    limit: int = Field(10, ge=1, le=MAX_PAGE_ITEMS)


class TopItem(Item):
    typicality: float


class SuggestionQuery(PageQuery):
    limit: int = Field(10, ge=1, le=MAX_PAGE_ITEMS)


class Suggestion(Item):
    reason: Literal["unreached", "informative"]
    """`unreached` stands for a whole component that no label gets to."""
    worth: float
    """Larger is better; comparable within one list."""


class Contradiction(Item):
    """A known label that the rest of the network speaks against. `label` is the known one."""

    suggested_label: str
    suggested_confidence: float


class ChangesQuery(PageQuery):
    since: str
    """The id of the run to compare with."""


class Change(Item):
    previous_label: str | None
    previous_status: ObjectStatus
    previous_confidence: float | None


class Transition(Reply):
    previous_label: str | None
    label: str | None
    n_objects: int


class Changes(Page[Change]):
    """The objects that both runs have and whose label differs."""

    n_changed: int
    n_added: int
    """Objects that only this run has."""
    n_removed: int
    transitions: list[Transition]
    """Over all pages, the largest first."""


class NewLink(Request):
    relation: str
    target: Text
    """The id of the stored object at the other end."""
    weight: Positive = 1


class NewObject(Request):
    id: Text
    """Only for telling the replies apart."""
    links: list[NewLink] = Field(default_factory=list)
    vector: list[Number] | None = None
    """In place of links, for a run on points."""


class Prediction(Item):
    n_unknown_links: int
    """Links to objects that the run does not have. They play no part."""


class Summary(Reply):
    n_objects: int
    statuses: dict[ObjectStatus, int]
    classes: dict[str, int]
    histogram: dict[str, list[int]]
    """By class, the predicted objects in 20 equal bins of confidence from 0 to 1."""


class NeighboursQuery(PageQuery):
    id: str


class Neighbour(Item):
    type: str
    relation: str
    weight: float


class Neighbours(Page[Neighbour]):
    """An object's neighbours. The list takes from each relation in turn, the heaviest links first."""

    n_neighbours: int
