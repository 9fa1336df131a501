"""Gaussian elimination on a Laplacian without a single subtraction, for weights of any spread.

Removing a row from a graph links its neighbours to each other and to the ground. Each pivot is then a sum of
positive weights, where ordinary elimination finds it as a difference (Grassmann, Taksar and Heyman, 1985). For
``b >= 0`` every entry of the solution is right to a few roundings, however ill-conditioned the matrix.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from hinlabel_core.arrays import Floats
from hinlabel_core.errors import TooCostlyError
from hinlabel_core.progress import Progress, silent
from hinlabel_core.solvers.factorization import choose_rows
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.solvers.sweep import Block

MAX_ENTANGLED_ROWS = 8_000


def eliminate(system: Laplacian, b: Floats, progress: Progress = silent) -> Floats:
    """Solve ``A x = b``. Raises ``TooCostlyError`` if too many rows are left once the sparse ones are gone."""
    links, ground = system.links(), system.ground
    rounds = []
    while (gone := choose_rows(links)) is not None:
        progress(1 - len(ground) / system.n_rows)
        outward = links[gone][:, ~gone]
        pivots = outward.sum(axis=1) + ground[gone]
        steps = csr_array(
            (outward.data / np.repeat(pivots, np.diff(outward.indptr)), outward.indices, outward.indptr), outward.shape
        )
        rounds.append((gone, steps, b[gone] / pivots[:, None]))
        links = links[~gone][:, ~gone] + outward.T.tocsr() @ steps
        links = csr_array(links - diags_array(links.diagonal()))
        ground, b = ground[~gone] + steps.T @ ground[gone], b[~gone] + steps.T @ b[gone]
    if len(ground) > MAX_ENTANGLED_ROWS:
        raise TooCostlyError(f"{len(ground):,} objects stay entangled, and the limit is {MAX_ENTANGLED_ROWS:,}.")
    x = eliminate_dense(links.toarray(), ground, b)
    for gone, steps, own in reversed(rounds):
        kept, x = x, np.empty((len(gone), x.shape[1]))
        x[~gone], x[gone] = kept, own + steps @ kept
    return x


def eliminate_dense(links: Floats, ground: Block, b: Floats) -> Floats:
    """Solve by halves, so that the work is in matrix products. The diagonal of ``links`` is ignored. O(rows³)."""
    half = len(ground) // 2
    if half == 0:
        return b / ground[:, None]
    outward, inward = links[:half, half:], links[half:, :half]
    sides = np.hstack([outward, ground[:half, None], b[:half]])
    solved = eliminate_dense(links[:half, :half], ground[:half] + outward.sum(axis=1), sides)
    passed, n_kept = inward @ solved, len(ground) - half
    kept = eliminate_dense(
        links[half:, half:] + passed[:, :n_kept], ground[half:] + passed[:, n_kept], b[half:] + passed[:, n_kept + 1 :]
    )
    return np.vstack([solved[:, n_kept + 1 :] + solved[:, :n_kept] @ kept, kept])
