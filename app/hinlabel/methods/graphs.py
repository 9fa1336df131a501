"""Which graph a homogeneous method works on, and where named objects lie in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl

from hinlabel.errors import InvalidRequestError, UnknownNameError, require_names
from hinlabel.methods.diagnostics import PointGraph
from hinlabel.methods.options import GraphOptions, ObjectRef, PointOptions, TypedId
from hinlabel.methods.outcome import Stages
from hinlabel.methods.points import check_points, join_vectors
from hinlabel.methods.weighted import named
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.keys import find_keys
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core import Network, Relation
from hinlabel_core.arrays import Integers
from hinlabel_core.graph import Graph

_Options = TypeVar("_Options", bound=GraphOptions)


def resolve_graph(options: _Options, catalog: Catalog) -> _Options:
    """Check the choice of graph, and fill in ``type`` where only one fits. A network of bare points is joined."""
    chosen = [name for name in ("relations", "path", "graph") if getattr(options, name) is not None]
    if len(chosen) > 1:
        raise InvalidRequestError(f"Give only one of {' and '.join(chosen)}: each says which graph to use.")
    require_names(
        [*(options.relations or options.path or []), *named(options.relation_weights)], catalog.relations, "relation"
    )
    with_vectors = [name for name, entry in catalog.types.items() if entry.n_dimensions]
    if not chosen and with_vectors and not catalog.relations:
        options = options.model_copy(update={"graph": PointOptions()})
    if options.relation_weights != {} and (options.path is not None or options.graph is not None):
        raise InvalidRequestError("relation_weights is for merged relations. Leave it out with a path or with points.")
    if options.graph is not None:
        type_name = options.type or _only(with_vectors or list(catalog.types), "has vectors")
        check_points(options.graph, catalog, type_name)
    elif options.path is not None:
        type_name = _start_of(options.path, options.type, catalog)
    else:
        _check_merge(options)
        types = types_in_graph(options, catalog)
        require_names([options.type] if options.type else [], types, "type")
        return options.model_copy(update={"type": types[0]}) if len(types) == 1 else options
    return options.model_copy(update={"type": type_name})


def types_in_graph(options: GraphOptions, catalog: Catalog) -> list[str]:
    if options.type is not None and (options.path is not None or options.graph is not None):
        return [options.type]
    if options.relations is None:
        return list(catalog.types)
    chosen = [catalog.relations[name] for name in options.relations]
    return [name for name in catalog.types if any(name in (entry.source_type, entry.target_type) for entry in chosen)]


@dataclass(frozen=True, eq=False)
class LoadedGraph:
    graph: Graph
    snapshot: Snapshot
    """With the labels of the graph's types alone."""
    default_type: str | None
    points: PointGraph | None = None

    @classmethod
    def load(cls, options: GraphOptions, data: NetworkData, stages: Stages) -> "LoadedGraph":
        report = None
        with stages.timed("load", 0, 0.02):
            needed = options.relations or options.path or data.catalog.relations
            snapshot = Snapshot.load(
                data, [] if options.graph else dict.fromkeys(needed), labelled=types_in_graph(options, data.catalog)
            )
        with stages.timed("graph", 0.02, 0.1) as progress:
            if options.type and options.graph:
                weights, report = join_vectors(options.graph, snapshot, options.type, progress)
                joined = Network(snapshot.network.sizes, {"points": Relation(options.type, options.type, weights)})
                snapshot, graph = replace(snapshot, network=joined), Graph.merged(joined, ["points"])
            elif options.type and options.path:
                graph = Graph.along(snapshot.network, options.path, type_name=options.type)
            else:
                factors = options.relation_weights
                if isinstance(factors, dict):
                    factors = {name: factor for name, factor in factors.items() if name in snapshot.network.relations}
                graph = Graph.merged(snapshot.network, options.relations, relation_weights=factors)
        return cls(graph, snapshot, options.type, report)

    def typed(self, ref: ObjectRef, option: str) -> tuple[str, str]:
        if isinstance(ref, TypedId):
            return ref.type, ref.id
        if self.default_type is None:
            raise InvalidRequestError(f"The graph has several types, so the ids in {option} need the option `type`.")
        return self.default_type, ref

    def rows_of(self, refs: Sequence[ObjectRef], option: str) -> Integers:
        """Return each object's row in the graph, or -1 if it belongs to another member of a team."""
        wanted = pl.DataFrame(
            [self.typed(ref, option) for ref in refs], {"type": pl.String, "id": pl.String}, orient="row"
        )
        rows = np.empty(len(refs), dtype=np.int64)
        require_names(wanted["type"].unique(), self.graph.network.sizes, "type")
        for (type_name,), part in wanted.with_row_index().group_by("type"):
            keys = find_keys(self.snapshot.data, type_name, part["id"])
            if keys.has_nulls():
                missing = part["id"].filter(keys.is_null())[0]
                raise UnknownNameError(f"{option} names the {type_name} {missing!r}, which the network does not have.")
            span, start = self.snapshot.spans[type_name], self.graph.network.rows[type_name].start
            is_own = keys.is_between(span.start, span.stop, closed="left")
            rows[part["index"]] = np.where(is_own, start + self.snapshot.rows_of(type_name, keys), -1)
        return rows


def _check_merge(options: GraphOptions) -> None:
    if options.relations == []:
        raise InvalidRequestError("relations is empty. Name at least one, or leave it out to merge them all.")
    given = options.relation_weights
    if (lowest := min(given.values(), default=0) if isinstance(given, dict) else given) < 0:
        raise InvalidRequestError(f"relation_weights has {lowest:g}; a weight is 0 or more.")


def _start_of(path: list[str], type_name: str | None, catalog: Catalog) -> str:
    def is_round_trip(start: str) -> bool:
        here = start
        for name in path:
            ends = [catalog.relations[name].source_type, catalog.relations[name].target_type]
            if here not in ends:
                return False
            here = ends[1 - ends.index(here)]
        return here == start and bool(path)

    require_names([type_name] if type_name else [], catalog.types, "type")
    starts = list(filter(is_round_trip, [type_name] if type_name else catalog.types))
    if not starts:
        raise InvalidRequestError(
            f"The path does not lead from {repr(type_name) if type_name else 'any type'} back to it. "
            "List its relations in the order in which they are walked, there and back."
        )
    return _only(starts, "can start this path")


def _only(types: list[str], quality: str) -> str:
    if len(types) != 1:
        listed = ", ".join(map(repr, types)) or "none"
        raise InvalidRequestError(f"Say with the option `type` which type {quality}; it could be {listed}.")
    return types[0]
