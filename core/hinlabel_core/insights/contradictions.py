"""The known labels that the rest of the network speaks against."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.classification import Classification, Status
from hinlabel_core.folds import assign_folds, fingerprints
from hinlabel_core.network import NO_LABEL, Labels, Network

_N_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Contradictions:
    """For one type, the strongest first."""

    members: Integers
    labels: Integers
    """The class that each gets when its own label is hidden."""
    confidences: Floats


def contradictions(
    classify: Callable[[Labels], Classification], network: Network, labels: Labels
) -> dict[str, Contradictions]:
    """Hide each fifth of the known labels in turn, and keep those whose object then gets another class.

    They are ordered by that class's lead in confidence over the known one. A class's only label is never hidden,
    as nothing else could speak for it. Costs five calls of ``classify``.
    """
    known = network.stack_labels(labels)
    folds = assign_folds(network, known, fingerprints(network, known != NO_LABEL), _N_FOLDS)
    rivals, confidences, leads = np.full(len(known), NO_LABEL), np.zeros(len(known)), np.zeros(len(known))
    for fold in range(folds.max() + 1):
        visible = network.split(np.where(folds == fold, NO_LABEL, known))
        result = classify({name: visible[name] for name in labels})
        for name in labels:
            part, rows = result[name], network.rows[name]
            is_against = (folds[rows] == fold) & (part.statuses == Status.PREDICTED) & (part.labels != known[rows])
            members = np.flatnonzero(is_against)
            places = rows.start + members
            rivals[places], confidences[places] = part.labels[members], part.confidences[members, part.labels[members]]
            leads[places] = confidences[places] - part.confidences[members, known[places]]
    found = {}
    for name, rows in network.rows.items():
        members = np.flatnonzero(rivals[rows] != NO_LABEL)
        members = members[np.argsort(-leads[rows][members], kind="stable")]
        found[name] = Contradictions(members, rivals[rows][members], confidences[rows][members])
    return found
