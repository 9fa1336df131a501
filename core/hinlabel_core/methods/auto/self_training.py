"""Spreads the known labels, guesses the rest, and spreads the guesses too."""

import math
from collections.abc import Iterator

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.methods.auto.diffusion import Diffusion
from hinlabel_core.methods.auto.scores import NO_MASS, Scores, Sources, sharpness, sum_by_type
from hinlabel_core.network import NO_LABEL
from hinlabel_core.solvers.sweep import Block, zero_block

# A class's known labels count as this share of all its guesses, and this many guesses more.
_KNOWN_SHARE, _KNOWN_GUESSES = 0.03, 4
_MAX_EVIDENCE = 3.0
_EVIDENCE_FOR_SHARES = 0.25  # below this, a class gains less from being common, or it would claim every far object


def self_train(diffusion: Diffusion, visible: Integers, n_classes: int, n_rounds: int) -> Iterator[Scores]:
    """Yield the scores from the known labels alone, and after each round. Each costs one rough solve."""
    yield (scores := Scores.of(diffusion, known_sources(diffusion, visible, n_classes)))
    for _ in range(n_rounds):
        yield (scores := Scores.of(diffusion, guessed_sources(diffusion, scores)))


def known_sources(diffusion: Diffusion, visible: Integers, n_classes: int) -> Sources:
    """The known labels, with the same total for each class however many labels it has."""
    values = _blank(diffusion, visible, n_classes)
    _add_labels(values, diffusion, visible, n_classes, total=1)
    shares = np.full((len(diffusion.network.sizes), visible.shape[1], n_classes), 1 / n_classes)
    return Sources(visible, values, shares, has_guesses=False)


def guessed_sources(diffusion: Diffusion, scores: Scores) -> Sources:
    """Make each object a source of its likeliest class, as strong as that class's lead in probability.

    A tied object has no lead, and so says nothing. The probabilities' sums are the classes' new shares, in which
    objects with little evidence count for little.
    """
    visible, (n_types, _, n_classes) = scores.sources.visible, scores.balance.shape
    values = _blank(diffusion, visible, n_classes)
    slopes, log_shares = sharpness(n_classes) / scores.contrasts, np.log(scores.sources.shares)
    by_type = [scores.balance, slopes, log_shares, [scores.sources.has_guesses] * n_types]
    sums = sum_by_type(diffusion.network, _guess, by_type, [visible, scores.values, diffusion.voices, values])
    counts, totals = sums[:, 0] + 1, sums[:, 1].sum(axis=0).ravel()
    scale = np.zeros(values.shape[1], dtype=values.dtype)
    # A class whose guesses are all but ties must not have them blown up to full strength.
    scale[: len(totals)] = 1 / np.maximum(totals, 1e-3 * diffusion.mean_voice + NO_MASS)
    values *= scale
    objects_per_class = diffusion.n_voices / n_classes
    _add_labels(values, diffusion, visible, n_classes, total=_KNOWN_SHARE + _KNOWN_GUESSES / max(objects_per_class, 1))
    return Sources(visible, values, counts / counts.sum(axis=2, keepdims=True), has_guesses=True)


def _blank(diffusion: Diffusion, visible: Integers, n_classes: int) -> Block:
    n_rows, n_columns, dtype = len(visible), visible.shape[1] * n_classes, diffusion.solver.dtype
    return zero_block(n_rows, n_columns, dtype)


def _add_labels(values: Block, diffusion: Diffusion, visible: Integers, n_classes: int, *, total: float) -> None:
    objects, folds = np.divmod(np.flatnonzero(visible != NO_LABEL), visible.shape[1])
    columns, weights = folds * n_classes + visible[objects, folds], diffusion.label_shares[objects]
    totals = diffusion.network.team.total(np.bincount(columns, weights, minlength=values.shape[1]))
    values[objects, columns] += total * weights / totals[columns]


@kernel
def _guess(
    balance: Floats,
    slopes: Floats,
    log_shares: Floats,
    weighs_evidence: bool,
    visible: Integers,
    scores: Block,
    voices: Floats,
    sources: Block,
) -> Floats:
    """Fill in the sources. Return the classes' expected counts and the sources' totals, each folds x classes.

    Scores from the known labels alone are large only next to them, so their size is not yet taken as evidence.
    """
    n_folds, n_classes = balance.shape
    sums, odds = np.zeros((2, n_folds, n_classes)), np.empty(n_classes)
    for row in range(len(scores)):
        for fold in range(n_folds):
            best, lead = np.int64(visible[row, fold]), 1.0
            if best != NO_LABEL:
                sums[0, fold, best] += 1
            else:
                total = 0.0
                for label in range(n_classes):
                    odds[label] = balance[fold, label] * scores[row, np.uint64(fold * n_classes + label)]
                    total += odds[label]
                if total <= NO_MASS:
                    continue
                evidence = min(total / n_classes, _MAX_EVIDENCE) if weighs_evidence else 1.0
                slope, trust = slopes[fold] * evidence / total, min(evidence / _EVIDENCE_FOR_SHARES, 1.0)
                top = -np.inf
                for label in range(n_classes):
                    odds[label] = slope * odds[label] + trust * log_shares[fold, label]
                    best = np.int64(label) if odds[label] > top else best
                    top = max(top, odds[label])
                total = 0.0
                for label in range(n_classes):
                    odds[label] = 1.0 if label == best else math.exp(odds[label] - top)
                    total += odds[label]
                chance, runner_up = 1 / total, 0.0
                for label in range(n_classes):
                    sums[0, fold, label] += trust * odds[label] * chance
                    runner_up = max(runner_up, 0.0 if label == best else odds[label])
                lead = (1 - runner_up) * chance
            sources[row, fold * n_classes + best] = lead * voices[row]
            sums[1, fold, best] += lead * voices[row]
    return sums
