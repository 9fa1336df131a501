"""A stored run, brought back into memory for the questions that need its whole network."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import polars as pl
from cachetools import LRUCache, cached
from sqlalchemy import select

from hinlabel.db.database import Database
from hinlabel.db.tables import runs
from hinlabel.errors import RunNotFoundError, TooLargeError
from hinlabel.insights.digest import stored_scaling, stored_sources
from hinlabel.insights.weights import links_of, relation_factors
from hinlabel.limits import GIB
from hinlabel.methods.classifiers import shared_options
from hinlabel.methods.external import external_outputs
from hinlabel.methods.graphs import LoadedGraph
from hinlabel.methods.homogeneous import bound_classifier
from hinlabel.methods.options import (
    AutoOptions,
    GnetmineOptions,
    HarmonicOptions,
    HeatKernelOptions,
    PoissonOptions,
    WeightedOptions,
    parse_options,
)
from hinlabel.methods.outcome import Stages
from hinlabel.networks.snapshot import Snapshot
from hinlabel.results.service import Result
from hinlabel.results.tables import result_sheet
from hinlabel.runs.memory import estimate_memory_bytes
from hinlabel_core import NO_LABEL, Classification, TypeResult
from hinlabel_core.arrays import Integers
from hinlabel_core.external import stack_external
from hinlabel_core.insights.contradictions import Contradictions, contradictions
from hinlabel_core.insights.links import Links
from hinlabel_core.insights.parts import Explanation
from hinlabel_core.insights.spreading import Spreading
from hinlabel_core.insights.suggestions import Suggestions, suggest
from hinlabel_core.insights.walks import Walks
from hinlabel_core.methods.auto import Settings, auto
from hinlabel_core.methods.gnetmine import fill_weights, gnetmine

MAX_SUGGESTIONS = 500

_CACHE_BYTES = 2**30
_BYTES_PER_LINK, _BYTES_PER_OBJECT, _BYTES_PER_SCORE = 48, 100, 24


@dataclass(frozen=True, eq=False)
class LoadedRun:
    """Each part is made when it is first needed. Nothing here holds a transaction open."""

    result: Result
    options: WeightedOptions | HarmonicOptions | PoissonOptions | HeatKernelOptions
    snapshot: Snapshot
    links: Links
    graph: LoadedGraph | None
    _suggested: dict[str, Suggestions] = field(default_factory=dict)

    @property
    def n_bytes(self) -> int:
        """Roughly, once all its parts are made."""
        n_entries = self.snapshot.network.n_links + (self.graph.graph.n_entries if self.graph else 0)
        per_object = _BYTES_PER_OBJECT + _BYTES_PER_SCORE * len(self.result.classes)
        return 2**20 + _BYTES_PER_LINK * n_entries + per_object * self.links.network.n_objects

    @cached_property
    def types(self) -> dict[str, TypeResult]:
        tables = {name: result_sheet(self.result.run_id, name) for name in self.links.network.sizes}
        return {name: _type_result(self.result.data.sheets.read(sheet)) for name, sheet in tables.items()}

    @cached_property
    def explain(self) -> Callable[[str, int], Explanation]:
        """Takes a type and a row of it."""
        options, network = self.options, self.links.network
        known, scores = network.stack_labels(self.snapshot.labels), np.vstack([t.scores for t in self.types.values()])
        if isinstance(options, WeightedOptions):
            given = self.result.settings["label_weights"] if self.result.settings else options.label_weights
            classes = self.result.digest("classes")
            scalings = {name: stored_scaling(classes.filter(type=name)) for name in network.sizes}
            objects = [self.result.digest(f"objects/{name}").drop("^root_degree/.*$") for name in network.sizes]
            alphas, sources = fill_weights(given, network.sizes, "type"), stored_sources(pl.concat(objects))
            return Spreading(self.links, alphas, known, scores, scalings, sources, options.solver).explain
        walks = Walks(self._graph.graph, self.links, known, scores, options.solver)
        if isinstance(options, HarmonicOptions):
            outputs = external_outputs(options, self._graph)
            external = stack_external(walks.graph, outputs, n_classes=scores.shape[1]) if outputs else None
            return partial(walks.harmonic, external=external, eta=options.eta)
        if isinstance(options, HeatKernelOptions):
            return partial(walks.heat_kernel, time=self.result.diagnostics.time or 0)
        return walks.poisson

    @cached_property
    def contradictions(self) -> dict[str, Contradictions]:
        options, network = self.options, self.links.network
        classifier: Callable[..., Classification]
        if isinstance(options, AutoOptions):
            classifier = partial(auto, network, settings=_settings_within(self.result, self.links))
        elif isinstance(options, WeightedOptions):
            lambdas = {side.relation: side.factor for side in self.links.sides}
            classifier = partial(gnetmine, network, relation_weights=lambdas, label_weights=options.label_weights)
        else:
            classifier = bound_classifier(options, self._graph)
        classify = partial(classifier, **shared_options(options, self.result.classes))
        return contradictions(classify, network, self.snapshot.labels)

    def suggestions(self, type_name: str) -> Suggestions:
        if type_name not in self._suggested:
            self._suggested[type_name] = suggest(self.links, self.types, type_name, n_wanted=MAX_SUGGESTIONS)
        return self._suggested[type_name]

    def keys_of(self, type_name: str, members: Integers) -> pl.Series:
        return pl.Series("key", self.snapshot.keys[type_name][members])

    def member_of(self, type_name: str, object_id: str) -> int:
        return int(self.snapshot.rows_of(type_name, self.result.key_of(type_name, object_id))[0])

    @property
    def _graph(self) -> LoadedGraph:
        assert self.graph is not None  # every method but the weighted ones has a graph
        return self.graph


def _identity(database: Database, result: Result, memory_bytes: int) -> Hashable:
    return database.url, result.run.id, result.run.created_at


@cached(
    LRUCache(_CACHE_BYTES, getsizeof=lambda run: min(run.n_bytes, _CACHE_BYTES)),
    key=_identity,
    condition=threading.Condition(),
)
def load_run(database: Database, result: Result, memory_bytes: int) -> LoadedRun:
    """The runs that were last used stay in memory: as many as fit in 1 GiB, or else only the very last."""
    with database.reading() as connection:
        request = connection.scalar(select(runs.c.request).where(runs.c.id == result.run_id))
    if request is None:
        raise RunNotFoundError(f"Run {result.run.id} has just been deleted.")
    options, learned = parse_options(request), result.settings.get("relation_weights")
    if (n_bytes := estimate_memory_bytes(options, result.data.catalog)) > memory_bytes:
        raise TooLargeError(
            f"This question needs the run's whole network in one process, which takes about {n_bytes / GIB:,.2f} GiB; "
            f"this one has {memory_bytes / GIB:,.2f} GiB. Results, top lists, summaries and predictions still work."
        )
    if isinstance(options, HarmonicOptions | PoissonOptions | HeatKernelOptions):
        graph = LoadedGraph.load(options, result.data, Stages())
        return LoadedRun(result, options, graph.snapshot, links_of(graph.graph, options, None), graph)
    assert isinstance(options, AutoOptions | GnetmineOptions)  # callers have refused a spectral run
    factors = relation_factors(options, result.data.catalog.relations, learned)
    snapshot = Snapshot.load(result.data, [name for name, factor in factors.items() if factor > 0])
    return LoadedRun(result, options, snapshot, Links.of(snapshot.network, factors), None)


def _settings_within(result: Result, links: Links) -> Settings:
    return Settings.from_data({**result.settings, "relation_weights": {s.relation: s.factor for s in links.sides}})


def _type_result(table: pl.DataFrame) -> TypeResult:
    labels = table["label"].fill_null(NO_LABEL).to_numpy()
    return TypeResult(table["scores"].to_numpy(), table["confidences"].to_numpy(), labels, table["status"].to_numpy())
