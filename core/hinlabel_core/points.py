"""Joins points into a weighted graph."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.errors import InputError, TooCostlyError
from hinlabel_core.neighbours import distances, is_exact, nearest, require_few_links, within
from hinlabel_core.options import require_choice
from hinlabel_core.progress import Progress, silent, stage

Kind = Literal["knn", "radius", "full"]

DEFAULT_K = 10
MAX_FULL_POINTS = 5_000

_SHARPNESS = 6.0  # the exponent at the edge of a point's neighbourhood
_LEAST_DENSITY = 1e-3
_LEAST_WEIGHT = 1e-14


@dataclass(frozen=True, eq=False)
class PointGraph:
    """The links between points, and the settings that made them."""

    weights: csr_array
    """Symmetric, with an empty diagonal."""
    kind: Kind
    k: int | None
    radius: float | None
    gamma: float | None
    sigma: Floats | None
    """If this and ``gamma`` are both None, each point had a scale of its own."""
    exact: bool
    """False if the points were so many that some nearest neighbours may have been missed."""


@dataclass(frozen=True, eq=False)
class _Places:
    """The distinct points, in an order that does not depend on that of the rows."""

    points: Floats
    of_row: Integers
    neighbours: Integers

    @classmethod
    def of(cls, points: Floats, k: int, progress: Progress) -> "_Places":
        keys = (points + 0.0).view(f"V{points.shape[1] * points.itemsize}").ravel()  # adding 0 turns -0 into 0
        _, firsts, of_row = np.unique(keys, return_index=True, return_inverse=True)
        k = min(k, len(firsts) - 1)
        neighbours = nearest(points[firsts], k, progress) if k else np.empty((1, 0), dtype=np.int32)
        return cls(points[firsts], of_row, neighbours)

    def pairs(self, k: int) -> tuple[Integers, Integers]:
        """Each row and its k nearest: its own copies first, then the first copy at each of the nearest places.

        A first copy always gets k other places as well, so that a tall stack is not cut off from the rest.
        """
        rows = np.argsort(self.of_row, kind="stable").astype(np.int32)
        counts = np.bincount(self.of_row)
        starts, places = np.cumsum(counts) - counts, self.of_row[rows]
        n_earlier = np.arange(len(rows)) - starts[places]
        n_outside = np.where(n_earlier == 0, k, k + 1 - counts[places])
        copies, ranks = np.nonzero(np.arange(k) < n_earlier[:, None])
        leavers, choices = np.nonzero(np.arange(self.neighbours.shape[1]) < n_outside[:, None])
        targets = starts[places[copies]] + ranks, starts[self.neighbours[places[leavers], choices]]
        return rows[np.concatenate((copies, leavers))], rows[np.concatenate(targets)]

    def scales(self) -> Floats:
        """Each row's distance to its k-th nearest other place, or to one that a third of the places are within."""
        rank = min(self.neighbours.shape[1], math.ceil((len(self.points) - 1) / 3))
        if rank == 0:
            return np.ones(len(self.of_row))
        lengths = distances(self.points, np.arange(len(self.points)), self.neighbours[:, rank - 1])
        return np.maximum(lengths, 1e-150)[self.of_row]


def join_points(
    points: ArrayLike,
    *,
    kind: Kind | None = None,
    k: int | None = None,
    radius: float | None = None,
    gamma: float | None = None,
    sigma: ArrayLike | None = None,
    progress: Progress = silent,
) -> PointGraph:
    """Build a graph on the rows of a points x dimensions array.

    ``knn`` joins each point to its ``k`` nearest others, ``radius`` joins those at most that far apart, and ``full``
    joins all. The kind is ``knn`` unless a radius is given. A link weighs ``exp(-γ |x - y|²)``, or
    ``exp(-Σ_d (x_d - y_d)² / σ_d²)``; σ then also says which points are nearest, and an infinite one leaves its
    dimension out. With neither, the weights adapt to the data (see ``_adaptive_weights``). O(points x k) memory.
    """
    data = as_points(points)
    kind = _checked_kind(kind, k, radius, len(data))
    sigmas = _checked_sigma(gamma, sigma, data.shape[1])
    scaled, unit = _in_units(data if sigmas is None else _divided(data, sigmas))
    n_nearest = min(k or DEFAULT_K, len(data) - 1)
    is_adaptive = gamma is None and sigmas is None
    if kind == "knn":
        require_few_links(len(data) * n_nearest, "Choose a smaller k")
        places = _Places.of(scaled, n_nearest, stage(progress, 0, 0.9))
        links = _upper_links(*places.pairs(n_nearest), len(data))
    else:
        links = _upper_links(*_pairs_within(data, radius, stage(progress, 0, 0.5)), len(data))
        if is_adaptive:
            places = _Places.of(scaled, n_nearest, stage(progress, 0.5, 0.9))

    lengths = distances(scaled, links.row, links.col)
    if is_adaptive:
        links.data = _adaptive_weights(lengths, links, places.scales())
    else:
        links.data = _gaussian_weights(lengths, unit * math.sqrt(gamma or 1))
    weights = csr_array(links + links.T)
    weights.eliminate_zeros()
    exact = kind != "knn" or is_exact(places.points)
    return PointGraph(weights, kind, n_nearest if kind == "knn" else None, radius, gamma, sigmas, exact)


def as_points(points: ArrayLike) -> Floats:
    """Check the points, and return them as a row-major float64 array."""
    try:
        data = np.ascontiguousarray(points, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("Every point must be a vector of numbers, and all must have the same length.") from error
    if data.ndim != 2 or data.size == 0:
        raise InputError(f"The points have shape {data.shape}; give a row for each point, with at least one number.")
    if not np.isfinite(data).all():
        row, column = np.argwhere(~np.isfinite(data))[0]
        raise InputError(f"Point {row} has {data[row, column]} in dimension {column}; coordinates must be finite.")
    return data


def _checked_kind(kind: Kind | None, k: int | None, radius: float | None, n_points: int) -> Kind:
    kind = kind or ("knn" if radius is None else "radius")
    require_choice("kind of graph", kind, Kind)
    if k is not None and (kind != "knn" or k < 1):
        raise InputError(f"k is {k} for a {kind} graph; it must be at least 1, and is for knn graphs only.")
    if (radius is not None) != (kind == "radius"):
        raise InputError("A radius graph needs a radius, and no other kind takes one.")
    if radius is not None and not 0 < radius < math.inf:
        raise InputError(f"The radius is {radius:g}; it must be positive and finite.")
    if kind == "full" and n_points > MAX_FULL_POINTS:
        raise TooCostlyError(
            f"A full graph takes at most {MAX_FULL_POINTS:,} points, not {n_points:,}. Join nearest neighbours instead."
        )
    return kind


def _checked_sigma(gamma: float | None, sigma: ArrayLike | None, n_dimensions: int) -> Floats | None:
    if gamma is not None and sigma is not None:
        raise InputError("Give gamma or sigma, not both.")
    if gamma is not None and not 0 < gamma < math.inf:
        raise InputError(f"gamma is {gamma:g}; it must be positive and finite.")
    if sigma is None:
        return None
    sigmas = np.asarray(sigma, dtype=np.float64)
    if sigmas.shape not in ((), (n_dimensions,)) or not (sigmas > 0).all():
        raise InputError(f"sigma must be one positive number, or {n_dimensions} of them: one for each dimension.")
    return np.full(n_dimensions, sigmas)


def _divided(points: Floats, sigmas: Floats) -> Floats:
    with np.errstate(over="ignore"):
        scaled: Floats = (points - points[0]) / sigmas
    if not np.isfinite(scaled).all():
        raise InputError("sigma is too small for points so far apart. Raise it, or leave it out.")
    return scaled


def _in_units(points: Floats) -> tuple[Floats, float]:
    """Divide by a power of two, which rounds nothing, so that no square overflows or underflows."""
    unit = math.ldexp(1, math.frexp(float(np.abs(points).max()))[1] - 1)
    return points / unit, unit


def _pairs_within(points: Floats, radius: float | None, progress: Progress) -> tuple[Integers, Integers]:
    if radius is None:
        return np.triu_indices(len(points), 1)
    scaled, unit = _in_units(points)
    return within(scaled, min(radius / unit, 4 * points.shape[1]), progress)  # no two are further apart than that


def _upper_links(sources: Integers, targets: Integers, n_points: int) -> coo_array:
    """Each pair once, with the smaller row first."""
    ends = np.minimum(sources, targets, dtype=np.int32), np.maximum(sources, targets, dtype=np.int32)
    return coo_array((np.ones(len(sources)), ends), shape=(n_points, n_points)).tocsr().tocoo()


def _gaussian_weights(lengths: Floats, factor: float) -> Floats:
    with np.errstate(over="ignore"):
        weights: Floats = np.exp(-np.square(lengths * min(factor, 1e300)))
    if len(weights) and not weights.any():
        raise InputError(
            "Every weight is zero, as the points are too far apart for that scale. "
            "Lower gamma or raise sigma, or leave both out to have the weights adapt to the data."
        )
    return weights


def _adaptive_weights(lengths: Floats, links: coo_array, scales: Floats) -> Floats:
    """``(g(d / s_i) + g(d / s_j)) / 2 x min(1, m² / (s_i s_j))²``, with s the points' scales and m their median.

    ``g(t) = exp(-6 t²)`` up to t = 1, and falls as a power from there, so every point keeps its neighbours however
    far out it lies. Such local scales alone would hide the sparse gaps between classes; the last factor, which is
    at least 0.001, brings them back.
    """

    def fall(ratios: Floats) -> Floats:
        return np.asarray(np.exp(-_SHARPNESS * (np.minimum(ratios, 1) ** 2 + 2 * np.log(np.maximum(ratios, 1)))))

    relative = np.median(scales) / scales
    density = np.clip(relative[links.row] * relative[links.col], math.sqrt(_LEAST_DENSITY), 1) ** 2
    closeness = (fall(lengths / scales[links.row]) + fall(lengths / scales[links.col])) / 2
    return np.asarray(np.maximum(closeness * density, _LEAST_WEIGHT))
