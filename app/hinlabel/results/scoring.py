"""Scores a stored result against true labels."""

import polars as pl

from hinlabel.errors import InvalidRequestError
from hinlabel.methods.diagnostics import STATUSES
from hinlabel.methods.dispatch import core_errors
from hinlabel.methods.evaluation import name_classes
from hinlabel.networks.keys import find_keys
from hinlabel.networks.snapshot import class_numbers
from hinlabel.results.schemas import TruthEvaluation
from hinlabel.results.service import Result
from hinlabel.results.tables import result_sheet
from hinlabel_core import NO_LABEL
from hinlabel_core.evaluation import score


def score_result(result: Result, type_name: str, truth: pl.DataFrame) -> TruthEvaluation:
    """Objects whose label the run was given are left out. One that it did not have, or gave no class, is wrong."""
    result.require_type(type_name)
    result.require_classifier()
    truth = truth.drop_nulls("label").unique("id", maintain_order=True).select("id", true="label")
    truth = truth.with_columns(key=find_keys(result.data, type_name, truth["id"]))
    stored = truth.drop_nulls("key")
    if stored.is_empty():
        raise InvalidRequestError(
            f"No labelled id of this file is a {type_name} of run {result.run.id}. Check the type."
        )
    found = result.data.sheets.find(result_sheet(result.run_id, type_name), stored["key"])
    rows = pl.concat(
        [stored.hstack(found["label", "status", "confidence"]), truth.filter(truth["key"].is_null())], how="diagonal"
    )
    scored = rows.filter(pl.col("status").ne_missing(STATUSES.index("known")))
    classes = [*result.classes, *sorted(set(scored["true"].unique()) - set(result.classes))]
    with core_errors():
        evaluation = score(
            {type_name: scored["label"].fill_null(NO_LABEL).to_numpy()},
            {type_name: scored["confidence"].fill_null(0).to_numpy()},
            {type_name: class_numbers(scored["true"], classes)},
            n_classes=len(classes),
        )
    counts = {"n_known": len(rows) - len(scored), "n_missing": len(truth) - len(stored)}
    return TruthEvaluation(**dict(name_classes(evaluation, classes)), **counts)
