"""The links that a classifier worked on, seen from each of their ends."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.graph import Graph
from hinlabel_core.network import Network
from hinlabel_core.product import Product


@dataclass(frozen=True, eq=False)
class Side:
    """A relation, as the objects at one of its ends see it. One within a type has a single side."""

    relation: str
    own_type: str
    other_type: str
    weights: csr_array | csc_array | Product
    """Own objects x other objects, on local rows."""
    factor: float
    """How much the classifier lets the relation count."""
    totals: Floats
    """Each own object's total weight, over ``heaviest``."""
    heaviest: float = 1.0
    """Weights are divided by this before they are summed, so that no sum overflows."""
    unit: float = 1.0
    """The true weights are ``unit * weights``."""

    def links_of(self, member: int) -> tuple[Integers, Floats]:
        """One object's neighbours, and the weights of its links to them. O(links) at most."""
        if isinstance(self.weights, Product):
            weights = (self.weights @ unit_source(self.weights.shape[0], member))[:, 0]
            return np.flatnonzero(weights), weights[weights != 0]
        links = self.weights[[member]].tocoo()
        return links.col, links.data

    @property
    def n_entries(self) -> int:
        return self.weights.n_pairs if isinstance(self.weights, Product) else int(self.weights.nnz)

    @cached_property
    def root_degrees(self) -> Floats:
        """The square root of each own object's total weight."""
        return np.asarray(np.sqrt(self.totals) * np.sqrt(self.heaviest))


@dataclass(frozen=True, eq=False)
class Links:
    source: Network | Graph
    sides: tuple[Side, ...]

    @classmethod
    def of(cls, source: Network | Graph, factors: Mapping[str, float]) -> "Links":
        """The relations of a network or of a merged graph, with a factor for each. A factor of 0 leaves one out."""
        network = source.network if isinstance(source, Graph) else source
        if not all(factors[name] > 0 for name in network.relations):
            network = network.keeping([name for name in network.relations if factors[name] > 0])
        sides = []
        for name, relation in network.relations.items():
            ends, sums = (relation.source_type, relation.target_type), network.sums[name]
            views = [(ends, relation.weights, sums.sources), (ends[::-1], relation.weights.T, sums.targets)]
            for (own, other), weights, totals in views[: 1 if relation.is_within_type else 2]:
                totals = totals[network.part.bands[own].own]
                sides.append(Side(name, own, other, weights, factors[name], totals, network.heaviest[name]))
        return cls(source if isinstance(source, Graph) else network, tuple(sides))

    @classmethod
    def whole(cls, graph: Graph, name: str) -> "Links":
        """The graph of a path or of points, as one relation with the given name."""
        (type_name,) = graph.network.sizes
        return cls(graph, (Side(name, type_name, type_name, graph.weights, 1.0, graph.degrees, unit=graph.unit),))

    @property
    def network(self) -> Network:
        return self.source.network if isinstance(self.source, Graph) else self.source

    def sides_of(self, type_name: str) -> list[Side]:
        return [side for side in self.sides if side.own_type == type_name]

    def opposite(self, side: Side) -> Side:
        return next(other for other in self.sides_of(side.other_type) if other.relation == side.relation)

    def smoothed(self, x: Floats) -> Floats:
        """Replace each object's row by the weighted mean, over its relations, of ``D^-1/2 R D^-1/2 x``. One pass."""
        rows, result = self.network.rows, np.zeros(x.shape)
        for side in self.sides:
            share = side.factor / sum(each.factor for each in self.sides_of(side.own_type))
            sent = ratio(x[rows[side.other_type]], self.opposite(side).root_degrees[:, None])
            result[rows[side.own_type]] += ratio(share * (side.weights @ sent), side.root_degrees[:, None])
        return result


def unit_source(n_rows: int, row: int) -> Floats:
    """A column of zeros with a single 1."""
    column = np.zeros((n_rows, 1))
    column[row] = 1
    return column


def ratio(above: Floats, below: Floats) -> Floats:
    """Divide, with 0 where the divisor is 0."""
    quotient: Floats = above / np.where(below != 0, below, np.inf)
    return quotient
