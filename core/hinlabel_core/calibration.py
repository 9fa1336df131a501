"""Turns log-odds of unknown scale into confidences that are right as often as they say."""

import math
from dataclasses import dataclass

import numpy as np

from hinlabel_core import logit
from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.errors import InputError

_EVIDENCE_RANGE = (0.05, 5.0)
_UNTESTED_SLOPE, _UNTESTED_DOUBT = 0.8, 0.3
_PRIOR_MEANS = np.array([0.0, 0.25])  # of the logarithm of the slope, and of the power
_PRIOR_DEVIATIONS = np.array([0.5, 0.25])


@dataclass(frozen=True)
class Calibration:
    """``p = (1 - doubt) softmax(slope x evidence^evidence_power x log_odds) + doubt / n_classes``.

    An object's evidence is how much of the labels reached it, where 1 is usual. Its classes keep their order.
    """

    slope: float
    evidence_power: float
    doubt: float

    def __post_init__(self) -> None:
        if not (1e-6 <= self.slope <= 1e6 and abs(self.evidence_power) <= 10 and 0 <= self.doubt < 1):
            raise InputError(f"{self} needs a positive slope, a power from -10 to 10, and a doubt from 0 to below 1.")

    @classmethod
    def cautious(cls) -> "Calibration":
        """What is assumed where no label can be held out."""
        return cls(_UNTESTED_SLOPE, float(_PRIOR_MEANS[1]), _UNTESTED_DOUBT)

    @classmethod
    def fitted(cls, log_odds: Floats, evidence: Floats, classes: Integers, weights: Floats) -> "Calibration":
        """Fit to held-out objects. The fewer there are, the nearer the result stays to a cautious prior."""
        features = np.column_stack((np.ones(len(evidence)), np.log(np.clip(evidence, *_EVIDENCE_RANGE))))

        def model(parameters: Floats) -> tuple[Floats, Floats]:
            scaled = np.exp(features @ parameters)[:, None] * log_odds
            return scaled, scaled[..., None] * features[:, None]

        fit = logit.fit(model, classes, weights, means=_PRIOR_MEANS, deviations=_PRIOR_DEVIATIONS)
        return cls(math.exp(fit.parameters[0]), float(fit.parameters[1]), fit.doubt)

    def confidences(self, log_odds: Floats, evidence: Floats) -> Floats:
        """Objects x classes, each row summing to 1."""
        slopes = self.slope * np.clip(evidence, *_EVIDENCE_RANGE) ** self.evidence_power
        return logit.probabilities(slopes[:, None] * log_odds, self.doubt)
