"""What a method reports about its work. Fields that do not apply to a method are left out."""

from typing import Any, Literal, get_args

from pydantic import Field

from hinlabel.schemas import Reply

ObjectStatus = Literal["known", "predicted", "tied", "unreached"]
STATUSES: tuple[ObjectStatus, ...] = get_args(ObjectStatus)
"""In the order of the numbers that stand for them in the core and in stored results."""


def _optional() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class TypeCounts(Reply):
    classes: dict[str, int] = Field(default_factory=dict)
    """The number of objects with each label, known or predicted."""
    statuses: dict[ObjectStatus, int] = Field(default_factory=dict)
    clusters: list[int] | None = _optional()
    """The number of objects in each cluster."""


class Accuracy(Reply):
    """A share of right labels, with a 95% interval and the number of objects that it rests on."""

    value: float
    low: float
    high: float
    n_objects: int


class ClassFigures(Reply):
    precision: float
    recall: float
    f1: float
    n_true: int
    n_predicted: int


class CoveragePoint(Reply):
    """What is left if only the labels with at least this confidence are kept."""

    min_confidence: float
    coverage: float
    accuracy: Accuracy


class Figures(Reply):
    accuracy: Accuracy
    macro_f1: float
    by_class: dict[str, ClassFigures]
    confusion: list[list[int]]
    """A row for each true class and a column for each predicted one, as in `by_class`; the last column is no class."""
    coverage: list[CoveragePoint]
    calibration_error: float | None


class Evaluation(Figures):
    by_type: dict[str, Figures]


class PointGraph(Reply):
    """How points were joined."""

    kind: str
    k: int | None
    radius: float | None
    gamma: float | None
    sigma: list[float | None] | None
    """Null for a dimension that plays no part."""
    entropies: list[float] | None
    """If σ was learned, the entropy at the start and after each step."""
    is_exact: bool
    """False if the points were so many that some nearest neighbours may have been missed."""
    n_links: int


class Share(Reply):
    type: str
    id: str
    label: str
    share: float


class Shares(Reply):
    """Where one object's harmonic scores come from. The shares of a class's known objects add up to its score."""

    type: str
    id: str
    shares: list[Share]
    """The largest first, and at most 1,000."""


class Diagnostics(Reply):
    iterations: int
    residual: float
    seconds: dict[str, float] = Field(default_factory=dict)
    """By stage."""
    classes: list[str] = Field(default_factory=list)
    types: dict[str, TypeCounts]
    """The types that have results."""
    decision: str | None = _optional()
    """The rule that turned scores into labels. `auto` becomes `argmax` or `balanced`."""
    evaluation: Evaluation | None = _optional()
    """From cross-validation, if `folds` was given."""

    accuracy: Accuracy | None = _optional()
    """`auto`'s estimate, for the unlabelled objects of the types that have labels."""
    settings: dict[str, Any] | None = _optional()
    """What `auto` learned, such as `relation_weights` and `relation_worths`. A later run can take it as `settings`."""
    steps: list[str] | None = _optional()
    """The steps that `auto` took."""

    graph: PointGraph | None = _optional()
    energy: float | None = _optional()
    time: float | None = _optional()
    shares: list[Shares] | None = _optional()

    eigenvalues: list[float] | None = _optional()
    """From λ_2 on."""
    n_components: int | None = _optional()
    cut: float | None = _optional()
    """The total weight of the links between clusters."""
    n_constraints: int | None = _optional()
    n_constraints_met: int | None = _optional()
