"""The options of each method, as a run request and the one-call endpoints take them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag, TypeAdapter

from hinlabel.schemas import Request
from hinlabel.validation import explained

TUNE = "none"
MAX_SHARES = 100
_MOST_ENTRIES_SHOWN = 1_000

Number = Annotated[float, Field(strict=True)]
Positive = Annotated[Number, Field(gt=0)]
Weights = Number | dict[str, Number]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""An id or a class. As in uploads, an integer stands for its digits."""


class TypedId(Request):
    type: str
    id: Text


ObjectRef = Text | TypedId
"""An object. A bare id belongs to the option ``type``, or to the graph's only type."""


class MethodOptions(Request):
    method: str
    tolerance: Number = Field(1e-6, ge=1e-14, le=0.1)
    """The bound on the relative residual."""
    engine: Literal["auto", "local", "dask"] = "auto"
    """Where a stored run works. `auto` is `local`, unless the run is too large for a worker that has a Dask cluster."""

    def shown(self) -> dict[str, Any]:
        """The options as replies repeat them, with only the size of any that holds bulk data."""
        return {
            name: {"n_entries": len(value)}
            if isinstance(value, list | dict) and len(value) > _MOST_ENTRIES_SHOWN
            else value
            for name, value in self.model_dump(mode="json").items()
        }


class ClassifierOptions(MethodOptions):
    solver: Literal["iterative", "closed_form"] = "iterative"
    decision: Literal["auto", "argmax", "class_mass"] = "auto"
    """How scores become a label. It never changes the scores."""
    priors: dict[str, Positive] | None = None
    """Each class's expected share, for `class_mass`. Giving them turns `auto` into `class_mass`."""
    folds: int | None = Field(None, ge=2, le=20)
    """Also evaluate the method by cross-validation, with this many folds of the known labels."""


class WeightedOptions(ClassifierOptions):
    relation_weights: Weights = Field(default_factory=dict)
    """λ: one number, or a map by relation; 0 leaves one out. Where not given, 0.2 for `gnetmine`; `auto` learns it."""
    label_weights: Weights = Field(default_factory=dict)
    """α: one number, or a map by type. Where not given, 0.1 for `gnetmine`; `auto` learns it."""


class GnetmineOptions(WeightedOptions):
    method: Literal["gnetmine"] = "gnetmine"


class AutoOptions(WeightedOptions):
    method: Literal["auto"] = "auto"
    settings: dict[str, Any] | None = None
    """The `diagnostics.settings` of an earlier `auto` run, to use in place of tuning."""
    settings_from: Text | None = None
    """The id of such a run on this network, or `latest`; or `none`, to tune whatever ran before.

    By default, a large network that has hardly changed takes the settings of the last run that tuned.
    """


class PointOptions(Request):
    """How to join points. By default each is joined to its 10 nearest, with weights that adapt to the data."""

    kind: Literal["knn", "radius", "full"] | None = None
    k: int | None = Field(None, ge=1)
    radius: Positive | None = None
    """τ: join the points that are at most this far apart."""
    gamma: Positive | None = None
    """Weigh a link by exp(-γ |x - y|²)."""
    sigma: Positive | list[Positive] | None = None
    """Weigh a link by exp(-Σ (x_d - y_d)² / σ_d²), with one σ or one for each dimension."""
    learn_sigma: bool = False
    """Find a σ for each dimension from the known labels, by minimising the entropy of the harmonic scores."""
    smoothing: Number | None = Field(None, gt=0, lt=1)
    """ε for `learn_sigma`."""


class GraphOptions(MethodOptions):
    """Which graph a homogeneous method works on. By default, all relations merged."""

    relations: list[str] | None = None
    """Merge only these relations."""
    relation_weights: Weights = Field(default_factory=dict)
    """Multiplies the links of merged relations: 1 where not given; 0 leaves a relation out."""
    path: list[str] | None = Field(None, max_length=20)
    """Link the objects of `type` by walks along these relations: `["paper-author", "paper-author"]`."""
    graph: PointOptions | None = None
    """Link the objects of `type` by their vectors."""
    type: str | None = None
    """The type for `path`, `graph`, and bare ids in other options. Not needed where only one fits."""


class HarmonicOptions(GraphOptions, ClassifierOptions):
    method: Literal["harmonic"] = "harmonic"
    external: dict[str, Text | dict[str, Annotated[Number, Field(ge=0)]]] | None = None
    """Another classifier's output by id: a class, or a map from class to probability."""
    external_attribute: str | None = None
    """The attribute in which stored objects hold such an output."""
    eta: Number = Field(0.1, ge=0, le=1)
    """η: how much the external output counts."""
    shares_of: list[ObjectRef] | None = Field(None, max_length=MAX_SHARES)
    """For these objects, report each known object's share of their scores."""


class PoissonOptions(GraphOptions, ClassifierOptions):
    method: Literal["poisson"] = "poisson"


class HeatKernelOptions(GraphOptions, ClassifierOptions):
    method: Literal["heat_kernel"] = "heat_kernel"
    time: Positive | None = None
    """t in exp(-t L). By default, long enough for heat to cross about five links."""


class SpectralOptions(GraphOptions):
    method: Literal["spectral"] = "spectral"
    laplacian: Literal["normalized", "combinatorial"] = "normalized"
    n_vectors: int = Field(1, ge=1)
    n_clusters: int | None = Field(None, ge=2)
    """2, or the number of known classes if `use_labels` is set and there are more."""
    must_link: list[tuple[ObjectRef, ObjectRef]] | None = None
    cannot_link: list[tuple[ObjectRef, ObjectRef]] | None = None
    groups: list[list[ObjectRef]] | None = None
    """Each group stays in one cluster."""
    use_labels: bool = False
    """Keep the known objects of each class together, and those of different classes apart."""


def by_method(default: str) -> Discriminator:
    """Tell the members of a union apart by their ``method``, which may be left out."""
    return Discriminator(
        lambda given: str(
            given.get("method", default) if isinstance(given, dict) else getattr(given, "method", default)
        )
    )


RunRequest = Annotated[
    Annotated[AutoOptions, Tag("auto")]
    | Annotated[GnetmineOptions, Tag("gnetmine")]
    | Annotated[HarmonicOptions, Tag("harmonic")]
    | Annotated[PoissonOptions, Tag("poisson")]
    | Annotated[HeatKernelOptions, Tag("heat_kernel")]
    | Annotated[SpectralOptions, Tag("spectral")],
    by_method("auto"),
]

_RUN_REQUEST: TypeAdapter[MethodOptions] = TypeAdapter(RunRequest)


def parse_options(given: Mapping[str, Any]) -> MethodOptions:
    with explained():
        return _RUN_REQUEST.validate_python(given)
