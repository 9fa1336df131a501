"""An object's scores, taken apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.errors import ConvergenceError
from hinlabel_core.estimate import SMALLEST_SCORE
from hinlabel_core.insights.links import Side, ratio

_WIDEST_GAP = 1e-2


@dataclass(frozen=True, eq=False)
class Parts:
    rows: Integers
    """The objects that the parts come from, numbered over all types."""
    scores: Floats
    """Those objects x classes."""


@dataclass(frozen=True, eq=False)
class Explanation:
    """``labels`` with ``steps`` add up to the scores, and so do ``neighbours`` with ``own``."""

    labels: Parts
    neighbours: Mapping[Side, Parts]
    own: Floats
    steps: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of_nothing(cls, n_classes: int) -> "Explanation":
        return cls(Parts(np.zeros(0, dtype=np.intp), np.zeros((0, n_classes))), {}, np.zeros(n_classes))

    def gap(self, scores: Floats) -> float:
        """How far either sum is from the scores, beside the size of its parts."""
        return max(
            float(np.abs(scores - parts.sum(axis=0)).max() / max(np.abs(parts).sum(axis=0).max(), SMALLEST_SCORE))
            for parts in (self._by_source(), self._by_link())
        )

    def matched(self, scores: Floats) -> "Explanation":
        """Share out the solvers' error among the parts, by their size, so that they add up to the given scores.

        Raises ``ConvergenceError`` if that would change them by more than 1%.
        """
        if not (gap := self.gap(scores)) <= _WIDEST_GAP:
            raise ConvergenceError(
                f"The parts miss this object's scores by {gap:.2g} of their size. Run again with a lower tolerance."
            )
        by_source, by_link = _matched(self._by_source(), scores), _matched(self._by_link(), scores)
        n_labels, ends = len(self.labels.rows), np.cumsum([len(parts.rows) for parts in self.neighbours.values()])
        blocks = np.split(by_link, ends.astype(np.intp))
        return Explanation(
            Parts(self.labels.rows, by_source[:n_labels]),
            {s: Parts(parts.rows, block) for (s, parts), block in zip(self.neighbours.items(), blocks, strict=False)},
            by_link[-1],
            dict(zip(self.steps, by_source[n_labels:], strict=True)),
        )

    def _by_source(self) -> Floats:
        return np.vstack([self.labels.scores, *self.steps.values()])

    def _by_link(self) -> Floats:
        return np.vstack([*(parts.scores for parts in self.neighbours.values()), self.own])


def _matched(parts: Floats, scores: Floats) -> Floats:
    matched: Floats = parts + (scores - parts.sum(axis=0)) * ratio(np.abs(parts), np.abs(parts).sum(axis=0))
    return matched
