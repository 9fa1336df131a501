"""Reads the real labelled networks that lie beside the checkout, as core objects."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import coo_array

from hinlabel_core import NO_LABEL, Network, Relation

DATA = Path(os.environ.get("HINLABEL_SHARED", Path(__file__).parents[2] / "shared")) / "data"


@dataclass(frozen=True, eq=False)
class Task:
    """One network, the type to classify, and several draws of known labels."""

    name: str
    network: Network
    type_name: str
    draws: list[np.ndarray]
    truth: np.ndarray
    is_test: np.ndarray
    ids: dict[str, pl.Series]

    def accuracy(self, labels: np.ndarray, known: np.ndarray) -> float:
        """The percentage of scored objects that are right. An object with no class counts as wrong."""
        scored = self.is_test & (known == NO_LABEL)
        return 100 * float(np.mean(labels[scored] == self.truth[scored]))


def task_specs() -> dict[str, dict]:
    return {spec["task"]: spec for spec in json.loads((DATA / "tasks.json").read_text())}


def load_task(name: str) -> Task:
    spec = task_specs()[name]

    def read(path: str) -> pl.DataFrame:
        return pl.read_csv(DATA / spec["folder"] / path, infer_schema=False)

    links = {Path(path).stem: read(path) for path in spec["relations"]}
    truth = read(spec["truth"])
    mentions = {spec["type"]: [truth["id"]]}
    for relation, table in links.items():
        for type_name, column in zip(relation.split("-"), table, strict=True):
            mentions.setdefault(type_name, []).append(column)
    ids = {type_name: pl.concat(parts).unique(maintain_order=True) for type_name, parts in mentions.items()}
    classes = truth["label"].unique().sort()

    def relation_of(relation: str) -> Relation:
        ends = relation.split("-")
        coordinates = tuple(_positions(column, ids[end]) for end, column in zip(ends, links[relation], strict=True))
        weights = coo_array((np.ones(len(coordinates[0])), coordinates), [len(ids[end]) for end in ends]).tocsr()
        return Relation(*ends, weights.maximum(weights.T) if ends[0] == ends[1] else weights)

    def labels_of(table: pl.DataFrame) -> np.ndarray:
        labels = np.full(len(ids[spec["type"]]), NO_LABEL, dtype=np.int32)
        labels[_positions(table["id"], ids[spec["type"]])] = _positions(table["label"], classes)
        return labels

    network = Network({name: len(column) for name, column in ids.items()}, {name: relation_of(name) for name in links})
    is_test = ids[spec["type"]].is_in((read(spec["test"]) if spec["test"] else truth)["id"].implode()).to_numpy()
    draws = [labels_of(read(path)) for path in spec["known"]]
    return Task(name, network, spec["type"], draws, labels_of(truth), is_test, ids)


def _positions(values: pl.Series, among: pl.Series) -> np.ndarray:
    return values.cast(pl.Enum(among)).to_physical().to_numpy().astype(np.int32)
