"""Scores predicted labels against true ones, and estimates any classifier's accuracy by cross-validation."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.classification import Classification, Status
from hinlabel_core.errors import InputError, TooCostlyError
from hinlabel_core.folds import NO_FOLD, assign_folds, fingerprints
from hinlabel_core.network import NO_LABEL, Labels, Network, require_known
from hinlabel_core.progress import Progress, silent

MAX_CLASSES = 5_000
"""The confusion matrix has a cell for each pair of classes."""

_Z_95 = 1.959963984540054
_N_CALIBRATION_BINS = 10
_N_COVERAGE_STEPS = 20


@dataclass(frozen=True)
class Accuracy:
    """A share of right labels, from 0 to 1, with a 95% interval and the number of objects that it rests on."""

    value: float
    low: float
    high: float
    n_objects: int

    @classmethod
    def of(cls, is_right: Mask, weights: Floats | None = None, *, inflation: float = 1) -> "Accuracy":
        """Wilson's interval, on Kish's effective number of objects where they are weighted. Needs one object.

        ``inflation`` multiplies the variance, for outcomes that are not independent.
        """
        weights = np.ones(len(is_right)) if weights is None else weights
        value = float(np.average(is_right, weights=weights))
        pull = inflation * _Z_95**2 * float(weights @ weights / weights.sum() ** 2)
        centre, reach = value + pull / 2, math.sqrt(pull * value * (1 - value) + pull**2 / 4)
        low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
        return cls(value, min(max(low, 0.0), value), max(min(high, 1.0), value), len(is_right))


@dataclass(frozen=True)
class ClassFigures:
    """A ratio with nothing below the line is 0."""

    precision: float
    recall: float
    f1: float
    n_true: int
    n_predicted: int


@dataclass(frozen=True)
class CoveragePoint:
    """What is left if only the labels with at least this confidence are kept."""

    min_confidence: float
    coverage: float
    accuracy: Accuracy


@dataclass(frozen=True)
class Figures:
    """How good a set of predictions is. It holds only plain numbers, so ``dataclasses.asdict`` makes it JSON."""

    accuracy: Accuracy
    macro_f1: float
    """The mean F1 of the classes that are true of, or predicted for, some scored object."""
    by_class: list[ClassFigures]
    confusion: list[list[int]]
    """A row for each true class; a column for each predicted class, and a last one for no class."""
    coverage: list[CoveragePoint]
    """From the most confident twentieth of the predictions down to all of them."""
    calibration_error: float | None
    """The mean gap between confidence and accuracy over ten bins of equal width; None with no prediction."""


@dataclass(frozen=True)
class Evaluation(Figures):
    """The figures over all scored objects, and for each type that has some."""

    by_type: dict[str, Figures]


def score(labels: Labels, confidence: Mapping[str, ArrayLike], truth: Labels, *, n_classes: int = 0) -> Evaluation:
    """Score predictions, given as arrays by type: each object's class, its confidence in it, and its true class.

    Only objects whose truth is not ``NO_LABEL`` are scored, so blank the ones that the classifier was given. An
    object with no class counts as wrong, and its confidence is not read. The tables have at least ``n_classes``
    classes. O(objects log objects + classes²).
    """
    require_known(truth, [name for name in labels if name in confidence], "type")
    parts = {name: _scored(name, labels[name], confidence[name], truth[name]) for name in truth}
    parts = {name: part for name, part in parts.items() if len(part[0])}
    if not parts:
        raise InputError("No object can be scored. Give the true class of at least one whose label was not known.")
    predicted, confidences, true = (np.concatenate(arrays) for arrays in zip(*parts.values(), strict=True))
    n_classes = max(n_classes, int(predicted.max()) + 1, int(true.max()) + 1)
    if n_classes > MAX_CLASSES:
        raise TooCostlyError(f"There are {n_classes:,} classes to score, and the limit is {MAX_CLASSES:,}.")
    by_type = {name: _figures(*part, n_classes) for name, part in parts.items()}
    whole = _figures(predicted, confidences, true, n_classes) if len(parts) > 1 else next(iter(by_type.values()))
    return Evaluation(**vars(whole), by_type=by_type)


def score_classification(result: Classification, truth: Labels) -> Evaluation:
    """Score a classifier's result on the objects that have a true class and whose label it was not given."""
    require_known(truth, result.types, "type")
    parts = {name: result[name] for name in truth}
    hidden = {
        name: np.where(part.statuses == Status.KNOWN, NO_LABEL, _classes("truth", name, truth[name], len(part.labels)))
        for name, part in parts.items()
    }
    confidence = {name: part.confidences.max(axis=1) for name, part in parts.items()}
    n_classes = max((part.confidences.shape[1] for part in parts.values()), default=0)
    return score({name: part.labels for name, part in parts.items()}, confidence, hidden, n_classes=n_classes)


def cross_validate(
    classify: Callable[[Labels], Classification],
    network: Network,
    labels: Labels,
    *,
    n_folds: int = 5,
    progress: Progress = silent,
) -> Evaluation:
    """Hide each fold of the known labels in turn, classify from the rest, and score the hidden ones together.

    The folds keep the classes' proportions and are the same on every call. A class's only label is never hidden,
    as no classifier could find it. Costs one call of ``classify`` a fold; whatever that tunes is tuned afresh.
    """
    if n_folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {n_folds}.")
    known = network.stack_labels(labels)
    folds = assign_folds(network, known, fingerprints(network, known != NO_LABEL), n_folds)
    n_used = int(network.team.highest(folds.max(initial=NO_FOLD))) + 1
    if n_used == 0:
        raise InputError("Cross-validation needs a class with two known labels. Add labels, then try again.")
    predicted, confidence = np.full(len(known), NO_LABEL), np.zeros(len(known))
    for fold in range(n_used):
        progress(fold / n_used)
        is_hidden = folds == fold
        visible = network.split(np.where(is_hidden, NO_LABEL, known))
        result = classify({name: visible[name] for name in labels})
        for name in labels:
            rows, hidden = network.rows[name], is_hidden[network.rows[name]]
            predicted[rows][hidden] = result[name].labels[hidden]
            confidence[rows][hidden] = result[name].confidences[hidden].max(axis=1)

    def of_hidden(values: NDArray[Any]) -> dict[str, NDArray[Any]]:
        return {name: network.team.joined(values[rows][folds[rows] != NO_FOLD]) for name, rows in network.rows.items()}

    return score(of_hidden(predicted), of_hidden(confidence), of_hidden(known), n_classes=network.count_classes(known))


def _classes(what: str, type_name: str, given: ArrayLike, n_objects: int) -> Integers:
    classes = np.asarray(given)
    if classes.shape != (n_objects,) or (n_objects and (classes.dtype.kind not in "iu" or classes.min() < NO_LABEL)):
        raise InputError(
            f"The {what} of {type_name!r} must be {n_objects} integers: class numbers from 0, or {NO_LABEL} for none."
        )
    return classes.astype(np.int64)


def _scored(
    type_name: str, labels: ArrayLike, confidence: ArrayLike, truth: ArrayLike
) -> tuple[Integers, Floats, Integers]:
    """Check one type's arrays, and keep the objects that have a true class."""
    predicted = _classes("labels", type_name, labels, np.size(labels))
    true, confidences = _classes("truth", type_name, truth, len(predicted)), np.asarray(confidence, dtype=np.float64)
    keep = true != NO_LABEL
    if (
        confidences.shape != true.shape
        or not (abs(confidences[keep & (predicted != NO_LABEL)] - 0.5) <= 0.500001).all()
    ):
        raise InputError(f"The confidence of {type_name!r} must be {len(true)} numbers from 0 to 1.")
    return predicted[keep], confidences[keep], true[keep]


def _figures(predicted: Integers, confidences: Floats, true: Integers, n_classes: int) -> Figures:
    has_class, is_right = predicted != NO_LABEL, predicted == true
    cells = true * (n_classes + 1) + np.where(has_class, predicted, n_classes)
    confusion = np.bincount(cells, minlength=n_classes * (n_classes + 1)).reshape(n_classes, -1)
    counts = confusion.diagonal().tolist(), confusion.sum(axis=1).tolist(), confusion.sum(axis=0)[:-1].tolist()
    by_class = list(map(_class_figures, *counts))
    return Figures(
        accuracy=Accuracy.of(is_right),
        macro_f1=float(np.mean([figures.f1 for figures in by_class if figures.n_true or figures.n_predicted])),
        by_class=by_class,
        confusion=confusion.tolist(),
        coverage=_coverage(confidences[has_class], is_right[has_class], len(true)) if has_class.any() else [],
        calibration_error=_calibration_error(confidences[has_class], is_right[has_class]) if has_class.any() else None,
    )


def _class_figures(n_right: int, n_true: int, n_predicted: int) -> ClassFigures:
    f1 = 2 * n_right / max(n_true + n_predicted, 1)
    return ClassFigures(n_right / max(n_predicted, 1), n_right / max(n_true, 1), f1, n_true, n_predicted)


def _coverage(confidences: Floats, is_right: Mask, n_scored: int) -> list[CoveragePoint]:
    steps = np.arange(_N_COVERAGE_STEPS) / _N_COVERAGE_STEPS
    points = []
    for threshold in np.unique(np.quantile(confidences, steps, method="lower"))[::-1]:
        kept = is_right[confidences >= threshold]
        points.append(CoveragePoint(float(threshold), len(kept) / n_scored, Accuracy.of(kept)))
    return points


def _calibration_error(confidences: Floats, is_right: Mask) -> float:
    bins = np.clip(np.ceil(confidences * _N_CALIBRATION_BINS).astype(np.int64) - 1, 0, _N_CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - is_right)).sum() / len(confidences))
