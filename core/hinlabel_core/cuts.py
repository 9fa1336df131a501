"""Embeds and cuts a graph whose objects have masses, with or without pairs that must be kept apart."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, triu, vstack

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.clustering import direction_affinities, membership, packed, sign_affinities, without_empty
from hinlabel_core.constraints import Constraints
from hinlabel_core.graph import Graph
from hinlabel_core.network import Network
from hinlabel_core.product import Product
from hinlabel_core.progress import Progress, stage
from hinlabel_core.solvers.eigen import Eigenpairs, lowest_eigenpairs
from hinlabel_core.solvers.pencil import Pencil

_REPULSION = 1e3  # what parting the pairs is worth, beside spreading out all the other objects
_SPARE_VECTORS = (0, 4, 20)
_SAMPLE_PAIRS = 15  # so many pairs can bear a cut out although it breaks some
_BROKEN_SHARE = 0.65  # of those that a random cut would break
_TIE_WEIGHT = 0.1  # of a typical degree


@dataclass(frozen=True)
class Goal:
    n_vectors: int
    n_clusters: int
    tolerance: float


@dataclass(frozen=True, eq=False)
class Cut:
    values: Floats
    vectors: Floats
    """A row for each of the values."""
    clusters: Integers
    solves: list[Eigenpairs]
    n_stray: int = 0
    """The objects of tiny components, which were put in the largest cluster."""


def merged_units(graph: Graph, constraints: Constraints) -> Graph:
    """The graph of the units: links within one vanish, and those between two add up."""
    if constraints.n_units == graph.n_objects:
        return graph
    members = membership(constraints.units, constraints.n_units)
    if isinstance(graph.weights, Product):
        return _graph_of(Product(csr_array(graph.weights.members @ members).sorted_indices()))
    upper = triu(members.T @ graph.weights @ members, 1, format="csr")
    return _graph_of(csr_array(upper + upper.T))


def free_cut(graph: Graph, masses: Floats, goal: Goal, progress: Progress) -> Cut:
    """Whole components are the clusters if there are enough of some size; otherwise eigenvectors split them."""
    n_vectors, n_clusters = goal.n_vectors, goal.n_clusters
    sizes = np.bincount(graph.components)
    is_main = _main_components(sizes, n_clusters)
    is_linked, in_main = (sizes > 1)[graph.components], is_main[graph.components]
    n_nulls = min(n_vectors, len(sizes) - 1)
    n_reported, n_splits = n_vectors - n_nulls, max(n_clusters - int(is_main.sum()), 0)

    if np.array_equal(is_linked, is_linked & in_main):
        jobs = [(is_linked, max(n_reported, n_splits))]
    else:
        jobs = [(is_linked, n_reported), (is_linked & in_main, n_splits)]
    solves = [
        lowest_eigenpairs(
            Pencil(graph, masses * is_used),
            n_pairs,
            tolerance=goal.tolerance,
            progress=stage(progress, index / len(jobs), (index + 1) / len(jobs)),
        )
        for index, (is_used, n_pairs) in enumerate(jobs)
        if n_pairs
    ]
    masses = _positive(masses)
    values, vectors = np.zeros(n_nulls), _contrasts(graph.components, masses, n_nulls)
    if n_reported:
        values = np.concatenate((values, solves[0].values[:n_reported]))
        vectors = np.vstack((vectors, solves[0].vectors[:n_reported]))
    if not n_splits:
        return Cut(values, vectors, packed(sizes, n_clusters)[graph.components], solves)
    found = _split(graph.components[in_main], masses[in_main], solves[-1].vectors[:n_splits, in_main], n_clusters)
    clusters = np.full(graph.n_objects, np.bincount(found).argmax())
    clusters[in_main] = found
    return Cut(values, vectors, clusters, solves, int(np.count_nonzero(~in_main)))


def constrained_cut(graph: Graph, masses: Floats, constraints: Constraints, goal: Goal, progress: Progress) -> Cut:
    """Keep the graph's own cut, mended, if the pairs bear it out; scattered pairs say less than the links do."""
    if not len(constraints.apart):
        return free_cut(graph, masses, goal, progress)
    is_sample = len(constraints.apart) >= _SAMPLE_PAIRS
    if not len(constraints.classes) and (is_sample or not constraints.n_together):
        cut = free_cut(graph, masses, goal, stage(progress, 0, 0.3))
        n_by_chance = len(constraints.apart) * np.square(np.bincount(cut.clusters) / graph.n_objects).sum()
        if constraints.n_broken(cut.clusters) <= is_sample * _BROKEN_SHARE * n_by_chance:
            marks = membership(cut.clusters, goal.n_clusters).toarray()
            affinities = marks + graph.spread(marks) / (2 * _positive(graph.degrees)[:, None])
            return replace(cut, clusters=without_empty(constraints.assign(affinities), affinities))
    return _repelled_cut(graph, masses, constraints, goal, stage(progress, 0.3, 1))


def _repelled_cut(graph: Graph, masses: Floats, constraints: Constraints, goal: Goal, progress: Progress) -> Cut:
    """Cluster by the vectors that part the pairs most cheaply. The values are their ``fᵀ L f / fᵀ M f``.

    A cheap cut may part only some pairs. Moving single objects would mend that in name only, so the clusters that
    the constrained objects are moved to become known classes, and the graph is cut again.
    """
    masses = _positive(masses)
    vectors, solved = _repelled_vectors(graph, masses, constraints, goal, stage(progress, 0, 0.6))
    if goal.n_clusters == 2:
        affinities = sign_affinities(vectors[0])
    else:
        affinities = direction_affinities(vectors[: goal.n_clusters - 1].T, goal.n_clusters, constraints.class_units)
    clusters = constraints.assign(affinities)

    if constraints.n_broken(affinities.argmax(axis=1)):
        fixed = constraints.fixed_to(clusters)
        if max(goal.n_clusters, goal.n_vectors + 1) <= fixed.n_units < graph.n_objects:
            unit_masses = np.bincount(fixed.units, masses).astype(np.float64)
            cut = _repelled_cut(merged_units(graph, fixed), unit_masses, fixed, goal, stage(progress, 0.6, 1))
            return Cut(cut.values, cut.vectors[:, fixed.units], cut.clusters[fixed.units], [solved, *cut.solves])
    vectors = vectors[: goal.n_vectors]
    values = np.einsum("ki,ik->k", vectors, graph.laplacian.times(vectors.T))
    return Cut(values, vectors, without_empty(clusters, affinities), [solved])


def _repelled_vectors(
    graph: Graph, masses: Floats, constraints: Constraints, goal: Goal, progress: Progress
) -> tuple[Floats, Eigenpairs]:
    """Minimise ``fᵀ L f / (fᵀ M f + β Σ (f_i - f_j)²)``, summed over the pairs that must be apart.

    β is large, so the first vectors are the smoothest that part the pairs, and further ones are the graph's own.
    It grows with a pair's degrees, or the loosest objects, being the cheapest to part, would take up every vector.
    A part that is all but separate has a lower vector still, which parts no pair; such vectors are put last.
    """
    firsts, seconds = (membership(column, graph.n_objects) for column in constraints.apart.T)
    strengths = 1 / (1 / _positive(graph.degrees)[constraints.apart]).sum(axis=1)
    repulsion = (firsts - seconds) * np.sqrt(_REPULSION * masses.sum() * strengths / strengths.sum())[:, None]
    pencil = Pencil(_connected(graph), masses, csr_array(repulsion))
    for attempt, n_spare in enumerate(_SPARE_VECTORS):
        report = stage(progress, 1 - 0.3**attempt, 1 - 0.3 ** (attempt + 1))
        n_pairs = min(max(goal.n_vectors, goal.n_clusters - 1) + n_spare, pencil.n_solutions)
        solved = lowest_eigenpairs(pencil, n_pairs, tolerance=goal.tolerance, progress=report)
        mass_shares = solved.vectors**2 @ masses
        is_free = mass_shares > 0.5
        if np.count_nonzero(~is_free) >= min(goal.n_clusters - 1, constraints.rank):
            break
    return (solved.vectors / np.sqrt(mass_shares)[:, None])[np.argsort(is_free, kind="stable")], solved


def _main_components(sizes: Integers, n_clusters: int) -> Mask:
    """Leave out the crumbs that most real graphs have beside their large components, if enough objects remain."""
    is_main: Mask = sizes >= np.sqrt(sizes.max()) / 2
    return is_main if sizes[is_main].sum() >= n_clusters else np.ones(len(sizes), dtype=bool)


def _positive(masses: Floats) -> Floats:
    """An object without links has no degree, and is given the least mass that any other has."""
    return (
        masses
        if masses.all()
        else np.where(masses > 0, masses, masses.min(where=masses > 0, initial=masses.max() or 1))
    )


def _contrasts(components: Integers, masses: Floats, n_vectors: int) -> Floats:
    """Orthogonal solutions for λ = 0. Each halves a set of components, and the first halves them all."""
    sizes, totals = np.bincount(components), np.bincount(components, weights=masses)
    levels, sets = np.zeros((n_vectors, len(sizes))), deque([np.arange(len(sizes))])
    for level in levels:
        whole = sets.popleft()
        sides = packed(sizes[whole], 2)
        for side, sign in enumerate((1, -1)):
            half = whole[sides == side]
            level[half] = sign / totals[half].sum()
            if len(half) > 1:
                sets.append(half)
    return levels[:, components]


def _split(components: Integers, masses: Floats, vectors: Floats, n_clusters: int) -> Integers:
    if n_clusters == 2:
        affinities = sign_affinities(vectors[0])
    else:
        marks = components[:, None] == np.unique(components)
        embedding = np.column_stack((marks / np.sqrt(masses @ marks), vectors.T))
        affinities = direction_affinities(embedding, n_clusters, np.empty(0, dtype=np.int32))
    return without_empty(affinities.argmax(axis=1), affinities)


def _connected(graph: Graph) -> Graph:
    """Tie each component lightly to the largest, since a free cut between them would win over any constraint."""
    components = graph.components
    firsts = np.unique(components, return_index=True)[1]
    if len(firsts) == 1:
        return graph
    anchor = np.where(components == np.bincount(components).argmax(), graph.degrees, -1).argmax()
    others = firsts[components[firsts] != components[anchor]]
    weight = _TIE_WEIGHT * float(np.median(_positive(graph.degrees)))
    loose, fixed = (membership(ends, graph.n_objects) for ends in (others, np.full(len(others), anchor)))
    if isinstance(graph.weights, Product):
        return _graph_of(Product(vstack((graph.weights.members, (loose + fixed) * (weight + 1j)), format="csr")))
    return _graph_of(csr_array(graph.weights + weight * (loose.T @ fixed + fixed.T @ loose)))


def _graph_of(weights: csr_array | Product) -> Graph:
    """A graph in the same units as the one that its weights came from."""
    return Graph(Network({"unit": weights.shape[0]}, {}), weights, 1.0)
