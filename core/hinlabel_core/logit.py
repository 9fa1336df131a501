"""Fits a few parameters of a softmax model to known labels, some of which may be wrong."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hinlabel_core.arrays import Floats, Integers

Model = Callable[[Floats], tuple[Floats, Floats]]
"""From parameters to log-odds (objects x classes) and their derivatives (objects x classes x parameters)."""

PRIOR_DOUBT = 0.1
_DOUBT_PRIOR_LABELS = 10  # the prior on the doubt counts as this many labels
_N_STEPS, _N_DOUBT_STEPS = 12, 6
_LONGEST_STEP = 0.7  # in prior standard deviations


@dataclass(frozen=True, eq=False)
class Fit:
    parameters: Floats
    doubt: float
    """The share of labels that the model treats as drawn at random."""
    left_out: Floats
    """Objects x parameters: how the parameters would move if that object were left out, to first order."""


def probabilities(log_odds: Floats, doubt: float) -> Floats:
    """``(1 - doubt) softmax(log_odds) + doubt / n_classes`` along the last axis."""
    odds: Floats = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
    odds *= (1 - doubt) / odds.sum(axis=-1, keepdims=True)
    odds += doubt / odds.shape[-1]
    return odds


def fit(model: Model, classes: Integers, weights: Floats, *, means: Floats, deviations: Floats) -> Fit:
    """Maximise the weighted likelihood of the classes under independent normal priors.

    Takes a fixed number of bounded Fisher-scoring steps, so the result is a smooth function of the input. With no
    objects it is the prior. O(objects x classes x parameters²).
    """
    parameters, doubt, rows = means.astype(np.float64), PRIOR_DOUBT, np.arange(len(classes))
    for _ in range(_N_STEPS):
        log_odds, derivatives = model(parameters)
        chances = probabilities(log_odds, 0)
        doubt, trust = _doubt(doubt, chances[rows, classes] * chances.shape[1], weights)
        centred = derivatives - chances[:, None] @ derivatives
        gradients = trust[:, None] * centred[rows, classes]
        scaled = (centred * np.sqrt(trust[:, None] * chances)[..., None]).reshape(-1, len(means))
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(deviations**-2.0))
        step = covariance @ (gradients.sum(axis=0) - (parameters - means) / deviations**2)
        parameters = parameters + step / max(1, np.abs(step / deviations).max() / _LONGEST_STEP)
    return Fit(parameters, float(doubt), -gradients @ covariance)


def fit_linear(start: Floats, effects: Floats, classes: Integers, weights: Floats, *, deviations: Floats) -> Fit:
    """Fit the log-odds ``exp(θ_0) (start + effects @ θ_1..)``, where every parameter's prior mean is 0."""

    def model(parameters: Floats) -> tuple[Floats, Floats]:
        slope, log_odds = np.exp(parameters[0]), start + effects @ parameters[1:]
        return slope * log_odds, slope * np.concatenate((log_odds[..., None], effects), axis=2)

    return fit(model, classes, weights, means=np.zeros(len(deviations)), deviations=deviations)


def _doubt(doubt: float, odds: Floats, weights: Floats) -> tuple[float, Floats]:
    """Expectation-maximisation, from each label's likelihood over chance. Also return the weights that are trusted."""
    trust = weights
    for _ in range(_N_DOUBT_STEPS):
        trust = weights * (1 - doubt) * odds / ((1 - doubt) * odds + doubt)
        doubt = ((weights - trust).sum() + PRIOR_DOUBT * _DOUBT_PRIOR_LABELS) / (weights.sum() + _DOUBT_PRIOR_LABELS)
    return doubt, trust
