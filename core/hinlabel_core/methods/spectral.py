"""Spectral embedding and clustering, with or without constraints."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.calculus import LaplacianKind, cut_value
from hinlabel_core.clustering import in_order_of_appearance
from hinlabel_core.constraints import Constraints
from hinlabel_core.cuts import Cut, Goal, constrained_cut, merged_units
from hinlabel_core.errors import InputError
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Labels, Network
from hinlabel_core.options import require_choice, require_tolerance
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.eigen import require_few_vectors

_REPEATED = 1e-6


@dataclass(frozen=True, eq=False)
class SpectralType:
    """The result for the objects of one type."""

    vectors: Floats
    """Objects x vectors. Over all types, each column has unit length, and its entry of largest magnitude is > 0."""
    clusters: Integers
    components: Integers
    """Both are numbered from 0, in the order of their first objects."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    types: dict[str, SpectralType]
    eigenvalues: Floats
    """λ_2, λ_3, ...; under constraints, the Rayleigh quotients of the constrained vectors."""
    n_components: int
    n_clusters: int
    cut: float
    """The total weight of the links between clusters."""
    cluster_classes: Integers
    """For each cluster, the class of its known objects, or ``NO_LABEL``."""
    n_constraints: int
    n_constraints_met: int
    residual: float
    """The largest ``|L f - λ M f| / |λ M f|``, with an allowance for the rounding of f where λ is tiny."""
    n_iterations: int
    warnings: tuple[str, ...]


def spectral(
    network: Network | Graph,
    *,
    laplacian: LaplacianKind = "normalized",
    n_vectors: int = 1,
    n_clusters: int | None = None,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    groups: Labels | None = None,
    labels: Labels | None = None,
    tolerance: float = 1e-6,
    progress: Progress = silent,
) -> Spectrum:
    """Embed and cluster a graph, or a network with its relations merged, by the solutions of ``L f = λ M f``.

    M is the diagonal of degrees (``normalized``) or the identity (``combinatorial``). Two clusters are the signs of
    f_2, and k clusters come from the directions of the first k vectors. Components are kept whole if there are
    enough of them. ``n_clusters`` is 2, or the number of known classes if that is more; no cluster is empty.

    ``must_link`` and ``cannot_link`` are pairs of rows of the graph (see ``Network.rows``). ``groups`` has the form
    of ``labels``: objects with one number share a cluster. Labels also keep different classes apart.
    """
    graph = Graph.of(network)
    require_choice("laplacian", laplacian, LaplacianKind)
    require_tolerance(tolerance)
    constraints = Constraints.of(graph, must_link=must_link, cannot_link=cannot_link, groups=groups, labels=labels)
    n_clusters = max(2, len(constraints.classes)) if n_clusters is None else n_clusters
    _require_counts(n_vectors, n_clusters, constraints)

    is_normalized = laplacian == "normalized"
    masses = np.bincount(constraints.units, graph.degrees if is_normalized else None).astype(np.float64)
    goal = Goal(n_vectors, n_clusters, tolerance)
    cut = constrained_cut(merged_units(graph, constraints), masses, constraints, goal, stage(progress, 0, 0.95))

    vectors = np.column_stack([_oriented(vector[constraints.units]) for vector in cut.vectors])
    clusters = in_order_of_appearance(cut.clusters[constraints.units], n_clusters)
    return Spectrum(
        types={
            name: SpectralType(vectors[rows], clusters[rows], graph.components[rows])
            for name, rows in graph.network.rows.items()
        },
        eigenvalues=cut.values if is_normalized else cut.values * graph.unit,
        n_components=int(graph.components.max()) + 1,
        n_clusters=n_clusters,
        cut=cut_value(graph, clusters),
        cluster_classes=_cluster_classes(clusters, n_clusters, constraints),
        n_constraints=constraints.n_constraints,
        n_constraints_met=constraints.n_constraints - constraints.n_broken(cut.clusters),
        residual=max((solved.residual for solved in cut.solves), default=0.0),
        n_iterations=sum(solved.n_iterations for solved in cut.solves),
        warnings=tuple(_warnings(graph, cut, constraints, n_clusters)),
    )


def _require_counts(n_vectors: int, n_clusters: int, constraints: Constraints) -> None:
    n_objects = len(constraints.units)
    if n_objects < 2:
        raise InputError(f"Spectral clustering needs at least two objects, and the graph has {n_objects}.")
    if n_clusters < 2:
        raise InputError(f"n_clusters is {n_clusters}; it must be at least 2.")
    constraints.require_possible(n_clusters)
    if not 1 <= n_vectors < constraints.n_units:
        raise InputError(
            f"n_vectors is {n_vectors}; it must be from 1 to {constraints.n_units - 1}, "
            "one less than the number of objects that are free to differ."
        )
    require_few_vectors(n_vectors, n_objects)


def _oriented(vector: Floats) -> Floats:
    """Scale to unit length. Among entries whose magnitudes tie for the largest, the first is made the largest."""
    magnitudes = np.abs(vector)
    first = int((magnitudes >= (1 - 1e-12) * magnitudes.max()).argmax())
    scaled = vector / np.copysign(magnitudes.max(), vector[first])
    scaled[first] = 1
    return np.asarray(scaled / np.sqrt(np.square(scaled).sum()) + 0.0)


def _cluster_classes(clusters: Integers, n_clusters: int, constraints: Constraints) -> Integers:
    of_units = np.empty(constraints.n_units, dtype=np.int32)
    of_units[constraints.units] = clusters
    classes = np.full(n_clusters, NO_LABEL, dtype=np.int32)
    classes[of_units[constraints.class_units]] = constraints.classes
    return classes


def _warnings(graph: Graph, cut: Cut, constraints: Constraints, n_clusters: int) -> Iterator[str]:
    n_components = int(graph.components.max()) + 1
    if not constraints.n_constraints:
        lowest = cut.solves[0].values if n_components == 1 else np.zeros(min(n_components - 1, 2))
        if n_components > 1:
            yield f"The graph has {n_components:,} components, so λ_2 is 0 and f_2 only tells components apart."
        if len(lowest) > 1 and lowest[1] <= (1 + _REPEATED) * lowest[0]:
            yield "λ_2 is repeated, so f_2 is one of many vectors that are equally good, and so may its cut be."
    if cut.n_stray:
        yield (
            f"The clusters come from the large components alone. The {cut.n_stray:,} objects of the tiny ones "
            "have no link to any of them, and were put in the largest cluster."
        )
    if not all(solved.is_resolved for solved in cut.solves):
        yield "Parts of the graph are so weakly linked that the smallest eigenvalues are only upper bounds."
    if n_broken := constraints.n_broken(cut.clusters):
        yield f"{n_broken:,} pairs that should be apart share a cluster; {n_clusters} clusters may be too few for them."
