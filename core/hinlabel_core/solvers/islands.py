"""Takes out the small groups of rows that a walk can hardly leave, such as two outliers close to each other.

No iteration can vouch for their values, since almost any value leaves a tiny residual. Elimination finds them
exactly from their neighbours', and what is left of the system is as well behaved as if they had never been there.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import block_diag, csr_array, diags_array
from scipy.sparse.csgraph import dijkstra

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.solvers.elimination import eliminate_dense
from hinlabel_core.solvers.grounded import Laplacian

_WEAK_SHARE = 1e-5  # of a row's heaviest link
_MAX_ISLAND_ROWS = 2_000  # with its neighbours
_MAX_FILL = 30_000_000


@dataclass(frozen=True, eq=False)
class Islands:
    """The block of A on the islands' rows, inverted, and the system that is left for the other rows."""

    rows: Integers
    is_kept: Mask
    inverse: csr_array
    exits: csr_array
    """Islands' rows x kept rows: the chance that a walk leaves its island for that row."""
    rest: Laplacian

    @classmethod
    def of(cls, system: Laplacian, b: Floats) -> "Islands | None":
        """None if there is no island, which takes one pass over the weights unless they differ widely."""
        if system.is_implicit or not (found := list(_find(system, b))):
            return None
        rows, links = np.concatenate(found), system.links()
        is_kept = np.ones(system.n_rows, dtype=np.bool_)
        is_kept[rows] = False
        inner, outward = links[rows][:, rows], links[rows][:, is_kept]
        leaks, ends = outward.sum(axis=1) + system.ground[rows], np.cumsum([len(island) for island in found]).tolist()
        spans = map(slice, [0, *ends], ends)
        blocks = [eliminate_dense(inner[s, s].toarray(), leaks[s], np.eye(s.stop - s.start)) for s in spans]
        inverse = csr_array(block_diag(list(map(csr_array, blocks))))
        exits = inverse @ outward
        detours = outward.T @ exits
        weights = csr_array(links[is_kept][:, is_kept] + (detours + detours.T) / 2 - diags_array(detours.diagonal()))
        weights.indices, weights.indptr = weights.indices.astype(np.int32), weights.indptr.astype(np.int32)
        rest = Laplacian(weights, system.ground[is_kept] + exits.T @ system.ground[rows])
        return cls(rows, is_kept, inverse, exits, rest)

    def passed_on(self, b: Floats) -> Floats:
        """The right side of the system that is left."""
        return np.asarray(b[self.is_kept] + self.exits.T @ b[self.rows])

    def filled_in(self, kept: Floats, b: Floats) -> Floats:
        """The whole solution, from that of the kept rows."""
        x = np.empty(b.shape)
        x[self.is_kept], x[self.rows] = kept, self.inverse @ b[self.rows] + self.exits @ kept
        return x


def _find(system: Laplacian, b: Floats) -> Iterator[Integers]:
    """The connected groups of rows with no way to the ground over strong links, where they are small enough.

    A very light row with a source counts too, as its huge value would swamp the error bound of all the others.
    """
    links, ground = system.links(), system.ground
    if system.lightest_weight >= _WEAK_SHARE * links.data.max(initial=0):
        return
    thresholds = _WEAK_SHARE * links.max(axis=1).toarray()
    ways_in = csr_array((links.data >= thresholds[links.indices], links.indices, links.indptr), links.shape, copy=True)
    ways_in.eliminate_zeros()
    is_trapped = np.isinf(dijkstra(ways_in, indices=np.flatnonzero(ground > thresholds), min_only=True))
    is_trapped |= b.any(axis=1) & (system.diagonal < _WEAK_SHARE * np.median(system.diagonal))
    rows, groups = np.flatnonzero(is_trapped), system.restricted(is_trapped).components
    fill = 0
    for island in np.split(rows[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups))[:-1]):
        size = len(np.union1d(island, links[island].indices))
        if 0 < size <= _MAX_ISLAND_ROWS and (fill := fill + size**2) <= _MAX_FILL:
            yield island
