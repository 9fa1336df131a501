"""What every classifier returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hinlabel_core.arrays import Floats, Integers


class Status(IntEnum):
    KNOWN = 0
    """The label is the one that was given."""
    PREDICTED = 1
    TIED = 2
    """Double precision cannot tell the top classes apart."""
    UNREACHED = 3
    """No path leads to a known label."""


@dataclass(frozen=True, eq=False)
class TypeResult:
    """The outcome for the objects of one type, a row each."""

    scores: Floats
    """The method's own values, objects x classes."""
    confidences: Floats
    """The scores as probabilities that sum to 1; all zero for an unreached object."""
    labels: Integers
    """Class numbers; ``NO_LABEL`` for a tied or unreached object."""
    statuses: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Classification:
    """The outcome for a whole network. Index it by type: ``result["paper"].labels``."""

    types: Mapping[str, TypeResult]
    decision: str
    """The rule that turned the scores into labels; ``auto`` is replaced by what it chose."""
    n_iterations: int
    residual: float
    warnings: tuple[str, ...] = ()
    figures: Mapping[str, float] = field(default_factory=dict)
    """Numbers that describe the result, such as the ``energy`` of the scores."""

    def with_figures(self, **figures: float) -> "Classification":
        """A copy with more figures. One that overflowed is left out."""
        finite = {name: value for name, value in figures.items() if math.isfinite(value)}
        return replace(self, figures={**self.figures, **finite})

    def __getitem__(self, type_name: str) -> TypeResult:
        return self.types[type_name]
