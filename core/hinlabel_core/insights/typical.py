"""The objects that typify each class."""

from collections.abc import Mapping, Sequence

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.insights.links import Links, Side
from hinlabel_core.network import NO_LABEL
from hinlabel_core.product import Product
from hinlabel_core.threads import run_all


def typicalities(links: Links, labels: Mapping[str, Integers], n_classes: int) -> dict[str, Floats]:
    """How strongly each object's neighbours bear out its class, by type.

    In each relation, an object with n links, of which a share q lead to its own class, scores ``n KL(q, p)``, where
    p is that class's share of all the relation's links. This is Dunning's log-likelihood ratio, with the sign of
    ``q - p``. So a rare object scores little however lopsided it is, and so does a common one that serves all
    classes. Links count by their weight over the relation's mean. One pass over the links from each end.
    """

    def of_side(side: Side) -> Floats:
        own, other = labels[side.own_type], labels[side.other_type]
        own_weights, totals, usual = _class_weights(side, own, other, n_classes)
        found = np.zeros(len(own))
        if usual.any():
            weight = side.factor / max(each.factor for each in links.sides_of(side.own_type))
            expected = np.clip(usual / usual.sum(), 1e-9, 1 - 1e-9)
            _surprises(own, own_weights, totals, expected, weight * side.n_entries / totals.sum(), found)
        return found

    sums = {name: np.zeros(len(part)) for name, part in labels.items()}
    for side, found in zip(links.sides, run_all(of_side, links.sides), strict=True):
        sums[side.own_type] += found
    return sums


def _class_weights(side: Side, own: Integers, other: Integers, n_classes: int) -> tuple[Floats, Floats, Floats]:
    """Each object's weight to its own class and to any class, and each class's weight from all objects."""
    weights = side.weights
    if isinstance(weights, Product):
        by_class = weights @ (other[:, None] == np.arange(n_classes)).astype(np.float64)
        return by_class[np.arange(len(own)), own], by_class.sum(axis=1), by_class.sum(axis=0)
    arrays = weights.indptr, weights.indices, weights.data
    return _sum_links(*arrays, weights.format == "csr", 1 / side.heaviest, own, other, n_classes)


@kernel
def _sum_links(
    indptr: Integers,
    indices: Integers,
    weights: Floats,
    is_by_row: bool,
    unit: float,
    own: Integers,
    other: Integers,
    n_classes: int,
) -> tuple[Floats, Floats, Floats]:
    sums, usual = np.zeros((len(own), 2)), np.zeros(n_classes)
    for outer in range(len(indptr) - 1):
        for link in range(indptr[outer], indptr[outer + 1]):
            inner = np.int64(indices[link])
            member, label = (outer, other[inner]) if is_by_row else (inner, other[outer])
            if label != NO_LABEL:
                weight = unit * weights[link]
                sums[member, 0] += weight * (label == own[member])
                sums[member, 1] += weight
                usual[label] += weight
    return sums[:, 0].copy(), sums[:, 1].copy(), usual


@kernel
def _surprises(own: Integers, own_weights: Floats, totals: Floats, expected: Floats, scale: float, out: Floats) -> None:
    for member, label in enumerate(own):
        if label != NO_LABEL and totals[member] > 0:
            q, p = min(own_weights[member] / totals[member], 1.0), expected[label]
            divergence = (q * np.log(q / p) if q > 0 else 0) + ((1 - q) * np.log((1 - q) / (1 - p)) if q < 1 else 0)
            out[member] = scale * totals[member] * np.copysign(divergence, q - p)


def most_typical(typicality: Floats, labels: Integers, n_per_class: int) -> Integers:
    """The best objects of each class, taking from each class in turn. Only those few are sorted."""
    lists = []
    for label in np.flatnonzero(np.bincount(labels + 1)[1:]):
        members = np.flatnonzero(labels == label)
        lists.append(members[largest(typicality[members], n_per_class)])
    return in_turn(lists)


def largest(values: Floats, n_wanted: int) -> Integers:
    """The places of the largest values, in order; among equals, the first. O(values)."""
    if len(values) <= n_wanted:
        return np.argsort(-values, kind="stable")
    cut = np.partition(values, -n_wanted)[-n_wanted]
    places = np.concatenate([np.flatnonzero(values > cut), np.flatnonzero(values == cut)])[:n_wanted]
    return places[np.argsort(-values[places], kind="stable")]


def in_turn(lists: Sequence[Integers]) -> Integers:
    """The first of each list, then the second of each, and so on."""
    none = np.zeros(0, dtype=np.intp)
    turns = np.concatenate([none, *(np.arange(len(each)) for each in lists)])
    return np.concatenate([none, *lists])[np.argsort(turns, kind="stable")]
