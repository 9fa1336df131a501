"""Four kinds of graph that ask different things of a Laplacian solver, at any size.

Each is a connected, symmetric matrix. They are slow to build at a million objects, so they are kept in the
system's temporary folder.
"""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, kronsum, load_npz, save_npz
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

CACHE = Path(tempfile.gettempdir()) / "hinlabel-benchmark-graphs"
N_NEIGHBORS = 10


def planar(n_objects: int) -> csr_array:
    """The nearest neighbours of random points in a square, with Gaussian weights."""
    points = np.random.default_rng(0).random((n_objects, 2))
    distances, neighbors = KDTree(points).query(points, N_NEIGHBORS + 1, workers=-1)
    return _neighbor_graph(distances[:, 1:] ** 2, neighbors[:, 1:])


def high_dimensional(n_objects: int) -> csr_array:
    """The approximate nearest neighbours of ten overlapping Gaussian clouds in 64 dimensions."""
    import faiss

    rng = np.random.default_rng(0)
    centres = 0.6 * rng.standard_normal((10, 64), dtype=np.float32)
    points = centres[rng.integers(10, size=n_objects)] + rng.standard_normal((n_objects, 64), dtype=np.float32)
    index = faiss.index_factory(64, f"IVF{max(1, n_objects // 500)},Flat")
    index.train(points[:100_000])
    index.add(points)
    index.nprobe = 4
    squares, neighbors = index.search(points, N_NEIGHBORS + 1)
    return _neighbor_graph(squares[:, 1:].astype(float), neighbors[:, 1:])


def grid(n_objects: int) -> csr_array:
    """A rectangular lattice of about so many objects. Its sides differ, so that λ_2 is not repeated."""
    width = round(math.sqrt(0.8 * n_objects))
    sides = [diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n, n)) for n in (width, n_objects // width)]
    return csr_array(kronsum(*sides))


def social(n_objects: int) -> csr_array:
    """Five links an object, with heavy-tailed degrees, four in five of them within one of ten communities."""
    rng = np.random.default_rng(0)
    sources = np.repeat(np.arange(n_objects), 5)
    communities = np.where(rng.random(len(sources)) < 0.8, sources % 10, rng.integers(10, size=len(sources)))
    targets = 10 * (n_objects // 10 * rng.random(len(sources)) ** 2.5).astype(int) + communities
    order = rng.permutation(n_objects)
    return _undirected(order[sources], order[targets], np.ones(len(sources)), n_objects).sign()


KINDS: dict[str, Callable[[int], csr_array]] = {
    "planar": planar,
    "64-dimensional": high_dimensional,
    "grid": grid,
    "social": social,
}


def load_graph(kind: str, n_objects: int) -> csr_array:
    """The largest component of one of ``KINDS``, with 32-bit indices."""
    file = CACHE / f"{kind}-{n_objects}.npz"
    if not file.exists():
        weights = KINDS[kind](n_objects)
        _, components = connected_components(weights, directed=False)
        kept = components == np.bincount(components).argmax()
        CACHE.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=CACHE, delete=False) as draft:
            save_npz(draft, weights[kept][:, kept].sorted_indices(), compressed=False)
        Path(draft.name).replace(file)
    weights = load_npz(file)
    return csr_array((weights.data, weights.indices.astype(np.int32), weights.indptr.astype(np.int32)), weights.shape)


def _neighbor_graph(squares: np.ndarray, neighbors: np.ndarray) -> csr_array:
    is_found = neighbors >= 0
    weights = np.exp(-squares[is_found] / np.median(squares[:, -1]))
    return _undirected(np.nonzero(is_found)[0], neighbors[is_found], weights, len(neighbors))


def _undirected(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray, n_objects: int) -> csr_array:
    kept = sources != targets
    links = coo_array((weights[kept], (sources[kept], targets[kept])), shape=(n_objects, n_objects)).tocsr()
    return csr_array(links.maximum(links.T))
