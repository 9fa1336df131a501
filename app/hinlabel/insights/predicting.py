"""Scores objects that are not stored, from the stored results of their neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from hinlabel.errors import InvalidRequestError, require_names
from hinlabel.insights.digest import stored_scaling, stored_sources
from hinlabel.insights.schemas import NewObject, Prediction
from hinlabel.insights.weights import relation_factors, whole_graph_name
from hinlabel.methods.classifiers import result_table
from hinlabel.methods.options import GraphOptions, MethodOptions, PoissonOptions, WeightedOptions, parse_options
from hinlabel.methods.points import stored_points
from hinlabel.networks.keys import find_keys
from hinlabel.networks.snapshot import Snapshot
from hinlabel.results.service import Result
from hinlabel.results.tables import digest_sheet, named_columns, result_sheet
from hinlabel.schemas import Page
from hinlabel_core import TypeResult
from hinlabel_core.arrays import Floats
from hinlabel_core.insights import newcomers, predictions
from hinlabel_core.insights.predictions import Attachment
from hinlabel_core.insights.spreading import pull
from hinlabel_core.methods.auto import Settings
from hinlabel_core.methods.gnetmine import fill_weights

_NEEDED = ("method", "relations", "relation_weights", "path", "graph")  # none is so large that a run abridges it


@dataclass(frozen=True, eq=False)
class _Links:
    """The new objects' links to stored ones, in one relation."""

    relation: str
    other_type: str
    keys: pl.Series
    weights: csr_array
    """New objects x those keys."""

    @classmethod
    def among(cls, relation: str, other_type: str, keys: pl.Series, weights: csr_array) -> "_Links":
        """Keep only the keys that have a link."""
        used = np.unique(weights.indices)
        return cls(relation, other_type, keys.gather(used), weights[:, used])


def predict(
    result: Result, type_name: str, objects: Sequence[NewObject], snapshot: Snapshot | None = None
) -> Page[Prediction]:
    """Each object is scored as if it alone were added. Only a path needs the run's network."""
    if not objects:
        return Page(items=[], next_cursor=None)
    options = parse_options({name: value for name, value in result.run.parameters.items() if name in _NEEDED})
    batch, n_unknown = _Batch(result, options, type_name, len(objects)), np.zeros(len(objects), dtype=int)
    links = list(_stored_links(batch, objects, n_unknown))
    if isinstance(options, GraphOptions) and options.graph:
        links = [_nearby(batch, objects)]
    elif isinstance(options, GraphOptions) and options.path and snapshot:
        links = list(_along(snapshot, options.path, type_name, links))
    table = result_table(np.arange(len(objects), dtype=np.uint32), batch.classify(links))
    rows = zip(objects, pl.DataFrame(named_columns(result.classes, table)).to_dicts(), n_unknown.tolist(), strict=True)
    return Page(
        items=[Prediction(id=o.id, name=None, n_unknown_links=n, **row) for o, row, n in rows], next_cursor=None
    )


@dataclass(frozen=True, eq=False)
class _Batch:
    result: Result
    options: MethodOptions
    type_name: str
    n_objects: int

    def classify(self, links: list[_Links]) -> TypeResult:
        links = [each for each in links if self._factor(each) > 0 and len(each.keys)]
        own = self._classes(self.type_name)
        if isinstance(self.options, WeightedOptions):
            scores = stored_scaling(own).applied(self._spread(links))
            evidence = scores
        else:
            scores, evidence = self._averaged(links)
        confidences = predictions.shares_of(evidence * own["factor"].to_numpy())
        if self.result.settings:
            calibration = Settings.from_data(self.result.settings).calibration
            confidences = predictions.calibrated(confidences, scores, own["contrast"][0], calibration)
        return predictions.decided(scores, confidences)

    def other_end(self, relation: str) -> str | None:
        entry = self.result.data.catalog.relations[relation]
        return {entry.source_type: entry.target_type, entry.target_type: entry.source_type}.get(self.type_name)

    def _spread(self, links: list[_Links]) -> Floats:
        """One step of GNetMine's equation."""
        result, total = self.result, np.zeros((self.n_objects, len(self.result.classes)))
        ends = {name: other for name in self._factors if (other := self.other_end(name))}
        pulls = {name: pull(self._factors[name], self.type_name, other) for name, other in ends.items()}
        given = result.settings.get("label_weights") or result.run.parameters["label_weights"]
        denominator = sum(pulls.values()) + fill_weights(given, result.types, "type")[self.type_name]
        for each in links:
            values = self._results(each)["scores"].to_numpy()
            stored = result.data.sheets.find(digest_sheet(result.run_id, f"objects/{each.other_type}"), each.keys)
            if sources := stored_sources(stored):
                values = sources.passed_on(values, stored_scaling(self._classes(each.other_type)))
            attachment = Attachment(each.weights, pulls[each.relation] / denominator, values)
            total += predictions.normalized_sum(attachment, stored[f"root_degree/{each.relation}"].to_numpy())
        return total

    def _averaged(self, links: list[_Links]) -> tuple[Floats, Floats]:
        """The mean scores, and what the decision makes of them before it applies its factors."""
        scores, odds, shape = [], [], (self.n_objects, len(self.result.classes))
        for each in links:
            stored, factor = self._results(each), self._factor(each)
            scores.append(Attachment(each.weights, factor, stored["scores"].to_numpy()))
            if isinstance(self.options, PoissonOptions):
                factors = self._classes(each.other_type)["factor"].to_numpy()
                odds.append(predictions.softmax_odds(each.weights, factor, stored["confidences"].to_numpy(), factors))
        means = predictions.weighted_mean(scores, shape)
        return means, predictions.softmax_mean(odds, shape) if odds else means

    def _factor(self, links: _Links) -> float:
        return 1 if whole_graph_name(self.options) else self._factors[links.relation]

    def _results(self, links: _Links) -> pl.DataFrame:
        return self.result.data.sheets.find(result_sheet(self.result.run_id, links.other_type), links.keys)

    def _classes(self, type_name: str) -> pl.DataFrame:
        return self._all_classes.slice(self._all_classes["type"].index_of(type_name) or 0, len(self.result.classes))

    @cached_property
    def _all_classes(self) -> pl.DataFrame:
        return self.result.digest("classes")

    @cached_property
    def _factors(self) -> dict[str, float]:
        learned = self.result.settings.get("relation_weights")
        return relation_factors(self.options, self.result.data.catalog.relations, learned)


def _stored_links(batch: _Batch, objects: Sequence[NewObject], n_unknown: np.ndarray) -> Iterator[_Links]:
    """Look up the links' targets, and count those that are missing. Of repeated links the last counts."""
    data, given = batch.result.data, dict[str, dict[tuple[int, str], float]]()
    for index, new in enumerate(objects):
        for link in new.links:
            given.setdefault(link.relation, {})[index, link.target] = link.weight
    require_names(given, data.catalog.relations, "relation")
    for relation, weights in given.items():
        if (other_type := batch.other_end(relation)) is None:
            raise InvalidRequestError(f"The relation {relation!r} has no {batch.type_name!r} at either end.")
        owners, targets = zip(*weights, strict=True)
        keys = find_keys(data, other_type, pl.Series(targets, dtype=pl.String))
        rows, is_found = np.array(owners), keys.is_not_null().to_numpy()
        np.add.at(n_unknown, rows[~is_found], 1)
        used, columns = np.unique(keys.drop_nulls().to_numpy(), return_inverse=True)
        entries = np.array(list(weights.values()))[is_found], (rows[is_found], columns)
        yield _Links(relation, other_type, pl.Series(used), csr_array(entries, shape=(len(objects), len(used))))


def _along(snapshot: Snapshot, path: list[str], type_name: str, links: list[_Links]) -> Iterator[_Links]:
    network, keys = snapshot.network, pl.Series(snapshot.keys[type_name])
    for steps in [path] if path == path[::-1] else [path, path[::-1]]:
        for first in (each for each in links if each.relation == steps[0]):
            columns = snapshot.rows_of(first.other_type, first.keys)[first.weights.indices]
            shape = first.weights.shape[0], network.sizes[first.other_type]
            step = csr_array((first.weights.data, columns, first.weights.indptr), shape=shape)
            yield _Links.among(first.relation, type_name, keys, newcomers.walked(network, step, steps, type_name))


def _nearby(batch: _Batch, objects: Sequence[NewObject]) -> _Links:
    (keys, points), report = stored_points(batch.result.data, batch.type_name), batch.result.diagnostics.graph
    for new in objects:
        if new.vector is None or len(new.vector) != points.shape[1]:
            raise InvalidRequestError(
                f"Run {batch.result.run.id} joined points, so {new.id!r} needs a vector of {points.shape[1]} numbers."
            )
    assert report is not None  # every run on points has one
    sigma = np.array([np.inf if value is None else value for value in report.sigma]) if report.sigma else None
    vectors = np.array([new.vector for new in objects])
    weights = newcomers.nearby(vectors, points, k=report.k, radius=report.radius, gamma=report.gamma, sigma=sigma)
    return _Links.among("points", batch.type_name, keys, weights)
