"""The objects that typify each class."""

from collections.abc import Mapping, Sequence

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.insights.links import Links, Side
from hinlabel_core.network import NO_LABEL
from hinlabel_core.product import Product
from hinlabel_core.threads import over_rows, run_all


def typicalities(links: Links, labels: Mapping[str, Integers], n_classes: int) -> dict[str, Floats]:
    """How strongly each object's neighbours bear out its class, by type.

    In each relation, an object with n links, of which a share q lead to its own class, scores ``n KL(q, p)``, where
    p is that class's share of all the relation's links. This is Dunning's log-likelihood ratio, with the sign of
    ``q - p``. So a rare object scores little however lopsided it is, and so does a common one that serves all
    classes. Links count by their weight over the relation's mean. One pass over the links from each end.
    """
    network, team = links.network, links.network.team
    local = network.part.split(network.part.widened(np.concatenate([labels[name] for name in network.sizes])))
    sums = {name: np.zeros(len(part)) for name, part in labels.items()}
    # Two sides at a time keep the cores busy, and hold little.
    for pair in (links.sides[start : start + 2] for start in range(0, len(links.sides), 2)):
        found = run_all(
            lambda side: _class_weights(side, local[side.own_type], local[side.other_type], n_classes), pair
        )
        for side, weights in zip(pair, found, strict=True):
            band, other = network.part.bands[side.own_type], labels[side.other_type]
            band.collect(weights)
            usual = team.total(np.bincount(other - NO_LABEL, links.opposite(side).totals, minlength=n_classes + 1))[1:]
            if usual.any():
                share = side.factor / max(each.factor for each in links.sides_of(side.own_type))
                expected = np.clip(usual / usual.sum(), 1e-9, 1 - 1e-9)
                scale = share * team.total(side.n_entries) / usual.sum()
                _add_surprises(labels[side.own_type], weights[band.own], expected, scale, sums[side.own_type])
    return sums


def _class_weights(side: Side, own: Integers, other: Integers, n_classes: int) -> Floats:
    """Two columns: each object's weight to its own class, and to any class."""
    weights = side.weights
    if isinstance(weights, Product):
        by_class = weights @ (other[:, None] == np.arange(n_classes)).astype(np.float64)
        return np.column_stack([by_class[np.arange(len(own)), own], by_class.sum(axis=1)])
    sums, add_up = np.zeros((len(own), 2)), _add_by_row if weights.format == "csr" else _add_by_column
    add_up(weights.indptr, weights.indices, weights.data, 1 / side.heaviest, own, other, sums)
    return sums


def _add_surprises(own: Integers, weights: Floats, expected: Floats, scale: float, out: Floats) -> None:
    over_rows(lambda rows: _surprises(own[rows], weights[rows], expected, scale, out[rows]), len(own))


@kernel
def _add_by_row(
    indptr: Integers, indices: Integers, weights: Floats, unit: float, own: Integers, other: Integers, sums: Floats
) -> None:
    for member in range(len(own)):
        to_own = to_any = 0.0
        for link in range(np.uint64(indptr[member]), np.uint64(indptr[member + 1])):
            label = other[np.uint64(indices[link])]
            to_own += unit * weights[link] * (label == own[member])
            to_any += unit * weights[link] * (label != NO_LABEL)
        sums[member, 0], sums[member, 1] = to_own, to_any


@kernel
def _add_by_column(
    indptr: Integers, indices: Integers, weights: Floats, unit: float, own: Integers, other: Integers, sums: Floats
) -> None:
    for column, label in enumerate(other):
        if label != NO_LABEL:
            for link in range(np.uint64(indptr[column]), np.uint64(indptr[column + 1])):
                member = np.uint64(indices[link])
                sums[member, 0] += unit * weights[link] * (label == own[member])
                sums[member, 1] += unit * weights[link]


@kernel
def _surprises(own: Integers, weights: Floats, expected: Floats, scale: float, out: Floats) -> None:
    """``KL(q, p)`` takes no logarithm of q where that is 0 or 1, as it is for most objects."""
    log_p, log_rest = np.log(expected), np.log1p(-expected)
    for member, label in enumerate(own):
        total = weights[member, 1]
        if label != NO_LABEL and total > 0:
            q = min(weights[member, 0] / total, 1.0)
            divergence = -q * log_p[label] - (1 - q) * log_rest[label]
            if 0 < q < 1:
                divergence += q * np.log(q) + (1 - q) * np.log(1 - q)
            out[member] += scale * total * np.copysign(divergence, q - expected[label])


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
