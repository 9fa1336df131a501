"""The entropy of harmonic scores on a graph of points, and its gradient in the scale of each dimension."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.special import entr

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.network import NO_LABEL
from hinlabel_core.solvers.factorization import factorize

_LEAST_WEIGHT = 1e-12  # added to every link, so that a far point still has a next step


@dataclass(frozen=True, eq=False)
class Entropy:
    value: float
    """The mean over the unlabelled points, in nats."""
    gradient: Floats
    """With respect to the logarithm of each σ."""


def smoothed_entropy(scaled: Floats, links: coo_array, known: Integers, *, smoothing: float) -> Entropy:
    """Measure how unsure the harmonic scores are, for points already divided by σ and each link listed once.

    The walk is ``εU + (1 - ε) P``, where U jumps to any point and ``P = D⁻¹W`` follows the weights
    ``exp(-|x - y|²)``. Scores are scaled to equal class masses, so giving every point one class gains nothing.
    Every class from 0 to the highest must have a known point.

    U has rank one: with m the mean score of all points, ``(D - (1 - ε) W)_uu F_u = (1 - ε) W_ul Y + ε d mᵀ``. So one
    more column solves for it, and one adjoint solve with the same factors gives the whole gradient.
    """
    squares = np.square(scaled[links.row] - scaled[links.col])
    gaussians = np.exp(-squares.sum(axis=1))
    half = csr_array((gaussians + _LEAST_WEIGHT, links.coords), shape=links.shape)
    weights = csr_array(half + half.T)
    degrees, is_open = weights.sum(axis=1), known == NO_LABEL
    solve = factorize(csr_array(diags_array(degrees[is_open]) - (1 - smoothing) * weights[is_open][:, is_open]))

    scores = (known[:, None] == np.arange(known.max() + 1)).astype(np.float64)
    columns = solve(np.column_stack(((1 - smoothing) * (weights @ scores), smoothing * degrees))[is_open])
    scores[is_open], jump_chances = columns[:, :-1], columns[:, -1]
    returns = jump_chances / (len(known) - jump_chances.sum())
    scores[is_open] += np.outer(returns, scores.sum(axis=0))

    value, by_score = _balanced_entropy(scores[is_open])
    adjoint = np.zeros_like(scores)
    adjoint[is_open] = solve(by_score + returns @ by_score)
    expected = np.einsum("ik,ik->i", adjoint, weights @ scores) / degrees
    by_weight = sum(
        np.einsum("lk,lk->l", adjoint[here], scores[there]) - expected[here]
        for here, there in (links.coords, links.coords[::-1])
    )
    return Entropy(value, 2 * (1 - smoothing) * (by_weight * gaussians) @ squares)


def _balanced_entropy(scores: Floats) -> tuple[float, Floats]:
    """The mean entropy once each column and then each row is scaled to sum to 1, and its gradient in the scores."""
    masses = scores.sum(axis=0)
    balanced = scores / masses
    totals = balanced.sum(axis=1, keepdims=True)
    shares = balanced / totals
    entropies = entr(shares).sum(axis=1, keepdims=True)
    by_balanced = -(np.log(shares) + entropies) / (totals * len(scores))
    return float(entropies.mean()), (by_balanced - (by_balanced * balanced).sum(axis=0)) / masses
