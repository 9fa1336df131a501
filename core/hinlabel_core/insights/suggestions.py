"""The objects whose labels would help most."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.classification import Status, TypeResult
from hinlabel_core.graph import Graph
from hinlabel_core.insights.links import Links, ratio
from hinlabel_core.insights.typical import largest

_N_HOPS = 6
_N_PROBES, _PROBES_AT_ONCE = 64, 8
_POOL_SHARE, _POOL_RANGE = 0.1, (20, 2_000)
_N_DOUBTFUL = 10
_FIRST_UNREACHED = 4  # the largest unreached component comes no later than at this place, counted from 0

_Directions = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Suggestions:
    """The most useful first."""

    members: Integers
    worths: Floats
    """A rough guess at how many objects of the type each label would put right."""


def suggest(
    links: Links, results: Mapping[str, TypeResult], type_name: str, *, n_wanted: int, among: Mask | None = None
) -> Suggestions:
    """Choose unlabelled objects of a type, if need be only ``among`` some.

    A class is spread from the mean of its labels, so they should stand for all of it. The most doubtful objects
    are often odd ones with few links, whose labels mislead. So the class with the fewest labels gets the next
    turn, and takes the object that brings the mean of its labels nearest to that of the class (kernel herding: Chen,
    Welling and Smola, 2010). It chooses by turns among its best-linked objects, and among the few that are both well
    linked and doubtful. Each unreached component offers one object, which is worth the component's size.
    Six passes over the links with 64 columns.
    """
    part = results[type_name]
    is_open = (part.statuses != Status.KNOWN) & (True if among is None else among)
    is_unreached, doubts = part.statuses == Status.UNREACHED, _doubts(part)
    sizes = [ratio(side.root_degrees, side.root_degrees.mean(keepdims=True)) for side in links.sides_of(type_name)]
    degrees = sum(sizes, np.zeros(len(doubts)))
    turns = _herded(part, _directions(links, type_name), doubts, degrees, is_open & ~is_unreached)
    informative = np.fromiter(islice(turns, n_wanted), dtype=np.intp)
    # Errors fall about as the root of the number of labels.
    n_known = sum(np.count_nonzero(each.statuses == Status.KNOWN) for each in results.values())
    gains = doubts.sum() / (n_known + np.arange(1, len(informative) + 1)) / 2
    delegates, n_members = _delegates(links, type_name, degrees, is_open & is_unreached)
    if len(delegates) and len(gains) > _FIRST_UNREACHED:
        n_members[0] = max(n_members[0], gains[_FIRST_UNREACHED])
    members, worths = np.concatenate([delegates, informative]), np.concatenate([n_members, gains])
    order = largest(worths, n_wanted)
    return Suggestions(members[order], worths[order])


def _doubts(part: TypeResult) -> Floats:
    """From 0 to 1, by the rank of each object's lead over its second class; confidences need not be calibrated."""
    doubts = np.zeros(len(part.labels))
    members = np.flatnonzero(np.isin(part.statuses, (Status.PREDICTED, Status.TIED)))
    if len(members) and part.confidences.shape[1] > 1:
        best = np.partition(part.confidences[members], -2, axis=1)
        leads = best[:, -1] - best[:, -2]
        doubts[members] = 1 - np.searchsorted(np.sort(leads), leads) / len(leads)
    return doubts


def _directions(links: Links, type_name: str) -> _Directions:
    """Random signals after a few lazy hops, as unit rows. Two rows are alike where labels would spread alike."""
    rng, rows = np.random.default_rng(0), links.network.rows[type_name]
    directions = np.empty((rows.stop - rows.start, _N_PROBES), dtype=np.float32)
    for start in range(0, _N_PROBES, _PROBES_AT_ONCE):
        x = rng.standard_normal((links.network.n_objects, _PROBES_AT_ONCE))
        for _ in range(_N_HOPS):
            x = (x + 2 * links.smoothed(x)) / 3
        directions[:, start : start + _PROBES_AT_ONCE] = x[rows]
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), np.finfo(np.float32).tiny)
    return directions


@dataclass(eq=False)
class _Herd:
    """The state of the choice within one class."""

    central: Integers
    """The best-linked candidates first. Only the first ``n_pooled`` are looked at."""
    doubtful: Integers
    """The candidates with the most links times doubt first."""
    n_pooled: int
    mean: Floats
    n_labels: int
    label_sum: Floats

    def take(self, directions: _Directions) -> int:
        self.n_labels += 1
        lack = self.n_labels * self.mean - self.label_sum
        pool = (
            self.doubtful[:_N_DOUBTFUL] if self.n_labels % 2 and len(self.doubtful) else self.central[: self.n_pooled]
        )
        member = int(pool[(directions[pool] @ lack).argmax()])
        self.central, self.doubtful = self.central[self.central != member], self.doubtful[self.doubtful != member]
        self.label_sum += directions[member]
        return member


def _herded(part: TypeResult, directions: _Directions, doubts: Floats, degrees: Floats, is_open: Mask) -> Iterator[int]:
    groups, herds = np.where(part.statuses == Status.TIED, part.confidences.argmax(axis=1), part.labels), []
    for label in np.unique(groups[is_open]):
        members = np.flatnonzero(groups == label)
        waiting, known = members[is_open[members]], members[part.statuses[members] == Status.KNOWN]
        central, doubtful = (
            waiting[largest(merits, 2 * _POOL_RANGE[1])]
            for merits in (degrees[waiting], degrees[waiting] ** 2 * doubts[waiting])
        )
        n_pooled = int(np.clip(_POOL_SHARE * len(waiting), *_POOL_RANGE))
        mean, label_sum = directions[members].mean(axis=0), directions[known].sum(axis=0, dtype=np.float64)
        herds.append(_Herd(central, doubtful, n_pooled, mean, len(known), label_sum))
    while herds := [herd for herd in herds if len(herd.central)]:
        yield min(herds, key=lambda herd: herd.n_labels).take(directions)


def _delegates(links: Links, type_name: str, degrees: Floats, is_candidate: Mask) -> tuple[Integers, Floats]:
    """The best-linked candidate of each component, and its objects of the type; the largest first."""
    members = np.flatnonzero(is_candidate)
    if not len(members):
        return members, np.zeros(0)
    components = Graph.of(links.source).components[links.network.rows[type_name]]
    members = members[np.argsort(-degrees[members], kind="stable")]
    members = members[np.sort(np.unique(components[members], return_index=True)[1])]
    sizes = np.bincount(components)[components[members]].astype(np.float64)
    order = np.argsort(-sizes, kind="stable")
    return members[order], sizes[order]
