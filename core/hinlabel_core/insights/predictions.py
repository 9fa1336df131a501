"""Scores objects that a run did not have, from the results of their neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.calibration import Calibration
from hinlabel_core.classification import Status, TypeResult
from hinlabel_core.graph import Graph
from hinlabel_core.insights.links import ratio
from hinlabel_core.methods.auto.scores import log_odds
from hinlabel_core.network import NO_LABEL

_N_SAMPLED = 2_000
_TIE = 1e-9
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Attachment:
    """The links of some new objects in one relation."""

    weights: csr_array
    """New objects x the stored objects at the other end."""
    factor: float
    values: Floats
    """Those stored objects x columns."""


def weighted_mean(attachments: Sequence[Attachment], shape: tuple[int, int]) -> Floats:
    """The mean of the neighbours' values, which is what the graph methods give an unlabelled object."""
    sums, degrees = np.zeros(shape), np.zeros((shape[0], 1))
    heaviest = max((each.weights.data.max(initial=_TINY) for each in attachments), default=1)
    for each in attachments:
        weights = each.weights / heaviest * each.factor
        sums += weights @ each.values
        degrees += weights.sum(axis=1)[:, None]
    return ratio(sums, degrees)


def normalized_sum(attachment: Attachment, root_degrees: Floats) -> Floats:
    """``factor D^-1/2 R D^-1/2 values``, with each neighbour's degree raised by its link to that one new object."""
    links = attachment.weights.tocoo()
    roots, own_roots = np.sqrt(links.data), np.zeros(links.shape[0])
    np.hypot.at(own_roots, links.row, roots)
    couplings = roots / own_roots[links.row] * roots / np.hypot(root_degrees[links.col], roots)
    return np.asarray(attachment.factor * csr_array((couplings, links.coords), links.shape) @ attachment.values)


def shares_of(values: Floats) -> Floats:
    values = np.maximum(values, 0)
    return ratio(values, values.sum(axis=1, keepdims=True))


def calibrated(shares: Floats, scores: Floats, contrast: float, calibration: Calibration) -> Floats:
    """``auto``'s confidences."""
    odds, _ = log_odds(shares, np.array([contrast]))
    return calibration.confidences(odds, scores.mean(axis=1)) * shares.any(axis=1, keepdims=True)


def decided(scores: Floats, confidences: Floats) -> TypeResult:
    """Label each row by its confidences. One with none is unreached."""
    top = confidences.max(axis=1, keepdims=True)
    is_tied = (confidences >= top * (1 - _TIE)).sum(axis=1) > 1
    statuses = np.select([top[:, 0] == 0, is_tied], [Status.UNREACHED, Status.TIED], Status.PREDICTED).astype(np.uint8)
    labels = np.where(statuses == Status.PREDICTED, confidences.argmax(axis=1), NO_LABEL)
    return TypeResult(scores, confidences, labels, statuses)


def decision_factors(part: TypeResult) -> Floats:
    """The decision's factor for each class, read back from a ``sample``'s ``confidences ∝ factors x scores``."""
    return _factors(part.confidences, part.scores)


def calibrated_factors(part: TypeResult, contrast: float, calibration: Calibration) -> Floats:
    """The same for ``auto``, whose calibration is undone first."""
    n_classes = part.scores.shape[1]
    scores, floor = part.scores, calibration.doubt / n_classes
    probes = np.tile(shares_of(1 + 1e-3 * np.eye(n_classes)[:1]), (len(scores), 1))
    probed = np.log(calibrated(probes, scores, contrast, calibration) - floor)
    slopes = ratio(probed[:, :1] - probed[:, -1:], probes[:, :1] - probes[:, -1:])
    odds = np.log(np.maximum(part.confidences - floor, _TINY))
    shares = ratio(odds - odds.mean(axis=1, keepdims=True), slopes) + 1 / n_classes
    is_legible = (part.confidences - floor).min(axis=1) > 1e-10
    return _factors(shares[is_legible], scores[is_legible])


def softmax_factors(part: TypeResult, scales: Floats) -> Floats:
    """The same for Poisson learning, whose ``confidences ∝ factors x exp(scores / scales)``."""
    odds = ratio(part.scores, scales[:, None])
    return _factors(part.confidences, np.exp(odds - odds.max(axis=1, keepdims=True)))


def softmax_scales(graph: Graph, scores: Floats) -> Floats:
    """Poisson learning's τ, for each object."""
    volumes = np.bincount(graph.components, graph.degrees).astype(np.float64)
    sums = np.bincount(graph.components, graph.degrees * scores.max(axis=1)).astype(np.float64)
    return ratio(sums, volumes)[graph.components]


def softmax_odds(weights: csr_array, factor: float, confidences: Floats, factors: Floats) -> Attachment:
    """Links to Poisson learning's log-odds, which are linear in its scores. An unreached neighbour has none."""
    odds = np.log(np.maximum(confidences, _TINY) / factors)
    return Attachment(csr_array(weights * confidences.any(axis=1)), factor, odds)


def softmax_mean(attachments: Sequence[Attachment], shape: tuple[int, int]) -> Floats:
    """The weighted mean of log-odds, as odds; zeros for an object with no link."""
    odds = weighted_mean(attachments, shape)
    is_linked = sum(each.weights.max(axis=1).toarray() for each in attachments) > np.zeros(shape[0])
    return np.asarray(np.exp(odds - odds.max(axis=1, keepdims=True)) * is_linked[:, None])


def sample(part: TypeResult) -> Integers:
    """Enough of the predicted objects to read the factors from."""
    members = np.flatnonzero(part.statuses == Status.PREDICTED)
    return members[:: 1 + len(members) // _N_SAMPLED]


def _factors(weighted: Floats, plain: Floats) -> Floats:
    """Fit ``log(weighted / plain) = a(class) + b(object)`` on the entries that are not small in their row."""
    is_used = (shares_of(weighted) > 1e-6) & (shares_of(plain) > 1e-6)
    logs = np.log(np.where(is_used, weighted, 1)) - np.log(np.where(is_used, plain, 1))
    means = shares_of(is_used.astype(np.float64))
    centred = (logs - (means * logs).sum(axis=1, keepdims=True)) * is_used
    normal = np.diag(is_used.sum(axis=0)) - means.T @ is_used
    return np.asarray(np.exp(np.linalg.lstsq(normal, centred.sum(axis=0), rcond=1e-10)[0]))
