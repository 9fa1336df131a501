"""The classifiers that work on one graph: harmonic functions, Poisson learning and the heat kernel."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hinlabel.errors import InvalidRequestError
from hinlabel.methods.classifiers import Classifier, check_classifier, classify
from hinlabel.methods.diagnostics import Share, Shares
from hinlabel.methods.external import check_external, external_outputs
from hinlabel.methods.graphs import LoadedGraph, resolve_graph, types_in_graph
from hinlabel.methods.options import HarmonicOptions, HeatKernelOptions, PoissonOptions
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData
from hinlabel_core import Classification
from hinlabel_core.methods.green import label_shares
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.heat_kernel import heat_kernel
from hinlabel_core.methods.poisson import poisson

_MOST_SHARES = 1_000

_Options = HarmonicOptions | PoissonOptions | HeatKernelOptions


def resolve(options: _Options, catalog: Catalog) -> _Options:
    options = resolve_graph(options, catalog)
    check_classifier(options, catalog, types_in_graph(options, catalog))
    if options.folds and options.graph and options.graph.learn_sigma:
        raise InvalidRequestError("σ would be learned from the labels that folds hides. Give folds a fixed sigma.")
    if isinstance(options, HarmonicOptions):
        check_external(options, catalog)
    if isinstance(options, HeatKernelOptions) and options.solver == "closed_form":
        raise InvalidRequestError(
            "The heat kernel has no closed_form solver, as its matrix is dense. Choose iterative."
        )
    return options


def run(options: _Options, data: NetworkData, stages: Stages) -> Outcome:
    loaded = LoadedGraph.load(options, data, stages)
    outcome, _ = classify(bound_classifier(options, loaded), loaded.graph, options, loaded.snapshot, stages)
    outcome.diagnostics.graph = loaded.points
    if isinstance(options, HarmonicOptions) and options.shares_of is not None:
        with stages.timed("shares", 0.85, 0.9):
            outcome.diagnostics.shares = list(_shares(options, loaded))
    return outcome


def bound_classifier(options: _Options, loaded: LoadedGraph) -> Classifier[Classification]:
    if isinstance(options, HarmonicOptions):
        return partial(harmonic, loaded.graph, external=external_outputs(options, loaded), eta=options.eta)
    if isinstance(options, HeatKernelOptions):
        return partial(heat_kernel, loaded.graph, time=options.time)
    return partial(poisson, loaded.graph)


def _shares(options: HarmonicOptions, loaded: LoadedGraph) -> Iterator[Shares]:
    graph, snapshot, refs = loaded.graph, loaded.snapshot, options.shares_of or []
    wanted = [loaded.typed(ref, "shares_of") for ref in refs]
    types, rows = np.array([type_name for type_name, _ in wanted]), loaded.rows_of(refs, "shares_of")
    found: list[list[Share]] = [[] for _ in refs]
    for type_name in dict.fromkeys(types.tolist()):
        places = np.flatnonzero(types == type_name)
        objects = rows[places] - graph.network.rows[type_name].start
        by_type = label_shares(
            graph, snapshot.labels, type_name, objects, solver=options.solver, tolerance=options.tolerance
        )
        for known_type, classes in snapshot.labels.items():
            for row, place in enumerate(places):
                shares = by_type[known_type][[row]]
                largest = np.argsort(-shares.data, kind="stable")[:_MOST_SHARES]
                members = shares.indices[largest]
                columns = snapshot.ids_of(known_type, members), classes[members], shares.data[largest]
                found[place] += [
                    Share(type=known_type, id=known_id, label=snapshot.classes[label], share=share)
                    for known_id, label, share in zip(*columns, strict=True)
                ]
    for (type_name, object_id), listed in zip(wanted, found, strict=True):
        yield Shares(type=type_name, id=object_id, shares=sorted(listed, key=lambda s: -s.share)[:_MOST_SHARES])
