"""What ``auto`` learns, in a form that can be stored and used again."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from hinlabel_core.calibration import Calibration
from hinlabel_core.errors import InputError
from hinlabel_core.evaluation import Accuracy
from hinlabel_core.methods.gnetmine import fill_weights

MAX_ROUNDS = 5


@dataclass(frozen=True)
class Settings:
    """Nothing here refers to an object or a class, so it still applies once those have changed."""

    relation_weights: Mapping[str, float]
    """λ."""
    label_weights: Mapping[str, float]
    """α."""
    n_rounds: int
    """Of self-training; with 0, only the known labels are spread."""
    calibration: Calibration
    mixes_classes: bool = False
    """Whether a linear model, fitted on hidden labels, lets each class's score count for or against the others."""
    relation_worths: Mapping[str, float] = field(default_factory=dict)
    """How alike the classes at the two ends of a relation's links are, from 0 for noise to 1 for always the same.

    It is measured on links that the model did not see. A relation with too few to tell is left out.
    """
    accuracy: Accuracy | None = None
    """On the known labels that were hidden while these settings were learned; None if none could be."""
    n_links: int = 0
    n_labels: int = 0
    """With ``n_links``, the size of what they were learned on."""

    def __post_init__(self) -> None:
        fill_weights(self.relation_weights, self.relation_weights, "relation")
        fill_weights(self.label_weights, self.label_weights, "type")
        if not isinstance(self.n_rounds, int) or not 0 <= self.n_rounds <= MAX_ROUNDS:
            raise InputError(f"n_rounds is {self.n_rounds!r}; it must be a whole number from 0 to {MAX_ROUNDS}.")

    def to_data(self) -> dict[str, Any]:
        """Plain dictionaries, strings and numbers, fit for JSON."""
        return asdict(self)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Settings":
        """The inverse of ``to_data``."""
        try:
            accuracy = Accuracy(**data["accuracy"]) if data.get("accuracy") else None
            return cls(**{**data, "calibration": Calibration(**data["calibration"]), "accuracy": accuracy})
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"These are not the settings of an auto run ({error}). Pass a run's own.") from error
