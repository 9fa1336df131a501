"""The options of each method, as a run request and the one-call endpoints take them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, TypeAdapter

from hinlabel.schemas import Request
from hinlabel.validation import explained

DEFAULT_METHOD = "gnetmine"

Number = Annotated[float, Field(strict=True)]
Weights = Number | dict[str, Number]


class MethodOptions(Request):
    method: str
    solver: Literal["iterative", "closed_form"] = "iterative"
    tolerance: Number = Field(1e-6, ge=1e-14, le=0.1)
    """The bound on the relative residual."""
    engine: Literal["auto", "local", "dask"] = "auto"


class ClassifierOptions(MethodOptions):
    decision: Literal["auto", "argmax", "class_mass"] = "auto"
    """How scores become a label. It never changes the scores."""
    priors: dict[str, Annotated[Number, Field(gt=0)]] | None = None
    """Each class's expected share, for `class_mass`. Giving them turns `auto` into `class_mass`."""


class GnetmineOptions(ClassifierOptions):
    method: Literal["gnetmine"] = "gnetmine"
    relation_weights: Weights = Field(default_factory=dict)
    """λ: one number, or a map by relation; 0.2 where not given; 0 leaves a relation out."""
    label_weights: Weights = Field(default_factory=dict)
    """α: one number, or a map by type; 0.1 where not given."""


def _method_of(given: Any) -> str:
    method = (
        given.get("method", DEFAULT_METHOD) if isinstance(given, dict) else getattr(given, "method", DEFAULT_METHOD)
    )
    return str(method)


RunRequest = Annotated[
    Annotated[GnetmineOptions, Tag("gnetmine")] | Annotated[GnetmineOptions, Tag("auto")], Discriminator(_method_of)
]

_RUN_REQUEST: TypeAdapter[MethodOptions] = TypeAdapter(RunRequest)


def parse_options(given: Mapping[str, Any]) -> MethodOptions:
    with explained():
        return _RUN_REQUEST.validate_python(given)
