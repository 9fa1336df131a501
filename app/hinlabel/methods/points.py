"""Joins the objects of a type by their vectors."""

import math

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csr_array

from hinlabel.errors import InvalidRequestError, require_names
from hinlabel.methods.diagnostics import PointGraph
from hinlabel.methods.options import PointOptions
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData, detail_sheets
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core.arrays import Floats
from hinlabel_core.points import join_points
from hinlabel_core.progress import Progress


def check_points(options: PointOptions, catalog: Catalog, type_name: str) -> None:
    require_names([type_name], catalog.types, "type")
    if catalog.types[type_name].n_dimensions is None:
        raise InvalidRequestError(f"No object of {type_name!r} has a vector. Store them as its objects' `vector`.")
    if options.learn_sigma:
        if options.kind not in (None, "knn") or options.radius or options.gamma or options.sigma:
            raise InvalidRequestError(
                "learn_sigma joins nearest neighbours by its own σ. Give it only k and smoothing."
            )
        if len(catalog.types[type_name].class_counts) < 2:
            raise InvalidRequestError(f"learn_sigma needs known labels of at least two classes on {type_name!r}.")
    elif options.smoothing is not None:
        raise InvalidRequestError("smoothing is for learn_sigma. Set that too, or leave smoothing out.")


def stored_points(data: NetworkData, type_name: str) -> tuple[pl.Series, Floats]:
    """The keys of the objects that have a vector, and those vectors."""
    stored = data.sheets.read(detail_sheets(type_name)["vector"])
    n_dimensions = data.catalog.types[type_name].n_dimensions or 0
    return stored["key"], stored["value"].cast(pl.Array(pl.Float64, n_dimensions)).to_numpy()


def join_vectors(
    options: PointOptions, snapshot: Snapshot, type_name: str, progress: Progress
) -> tuple[csr_array, PointGraph]:
    """Return symmetric weights among all objects of the type. One without a vector gets no link."""
    keys, points = stored_points(snapshot.data, type_name)
    rows = snapshot.rows_of(type_name, keys)
    if options.learn_sigma:
        from hinlabel_core.sigma import learn_sigma  # it needs scipy.stats, which is slow to import

        labels = snapshot.labels[type_name][rows]
        learned = learn_sigma(points, labels, k=options.k, smoothing=options.smoothing, progress=progress)
        graph, sigma, entropies = learned.graph, learned.sigma.tolist(), learned.entropies.tolist()
    else:
        graph = join_points(points, **options.model_dump(exclude={"learn_sigma", "smoothing"}), progress=progress)
        sigma, entropies = None if graph.sigma is None else graph.sigma.tolist(), None
    report = PointGraph(
        kind=graph.kind,
        k=graph.k,
        radius=graph.radius,
        gamma=graph.gamma,
        sigma=sigma and [value if math.isfinite(value) else None for value in sigma],
        entropies=entropies,
        is_exact=graph.exact,
        n_links=graph.weights.nnz // 2,
    )
    n_objects, links = snapshot.network.sizes[type_name], graph.weights.tocoo()
    ends = rows.astype(np.int32)[links.row], rows.astype(np.int32)[links.col]
    return coo_array((links.data, ends), shape=(n_objects, n_objects)).tocsr(), report
