"""What is known of a clustering in advance: objects that belong together, and objects that do not.

Objects that must share a cluster are merged into one *unit*, so no answer can part them.
"""

import heapq
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.errors import InputError
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Labels
from hinlabel_core.reach import components


@dataclass(frozen=True, eq=False)
class Constraints:
    units: Integers
    """Each object's unit, numbered from 0."""
    apart: Integers
    """Pairs x 2: units that must be in different clusters."""
    classes: Integers
    """The classes that have a known object."""
    class_units: Integers
    n_together: int
    """The pairs that must share a cluster. A group or a class of n objects counts as n - 1."""

    @classmethod
    def of(
        cls,
        graph: Graph,
        *,
        must_link: ArrayLike | None,
        cannot_link: ArrayLike | None,
        groups: Labels | None,
        labels: Labels | None,
    ) -> "Constraints":
        """Check the constraints, and refuse any that ask for two objects to be both together and apart."""
        n_objects, nothing = graph.n_objects, np.empty(0, dtype=np.int32)
        _, _, grouped = _chains(graph.stack_labels(groups) if groups else nothing)
        classes, firsts, labelled = _chains(graph.stack_labels(labels) if labels else nothing)
        together = np.vstack((_as_pairs(must_link, "must_link", n_objects), grouped, labelled))
        units = components(_pair_matrix(together, n_objects)) if len(together) else np.arange(n_objects)

        given = units[_as_pairs(cannot_link, "cannot_link", n_objects)]
        if (clashes := given[:, 0] == given[:, 1]).any():
            raise InputError(
                f"Pair {clashes.argmax() + 1} of cannot_link names one object twice, or two that must_link, groups "
                "or labels keep together. Remove it, or a constraint that joins the two."
            )
        class_pairs = _all_pairs(units[firsts])
        if (class_pairs[:, 0] == class_pairs[:, 1]).any():
            raise InputError(
                "must_link or groups keep together objects that are known to have different classes. "
                "Remove one of those labels, or a constraint that joins the two."
            )
        return cls(units, np.vstack((given, class_pairs)), classes, units[firsts], len(together))

    @property
    def n_units(self) -> int:
        return int(self.units.max(initial=-1)) + 1

    @property
    def n_constraints(self) -> int:
        return self.n_together + len(self.apart)

    @property
    def rank(self) -> int:
        """The number of independent differences across the pairs that must be apart."""
        return self.n_units - 1 - int(components(_pair_matrix(self.apart, self.n_units)).max())

    def n_broken(self, clusters: Integers) -> int:
        """The pairs that a clustering of the units fails to keep apart."""
        return int(np.count_nonzero(clusters[self.apart[:, 0]] == clusters[self.apart[:, 1]]))

    def assign(self, affinities: Floats) -> Integers:
        """Give each unit the cluster of highest affinity that keeps it apart from those that it must avoid.

        Units with the fewest clusters left choose first, and among them the surest. With two clusters that meets
        every constraint if any clustering can. With more the problem is graph colouring, and some may stay broken.
        """
        clusters: Integers = affinities.argmax(axis=1)
        if not self.n_broken(clusters):
            return clusters
        rivals = _pair_matrix(np.vstack((self.apart, self.apart[:, ::-1])), len(clusters))
        barred: dict[int, set[int]] = {unit: set() for unit in np.unique(self.apart).tolist()}
        queue = sorted((0, -affinities[unit].max(), unit) for unit in barred)
        while queue:
            unit = heapq.heappop(queue)[2]
            if (taken := barred.pop(unit, None)) is None:
                continue
            ranking = np.argsort(-affinities[unit], kind="stable").tolist()
            clusters[unit] = choice = next((cluster for cluster in ranking if cluster not in taken), ranking[0])
            for rival in rivals.indices[rivals.indptr[unit] : rivals.indptr[unit + 1]].tolist():
                if rival in barred and choice not in barred[rival]:
                    barred[rival].add(choice)
                    heapq.heappush(queue, (-len(barred[rival]), -affinities[rival].max(), rival))
        return clusters

    def fixed_to(self, clusters: Integers) -> "Constraints":
        """Constraints on the units, which take the cluster of each that is in a pair as its known class."""
        known = np.full(len(clusters), NO_LABEL)
        known[self.apart] = clusters[self.apart]
        classes, firsts, together = _chains(known)
        units = components(_pair_matrix(together, len(clusters)))
        return Constraints(units, _all_pairs(units[firsts]), classes, units[firsts], len(together))

    def require_possible(self, n_clusters: int) -> None:
        if n_clusters > self.n_units:
            what = "objects, once those that must stay together count as one" if self.n_together else "objects"
            raise InputError(f"n_clusters is {n_clusters}, but there are only {self.n_units} {what}. Ask for fewer.")
        if n_clusters < len(self.classes):
            raise InputError(f"n_clusters is {n_clusters}, but the labels have {len(self.classes)} classes. Raise it.")
        if n_clusters == 2 and len(self.apart) and self.n_broken(self.assign(np.zeros((self.n_units, 2)))):
            raise InputError(
                "Two clusters cannot meet these constraints: the objects that must be apart form a cycle of odd "
                "length. Ask for more clusters, or remove a pair of cannot_link."
            )


def _as_pairs(given: ArrayLike | None, option: str, n_objects: int) -> Integers:
    pairs = np.asarray([] if given is None else given)
    if pairs.size == 0:
        return np.empty((0, 2), dtype=np.int32)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu" or pairs.min() < 0 or pairs.max() >= n_objects:
        raise InputError(f"{option} must be a list of pairs of object numbers, each from 0 to {n_objects - 1}.")
    return pairs.astype(np.int32)


def _chains(known: Integers) -> tuple[Integers, Integers, Integers]:
    """The numbers in use, the first object of each, and the pairs that tie every other object to its first."""
    rows = np.flatnonzero(known != NO_LABEL)
    values, firsts, positions = np.unique(known[rows], return_index=True, return_inverse=True)
    pairs = np.column_stack((rows[firsts][positions], rows))
    return values, rows[firsts], pairs[pairs[:, 0] != pairs[:, 1]]


def _all_pairs(units: Integers) -> Integers:
    return units[np.column_stack(np.triu_indices(len(units), 1))]


def _pair_matrix(pairs: Integers, size: int) -> csr_array:
    return coo_array((np.ones(len(pairs)), tuple(pairs.astype(np.int32).T)), shape=(size, size)).tocsr()
