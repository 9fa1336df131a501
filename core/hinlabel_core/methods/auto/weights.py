"""The weights that a search starts from, and the ones that it may move."""

import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from hinlabel_core.methods.gnetmine import DEFAULT_LABEL_WEIGHT, WEIGHT_RANGE, Weights, fill_weights
from hinlabel_core.network import Network

_START_RATIO = 5  # λ / α


@dataclass(frozen=True)
class Weighting:
    """λ by relation and α by type."""

    relations: Mapping[str, float]
    labels: Mapping[str, float]

    @classmethod
    def given(cls, network: Network, relation_weights: Weights | None, label_weights: Weights | None) -> "Weighting":
        """Check the user's values, and keep only those."""
        return cls(
            _given(relation_weights, network.relations, "relation"), _given(label_weights, network.sizes, "type")
        )

    def completed(self, network: Network) -> "Weighting":
        """A value for each of the network's relations and types. Missing ones are on the scale of the others."""
        lambdas, alphas = [weight for weight in self.relations.values() if weight > 0], self.labels.values()
        alpha = statistics.geometric_mean(alphas) if alphas else DEFAULT_LABEL_WEIGHT
        lambda_ = statistics.geometric_mean(lambdas) if lambdas else _START_RATIO * alpha
        return Weighting(
            {name: self.relations.get(name, _tidy(lambda_)) for name in network.relations},
            {name: self.labels.get(name, _tidy(alpha if alphas else lambda_ / _START_RATIO)) for name in network.sizes},
        )

    def scaled(self, *, relations: Mapping[str, float], labels: Mapping[str, float] | None = None) -> "Weighting":
        """Multiply the named weights by their factors."""
        return Weighting(_scaled(self.relations, relations), _scaled(self.labels, labels or {}))


def _given(weights: Weights | None, names: Iterable[str], kind: Literal["relation", "type"]) -> dict[str, float]:
    if weights is None:
        return {}
    filled = fill_weights(weights, names, kind)
    return {name: filled[name] for name in weights} if isinstance(weights, Mapping) else filled


def _scaled(weights: Mapping[str, float], factors: Mapping[str, float]) -> dict[str, float]:
    return {name: _tidy(weight * factors[name]) if name in factors else weight for name, weight in weights.items()}


def _tidy(weight: float) -> float:
    """Three digits are more than any set of labels can tell apart."""
    low, high = WEIGHT_RANGE
    return float(f"{min(max(weight, low), high):.3g}")
