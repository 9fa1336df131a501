"""What is worked out when a run is stored, so that top lists, summaries and predictions are only look-ups.

These tables are part of the storage format:

- ``top/{type}``: the most typical objects, from each class in turn: ``object``, ``label`` and ``typicality``.
- ``classes``: for each ``type`` and class, the ``histogram`` of confidences and the decision's ``factor``; for
  ``auto`` also its ``scale``, its ``mixing`` row and the type's ``contrast``.
- ``objects/{type}``, for GNetMine and ``auto``: each object's ``root_degree/{relation}``; for ``auto`` also its
  ``source_class``, ``source`` and ``echo``.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hinlabel.insights.weights import links_of
from hinlabel.methods.options import ClassifierOptions, PoissonOptions, WeightedOptions
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core import Classification, Network, Status, TypeResult
from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.caching import cached_property
from hinlabel_core.graph import Graph
from hinlabel_core.insights import predictions
from hinlabel_core.insights.links import Links
from hinlabel_core.insights.spreading import Scaling, Sources
from hinlabel_core.insights.typical import most_typical, typicalities
from hinlabel_core.methods.auto import AutoClassification
from hinlabel_core.methods.auto.model import Model
from hinlabel_core.team import Team

N_TOP_PER_CLASS = 100
N_BINS = 20


@dataclass(frozen=True, eq=False)
class Digest:
    source: Network | Graph
    options: ClassifierOptions
    snapshot: Snapshot
    result: Classification

    def tables(self) -> dict[str, pl.DataFrame]:
        """A few passes over the links and over the results. Of a team, the first member has the small tables."""
        types = self.result.types
        labels = {name: part.labels for name, part in types.items()}
        typicality = typicalities(self._links, labels, len(self.snapshot.classes))
        tables = {f"top/{name}": self._top(name, typicality[name]) for name in types}
        tables["classes"] = pl.concat(map(self._classes, types), how="diagonal").with_row_index("key")
        if self._team.index > 0:
            tables = {}
        if isinstance(self.options, WeightedOptions):
            sources = Sources.of(self._model) if self._model else None
            tables |= {f"objects/{name}": self._objects(name, sources) for name in types}
        return tables

    @property
    def _team(self) -> Team:
        return self.snapshot.network.team

    @cached_property
    def _links(self) -> Links:
        learned = self.result.settings.relation_weights if isinstance(self.result, AutoClassification) else None
        return links_of(self.source, self.options, learned)

    @property
    def _model(self) -> Model | None:
        return self.result.model if isinstance(self.result, AutoClassification) else None

    def _top(self, type_name: str, typicality: Floats) -> pl.DataFrame:
        labels = self.result[type_name].labels
        members = np.sort(most_typical(typicality, labels, N_TOP_PER_CLASS))
        columns: dict[str, Any] = {"object": self.snapshot.keys[type_name], "label": labels, "typicality": typicality}
        columns = {name: self._team.joined(column[members]) for name, column in columns.items()}
        members = most_typical(columns["typicality"], columns["label"], N_TOP_PER_CLASS)
        return pl.DataFrame({name: column[members] for name, column in columns.items()}).with_row_index("key")

    def _classes(self, type_name: str) -> pl.DataFrame:
        histogram = pl.Series(self._team.total(_histogram(self.result[type_name])))
        table = pl.DataFrame({"histogram": histogram, "factor": self._factors(type_name)})
        if self._model:
            index = list(self.result.types).index(type_name)
            table = table.with_columns(scale=self._model.factors[index], contrast=self._model.contrasts[index])
            if type_name in self._model.mixings:
                table = table.with_columns(mixing=pl.Series(self._model.mixings[type_name].tolist()))
        return table.with_columns(type=pl.lit(type_name))

    def _factors(self, type_name: str) -> Floats:
        if self.result.decision == "argmax":
            return np.ones(len(self.snapshot.classes))
        members = predictions.sample(self.result[type_name])
        part = TypeResult(*(self._team.joined(column[members]) for column in vars(self.result[type_name]).values()))
        if self._model and isinstance(self.result, AutoClassification):
            contrast = self._model.contrasts[list(self.result.types).index(type_name)]
            return predictions.calibrated_factors(part, contrast, self.result.settings.calibration)
        if isinstance(self.options, PoissonOptions):
            return predictions.softmax_factors(part, self._softmax_scales[type_name][members])
        return predictions.decision_factors(part)

    @cached_property
    def _softmax_scales(self) -> Mapping[str, Floats]:
        graph, scores = Graph.of(self.source), np.vstack([part.scores for part in self.result.types.values()])
        return graph.network.split(predictions.softmax_scales(graph, scores))

    def _objects(self, type_name: str, sources: Sources | None) -> pl.DataFrame:
        degrees = {f"root_degree/{side.relation}": side.root_degrees for side in self._links.sides_of(type_name)}
        table, rows = pl.DataFrame({"key": self.snapshot.keys[type_name], **degrees}), self._links.network.rows
        if sources is None:
            return table
        own = sources[rows[type_name]]
        return table.with_columns(source_class=own.classes.astype(np.int16), source=own.values, echo=own.echoes)


def stored_scaling(classes: pl.DataFrame) -> Scaling:
    """From one type's rows of ``classes``."""
    if "scale" not in classes.columns:
        return Scaling(np.ones(len(classes)))
    has_mixing = "mixing" in classes.columns and not classes["mixing"].has_nulls()
    return Scaling(classes["scale"].to_numpy(), np.array(classes["mixing"].to_list()) if has_mixing else None)


def stored_sources(objects: pl.DataFrame) -> Sources | None:
    """From rows of ``objects``. Only ``auto`` stores them."""
    if "source" not in objects.columns:
        return None
    return Sources(objects["source_class"].to_numpy(), objects["source"].to_numpy(), objects["echo"].to_numpy())


def _histogram(part: TypeResult) -> Integers:
    members, n_classes = np.flatnonzero(part.statuses == Status.PREDICTED), part.scores.shape[1]
    labels = part.labels[members]
    bins = np.minimum((part.confidences[members, labels] * N_BINS).astype(np.intp), N_BINS - 1)
    return np.bincount(labels * N_BINS + bins, minlength=n_classes * N_BINS).reshape(n_classes, N_BINS)
