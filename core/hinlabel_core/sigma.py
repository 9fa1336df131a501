"""Learns a scale for each dimension of the points (Zhu, Ghahramani and Lafferty, 2003)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, triu
from scipy.sparse.csgraph import connected_components

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.entropy import Entropy, smoothed_entropy
from hinlabel_core.errors import InputError, TooCostlyError
from hinlabel_core.neighbours import distances
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.points import DEFAULT_K, PointGraph, as_points, join_points
from hinlabel_core.progress import Progress, silent, stage

MAX_DIMENSIONS = 1_024
N_SAMPLED_POINTS = 1_500
"""σ is learned on at most this many unlabelled points, and a third as many known ones."""

_K = 30  # more than a final graph has, so that the gradient sees the points that could become neighbours
_JUMPS_PER_LABEL = 0.1
_MUTED = 20.0  # how many times wider σ starts in a dimension that is switched off
_MAX_GROUPS = 3
_START_WEIGHT = 0.5  # a long descent through many dimensions may have fitted chance, so a low start counts too
_STEP_RANGE = (0.04, 1.0)


@dataclass(frozen=True, eq=False)
class LearnedSigma:
    sigma: Floats
    """One for each dimension. The larger it is beside the dimension's spread, the less that dimension counts."""
    entropies: Floats
    """At the start, and after each step."""
    smoothing: float
    graph: PointGraph
    """The default graph of the points divided by σ."""


@dataclass(frozen=True, eq=False)
class _Problem:
    points: Floats
    """Standardised."""
    known: Integers
    smoothing: float

    @property
    def k(self) -> int:
        return int(np.clip(len(self.points) // 10, DEFAULT_K, _K))

    @property
    def least_log_sigma(self) -> float:
        """About the width of a neighbourhood in a plane. Less would fit the chance gaps along one dimension."""
        return math.log(0.7 * math.sqrt(self.k / len(self.points)))

    def links(self, scaled: Floats) -> coo_array:
        return triu(join_points(scaled, k=self.k).weights, format="coo")

    def entropy(self, log_sigma: Floats) -> Entropy:
        scaled = self.points * np.exp(-log_sigma)
        return smoothed_entropy(scaled, self.links(scaled), self.known, smoothing=self.smoothing)

    def start(self, is_used: Mask) -> Floats:
        """log σ that weighs the used dimensions alike, and gives a typical link the weight e⁻³."""
        shape = np.where(is_used, 1, _MUTED)
        scaled = self.points / shape
        lengths = distances(scaled, *self.links(scaled).coords)
        typical = np.median(lengths[lengths > 0]) if lengths.any() else 1
        return np.log(shape) + max(math.log(typical / math.sqrt(3)), self.least_log_sigma)


def learn_sigma(
    points: ArrayLike,
    labels: ArrayLike,
    *,
    k: int | None = None,
    smoothing: float | None = None,
    max_steps: int = 30,
    progress: Progress = silent,
) -> LearnedSigma:
    """Find the σ under which the harmonic scores are surest, and join each point to its k nearest under it.

    ``labels`` has a class number or ``NO_LABEL`` for each point. Gradient descent on log σ lowers
    ``smoothed_entropy``, and finds the neighbours anew at each step. It starts once from the dimensions' standard
    deviations, and once from each group of dimensions that depend on each other, and keeps the best.
    ``smoothing`` is ε, by default a tenth of the share of points that are known, so that a walk seldom jumps
    before it meets a label. Learning uses a sample, so only the final graph's cost grows with the points.
    """
    data = as_points(points)
    known = Network({"points": len(data)}, {}).stack_labels({"points": labels})
    _require_learnable(data, known, smoothing, max_steps)
    standard, spreads = _standardized(data)
    rows = _sample(known)
    is_known = known[rows] != NO_LABEL
    classes = np.full(len(rows), NO_LABEL)
    classes[is_known] = np.unique(known[rows][is_known], return_inverse=True)[1]
    problem = _Problem(standard[rows], classes, smoothing or _JUMPS_PER_LABEL * float(is_known.mean()))

    starts = _starts(problem.points)
    marks = np.linspace(0, 0.8, len(starts) + 1)
    descents = [
        _descend(problem, problem.start(is_used), max_steps, stage(progress, marks[index], marks[index + 1]))
        for index, is_used in enumerate(starts)
    ]
    log_sigma, entropies = min(descents, key=lambda descent: descent[1][-1] + _START_WEIGHT * descent[1][0])
    if descents[0][1][0] > entropies[0]:  # switching the other dimensions off was the first step
        entropies = [descents[0][1][0], *entropies]
    graph = join_points(standard * np.exp(-log_sigma), k=k, progress=stage(progress, 0.8, 1))
    return LearnedSigma(spreads * np.exp(log_sigma), np.array(entropies), problem.smoothing, graph)


def _require_learnable(points: Floats, known: Integers, smoothing: float | None, max_steps: int) -> None:
    if points.shape[1] > MAX_DIMENSIONS:
        raise TooCostlyError(
            f"Learning sigma takes at most {MAX_DIMENSIONS:,} dimensions, not {points.shape[1]:,}. Reduce them first."
        )
    if len(np.unique(known[known != NO_LABEL])) < 2 or (known != NO_LABEL).all():
        raise InputError("Learning sigma needs known labels of two classes or more, and a point without a label.")
    if smoothing is not None and not 1e-8 <= smoothing < 1:
        raise InputError(f"The smoothing is {smoothing:g}; it must be at least 1e-08 and less than 1.")
    if max_steps < 1:
        raise InputError(f"max_steps is {max_steps}; it must be at least 1.")


def _standardized(points: Floats) -> tuple[Floats, Floats]:
    """The points in units of each dimension's standard deviation, and those units. A constant dimension's is 1."""
    centred = points - np.median(points, axis=0)
    sizes = np.abs(centred).max(axis=0)
    spreads = np.where(sizes > 0, sizes * (centred / np.where(sizes > 0, sizes, 1)).std(axis=0), 1)
    return centred / spreads, spreads


def _sample(known: Integers) -> Integers:
    """Random rows, among them at least one of each class."""
    order = np.random.default_rng(0).permutation(len(known))
    is_known = known[order] != NO_LABEL
    firsts = order[np.unique(known[order], return_index=True)[1]]
    return np.unique(np.r_[firsts, order[is_known][: N_SAMPLED_POINTS // 3], order[~is_known][:N_SAMPLED_POINTS]])


def _starts(points: Floats) -> list[Mask]:
    """All dimensions, and then the groups of them that are most strongly tied together.

    Noise hides the neighbourhoods from the gradient, which then settles on one dimension at random. But a shape
    shows as dependence between its dimensions, which a χ² test on each pair's ranks finds without any label.
    """
    from scipy.stats import chi2, rankdata

    n_points, n_dimensions = points.shape
    n_bins = int(np.clip(math.sqrt(n_points / 4), 2, 7))
    bins = ((rankdata(points, axis=0) - 0.5) * n_bins / n_points).astype(np.int64)
    marks = (bins[:, :, None] == np.arange(n_bins)).reshape(n_points, -1).astype(np.float32)
    marks = (marks - marks.mean(axis=0)) / np.sqrt(np.maximum(marks.sum(axis=0), 1))
    tables = (marks.T @ marks).reshape(n_dimensions, n_bins, n_dimensions, n_bins)
    statistics = n_points * np.triu(np.einsum("iajb,iajb->ij", tables, tables), 1)
    is_tied = statistics > chi2.isf(0.02 / n_dimensions**2, (n_bins - 1) ** 2)
    is_tied.flat[statistics.argmax()] = True
    groups = connected_components(is_tied, directed=False)[1]
    strengths = np.bincount(groups, weights=(statistics * is_tied).sum(axis=1))
    strongest = [groups == group for group in np.argsort(-strengths)[:_MAX_GROUPS] if strengths[group] > 0]
    return [np.ones(n_dimensions, dtype=bool), *(is_used for is_used in strongest if not is_used.all())]


def _descend(problem: _Problem, log_sigma: Floats, max_steps: int, progress: Progress) -> tuple[Floats, list[float]]:
    """Steepest descent, whose step grows while the entropy falls and is halved when it does not."""
    shortest, longest = _STEP_RANGE
    current, step = problem.entropy(log_sigma), longest / 2
    entropies = [current.value]
    while len(entropies) <= max_steps and step >= shortest:
        progress((len(entropies) - 1) / max_steps)
        slope = np.where((log_sigma <= problem.least_log_sigma) & (current.gradient > 0), 0, current.gradient)
        proposal = np.maximum(log_sigma - step * slope / (np.abs(slope).max() or 1), problem.least_log_sigma)
        trial = problem.entropy(proposal)
        if trial.value < current.value * (1 - 1e-3):
            log_sigma, current, step = proposal, trial, min(1.5 * step, longest)
            entropies.append(current.value)
        else:
            step /= 2
    return log_sigma, entropies
