"""A heterogeneous network as SciPy matrices, and the known labels on it."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, diags_array

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.caching import cached_property
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import InputError
from hinlabel_core.parts import WHOLE, Part, spans
from hinlabel_core.team import Team
from hinlabel_core.threads import run_all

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


class Sums(NamedTuple):
    """One relation's totals, on the local rows of its types."""

    sources: Floats
    targets: Floats
    """With ``sources``, each object's total weight in units of the heaviest link, so that no sum overflows."""
    n_target_links: Integers
    """How many links to each target lie in this part."""


@dataclass(frozen=True, eq=False)
class Network:
    """Typed objects and the relations between them.

    ``sizes`` gives each type's number of objects. Methods number all objects in one sequence, type after type in
    that order; ``rows`` says where each type lies.

    With a ``part``, this is one member's share of a larger network: the sizes count its own objects, and the
    matrices have its local rows. Counts of links are always those of the whole.
    """

    sizes: Mapping[str, int]
    relations: Mapping[str, Relation]
    part: Part = field(default=WHOLE, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.team.is_alone:
            object.__setattr__(self, "part", Part.whole(self.sizes))
        for name, relation in self.relations.items():
            ends = (relation.source_type, relation.target_type)
            require_known(ends, self.sizes, "type")
            shape = tuple(self.part.bands[end].size for end in ends)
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
    def team(self) -> Team:
        return self.part.team

    @property
    def n_objects(self) -> int:
        return sum(self.sizes.values())

    @property
    def n_links(self) -> int:
        return sum(self.link_counts.values())

    @cached_property
    def link_counts(self) -> dict[str, int]:
        counts = self.team.total(np.array([relation.n_links for relation in self.relations.values()]))
        return dict(zip(self.relations, counts.tolist(), strict=True))

    @cached_property
    def heaviest(self) -> dict[str, float]:
        """Each relation's largest weight."""
        found = run_all(lambda r: r.weights.data.max(initial=np.finfo(float).tiny), list(self.relations.values()))
        return dict(zip(self.relations, self.team.highest(np.array(found)).tolist(), strict=True))

    @cached_property
    def sums(self) -> dict[str, Sums]:
        def add_up(job: tuple[csr_array, float]) -> Sums:
            (weights, heaviest), (n_sources, n_targets) = job, job[0].shape
            sums = Sums(np.zeros(n_sources), np.zeros(n_targets), np.zeros(n_targets, dtype=np.int32))
            _add_up(weights.indptr, weights.indices, weights.data, 1 / heaviest, *sums)
            return sums

        jobs = [(relation.weights, self.heaviest[name]) for name, relation in self.relations.items()]
        found = dict(zip(self.relations, run_all(add_up, jobs), strict=True))
        for name, relation in self.relations.items():
            self.part.bands[relation.source_type].combine(found[name].sources)
            self.part.bands[relation.target_type].combine(found[name].targets)
        return found

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Each type's place in the sequence of all objects."""
        return spans(self.sizes)

    @cached_property
    def is_linked(self) -> Mask:
        """Whether each of all objects has a link."""
        found = np.zeros(self.part.n_rows, dtype=bool)
        for name, relation in self.relations.items():
            found[self.part.rows[relation.source_type]] |= np.diff(relation.weights.indptr) > 0
            found[self.part.rows[relation.target_type]] |= self.sums[name].n_target_links > 0
        return self.part.narrowed(found, np.logical_or)

    def keeping(self, names: Collection[str]) -> "Network":
        """The same objects with only those relations, and with no sums yet: a caller may have changed the weights."""
        return replace(self, relations={name: relation for name, relation in self.relations.items() if name in names})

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
        if not self.team.any(known != NO_LABEL):
            raise InputError("No object has a known label. Label at least one, then try again.")
        return known

    def count_classes(self, known: Integers) -> int:
        return int(self.team.highest(known.max(initial=NO_LABEL))) + 1

    def count_labels(self, known: Integers) -> Integers:
        """The number of known objects of each type and class."""
        n_classes = self.count_classes(known)
        counts = [np.bincount(part[part != NO_LABEL], minlength=n_classes) for part in self.split(known).values()]
        return self.team.total(np.array(counts))

    def from_all_parts(self, objects: Integers, *columns: NDArray[Any]) -> tuple[Mask, list[NDArray[Any]]]:
        """Gather what each member knows of some of its objects, in rising order, into the whole network's order.

        The mask says which of the rows came from here.
        """
        team = self.team
        order = np.argsort(team.joined(self.types_of(objects)), kind="stable")
        is_own = team.joined(np.full(len(objects), team.index)) == team.index
        return is_own[order], [team.joined(column)[order] for column in columns]

    def types_of(self, objects: Integers) -> Integers:
        """The place of each object's type among the types."""
        return np.searchsorted([rows.stop for rows in self.rows.values()], objects, side="right")


def require_known(names: Iterable[str], known: Iterable[str], kind: str) -> None:
    """Refuse any name that is not among the known ones, and list those."""
    choices = list(known)
    for name in names:
        if name not in choices:
            listed = ", ".join(map(repr, choices)) or "none"
            raise InputError(f"No {kind} {name!r} in the network; it has {listed}.")


def _as_weights(matrix: Any) -> csr_array:
    """Return positive float64 weights with each link stored once, copying only where that needs a change."""
    is_ready = isinstance(matrix, csr_array) and matrix.dtype == np.float64  # it may know that it is canonical
    weights = copy(matrix) if is_ready else csr_array(matrix, dtype=np.float64)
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


@kernel
def _add_up(
    indptr: Integers,
    indices: Integers,
    weights: Floats,
    unit: float,
    sources: Floats,
    targets: Floats,
    counts: Integers,
) -> None:
    for source in range(len(sources)):
        total = 0.0
        for link in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
            target = np.uint64(indices[link])
            total += unit * weights[link]
            targets[target] += unit * weights[link]
            counts[target] += 1
        sources[source] = total
