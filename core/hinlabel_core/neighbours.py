"""Finds the points that are near each other: by a k-d tree in few dimensions, and by FAISS in many.

FAISS works in single precision, where ``|x|² + |y|² - 2 x·y`` loses the distance between two points that are far
from the origin. So it only proposes candidates. They are measured again in double precision, and an answer that
rounding could have spoiled is sought afresh.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import TooCostlyError
from hinlabel_core.progress import Progress, silent
from hinlabel_core.threads import n_threads

MAX_LINKS = 50_000_000
"""The most pairs of points that a graph may join."""
MAX_EXACT_PRODUCTS = 3e12
"""Past this many points² x dimensions, nearest neighbours in many dimensions are approximate."""

_MAX_TREE_DIMENSIONS = 10
_MAX_TREE_PRODUCTS = 1e7  # so small a search is over before FAISS has been imported
_QUERIES_PER_STEP = 4_096
_SPARE_CANDIDATES = 6
_TIE = 1e-3  # squared distances that differ by less than this share may be taken in either order
_N_PROBES = 256
_LEAST_GAIN = 0.15  # a new centre settles one far cloud; clouds smaller than this share are left to the tree


def nearest(points: Floats, k: int, progress: Progress = silent) -> Integers:
    """For each of n distinct points, the rows of its k < n nearest others, nearest first. O(n k) memory."""
    found = np.empty((len(points), k), dtype=np.int32)
    pending = np.arange(len(points))
    is_first = True
    while not _suits_tree(points) and len(pending) > _N_PROBES:
        centre = np.median(points, axis=0) if is_first else points[pending[0]]
        found[pending], is_sure = _propose(points, centre, pending, k, progress)
        pending, progress = pending[~is_sure], silent
        if not is_first and is_sure.mean() < _LEAST_GAIN:
            break
        is_first = False
    if len(pending):
        from scipy.spatial import KDTree  # slow to import, and a network without points never needs it

        tree = KDTree(points)
        pending = tree.indices if len(pending) == len(points) else pending  # near queries share cached leaves
        for rows in _steps(pending, progress):
            workers = n_threads() if len(rows) == _QUERIES_PER_STEP else 1
            found[rows] = _closest(points, rows, tree.query(points[rows], k + 1, workers=workers)[1], k)[0]
    return found


def is_exact(points: Floats) -> bool:
    """Whether ``nearest`` is sure to find the true neighbours of these points."""
    return _suits_tree(points) or len(points) * points.size <= MAX_EXACT_PRODUCTS


def within(points: Floats, radius: float, progress: Progress = silent) -> tuple[Integers, Integers]:
    """The pairs of rows i < j that are at most ``radius`` apart. Too many are refused after a look at a sample."""
    from scipy.spatial import KDTree

    tree = KDTree(points)
    probes = points[np.random.default_rng(0).permutation(len(points))[:_N_PROBES]]
    n_others = tree.query_ball_point(probes, radius, return_length=True).mean() - 1
    require_few_links(n_others * len(points) / 2, "Choose a smaller radius, or join nearest neighbours")
    if not _suits_tree(points):
        single, factor, errors = _in_single(points, np.median(points, axis=0))
        if errors.max() < 0.1 * (radius * factor) ** 2:
            sources, targets = _propose_pairs(single, (radius * factor) ** 2 + errors.max(), progress)
            is_near = distances(points, sources, targets) <= radius
            return sources[is_near], targets[is_near]
    pairs = tree.query_pairs(radius, output_type="ndarray")
    return pairs[:, 0], pairs[:, 1]


def require_few_links(n_links: float, advice: str) -> None:
    if n_links > MAX_LINKS:
        raise TooCostlyError(
            f"That would join about {n_links:,.0f} pairs of points, and the limit is {MAX_LINKS:,}. {advice}."
        )


def distances(points: Floats, sources: Integers, targets: Integers) -> Floats:
    """The distance of each pair of rows, without a copy of the points for each pair."""
    ends = [np.ascontiguousarray(end, dtype=np.int32).ravel() for end in np.broadcast_arrays(sources, targets)]
    return _distances(np.ascontiguousarray(points), ends[0], ends[1]).reshape(targets.shape)


def _suits_tree(points: Floats) -> bool:
    return points.shape[1] <= _MAX_TREE_DIMENSIONS or len(points) * points.size <= _MAX_TREE_PRODUCTS


def _steps(rows: Integers, progress: Progress) -> Iterator[Integers]:
    for start in range(0, len(rows), _QUERIES_PER_STEP):
        progress(start / len(rows))
        yield rows[start : start + _QUERIES_PER_STEP]


def _closest(points: Floats, rows: Integers, candidates: Integers, k: int) -> tuple[Integers, Floats]:
    """Each row's k nearest candidates other than itself, and the distance of the last."""
    lengths = distances(points, rows[:, None], np.maximum(candidates, 0))
    lengths[(candidates == rows[:, None]) | (candidates < 0)] = np.inf
    order = np.lexsort((candidates, lengths))[:, :k]
    return np.take_along_axis(candidates, order, axis=1), lengths[np.arange(len(rows)), order[:, -1]]


def _in_single(points: Floats, centre: Floats) -> tuple[NDArray[np.float32], float, Floats]:
    """Centred and scaled points, the scale, and the rounding error of a squared distance near each point."""
    centred = points - centre
    factor = 1e15 / (np.abs(centred).max() or 1.0)  # squares fit, and leave the most room for short distances
    centred *= factor
    precision = np.finfo(np.float32)
    share = 4 * np.sqrt(points.shape[1]) * float(precision.eps)
    return centred.astype(np.float32), factor, share * np.einsum("ij,ij->i", centred, centred) + float(precision.tiny)


def _propose(points: Floats, centre: Floats, queries: Integers, k: int, progress: Progress) -> tuple[Integers, Mask]:
    """The queries' neighbours by FAISS, and which of these lists rounding cannot have changed."""
    single, factor, errors = _in_single(points, centre)
    n_candidates = min(k + 1 + _SPARE_CANDIDATES, len(points))
    index = _index(single, n_candidates, exact=is_exact(points), progress=progress)
    found, is_sure = [], []
    for rows in _steps(queries, progress):
        squares, candidates = index.search(single[rows], n_candidates)
        neighbours, reach = _closest(points, rows, candidates, k)
        found.append(neighbours)
        is_sure.append(squares[:, -1] - errors[rows] >= (1 - _TIE) * (reach * factor) ** 2)
    return np.concatenate(found), np.concatenate(is_sure)


def _index(single: NDArray[np.float32], n_candidates: int, *, exact: bool, progress: Progress = silent) -> Any:
    import faiss

    if exact:
        index = faiss.IndexFlatL2(single.shape[1])
        index.add(single)
        return index
    graph = faiss.IndexHNSWFlat(single.shape[1], 16)
    graph.hnsw.efSearch = max(64, 2 * n_candidates)
    n_before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # for this thread only; a threaded build differs from one call to the next
    try:
        for rows in _steps(np.arange(len(single)), lambda _: progress(0)):
            graph.add(single[rows])
    finally:
        faiss.omp_set_num_threads(n_before)
    return graph


def _propose_pairs(single: NDArray[np.float32], square: float, progress: Progress) -> tuple[Integers, Integers]:
    index = _index(single, 0, exact=True)
    pairs = []
    for rows in _steps(np.arange(len(single)), progress):
        starts, _, targets = index.range_search(single[rows], float(square))
        sources = np.repeat(rows, np.diff(starts).astype(np.int64))
        pairs.append(np.stack((sources, targets))[:, sources < targets])
    sources, targets = np.concatenate(pairs, axis=1)
    return sources, targets


@kernel
def _distances(points: Floats, sources: Integers, targets: Integers) -> Floats:
    lengths = np.empty(len(sources))
    for pair in range(len(sources)):
        source, target, total = points[sources[pair]], points[targets[pair]], 0.0
        for dimension in range(len(source)):
            total += (source[dimension] - target[dimension]) ** 2
        lengths[pair] = np.sqrt(total)
    return lengths
