"""One round of spreading, for several folds side by side, with its scores put on a common scale.

A block has a run of one column a class for each of its folds. A fold sees every known label but its own.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.methods.auto.diffusion import Diffusion
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.solvers.sweep import Block
from hinlabel_core.threads import run_all

NO_MASS = 1e-30

_ROWS_PER_TASK = 8_192
_SHARPNESS = 0.85
# Tighter solves gave no better labels. Guesses are spread out already, and so need less than a few known labels do.
_REDUCTION, _REDUCTION_WITH_GUESSES = 0.02, 0.1


@dataclass(frozen=True, eq=False)
class Sources:
    """What one round spreads."""

    visible: Integers
    """Objects x folds: the known labels that each fold may see."""
    values: Block
    shares: Floats
    """Types x folds x classes: how common each class is thought to be."""
    has_guesses: bool


@dataclass(frozen=True, eq=False)
class Scores:
    """What one round found."""

    sources: Sources
    values: Block
    """The spread sources, less each unlabelled object's own echo."""
    balance: Floats
    """Types x folds x classes: factors that bring each class's mean over the unlabelled objects near to 1."""
    contrasts: Floats
    """Types x folds: the standard deviation between objects of the balanced scores, as shares of their row."""

    @classmethod
    def of(cls, diffusion: Diffusion, sources: Sources) -> "Scores":
        """One rough solve, and two passes over its result."""
        reduction = _REDUCTION_WITH_GUESSES if sources.has_guesses else _REDUCTION
        values, _ = diffusion.solver(sources.values, reduction)
        return cls.measured(diffusion.network, sources, values, diffusion.echoes)

    @classmethod
    def measured(cls, network: Network, sources: Sources, values: Block, echoes: Floats) -> "Scores":
        """Take over the spread sources, which are changed in place."""
        visible, n_classes = sources.visible, sources.shares.shape[2]
        by_object = [visible, values, sources.values, echoes]
        masses = sum_by_type(network, _remove_echoes, [[n_classes] * len(network.sizes)], by_object)
        balance = _balance(masses[..., :n_classes], masses[..., n_classes:])
        moments = sum_by_type(network, _moments_of_shares, [balance], [visible, values])
        return cls(sources, values, balance, _contrasts(moments[..., :n_classes], moments[..., n_classes]))

    @property
    def factors(self) -> Floats:
        """The balance, tilted toward the common classes by as much as their log-odds are worth in scores."""
        n_classes = self.balance.shape[2]
        power = share_power(self.contrasts, n_classes)
        factors: Floats = self.balance * (n_classes * self.sources.shares) ** power[..., None]
        return factors


def sharpness(n_classes: int) -> float:
    """The log-odds that a typical contrast is taken to be worth. It takes more to stand out from more classes."""
    return _SHARPNESS * math.log(n_classes + 1)


def share_power(contrasts: Floats, n_classes: int) -> Floats:
    """Multiplying scores by ``share ** power`` adds about ``log(share)`` to their log-odds."""
    return np.minimum(n_classes * contrasts / sharpness(n_classes), 1)


def log_odds(scores: Floats, contrasts: Floats) -> tuple[Floats, Floats]:
    """Rows of scaled scores as uncalibrated log-odds, and the evidence in each row, which is about 1 on average."""
    n_classes = scores.shape[1]
    totals = scores @ np.ones(n_classes)
    shares = scores / np.where(totals > 0, totals, 1)[:, None]
    shares *= (sharpness(n_classes) / contrasts)[:, None]
    return shares, totals / n_classes


def sum_by_type(
    network: Network, work: Callable[..., Floats], by_type: Sequence[Any], by_object: Sequence[NDArray[Any]]
) -> Floats:
    """Call a kernel on each type's values and its objects' rows, on all cores, and sum what it returns by type."""
    tasks = [
        (index, slice(start, min(start + _ROWS_PER_TASK, rows.stop)))
        for index, rows in enumerate(network.rows.values())
        for start in range(rows.start, max(rows.stop, rows.start + 1), _ROWS_PER_TASK)
    ]

    def run(task: tuple[int, slice]) -> Floats:
        return work(*(values[task[0]] for values in by_type), *(array[task[1]] for array in by_object))

    parts = run_all(run, tasks) if network.n_objects > _ROWS_PER_TASK else [run(task) for task in tasks]
    sums = np.zeros((len(network.sizes), *parts[0].shape))
    for (index, _), part in zip(tasks, parts, strict=True):
        sums[index] += part
    return network.team.total(sums)


def _balance(masses: Floats, n_objects: Floats) -> Floats:
    """Few objects say little of a class's mass (a lone one would always tie), so they correct it only in part."""
    mean = masses.mean(axis=2, keepdims=True)
    mean[mean <= NO_MASS] = 1
    excess = np.where(masses > NO_MASS, masses / mean, 1)
    balance: Floats = np.maximum(n_objects, 1) / mean / excess ** (n_objects / (n_objects + 1))
    return balance


def _contrasts(sums: Floats, squares: Floats) -> Floats:
    """One imagined object of middling contrast keeps a few near-ties from passing for clear cases."""
    n_objects, n_classes = sums.sum(axis=2), sums.shape[2]
    scatter = np.maximum(squares - (sums**2).sum(axis=2) / np.maximum(n_objects, 1), 0)
    contrasts: Floats = np.sqrt((scatter + 0.25 / n_classes) / (n_objects + 1) / n_classes)
    return contrasts


@kernel
def _remove_echoes(n_classes: int, visible: Integers, scores: Block, sources: Block, echoes: Floats) -> Floats:
    """Return each fold's mass by class over its unlabelled objects, and then the number that have a score."""
    sums = np.zeros((visible.shape[1], n_classes + 1))
    for row in range(len(scores)):
        for fold in range(len(sums)):
            if visible[row, fold] == NO_LABEL:
                total = 0.0
                for label in range(n_classes):
                    column = np.uint64(fold * n_classes + label)
                    score = max(scores[row, column] - echoes[row] * sources[row, column], 0.0)
                    scores[row, column] = score
                    sums[fold, label] += score
                    total += score
                sums[fold, n_classes] += total > 0
    return sums


@kernel
def _moments_of_shares(balance: Floats, visible: Integers, scores: Block) -> Floats:
    """With ``p = row / sum(row)``, return each fold's sum of p by class, and then its sum of ``|p|²``."""
    n_folds, n_classes = balance.shape
    sums = np.zeros((n_folds, n_classes + 1))
    for row in range(len(scores)):
        for fold in range(n_folds):
            total = squares = 0.0
            for label in range(n_classes):
                score = balance[fold, label] * scores[row, np.uint64(fold * n_classes + label)]
                total += score
                squares += score * score
            if visible[row, fold] == NO_LABEL and total > NO_MASS:
                inverse = 1 / total
                for label in range(n_classes):
                    sums[fold, label] += (
                        inverse * balance[fold, label] * scores[row, np.uint64(fold * n_classes + label)]
                    )
                sums[fold, n_classes] += squares * inverse * inverse
    return sums
