"""Spectral embedding and clustering."""

from itertools import chain, pairwise

import numpy as np
import polars as pl

from hinlabel.errors import InvalidRequestError
from hinlabel.methods.classifiers import require_labels
from hinlabel.methods.diagnostics import Diagnostics, TypeCounts
from hinlabel.methods.graphs import LoadedGraph, resolve_graph, types_in_graph
from hinlabel.methods.options import SpectralOptions
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.matrices import Keys
from hinlabel_core import NO_LABEL
from hinlabel_core.methods.spectral import SpectralType, Spectrum, spectral


def resolve(options: SpectralOptions, catalog: Catalog) -> SpectralOptions:
    options = resolve_graph(options, catalog)
    types = types_in_graph(options, catalog)
    n_clusters, n_objects = options.n_clusters or 2, sum(catalog.types[name].n_objects for name in types)
    if options.use_labels:
        require_labels(catalog, types)
        n_clusters = options.n_clusters or max(2, len(catalog.classes_of(types)))
    if options.n_vectors >= n_objects or n_clusters > n_objects:
        raise InvalidRequestError(
            f"n_vectors is {options.n_vectors} and n_clusters is {n_clusters}, but the graph has {n_objects} objects. "
            "There must be more objects than vectors, and an object for each cluster."
        )
    return options.model_copy(update={"n_clusters": n_clusters})


def run(options: SpectralOptions, data: NetworkData, stages: Stages) -> Outcome:
    loaded = LoadedGraph.load(options, data, stages)
    together = [*(options.must_link or []), *chain.from_iterable(map(pairwise, options.groups or []))]
    with stages.timed("solve", 0.1, 0.9) as progress:
        result = spectral(
            loaded.graph,
            must_link=loaded.rows_of(list(chain(*together)), "must_link or groups").reshape(-1, 2),
            cannot_link=loaded.rows_of(list(chain(*options.cannot_link or [])), "cannot_link").reshape(-1, 2),
            labels=loaded.snapshot.labels if options.use_labels else None,
            progress=progress,
            **options.model_dump(include={"laplacian", "n_vectors", "n_clusters", "tolerance"}),
        )
    diagnostics = Diagnostics(
        iterations=result.n_iterations,
        residual=result.residual,
        classes=loaded.snapshot.classes if options.use_labels else [],
        types={
            name: TypeCounts(clusters=np.bincount(part.clusters, minlength=result.n_clusters).tolist())
            for name, part in result.types.items()
        },
        graph=loaded.points,
        eigenvalues=result.eigenvalues.tolist(),
        n_components=result.n_components,
        cut=result.cut,
        n_constraints=result.n_constraints,
        n_constraints_met=result.n_constraints_met,
    )
    tables = {name: _table(loaded.snapshot.keys[name], part, result) for name, part in result.types.items()}
    return Outcome(tables, diagnostics, list(result.warnings))


def _table(keys: Keys, part: SpectralType, result: Spectrum) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "key": keys,
            "vector": pl.Series(part.vectors, dtype=pl.Array(pl.Float64, part.vectors.shape[1])),
            "cluster": pl.Series(part.clusters, dtype=pl.Int32),
            "component": pl.Series(part.components, dtype=pl.Int32),
            "label": pl.Series(result.cluster_classes[part.clusters], dtype=pl.Int16).replace(NO_LABEL, None),
        }
    )
