"""Finds the neighbours that new objects would have in the graph of a path or of points."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.spatial.distance import cdist

from hinlabel_core.arrays import Floats
from hinlabel_core.insights.links import Links, ratio
from hinlabel_core.insights.typical import largest
from hinlabel_core.network import Network
from hinlabel_core.points import DEFAULT_K

_SHARPNESS = 6.0


def walked(network: Network, first_step: csr_array, path: Sequence[str], type_name: str) -> csr_array:
    """Continue walks along a path from a type back to it, given new objects' links in its first relation."""
    links, weights, here = Links.of(network, dict.fromkeys(network.relations, 1.0)), first_step, type_name
    for index, name in enumerate(path):
        side = next(side for side in links.sides_of(here) if side.relation == name)
        weights, here = weights @ side.weights if index else weights, side.other_type
    return csr_array(weights)


def nearby(
    new: Floats, points: Floats, *, k: int | None, radius: float | None, gamma: float | None, sigma: Floats | None
) -> csr_array:
    """Weights from new points to those within the radius, or to the k nearest, or with neither to all.

    Each row's largest weight is 1. Without γ or σ, weights fall with the distance beside that of the k-th nearest.
    O(new points x points x dimensions).
    """
    scaled, rows = points if sigma is None else points / sigma, []
    for point in new:
        squares = cdist([point if sigma is None else point / sigma], scaled, "sqeuclidean")[0]
        nearest = largest(-squares, k or DEFAULT_K)
        is_near = np.ones(len(points), dtype=bool) if radius is None else cdist([point], points)[0] <= radius
        members = nearest if k else np.flatnonzero(is_near)
        excess = squares[members] - squares[members].min(initial=np.inf)
        is_adaptive = gamma is None and sigma is None
        exponents = _SHARPNESS * ratio(excess, squares[nearest[-1:]]) if is_adaptive else (gamma or 1) * excess
        rows.append(csr_array((np.exp(-exponents), members, [0, len(members)]), shape=(1, len(points))))
    return csr_array(vstack(rows))
