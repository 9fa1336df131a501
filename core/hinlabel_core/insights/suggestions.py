"""The objects whose labels would help most."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.classification import Status, TypeResult
from hinlabel_core.graph import Graph
from hinlabel_core.insights.links import Links, ratio
from hinlabel_core.insights.typical import largest

_N_HOPS = 4
_N_PROBES = 32
_PROBES_AT_ONCE = 8
_N_CANDIDATES = 5_000
_FIRST_UNREACHED = 4  # the largest unreached component comes no later than at this place, counted from 0
P = dict(doubt=1.0, div=1.0, cls=0.0, reach=1.0, knw=0.0, u=1.0)


@dataclass(frozen=True, eq=False)
class Suggestions:
    """The most useful first."""

    members: Integers
    worths: Floats
    """A rough guess at how many objects of the type each label would put right."""


def suggest(
    links: Links, results: Mapping[str, TypeResult], type_name: str, *, n_wanted: int, among: Mask | None = None
) -> Suggestions:
    """DOC"""
    part = results[type_name]
    is_open = (part.statuses != Status.KNOWN) & (True if among is None else among)
    is_unreached = part.statuses == Status.UNREACHED
    doubts = _doubts(part)
    reach = _reach(links, type_name, doubts ** P["u"] * ~is_unreached)
    informative = _varied(
        links, type_name, part, reach ** P["reach"] * (doubts + 1e-9) ** P["doubt"], is_open & ~is_unreached, n_wanted
    )
    n_known = sum(np.count_nonzero(each.statuses == Status.KNOWN) for each in results.values())
    gains = doubts.sum() / (n_known + np.arange(1, len(informative) + 1)) / 2
    delegates, sizes = _delegates(links, type_name, is_unreached, is_open)
    if len(sizes) and len(gains) > _FIRST_UNREACHED:
        sizes[0] = max(sizes[0], gains[_FIRST_UNREACHED])
    members, worths = np.concatenate([delegates, informative]), np.concatenate([sizes, gains])
    order = largest(worths, n_wanted)
    return Suggestions(members[order], worths[order])


def _doubts(part: TypeResult) -> Floats:
    """From 0 to 1, by the rank of each object's lead over its second class; confidences need not be calibrated."""
    doubts, members = (
        np.zeros(len(part.labels)),
        np.flatnonzero(np.isin(part.statuses, (Status.PREDICTED, Status.TIED))),
    )
    if len(members) and part.confidences.shape[1] > 1:
        best = np.partition(part.confidences[members], -2, axis=1)
        leads = best[:, -1] - best[:, -2]
        doubts[members] = 1 - np.searchsorted(np.sort(leads), leads) / len(leads)
    return doubts


def _diffused(links: Links, x: Floats) -> Floats:
    total = np.zeros(x.shape)
    for _ in range(_N_HOPS):
        total += (x := links.smoothed(x))
    return total


def _reach(links: Links, type_name: str, doubts: Floats) -> Floats:
    """How much doubt lies within a few hops of each object, weighted as its label would spread."""
    rows, x = links.network.rows[type_name], np.zeros((links.network.n_objects, 1))
    x[rows, 0] = doubts
    return _diffused(links, x)[rows, 0]


def _varied(links: Links, type_name: str, part: TypeResult, merits: Floats, is_open: Mask, n_wanted: int) -> Integers:
    """Take the best, mark down those whose labels would spread to the same places, and repeat."""
    members = np.flatnonzero(is_open)
    members = members[largest(merits[members], _N_CANDIDATES)]
    rows, rng = links.network.rows[type_name].start + members, np.random.default_rng(0)
    shape = links.network.n_objects, _PROBES_AT_ONCE
    sketch = np.hstack([_diffused(links, rng.standard_normal(shape))[rows] for _ in range(_N_PROBES // shape[1])])
    sketch = ratio(sketch, np.linalg.norm(sketch, axis=1, keepdims=True))
    left, chosen, labels = merits[members], [], part.labels[members]
    counts = np.bincount(part.labels[part.statuses == Status.KNOWN] + 1, minlength=part.confidences.shape[1] + 1) + 1.0
    for _ in range(min(n_wanted, len(members))):
        chosen.append(best := int((left / counts[labels + 1] ** P["cls"]).argmax()))
        left *= np.maximum(1 - np.maximum(sketch @ sketch[best], 0) ** 2, 1e-3) ** P["div"]
        counts[labels[best] + 1] += 1
        left[chosen] = -1
    return members[chosen]


def _delegates(links: Links, type_name: str, is_unreached: Mask, is_open: Mask) -> tuple[Integers, Floats]:
    """The best-linked open object of each unreached component, and the component's objects of the type."""
    members = np.flatnonzero(is_unreached & is_open)
    if not len(members):
        return members, np.zeros(0)
    components = Graph.of(links.source).components[links.network.rows[type_name]]
    degrees = sum((side.root_degrees[members] for side in links.sides_of(type_name)), np.zeros(len(members)))
    members = members[np.argsort(-degrees, kind="stable")]
    members = members[np.sort(np.unique(components[members], return_index=True)[1])]
    sizes = np.bincount(components)[components[members]].astype(np.float64)
    order = np.argsort(-sizes, kind="stable")
    return members[order], sizes[order]
