"""Turns scores into labels, confidences and statuses."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.boundaries import midway_factors
from hinlabel_core.classification import Classification, Status, TypeResult
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import InputError
from hinlabel_core.estimate import SMALLEST_SCORE, Estimate
from hinlabel_core.graph import Graph
from hinlabel_core.modularity import Agreement, agreement
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.options import require_choice
from hinlabel_core.reach import reached_from
from hinlabel_core.threads import over_rows, run_all

Decision = Literal["auto", "argmax", "class_mass"]

_LOOSEST_ERROR = 1e-3  # confidences are right to this, even where no label is in doubt
_SAFETY = 16  # margins move a little as scores sharpen, so ask for more than they seem to need
_CLEAR_GAIN = 0.1

_Factors = Callable[[Floats], Floats]
"""Gives a factor for each type and class, from the scores."""


@dataclass(frozen=True, eq=False)
class Rule:
    """A checked choice of decision, with a prior for each class."""

    decision: Decision
    priors: Floats

    @classmethod
    def checked(cls, decision: Decision, priors: ArrayLike | None, *, n_classes: int) -> "Rule":
        """Priors default to equal ones. Giving them turns ``auto`` into ``class_mass``."""
        require_choice("decision", decision, Decision)
        if priors is None:
            return cls(decision, np.ones(n_classes))
        if decision == "argmax":
            raise InputError("The decision argmax does not use priors. Leave them out, or choose class_mass.")
        shares = np.asarray(priors, dtype=np.float64)
        if shares.shape != (n_classes,) or not (np.isfinite(shares) & (shares > 0)).all():
            raise InputError(f"The priors must be {n_classes} positive numbers, one for each class.")
        return cls("class_mass", shares / shares.max())

    @property
    def n_classes(self) -> int:
        return len(self.priors)


@dataclass(frozen=True, eq=False)
class _Ranking:
    """Each object's best class once the scores are multiplied by a factor for each type and class."""

    factors: Floats
    best: Integers
    margins: Floats
    """The least error, as a share of the object's largest score, that could change its best class."""

    @classmethod
    def of(cls, network: Network, scores: Floats, factors: Floats) -> "_Ranking":
        best, margins = np.empty(len(scores), dtype=np.int32), np.empty(len(scores))
        _over_types(network, factors, _rank, scores, best, margins)
        return cls(factors, best, margins)


def decide(links: Network | Graph, known: Integers, estimate: Estimate, rule: Rule) -> Classification:
    """Label every object, sharpening the scores until each label is certain or double precision runs out.

    ``argmax`` takes the highest score. ``class_mass`` first scales each class so that its scores sum to its prior
    over the unlabelled objects of the type. ``auto`` is ``argmax``, unless evening out the classes' masses over
    the whole network gives labels that agree clearly better with the links. The reported scores are the same
    under all three. Scores below zero count as zero.
    """
    network, sources = _types_of(links), (known != NO_LABEL) | _has_score(estimate.scores)
    reached = links.reached_from(sources) if isinstance(links, Graph) else reached_from(links, sources)
    undecided = reached & (known == NO_LABEL)

    def settle(estimate: Estimate, factors_of: _Factors) -> tuple[Estimate, _Ranking]:
        while True:
            ranking = _Ranking.of(network, estimate.scores, factors_of(estimate.scores))
            # An object that the labels have yet to get to has no margin, and says nothing of the error needed.
            is_measured = undecided if estimate.error < _LOOSEST_ERROR else undecided & (ranking.margins > 0)
            margin = ranking.margins.min(where=is_measured, initial=_LOOSEST_ERROR)
            if estimate.error < margin or estimate.sharpen is None:
                return estimate, ranking
            estimate = estimate.sharpen(min(margin, estimate.error) / _SAFETY)

    reported, ranking = settle(estimate, partial(_class_factors, network, undecided, "argmax", rule.priors))
    estimate, decision = reported, rule.decision.replace("auto", "argmax")
    if rule.decision == "class_mass":
        estimate, ranking = settle(reported, partial(_class_factors, network, undecided, decision, rule.priors))
    elif rule.decision == "auto" and (better := _better_factors(links, known, undecided, reported, ranking)):
        decision = "balanced"
        estimate, ranking = settle(reported, better)

    labels = _labels(known, undecided, ranking, estimate.error)
    statuses = np.full(len(known), Status.UNREACHED, dtype=np.uint8)
    statuses[reached] = Status.TIED
    statuses[labels != NO_LABEL] = Status.PREDICTED
    statuses[known != NO_LABEL] = Status.KNOWN
    scores = np.maximum(reported.scores, 0)
    confidences = np.empty(scores.shape)
    _over_types(network, ranking.factors, _normalize, estimate.scores, reached, known, confidences)
    types = {name: TypeResult(scores[r], confidences[r], labels[r], statuses[r]) for name, r in network.rows.items()}
    return Classification(types, decision, estimate.n_iterations, reported.residual)


def _types_of(links: Network | Graph) -> Network:
    return links.network if isinstance(links, Graph) else links


def _over_types(network: Network, factors: Floats, work: Callable[..., None], *arrays: NDArray[Any]) -> None:
    """Call a kernel on every object's row of the arrays, with the factors of the object's type."""

    def over_type(type_factors: Floats, parts: list[NDArray[Any]]) -> None:
        over_rows(lambda rows: work(type_factors, *(part[rows] for part in parts)), len(parts[0]))

    for rows, type_factors in zip(network.rows.values(), factors, strict=True):
        over_type(type_factors, [array[rows] for array in arrays])


def _labels(known: Integers, undecided: Mask, ranking: _Ranking, error: float) -> Integers:
    return np.where(undecided & (ranking.margins > error), ranking.best, known)


def _class_factors(network: Network, undecided: Mask, decision: str, priors: Floats, scores: Floats) -> Floats:
    """The factor for each type and class. A class with no mass can win no unlabelled object, and is not scaled."""
    if decision == "argmax":
        return np.ones((len(network.sizes), len(priors)))
    masses = np.array([_masses(scores[rows], undecided[rows]) for rows in network.rows.values()])
    if decision == "balanced":
        masses[:] = masses.sum(axis=0)
    largest = masses.max(axis=1, keepdims=True)
    factors: Floats = priors * np.divide(largest, masses, out=np.ones_like(masses), where=masses > SMALLEST_SCORE)
    return factors


def _better_factors(
    links: Network | Graph, known: Integers, undecided: Mask, estimate: Estimate, plain: _Ranking
) -> _Factors | None:
    """Equal class masses, if they raise the labels' modularity by more than chance would; else None.

    Uneven labels make one class swallow the rest, and such a labelling says nothing of the links. But where the
    classes do differ in size, or the network is tiny, equal masses cut through groups that belong together. So
    boundaries midway between the classes are tried as well, and taken if they explain the links clearly better.
    """
    network, scores, chance = _types_of(links), estimate.scores, 0.5 / math.sqrt(max(links.n_links, 1))

    def judge(ranking: _Ranking) -> Agreement:
        return agreement(links, _labels(known, undecided, ranking, estimate.error))

    equal = partial(_class_factors, network, undecided, "balanced", np.ones(scores.shape[1]))
    balanced = _Ranking.of(network, scores, equal(scores))
    before, after = run_all(judge, (plain, balanced))
    gain = after.modularity - before.modularity
    if gain <= chance and not estimate.is_centred:
        return None
    choice, chosen = (equal, after) if gain > chance else (None, before)
    midway = np.tile(midway_factors(scores, undecided, balanced.factors[0]), (len(network.sizes), 1))
    gain = judge(_Ranking.of(network, scores, midway)).information - chosen.information
    return (lambda _: midway) if gain > max(chance, _CLEAR_GAIN * chosen.information) else choice


@kernel
def _has_score(scores: Floats) -> Mask:
    found = np.zeros(len(scores), dtype=np.bool_)
    for row in range(len(scores)):
        for column in range(scores.shape[1]):
            found[row] |= scores[row, column] != 0
    return found


@kernel
def _masses(scores: Floats, counted: Mask) -> Floats:
    masses = np.zeros(scores.shape[1])
    for row in range(len(scores)):
        if counted[row]:
            for column in range(len(masses)):
                masses[column] += max(scores[row, column], 0.0)
    return masses


@kernel
def _rank(factors: Floats, scores: Floats, best: Integers, margins: Floats) -> None:
    for row in range(len(scores)):
        winner, top, size = 0, -np.inf, SMALLEST_SCORE
        for column in range(len(factors)):
            value = factors[column] * scores[row, column]
            winner, top = (column if value > top else winner), max(value, top)
            size = max(size, scores[row, column])
        margin = np.inf
        for column in range(len(factors)):
            lead = (top - factors[column] * scores[row, column]) / (factors[winner] + factors[column])
            margin = min(margin, np.inf if column == winner else lead)
        best[row], margins[row] = winner, margin / size


@kernel
def _normalize(factors: Floats, scores: Floats, reached: Mask, known: Integers, confidences: Floats) -> None:
    """Scale each row to sum to 1. A row whose scores have underflowed is even, or certain of its known label."""
    n_classes = len(factors)
    for row in range(len(scores)):
        total = 0.0
        for column in range(n_classes):
            confidences[row, column] = factors[column] * max(scores[row, column], 0.0)
            total += confidences[row, column]
        for column in range(n_classes):
            if total > 0:
                confidences[row, column] /= total
            elif reached[row]:
                confidences[row, column] = 1 / n_classes if known[row] == NO_LABEL else column == known[row]
