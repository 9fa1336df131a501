"""Puts names to the core's evaluation figures."""

from dataclasses import asdict
from typing import Any

from hinlabel.methods.diagnostics import Evaluation
from hinlabel_core import evaluation as core


def name_classes(evaluation: core.Evaluation, classes: list[str]) -> Evaluation:
    def named(figures: dict[str, Any]) -> dict[str, Any]:
        return figures | {"by_class": dict(zip(classes, figures["by_class"], strict=False))}

    whole = asdict(evaluation)
    return Evaluation.model_validate(
        named(whole) | {"by_type": {t: named(part) for t, part in whole["by_type"].items()}}
    )
