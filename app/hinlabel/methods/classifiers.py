"""What all classifiers share: their checks, their call, and the tables and diagnostics of their results."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from hinlabel.errors import InvalidRequestError, NoLabelsError, require_names
from hinlabel.methods.advice import label_warnings
from hinlabel.methods.options import ClassifierOptions
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.snapshot import Keys, Snapshot
from hinlabel.runs.schemas import STATUSES, Diagnostics, TypeCounts
from hinlabel_core import NO_LABEL, Classification, Status, TypeResult
from hinlabel_core.decision import Rule

Classifier = Callable[..., Classification]
"""A method of the core with its network bound: it takes the labels, and the options that all classifiers have."""


def check_classifier(options: ClassifierOptions, catalog: Catalog) -> None:
    classes = catalog.classes
    if not classes:
        raise NoLabelsError("No object has a known label, so there is nothing to spread. Add at least one label.")
    if options.priors is not None:
        require_names(options.priors, classes, "class")
        if missing := [name for name in classes if name not in options.priors]:
            raise InvalidRequestError(f"The priors leave out {', '.join(map(repr, missing))}. Give one for each class.")
    Rule.checked(options.decision, _priors(options, classes), n_classes=len(classes))


def classify(classifier: Classifier, options: ClassifierOptions, snapshot: Snapshot, stages: Stages) -> Outcome:
    shared: dict[str, Any] = options.model_dump(include={"solver", "tolerance", "decision"})
    with stages.timed("solve", 0.1, 0.85) as progress:
        result = classifier(snapshot.labels, priors=_priors(options, snapshot.classes), progress=progress, **shared)
    diagnostics = Diagnostics(
        iterations=result.n_iterations,
        residual=result.residual,
        decision=result.decision,
        classes=snapshot.classes,
        types={name: _count(part, snapshot.classes) for name, part in result.types.items()},
    )
    tables = {name: _table(snapshot.keys[name], part) for name, part in result.types.items()}
    return Outcome(tables, diagnostics, [*result.warnings, *label_warnings(snapshot, diagnostics)])


def _priors(options: ClassifierOptions, classes: list[str]) -> list[float] | None:
    return None if options.priors is None else [options.priors[name] for name in classes]


def _table(keys: Keys, result: TypeResult) -> pl.DataFrame:
    """An object's confidence is that of its label; for a tied object, that of the classes that tie."""
    confidence = result.confidences[np.arange(len(keys)), result.labels]
    is_tied = result.statuses == Status.TIED
    confidence[is_tied] = result.confidences[is_tied].max(axis=1)
    width = pl.Array(pl.Float64, result.scores.shape[1])
    return pl.DataFrame(
        {
            "key": keys,
            "label": pl.Series(result.labels, dtype=pl.Int16).replace(NO_LABEL, None),
            "status": result.statuses,
            "confidence": pl.Series(confidence).set(pl.Series(result.statuses == Status.UNREACHED), None),
            "confidences": pl.Series(result.confidences, dtype=width),
            "scores": pl.Series(result.scores, dtype=width),
        }
    )


def _count(result: TypeResult, classes: list[str]) -> TypeCounts:
    by_class = np.bincount(result.labels[result.labels != NO_LABEL], minlength=len(classes))
    by_status = np.bincount(result.statuses, minlength=len(STATUSES))
    return TypeCounts(
        classes=dict(zip(classes, by_class.tolist(), strict=True)),
        statuses=dict(zip(STATUSES, by_status.tolist(), strict=True)),
    )
