"""Turns scores into labels, confidences and statuses."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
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
from hinlabel_core.threads import over_rows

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
    network, sources = _types_of(links), _known_or_scored(known, estimate.scores)
    reached = links.reached_from(sources) if isinstance(links, Graph) else reached_from(links, sources)
    undecided = reached & (known == NO_LABEL)

    def settle(factors_of: _Factors) -> _Ranking:
        nonlocal estimate
        while True:
            ranking = _Ranking.of(network, estimate.scores, factors_of(estimate.scores))
            # An object that the labels have yet to get to has no margin, and says nothing of the error needed.
            is_measured = undecided if estimate.error < _LOOSEST_ERROR else undecided & (ranking.margins > 0)
            margin = network.team.lowest(_least(ranking.margins, is_measured, _LOOSEST_ERROR))
            if estimate.error < margin or estimate.sharpen is None:
                return ranking
            estimate = estimate.sharpen(min(margin, estimate.error) / _SAFETY)

    ranking = settle(partial(_class_factors, network, undecided, "argmax", rule.priors))
    reported, residual, decision = estimate.scores, estimate.residual, rule.decision.replace("auto", "argmax")
    if rule.decision == "class_mass":
        ranking = settle(partial(_class_factors, network, undecided, decision, rule.priors))
    elif rule.decision == "auto" and (better := _better_factors(links, known, undecided, estimate, ranking)):
        decision, ranking = "balanced", settle(better)
    estimate = replace(estimate, sharpen=None)  # lets go of the solver's arrays

    labels = _labels(known, undecided, ranking, estimate.error)
    statuses, scores, confidences = np.empty(len(known), np.uint8), np.empty(reported.shape), np.empty(reported.shape)
    _over_types(network, ranking.factors, _normalize, estimate.scores, reached, known, confidences)
    over_rows(lambda rows: np.maximum(reported[rows], 0, out=scores[rows]), len(scores))
    _fill_statuses(known, labels, reached, statuses)
    types = {name: TypeResult(scores[r], confidences[r], labels[r], statuses[r]) for name, r in network.rows.items()}
    return Classification(types, decision, estimate.n_iterations, residual)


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
    by_type = [_total_masses(scores[rows], undecided[rows]) for rows in network.rows.values()]
    masses = network.team.total(np.array(by_type))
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
    before, after = judge(plain), judge(balanced)
    gain = after.modularity - before.modularity
    if gain <= chance and not estimate.is_centred:
        return None
    choice, chosen = (equal, after) if gain > chance else (None, before)
    midway = np.tile(midway_factors(scores, undecided, balanced.factors[0], network.team), (len(network.sizes), 1))
    gain = judge(_Ranking.of(network, scores, midway)).information - chosen.information
    return (lambda _: midway) if gain > max(chance, _CLEAR_GAIN * chosen.information) else choice


def _total_masses(scores: Floats, counted: Mask) -> Floats:
    return np.asarray(sum(over_rows(lambda rows: _masses(scores[rows], counted[rows]), len(scores))))


@kernel
def _known_or_scored(known: Integers, scores: Floats) -> Mask:
    found: Mask = known != NO_LABEL
    for row in range(len(scores)):
        for column in range(scores.shape[1]):
            if scores[row, column] != 0:
                found[row] = True
                break
    return found


@kernel
def _least(values: Floats, counted: Mask, ceiling: float) -> float:
    for row in range(len(values)):
        if values[row] < ceiling and counted[row]:
            ceiling = values[row]
    return ceiling


@kernel
def _fill_statuses(known: Integers, labels: Integers, reached: Mask, statuses: NDArray[np.uint8]) -> None:
    for row in range(len(known)):
        without_label = Status.TIED if reached[row] else Status.UNREACHED
        with_label = Status.PREDICTED if known[row] == NO_LABEL else Status.KNOWN
        statuses[row] = without_label.value if labels[row] == NO_LABEL else with_label.value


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
