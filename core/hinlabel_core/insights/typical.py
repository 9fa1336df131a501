"""The objects that typify each class."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import rel_entr

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.insights.links import Links, ratio
from hinlabel_core.network import NO_LABEL


def typicalities(links: Links, labels: Mapping[str, Integers], n_classes: int) -> dict[str, Floats]:
    """How strongly each object's neighbours bear out its class, by type.

    In each relation, an object with n links, of which a share q lead to its own class, scores ``n KL(q, p)``, where
    p is that class's share of all the relation's links. This is Dunning's log-likelihood ratio, with the sign of
    ``q - p``. So a rare object scores little however lopsided it is, and so does a common one that serves all
    classes. Links count by their weight over the relation's mean. One pass over the links from each end.
    """
    marks = {name: (part[:, None] == np.arange(n_classes)).astype(np.float64) for name, part in labels.items()}
    found = {name: np.zeros(len(part)) for name, part in labels.items()}
    for side in links.sides:
        own, by_class = labels[side.own_type], side.weights @ (marks[side.other_type] / side.heaviest)
        totals, usual = by_class @ np.ones(n_classes), np.einsum("ij->j", by_class)
        if not usual.any():
            continue
        shares = np.minimum(ratio(by_class[np.arange(len(own)), own], totals), 1)
        expected = np.clip(usual / usual.sum(), 1e-9, 1 - 1e-9)[own]
        surprise = rel_entr(shares, expected) + rel_entr(1 - shares, 1 - expected)
        n_links = totals * (side.n_entries / totals.sum())
        weight = side.factor / max(each.factor for each in links.sides_of(side.own_type))
        found[side.own_type] += weight * n_links * np.copysign(surprise, shares - expected) * (own != NO_LABEL)
    return found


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
