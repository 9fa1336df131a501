"""The weighted graph that the homogeneous methods work on: relations merged, or followed along a path."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.caching import cached_property
from hinlabel_core.errors import InputError, TooCostlyError
from hinlabel_core.network import NO_LABEL, Labels, Network, Relation, require_known
from hinlabel_core.parts import Part
from hinlabel_core.product import Product
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.team import ALONE, Team

MAX_FORMED_PAIRS = 5_000_000
"""A path's product is formed if it joins no more pairs than this, or than ``_FORMED_PAIRS_PER_ENTRY`` allows."""
_FORMED_PAIRS_PER_ENTRY = 6
_MAX_ENTRIES = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Graph:
    """Undirected, weighted links among objects, with no link from an object to itself.

    Build one with ``merged``, ``along`` or ``from_matrix``. The true weights are ``unit * weights``, so that no sum
    overflows: everything here is in terms of ``weights``, and an energy or an eigenvalue of L needs the factor.
    """

    network: Network
    """The types whose objects are the graph's rows, and the relations that were merged (none for a ``Product``)."""
    weights: csr_array | Product
    """W. A matrix has 32-bit indices. A path too large to form stays a ``Product``."""
    unit: float
    other_types: tuple[str, ...] = ()
    """The types of the original network that the graph leaves out."""

    @classmethod
    def of(cls, source: "Network | Graph") -> "Graph":
        """A graph as it is, or a network with all its relations merged."""
        return source if isinstance(source, Graph) else cls.merged(source)

    @classmethod
    def from_matrix(cls, weights: Any, *, type_name: str = "object") -> "Graph":
        """The graph of a symmetric matrix, whose diagonal is ignored."""
        return cls.merged(Network.from_relations({"links": Relation(type_name, type_name, weights)}))

    @classmethod
    def merged(
        cls,
        network: Network,
        relations: Sequence[str] | None = None,
        *,
        relation_weights: float | Mapping[str, float] = 1.0,
    ) -> "Graph":
        """Put the named relations, and the types at their ends, in one graph; by default, the whole network.

        Each link's weight is multiplied by its relation's, which is 1 where not given; 0 leaves a relation out.
        Links between the same two objects add up. O(links + objects).
        """
        factors = _relation_factors(network, relations, relation_weights)
        chosen = {name: network.relations[name] for name in factors}
        ends = {end for relation in chosen.values() for end in (relation.source_type, relation.target_type)}
        sizes = {name: size for name, size in network.sizes.items() if relations is None or name in ends}
        used = {name: relation for name, relation in chosen.items() if factors[name] > 0}
        kept = Network(sizes, used, part=network.part.of_types(sizes))
        weights, unit = _in_units(_merge(used, kept.part, factors), network.team)
        return cls(kept, weights, unit, tuple(name for name in network.sizes if name not in sizes))

    @classmethod
    def along(cls, network: Network, path: Sequence[str], *, type_name: str) -> "Graph":
        """Link the objects of a type by the total weight of the walks that follow a path of relations back to it.

        From authors, ``["paper-author", "paper-author"]`` links co-authors. A walk weighs the product of its
        links. A path that reads differently backwards counts half in each direction.
        """
        if not network.team.is_alone:
            raise InputError("A path needs the whole network in one process. Merge relations instead.")
        steps, units = zip(*map(_in_units, _steps(network, path, type_name)), strict=True)
        sizes = {type_name: network.sizes[type_name]}
        others = tuple(name for name in network.sizes if name != type_name)
        weights = steps[0]
        if len(steps) > 1:
            product = Product.of(steps, is_symmetric=list(path) == list(path)[::-1])
            if product.n_pairs > max(MAX_FORMED_PAIRS, _FORMED_PAIRS_PER_ENTRY * product.members.nnz):
                return cls(Network(sizes, {}), product, math.prod(units), others)
            weights = product.formed()
        graph = cls.from_matrix(weights, type_name=type_name)
        return cls(graph.network, graph.weights, graph.unit * math.prod(units), others)

    @property
    def n_objects(self) -> int:
        return self.network.n_objects

    @property
    def n_entries(self) -> int:
        """The stored numbers that one product with W reads."""
        return int(self.weights.members.nnz if isinstance(self.weights, Product) else self.weights.nnz)

    @property
    def n_links(self) -> int:
        """For a ``Product``, the links to its hubs."""
        return self.n_entries if isinstance(self.weights, Product) else self.network.n_links

    def reached_from(self, sources: Mask) -> Mask:
        """Mark each object that has a path to one of the sources."""
        if not self.network.team.any(~sources):
            return sources.copy()
        return self.laplacian.marked(sources)[self.components]

    @cached_property
    def laplacian(self) -> Laplacian:
        """``L = D - W``, in the form that the solvers take."""
        return Laplacian(self.weights, np.zeros(self.n_objects), self.network.part)

    @property
    def degrees(self) -> Floats:
        """W's row sums."""
        return np.asarray(self.laplacian.diagonal, dtype=np.float64)

    @property
    def components(self) -> Integers:
        """Each object's component, numbered from 0 in the order of their first objects."""
        return self.laplacian.components

    def matrix(self) -> csr_array:
        """W as a sparse matrix. Raises ``TooCostlyError`` for a path that was too large to form."""
        return self.laplacian.links()

    def spread(self, x: Floats) -> Floats:
        """``W x``, for a vector or for objects x columns."""
        return np.asarray(self.weights @ _as_columns(x)).reshape(x.shape)

    def spread_from(self, sources: Mask, x: Floats) -> Floats:
        """``W x`` from the sources' rows of x alone. For a matrix, only their links are read."""
        if isinstance(self.weights, Product):
            return self.spread(x * sources[:, None])
        part = self.network.part
        rows = np.flatnonzero(part.widened(sources))
        return part.narrowed(np.asarray(self.weights[rows].T @ part.widened(x)[rows]))

    def laplacian_times(self, x: Floats) -> Floats:
        """``L x``, for a vector or for objects x columns, summed as ``Σ_j w_ij (x_i - x_j)``.

        Unlike ``D x - W x``, that keeps a light link's share beside a heavy one's. O(links x columns).
        """
        return self.laplacian.times(_as_columns(x)).reshape(x.shape)

    def stack_labels(self, labels: Labels) -> Integers:
        """One class number or ``NO_LABEL`` for each row. Labels of the types that were left out play no part."""
        require_known(labels, [*self.network.sizes, *self.other_types], "type")
        own = {name: classes for name, classes in labels.items() if name in self.network.sizes}
        has_labels = [np.any(np.asarray(classes) != NO_LABEL) for classes in own.values()]
        if len(own) < len(labels) and not self.network.team.any(has_labels):
            raise InputError(
                f"No object of {', '.join(map(repr, self.network.sizes))} has a known label. "
                "Label at least one, or choose relations that reach a labelled type."
            )
        return self.network.stack_labels(own)


def _as_columns(x: Floats) -> Floats:
    return np.ascontiguousarray(x[:, None] if x.ndim == 1 else x, dtype=np.float64)


def _relation_factors(
    network: Network, relations: Sequence[str] | None, given: float | Mapping[str, float]
) -> dict[str, float]:
    if relations is not None and not relations:
        raise InputError("The list of relations is empty. Name at least one, or leave it out to merge them all.")
    names = list(network.relations if relations is None else relations)
    weights = given if isinstance(given, Mapping) else dict.fromkeys(names, given)
    require_known([*names, *weights], network.relations, "relation")
    for name, weight in weights.items():
        if not 0 <= weight < math.inf:
            raise InputError(f"relation_weights has {weight:g} for {name!r}; it must be finite and not negative.")
    return {name: float(weights.get(name, 1)) for name in names}


def _merge(relations: Mapping[str, Relation], part: Part, factors: Mapping[str, float]) -> csr_array:
    shape = (part.n_rows,) * 2
    blocks = []
    for name, relation in relations.items():
        weights = relation.weights if factors[name] == 1 else relation.weights * factors[name]
        if weights.shape != shape:
            links = weights.tocoo()
            starts = part.rows[relation.source_type].start, part.rows[relation.target_type].start
            weights = coo_array((links.data, (links.row + starts[0], links.col + starts[1])), shape=shape).tocsr()
        blocks.append(weights if relation.is_within_type else csr_array(weights + weights.T))
    return sum(blocks[1:], blocks[0]) if blocks else csr_array(shape)


def _in_units(weights: csr_array, team: Team = ALONE) -> tuple[csr_array, float]:
    """Divide by the power of two that brings the largest weight between 1 and 2, which rounds nothing."""
    if weights.nnz > _MAX_ENTRIES:
        raise TooCostlyError(f"The graph has {weights.nnz // 2:,} links, and one machine takes {_MAX_ENTRIES // 2:,}.")
    largest = float(team.highest(weights.data.max(initial=0))) or 1.0
    unit = math.ldexp(1, math.frexp(largest)[1] - 1)
    data = weights.data if unit == 1 else weights.data / unit
    if largest == math.inf or not data.all():
        raise InputError("The weights span more than double precision can hold. Bring the extreme ones closer to 1.")
    indices, indptr = (array.astype(np.int32, copy=False) for array in (weights.indices, weights.indptr))
    return csr_array((data, indices, indptr), shape=weights.shape), unit


def _steps(network: Network, path: Sequence[str], type_name: str) -> list[csr_array]:
    """Each relation's matrix, turned so that its rows are the type that the walk has got to."""
    require_known([type_name], network.sizes, "type")
    require_known(path, network.relations, "relation")
    steps, here = [], type_name
    for name in path:
        relation = network.relations[name]
        if here not in (relation.source_type, relation.target_type):
            raise InputError(
                f"The path gets to {here!r}, but its next relation, {name!r}, joins {relation.source_type!r} and "
                f"{relation.target_type!r}. List the relations in the order in which they are walked."
            )
        is_forward = here == relation.source_type
        steps.append(relation.weights if is_forward else csr_array(relation.weights.T))
        here = relation.target_type if is_forward else relation.source_type
    if here != type_name or not steps:
        raise InputError(f"The path must take at least one step and end at {type_name!r}; it ends at {here!r}.")
    return steps
