"""The entry point: tune, train, decide, and say how far to trust the result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from hinlabel_core.arrays import Integers
from hinlabel_core.calibration import Calibration
from hinlabel_core.classification import Classification, Status, TypeResult
from hinlabel_core.decision import Decision, Rule, decide
from hinlabel_core.evaluation import Accuracy
from hinlabel_core.methods.auto.model import Model, train
from hinlabel_core.methods.auto.scores import log_odds, share_power
from hinlabel_core.methods.auto.settings import Settings
from hinlabel_core.methods.auto.tuning import tune
from hinlabel_core.methods.auto.weights import Weighting
from hinlabel_core.methods.gnetmine import Weights
from hinlabel_core.network import NO_LABEL, Labels, Network
from hinlabel_core.options import Solver, require_choice, require_tolerance
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.threads import over_rows


@dataclass(frozen=True, eq=False, kw_only=True)
class AutoClassification(Classification):
    """A classification with calibrated confidences, and what was learned on the way."""

    settings: Settings
    """As used. Pass them to a later call to skip the tuning."""
    accuracy: Accuracy
    """The estimate for the unlabelled objects of the types that have labels; an object with no class is wrong."""
    steps: tuple[str, ...]
    """Among ``relation_screening``, ``weight_learning``, ``self_training``, ``class_mixing`` and ``calibration``."""
    model: Model
    """What made the scores."""


def auto(
    network: Network,
    labels: Labels,
    *,
    relation_weights: Weights | None = None,
    label_weights: Weights | None = None,
    settings: Settings | None = None,
    solver: Solver = "iterative",
    tolerance: float = 1e-6,
    decision: Decision = "auto",
    priors: ArrayLike | None = None,
    progress: Progress = silent,
) -> AutoClassification:
    """Classify every object of a network, with settings found from its links and known labels.

    The scores are GNetMine's, from sources that include confident guesses, scaled so that uneven labels do no harm.
    Relations that are noise are muted; the weights, the rounds of guessing and the confidences are fitted on hidden
    folds of the labels. Weights that are given, for all names or some, are held fixed. ``settings`` from an earlier
    call replace the tuning; a relation or type that they lack gets a weight like the others.

    ``solver`` and ``tolerance`` apply to the last solve. The decision ``auto`` is ``argmax``, since the scores are
    balanced already, and ``priors`` act on the log-odds.
    O(links x classes x relations), however many labels there are.
    """
    all_known = network.stack_labels(labels)
    rule = Rule.checked(decision, priors, n_classes=network.count_classes(all_known))
    require_choice("solver", solver, Solver)
    require_tolerance(tolerance)
    given = Weighting.given(network, relation_weights, label_weights)
    # Labels that no link carries, and classes with no other label, would count as rivals. They wait until the end.
    fixed = Weighting({**(settings.relation_weights if settings else {}), **given.relations}, {})
    network = network.keeping(network.relations)  # with sums of its own
    known = np.where(_without_zeros(network, fixed).is_linked, all_known, NO_LABEL)
    known = known if network.team.any(known != NO_LABEL) else all_known
    waiting = np.where(known == NO_LABEL, all_known, NO_LABEL)
    classes = np.flatnonzero(network.count_labels(known).sum(axis=0))
    known = np.where(known == NO_LABEL, NO_LABEL, np.searchsorted(classes, known)).astype(np.int32)

    learned = settings or tune(_without_zeros(network, given), known, given, stage(progress, 0, 0.7))
    weights = Weighting({**learned.relation_weights, **given.relations}, {**learned.label_weights, **given.labels})
    weights, even = weights.completed(network), given.completed(network)
    used = replace(learned, relation_weights=weights.relations, label_weights=weights.labels)
    network = _without_zeros(network, weights)
    training = stage(progress, 0.7, 0.95)
    model, estimate = train(network, known, used, solver=solver, tolerance=tolerance, progress=training)
    plain = decide(network, known, estimate, _adapted(rule, classes, model, known))

    parts = zip(plain.types.items(), model.contrasts, strict=True)
    types = {name: _calibrated(part, contrast, learned.calibration) for (name, part), contrast in parts}
    ran = {
        "relation_screening": settings is None and bool(used.relation_worths),
        "weight_learning": settings is None and weights != even,
        "self_training": used.n_rounds > 0,
        "class_mixing": bool(model.mixings),
        "calibration": settings is None and used.accuracy is not None,
    }
    for part, own in zip(types.values(), network.split(waiting).values(), strict=True):
        part.statuses[own != NO_LABEL] = Status.KNOWN
    model = model.widened(classes, waiting, rule.n_classes)
    full = {name: _completed(part, name, classes, model, waiting) for name, part in types.items()}
    return AutoClassification(
        **vars(replace(plain, types=full, warnings=_warnings(settings, used, network, known))),
        settings=used,
        model=model,
        accuracy=_accuracy(network, types, known, used.accuracy),
        steps=tuple(step for step, did_run in ran.items() if did_run),
    )


def _without_zeros(network: Network, weights: Weighting) -> Network:
    if 0 not in weights.relations.values():
        return network
    return network.keeping([name for name in network.relations if weights.relations.get(name) != 0])


def _adapted(rule: Rule, classes: Integers, model: Model, known: Integers) -> Rule:
    """Scores that have spread far differ little between classes, so priors at full strength would decide alone."""
    has_labels = model.network.count_labels(known).any(axis=1)
    power = share_power(model.contrasts[has_labels], len(classes)).mean()
    return Rule("argmax" if rule.decision == "auto" else rule.decision, rule.priors[classes] ** power)


def _calibrated(part: TypeResult, contrast: float, calibration: Calibration) -> TypeResult:
    """Replace the scores' shares by probabilities, which keep their order. A known object is sure of its label."""
    confidences, n_classes = np.empty_like(part.confidences), part.confidences.shape[1]

    def fill(rows: slice) -> None:
        evidence = part.scores[rows] @ np.full(n_classes, 1 / n_classes)
        odds, _ = log_odds(part.confidences[rows], np.array([contrast]))
        confidences[rows] = calibration.confidences(odds, evidence)

    over_rows(fill, len(confidences))
    is_known = part.statuses == Status.KNOWN
    confidences[is_known | (part.statuses == Status.UNREACHED)] = 0
    confidences[is_known, part.labels[is_known]] = 1
    return replace(part, confidences=confidences)


def _completed(part: TypeResult, type_name: str, classes: Integers, model: Model, waiting: Integers) -> TypeResult:
    """Put back the classes and the labels that were left out."""
    rows, n_classes = model.network.rows[type_name], model.factors.shape[1]
    objects = np.flatnonzero(waiting[rows] != NO_LABEL)
    if len(classes) == n_classes and len(objects) == 0:
        return part
    scores, confidences = np.zeros((2, len(part.labels), n_classes))
    scores[:, classes], confidences[:, classes] = part.scores, part.confidences
    labels = np.where(part.labels == NO_LABEL, waiting[rows], classes[part.labels])
    own = model.sources[rows][objects] * model.factors[list(model.network.sizes).index(type_name)]
    scores[objects] = np.maximum(own @ model.mixings[type_name], 0) if type_name in model.mixings else own
    confidences[objects, labels[objects]] = 1
    return TypeResult(scores, confidences, labels, part.statuses)


def _accuracy(network: Network, types: Mapping[str, TypeResult], known: Integers, hidden: Accuracy | None) -> Accuracy:
    """Carry the accuracy on hidden labels over to the unlabelled objects of the labelled types.

    It says nothing of a class with one label, which was never hidden. The objects given such a class count with
    their own confidences, and widen the interval by their whole share.
    """
    team, class_sizes = network.team, network.count_labels(known).sum(axis=0)
    parts = [part for part in types.values() if team.any(part.statuses == Status.KNOWN)]
    n_unlabelled = team.total(sum(int((part.statuses != Status.KNOWN).sum()) for part in parts))
    if n_unlabelled == 0:
        return hidden or Accuracy(1 / len(class_sizes), 0.0, 1.0, 0)
    is_tested, sums = (class_sizes > 1) & (hidden is not None), np.zeros(3)
    for part in parts:
        objects = np.flatnonzero(part.statuses == Status.PREDICTED)
        others = objects[~is_tested[part.labels[objects]]]
        sums += len(objects) - len(others), len(others), part.confidences[others, part.labels[others]].sum()
    tested, untested, expected = (team.total(sums) / n_unlabelled).tolist()
    hidden = hidden or Accuracy(0.0, 0.0, 0.0, 0)
    high = min(tested * hidden.high + untested, 1.0)
    return Accuracy(min(tested * hidden.value + expected, high), min(tested * hidden.low, high), high, hidden.n_objects)


def _warnings(given: Settings | None, used: Settings, network: Network, known: Integers) -> tuple[str, ...]:
    sizes = network.n_links, int(network.count_labels(known).sum())
    if given is None or (given == used and (given.n_links, given.n_labels) == sizes):
        return ()
    return (
        f"The settings, the calibration and the accuracy estimate come from a run on {given.n_links:,} links and "
        f"{given.n_labels:,} labels, and the input has changed since. Run without them to measure afresh.",
    )
