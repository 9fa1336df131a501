"""The requests and replies of the one-call endpoints."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, SkipValidation, Tag

from hinlabel.methods.diagnostics import Diagnostics
from hinlabel.methods.options import (
    AutoOptions,
    GnetmineOptions,
    HarmonicOptions,
    HeatKernelOptions,
    PoissonOptions,
    SpectralOptions,
    by_method,
)
from hinlabel.networks.schemas import Link, Object, OnRepeat
from hinlabel.results.schemas import Item, SpectralItem
from hinlabel.schemas import Name, Reply, Request

# Rows are described here, but checked by the reader that checks every upload.
LinkRows = list[SkipValidation[Link]]
LabelMap = dict[str, SkipValidation[str | None]]
Ids = list[SkipValidation[str]]

_LINKS = [{"source": "a", "target": "b", "weight": 5}, {"source": "b", "target": "c"}, {"source": "c", "target": "d"}]


def _example(**request: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [request]})


class InlineRelation(Request):
    source_type: Name
    target_type: Name
    links: LinkRows


class InlineNetwork(Request):
    relations: dict[Name, InlineRelation]
    labels: dict[Name, LabelMap] = Field(default_factory=dict)
    """By type, the class of each known object."""
    objects: dict[Name, Ids] = Field(default_factory=dict)
    """By type, further objects that may have no link."""
    on_repeat: OnRepeat = "replace"


class InlineGraph(Request):
    links: LinkRows | None = None
    points: list[SkipValidation[Object]] | None = None
    """In place of `links`: objects with an `id` and a `vector`, which are joined as `graph` says."""
    labels: LabelMap = Field(default_factory=dict)
    """The class of each known object."""
    objects: Ids = Field(default_factory=list)
    """Further objects that may have no link."""
    on_repeat: OnRepeat = "replace"


class GnetmineCall(GnetmineOptions, InlineNetwork):
    model_config = _example(
        relations={"paper-author": {"source_type": "paper", "target_type": "author", "links": _LINKS}},
        labels={"paper": {"a": "db", "c": "ml"}},
    )


class AutoCall(AutoOptions, InlineNetwork):
    method: Literal["auto"]


class HarmonicCall(HarmonicOptions, InlineGraph):
    model_config = _example(links=_LINKS, labels={"a": "db", "d": "ml"})


class PoissonCall(PoissonOptions, InlineGraph):
    method: Literal["poisson"]


class HeatKernelCall(HeatKernelOptions, InlineGraph):
    method: Literal["heat_kernel"]


class SpectralCall(SpectralOptions, InlineGraph):
    model_config = _example(links=_LINKS, laplacian="normalized")

    use_labels: bool = True
    """Whether `labels`, if there are any, constrain the clusters."""


NetworkCall = Annotated[
    Annotated[GnetmineCall, Tag("gnetmine")] | Annotated[AutoCall, Tag("auto")], by_method("gnetmine")
]
GraphCall = Annotated[
    Annotated[HarmonicCall, Tag("harmonic")]
    | Annotated[PoissonCall, Tag("poisson")]
    | Annotated[HeatKernelCall, Tag("heat_kernel")],
    by_method("harmonic"),
]


class CallReply(Reply):
    parameters: dict[str, Any]
    diagnostics: Diagnostics
    warnings: list[str]


class GnetmineReply(CallReply):
    results: dict[str, list[Item]]


class HarmonicReply(CallReply):
    items: list[Item]


class SpectralReply(CallReply):
    eigenvalues: list[float]
    """From λ_2 on."""
    n_components: int
    items: list[SpectralItem]
