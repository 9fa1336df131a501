"""Builds a request's network in memory, by the code that writes stored ones, and applies a method to it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hinlabel.errors import InvalidDataError, InvalidRequestError, TooLargeError, require_names
from hinlabel.formats import tables
from hinlabel.formats.contents import Links
from hinlabel.limits import Limits
from hinlabel.methods.options import parse_options
from hinlabel.networks.labels import put_labels
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.links import CodedLinks, put_links
from hinlabel.networks.objects import put_objects
from hinlabel.networks.schemas import OnRepeat
from hinlabel.onecall.schemas import InlineGraph, InlineNetwork
from hinlabel.results.memory import Answer, answer

GRAPH_TYPE = "object"
"""The one type of a graph or of points that come in a request."""


def call_on_network(call: InlineNetwork, limits: Limits) -> Answer:
    _require_size(sum(len(relation.links) for relation in call.relations.values()), limits.max_call_links, "links")
    data = NetworkData(limits=limits)
    for name, relation in call.relations.items():
        with _within(f"relations.{name}.links"):
            _add_links(data, name, (relation.source_type, relation.target_type), relation.links, call.on_repeat)
    for type_name, ids in call.objects.items():
        with _within(f"objects.{type_name}"):
            _add_ids(data, type_name, ids)
    require_names(call.labels, data.catalog.types, "type")
    for type_name, labels in call.labels.items():
        with _within(f"labels.{type_name}"):
            _add_labels(data, type_name, labels)
    return _answer(call, data)


def call_on_graph(call: InlineGraph, limits: Limits) -> Answer:
    if (call.links is None) == (call.points is None):
        raise InvalidRequestError("Give either links or points.")
    _require_size(len(call.links or []), limits.max_call_links, "links")
    _require_size(len(call.points or []), limits.max_call_points, "points")
    data = NetworkData(limits=limits)
    if call.links is not None:
        with _within("links"):
            _add_links(data, "links", (GRAPH_TYPE, GRAPH_TYPE), call.links, call.on_repeat)
    else:
        with _within("points"):
            _add_points(data, call.points or [])
    with _within("objects"):
        _add_ids(data, GRAPH_TYPE, call.objects)
    with _within("labels"):
        _add_labels(data, GRAPH_TYPE, call.labels)
    return _answer(call, data, **({} if data.catalog.classes else {"use_labels": False}))


def _add_ids(data: NetworkData, type_name: str, ids: list[Any]) -> None:
    put_objects(data, type_name, tables.objects_from_rows([{"id": object_id} for object_id in ids]))


def _add_points(data: NetworkData, rows: list[Any]) -> None:
    points = tables.objects_from_rows(rows)
    for row in points.filter(points["vector"].is_null())["row"][:1]:
        raise InvalidDataError(f"The point in row {row} has no vector.")
    for row, object_id in points.filter(~points["id"].is_first_distinct())["row", "id"][:1].iter_rows():
        raise InvalidDataError(f"The id {object_id!r} in row {row} is that of an earlier point. Give each its own.")
    put_objects(data, GRAPH_TYPE, points)


def _add_links(data: NetworkData, name: str, ends: tuple[str, str], rows: list[Any], on_repeat: OnRepeat) -> None:
    put_links(data, name, CodedLinks.read(Links(*ends, [tables.links_from_rows(rows)])), on_repeat=on_repeat)


def _add_labels(data: NetworkData, type_name: str, labels: Mapping[str, Any]) -> None:
    put_labels(data, type_name, tables.labels_from_rows([{"id": key, "label": label} for key, label in labels.items()]))


def _answer(call: Any, data: NetworkData, **changes: Any) -> Answer:
    n_objects = sum(entry.n_objects for entry in data.catalog.types.values())
    _require_size(
        n_objects * max(len(data.catalog.classes), getattr(call, "n_vectors", 0), getattr(call, "n_clusters", 0) or 0),
        data.limits.max_call_scores,
        "scores (objects times classes)",
    )
    options = type(parse_options({"method": call.method}))
    return answer(
        options.model_construct(**{name: changes.get(name, getattr(call, name)) for name in options.model_fields}), data
    )


def _require_size(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TooLargeError(
            f"This call has {count:,} {unit}, and one call takes {limit:,}. "
            "Store the network under /v1/networks and start a run."
        )


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidDataError as error:
        raise InvalidDataError(f"In {place}: {error}") from None
