"""What all classifiers share: their checks, their call, and the tables and diagnostics of their results."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import numpy as np
import polars as pl

from hinlabel.errors import InvalidRequestError, NoLabelsError, require_names
from hinlabel.insights.digest import Digest
from hinlabel.methods.advice import label_warnings
from hinlabel.methods.diagnostics import STATUSES, Diagnostics, TypeCounts
from hinlabel.methods.evaluation import name_classes
from hinlabel.methods.options import ClassifierOptions
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.matrices import Keys
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core import NO_LABEL, Classification, Network, Status, TypeResult
from hinlabel_core.decision import Rule
from hinlabel_core.evaluation import cross_validate
from hinlabel_core.graph import Graph
from hinlabel_core.team import Team

_Result = TypeVar("_Result", bound=Classification)

Classifier = Callable[..., _Result]
"""A method of the core with its network bound: it takes the labels, and the options that all classifiers have."""


def require_labels(catalog: Catalog, types: Iterable[str]) -> None:
    if not catalog.classes:
        raise NoLabelsError("No object has a known label, so there is nothing to spread. Add at least one label.")
    if not any(catalog.types[name].class_counts for name in types):
        raise NoLabelsError(
            f"No object of {', '.join(map(repr, types))} has a known label. "
            "Label at least one, or choose relations that reach a labelled type."
        )


def check_classifier(options: ClassifierOptions, catalog: Catalog, types: Iterable[str]) -> None:
    """Check the options that all classifiers share, for a run on the given types."""
    require_labels(catalog, types)
    classes = catalog.classes
    if options.priors is not None:
        require_names(options.priors, classes, "class")
        if missing := [name for name in catalog.classes_of(types) if name not in options.priors]:
            raise InvalidRequestError(f"The priors leave out {', '.join(map(repr, missing))}. Give one for each class.")
        Rule.checked(options.decision, list(options.priors.values()), n_classes=len(options.priors))


def classify(
    classifier: Classifier[_Result],
    source: Network | Graph,
    options: ClassifierOptions,
    snapshot: Snapshot,
    stages: Stages,
) -> tuple[Outcome, _Result]:
    """Apply a classifier that is bound to the given network or graph."""
    network = source.network if isinstance(source, Graph) else source
    call = partial(classifier, **shared_options(options, snapshot.classes))
    solved = 0.1 + 0.75 / (1 + (options.folds or 0))
    with stages.timed("solve", 0.1, solved) as progress:
        result = call(snapshot.labels, progress=progress)
    diagnostics = Diagnostics(
        iterations=result.n_iterations,
        residual=result.residual,
        decision=result.decision,
        classes=snapshot.classes,
        types={name: _count(part, snapshot.classes, network.team) for name, part in result.types.items()},
        energy=result.figures.get("energy"),
        time=result.figures.get("time"),
    )
    if options.folds:
        with stages.timed("evaluate", solved, 0.85) as progress:
            evaluation = cross_validate(call, network, snapshot.labels, n_folds=options.folds, progress=progress)
        diagnostics.evaluation = name_classes(evaluation, snapshot.classes)
    tables = {name: result_table(snapshot.keys[name], part) for name, part in result.types.items()}
    warnings = [*result.warnings, *label_warnings(snapshot, diagnostics)]
    return Outcome(tables, diagnostics, warnings, Digest(source, options, snapshot, result).tables), result


def shared_options(options: ClassifierOptions, classes: list[str]) -> dict[str, Any]:
    """The arguments that every classifier of the core takes."""
    priors = None if options.priors is None else [options.priors[name] for name in classes]
    return {"priors": priors, **options.model_dump(include={"solver", "tolerance", "decision"})}


def result_table(keys: Keys, result: TypeResult) -> pl.DataFrame:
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


def _count(result: TypeResult, classes: list[str], team: Team) -> TypeCounts:
    by_class = team.total(np.bincount(result.labels - NO_LABEL, minlength=len(classes) + 1))[1:]
    by_status = team.total(np.bincount(result.statuses, minlength=len(STATUSES)))
    return TypeCounts(
        classes=dict(zip(classes, by_class.tolist(), strict=True)),
        statuses=dict(zip(STATUSES, by_status.tolist(), strict=True)),
    )
