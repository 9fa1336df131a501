"""Lets each class's score count for or against the others, where many labels show that this pays.

Spreading compares an object with each class as a whole. Where two classes share what sets them apart from a
third, the small difference between the two is lost in that, and a linear model on the scores brings it back.
"""

from dataclasses import dataclass

import numpy as np

from hinlabel_core import logit
from hinlabel_core.arrays import Floats
from hinlabel_core.methods.auto.holdout import Holdout, Reading

_MAX_CLASSES = 8
_MIN_LABELS_PER_CLASS = 30
_PRIOR_DEVIATIONS = 0.5, 0.3  # of the slope's logarithm, and of each entry


@dataclass(frozen=True, eq=False)
class Mixing:
    matrix: Floats
    """Classes x classes, not negative, each row summing to 1. Scores are multiplied by it from the right."""
    shrinkage: float
    """How much flatter that makes the scores than the log-odds that they stand for."""
    left_out: Floats
    """Each hidden object's mixed log-odds, had it had no say in the fit."""

    @staticmethod
    def can_fit(holdout: Holdout) -> bool:
        counts = np.bincount(holdout.classes, minlength=holdout.n_classes)
        return 2 <= holdout.n_classes <= _MAX_CLASSES and counts.min() >= _MIN_LABELS_PER_CLASS

    @classmethod
    def fitted(cls, holdout: Holdout, reading: Reading) -> "Mixing":
        """Multinomial regression on the centred log-odds and their mean, with a prior that changes nothing."""
        n_classes, means = holdout.n_classes, reading.log_odds.mean(axis=1, keepdims=True)
        centred, unit = reading.log_odds - means, max(float(means.mean()), 1.0)
        features = np.hstack((centred, means / unit))
        effects = np.einsum("ij,kl->ikjl", features, np.eye(n_classes)).reshape(len(centred), n_classes, -1)
        deviations = np.repeat(_PRIOR_DEVIATIONS, (1, effects.shape[2]))
        fit = logit.fit_linear(centred, effects, holdout.classes, holdout.weights(reading), deviations=deviations)
        left_out = centred + np.einsum("ikp,ip->ik", effects, (fit.parameters + fit.left_out)[:, 1:])

        # The same map for log-odds that are not centred. Adding a constant to a row favours no class.
        coefficients = fit.parameters[1:].reshape(n_classes + 1, n_classes)
        matrix = np.eye(n_classes) + coefficients[:-1]
        matrix += coefficients[-1] / (unit * n_classes) - matrix.mean(axis=0)
        matrix -= matrix.mean(axis=1, keepdims=True)
        shrinkage = -1 / (n_classes * matrix.min())
        return cls(np.maximum(shrinkage * matrix + 1 / n_classes, 0), float(shrinkage), left_out)
