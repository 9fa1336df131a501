"""GNetMine's system at one choice of weights, set up for many quick, rough solves."""

from dataclasses import dataclass

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.methods.auto.weights import Weighting
from hinlabel_core.network import Network
from hinlabel_core.propagation import propagation_system
from hinlabel_core.solvers.chebyshev import Chebyshev
from hinlabel_core.solvers.system import FixedPoint
from hinlabel_core.threads import over_rows

_MAX_RATIO = 300  # of the sum of all λ to an α; a solve costs its square root
MAX_LINKS_IN_DOUBLE_PRECISION = 20_000


@dataclass(frozen=True, eq=False)
class Diffusion:
    """Its solver spreads sources b to about ``(I - M)^-1 b``. Each array has one value for each object."""

    network: Network
    weights: Weighting
    """As asked for, but for an α so small that a rough solve would not be quick."""
    system: FixedPoint
    solver: Chebyshev
    label_shares: Floats
    """``α / d``, the source that GNetMine gives a known label."""
    voices: Floats
    """How much a guessed label counts: M's row sum, less one link's share, since one link only hears itself back."""
    echoes: Floats
    """``1 / (1 - Σ_j M_ij M_ji)``: at least this many times an object's own source is in its score."""
    mean_voice: float
    n_voices: int
    """The objects whose voice is not zero."""

    @classmethod
    def of(cls, network: Network, weights: Weighting) -> "Diffusion":
        """O(links + objects). Small networks stay in double precision, so that exact ties stay exact."""
        least = sum(weights.relations.values()) / _MAX_RATIO
        alphas = {name: max(weights.labels[name], least) for name in network.sizes}
        system = propagation_system(network, weights.relations, alphas)
        solver = Chebyshev(system, allow_single=network.n_links > MAX_LINKS_IN_DOUBLE_PRECISION)
        label_shares = np.repeat(list(alphas.values()), list(network.sizes.values())) / system.diagonal
        matrix, part = system.coupling, network.part
        sums, inverse = np.empty((part.n_rows, 3)), part.widened(1 / system.diagonal)
        over_rows(
            lambda r: _row_sums(matrix.indptr[r.start :], matrix.indices, matrix.data, inverse, sums[r]), len(sums)
        )
        totals, n_links, returns = part.narrowed(sums).T
        voices, echoes = totals * (1 - 1 / np.maximum(n_links, 1)), 1 / (1 - returns * system.diagonal)
        total, n_voices, n_objects = part.team.total(np.array([voices.sum(), np.count_nonzero(voices), len(voices)]))
        used = Weighting(weights.relations, alphas)
        return cls(network, used, system, solver, label_shares, voices, echoes, total / n_objects, int(n_voices))


@kernel
def _row_sums(indptr: Integers, indices: Integers, values: Floats, inverse_diagonal: Floats, sums: Floats) -> None:
    """For each row: ``Σ_j M_ij``, the number of links, and ``Σ_j M_ij² / d_j``."""
    for row in range(len(sums)):
        total = returns = 0.0
        for link in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            total += values[link]
            returns += values[link] * values[link] * inverse_diagonal[np.uint64(indices[link])]
        sums[row, 0], sums[row, 1], sums[row, 2] = total, indptr[row + 1] - indptr[row], returns
