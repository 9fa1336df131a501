"""A heterogeneous network as SciPy matrices, and the known labels on it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, diags_array

from hinlabel_core.arrays import Integers, Mask
from hinlabel_core.errors import InputError

NO_LABEL = -1
"""Stands for "no class" in an array of class numbers."""

Labels = Mapping[str, ArrayLike]
"""For each labelled type, one class number (0, 1, ...) or ``NO_LABEL`` for each of its objects."""

_Array = TypeVar("_Array", bound=NDArray[Any])


@dataclass(frozen=True, eq=False)
class Relation:
    """Undirected, weighted links between two types.

    ``weights`` has a row for each object of the source type and a column for each of the target type; it may be
    any matrix that ``csr_array`` accepts. Within one type it must be symmetric, and its diagonal is ignored.
    """

    source_type: str
    target_type: str
    weights: csr_array

    def __post_init__(self) -> None:
        weights = _as_weights(self.weights)
        if self.is_within_type:
            weights = _as_undirected(weights, self.source_type)
        object.__setattr__(self, "weights", weights)

    @property
    def is_within_type(self) -> bool:
        return self.source_type == self.target_type

    @property
    def n_links(self) -> int:
        return int(self.weights.nnz // 2 if self.is_within_type else self.weights.nnz)


@dataclass(frozen=True, eq=False)
class Network:
    """Typed objects and the relations between them.

    ``sizes`` gives each type's number of objects. Methods number all objects in one sequence, type after type in
    that order; ``rows`` says where each type lies.
    """

    sizes: Mapping[str, int]
    relations: Mapping[str, Relation]

    def __post_init__(self) -> None:
        for name, relation in self.relations.items():
            ends = (relation.source_type, relation.target_type)
            require_known(ends, self.sizes, "type")
            shape = tuple(self.sizes[end] for end in ends)
            if relation.weights.shape != shape:
                raise InputError(
                    f"Relation {name!r} has shape {relation.weights.shape}, but its types "
                    f"{ends[0]!r} and {ends[1]!r} have {shape[0]} and {shape[1]} objects."
                )

    @classmethod
    def from_relations(cls, relations: Mapping[str, Relation]) -> "Network":
        """Build a network whose types and sizes follow from the shapes of its matrices."""
        sizes: dict[str, int] = {}
        for relation in relations.values():
            sizes.setdefault(relation.source_type, relation.weights.shape[0])
            sizes.setdefault(relation.target_type, relation.weights.shape[1])
        return cls(sizes, relations)

    @property
    def n_objects(self) -> int:
        return sum(self.sizes.values())

    @property
    def n_links(self) -> int:
        return sum(relation.n_links for relation in self.relations.values())

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Each type's place in the sequence of all objects."""
        ends = np.cumsum(list(self.sizes.values())).tolist()
        return {name: slice(end - size, end) for (name, size), end in zip(self.sizes.items(), ends, strict=True)}

    @cached_property
    def is_linked(self) -> Mask:
        """Whether each of all objects has a link."""
        found = np.zeros(self.n_objects, dtype=bool)
        for relation in self.relations.values():
            found[self.rows[relation.source_type]] |= np.diff(relation.weights.indptr) > 0
            found[self.rows[relation.target_type]][relation.weights.indices] = True
        return found

    def split(self, array: _Array) -> dict[str, _Array]:
        """Cut an array over all objects into one view for each type."""
        return {name: array[rows] for name, rows in self.rows.items()}  # type: ignore[misc]

    def stack_labels(self, labels: Labels) -> Integers:
        """Check the labels, and return one class number or ``NO_LABEL`` for each of all objects."""
        require_known(labels, self.sizes, "type")
        known = np.full(self.n_objects, NO_LABEL, dtype=np.int32)
        for name, given in labels.items():
            classes = np.asarray(given)
            if classes.shape != (self.sizes[name],) or classes.dtype.kind not in "iu" or (classes < NO_LABEL).any():
                raise InputError(
                    f"The labels of {name!r} must be {self.sizes[name]} integers, one for each object: "
                    f"a class number from 0, or {NO_LABEL} where the class is not known."
                )
            known[self.rows[name]] = classes
        if not (known != NO_LABEL).any():
            raise InputError("No object has a known label. Label at least one, then try again.")
        return known


def require_known(names: Iterable[str], known: Iterable[str], kind: str) -> None:
    """Refuse any name that is not among the known ones, and list those."""
    choices = list(known)
    for name in names:
        if name not in choices:
            listed = ", ".join(map(repr, choices)) or "none"
            raise InputError(f"No {kind} {name!r} in the network; it has {listed}.")


def _as_weights(matrix: Any) -> csr_array:
    """Return positive float64 weights with each link stored once, copying only where that needs a change."""
    weights = csr_array(matrix, dtype=np.float64)
    if weights.ndim != 2:
        raise InputError(f"A relation's weights must be a matrix, not an array of shape {weights.shape}.")
    lowest, highest = weights.data.min(initial=1), weights.data.max(initial=1)
    if not (lowest >= 0 and highest < np.inf):
        entries = weights.tocoo()
        bad = np.flatnonzero(~(entries.data >= 0) | np.isinf(entries.data))[0]
        raise InputError(
            f"The weight in row {entries.row[bad]}, column {entries.col[bad]} is {entries.data[bad]}; "
            "weights must be finite and not negative."
        )
    if lowest == 0 or not weights.has_canonical_format:
        weights = weights.copy()
        weights.sum_duplicates()
        weights.eliminate_zeros()
    return weights


def _as_undirected(weights: csr_array, type_name: str) -> csr_array:
    if weights.shape[0] != weights.shape[1] or (weights != weights.T).nnz:
        raise InputError(
            f"A relation within {type_name!r} must be a symmetric matrix. "
            "For directed links, pass `weights.maximum(weights.T)`."
        )
    loops = weights.diagonal()
    return csr_array(weights - diags_array(loops)) if loops.any() else weights
