"""Maps a graph's nodes and edges onto objects, links and labels."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from hinlabel.errors import InvalidDataError, InvalidRequestError, UnknownNameError
from hinlabel.formats.contents import MAX_ID_BYTES, Contents, Links, Skipped
from hinlabel.formats.graphs.graph import Attributes, Graph, as_text
from hinlabel.formats.graphs.links import check_weights, edge_warnings, turned, undirected
from hinlabel.formats.graphs.options import DEFAULT_TYPE, EXPORTED_ID, EXPORTED_RELATION, EXPORTED_TYPE, ImportOptions
from hinlabel.formats.shaping import object_table

MAX_TYPES = 1_000
"""More types or relations than this mean that an option names the wrong attribute."""


def graph_network(graph: Graph, options: ImportOptions) -> Contents:
    """A node that is listed twice is left out the second time; one that only an edge names is created."""
    attributes_of: dict[str, Attributes] = {}
    skipped = []
    for node, attributes in graph.nodes:
        if attributes_of.setdefault(node, attributes) is not attributes:
            skipped.append(Skipped(node, "It repeats an earlier node."))
    unlisted = dict.fromkeys(end for edge in graph.edges for end in edge[:2] if end not in attributes_of)
    attributes_of |= {node: {} for node in unlisted}
    if not attributes_of:
        raise InvalidDataError("The graph has no node. Check the file and its format.")
    options = _with_defaults(options, graph)
    try:
        edges = _edges(graph, options)
        nodes = _typed(_nodes(attributes_of, options), edges, options)
    except (UnicodeError, RecursionError):
        raise InvalidDataError("The graph holds text that is not Unicode, or values nested too deeply.") from None
    _check_ids(nodes, options)
    links, n_parallel = _links(edges, nodes, options, is_directed=graph.is_directed)
    warnings = edge_warnings(is_directed=graph.is_directed, n_parallel=n_parallel)
    if unlisted:
        warnings.append(f"{len(unlisted)} nodes, such as {next(iter(unlisted))!r}, are named only by edges.")
    by_type = {type: rows for (type,), rows in _groups(nodes, "type").items()}
    labels = {type: rows.drop_nulls("label").select("row", "id", "label") for type, rows in by_type.items()}
    return Contents(
        objects={type: object_table(rows) for type, rows in by_type.items()},
        links=links,
        labels={type: rows for type, rows in labels.items() if len(rows)},
        n_records=len(graph.nodes) + len(graph.edges),
        skipped=skipped,
        warnings=warnings,
    )


def _with_defaults(options: ImportOptions, graph: Graph) -> ImportOptions:
    of_nodes: set[str] = set().union(*(attributes for _, attributes in graph.nodes))
    of_edges: set[str] = set().union(*(attributes for _, _, attributes in graph.edges))
    _check_known(options, ["type_attribute", "label_attribute", "id_attribute", "name_attribute"], "node", of_nodes)
    _check_known(options, ["weight_attribute", "relation_attribute"], "edge", of_edges)
    defaults = {
        "name_attribute": "name" if "name" in of_nodes or options.label_attribute == "label" else "label",
        "weight_attribute": min((name for name in of_edges if name.lower() == "weight"), default=None),
        "source_type": options.target_type or DEFAULT_TYPE,
    }
    if {EXPORTED_TYPE, EXPORTED_ID} <= of_nodes:
        defaults |= {"type_attribute": EXPORTED_TYPE, "id_attribute": EXPORTED_ID, "name_attribute": "name"}
        defaults |= {"relation_attribute": EXPORTED_RELATION}
    return replace(options, **{name: value for name, value in defaults.items() if getattr(options, name) is None})


def _check_known(options: ImportOptions, names: Iterable[str], element: str, known: set[str]) -> None:
    for name in names:
        if (attribute := getattr(options, name)) is not None and attribute not in known:
            listed = ", ".join(map(repr, sorted(known)[:50])) or "none"
            raise UnknownNameError(
                f"No {element} has the attribute {attribute!r} that {name} names; they have {listed}."
            )


def _column(rows: list[Attributes], attribute: str | None) -> pl.Series:
    if attribute is None:
        return pl.Series(dtype=pl.String).extend_constant(None, len(rows))
    return _texts([as_text(row.get(attribute)) for row in rows])


def _texts(values: list[str | None]) -> pl.Series:
    # Polars would take half of a surrogate pair, which JSON can spell, for a missing value or another type.
    "".join(filter(None, values)).encode()
    return pl.Series(values, dtype=pl.String)


def _nodes(attributes_of: dict[str, Attributes], options: ImportOptions) -> pl.DataFrame:
    rows = list(attributes_of.values())
    used = {options.type_attribute, options.label_attribute, options.id_attribute, options.name_attribute}
    rest = ({name: value for name, value in row.items() if name not in used} for row in rows)
    columns = {name: _column(rows, getattr(options, f"{name}_attribute")) for name in ("id", "type", "name", "label")}
    columns |= {
        "node": _texts(list(attributes_of)),
        "attributes": _texts([_json(row) if row else None for row in rest]),
    }
    return pl.DataFrame(columns).with_row_index("row", offset=1).with_columns(id=pl.coalesce("id", "node"))


def _json(attributes: Attributes) -> str:
    text = json.dumps(attributes, ensure_ascii=False)
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)
    return text


def _edges(graph: Graph, options: ImportOptions) -> pl.DataFrame:
    attribute = options.weight_attribute
    weights = [_weight(*edge, attribute) for edge in graph.edges] if attribute else [1.0] * len(graph.edges)
    columns = {
        "source": _texts([edge[0] for edge in graph.edges]),
        "target": _texts([edge[1] for edge in graph.edges]),
        "weight": pl.Series(weights, dtype=pl.Float64),
        "relation": _column([edge[2] for edge in graph.edges], options.relation_attribute),
    }
    return pl.DataFrame(columns).with_row_index("row", offset=1)


def _weight(source: str, target: str, attributes: Attributes, attribute: str) -> float:
    value: Any = attributes.get(attribute)
    try:
        return 1.0 if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        raise InvalidDataError(
            f"The link from {source!r} to {target!r} has the weight {value!r:.50}. Write a number, such as 1.5."
        ) from None


def _typed(nodes: pl.DataFrame, edges: pl.DataFrame, options: ImportOptions) -> pl.DataFrame:
    """Give a type to the nodes that name none."""
    default = pl.lit(options.source_type)
    if options.target_type not in (None, options.source_type):
        is_source, is_target = (pl.col("node").is_in(edges[end].implode()) for end in ("source", "target"))
        for node in nodes.filter(is_source & is_target & pl.col("type").is_null())["node"].head(1):
            raise InvalidDataError(
                f"The node {node!r} starts one edge and ends another, so source_type and target_type cannot give its "
                "type. Pass type_attribute."
            )
        default = pl.when(is_target).then(pl.lit(options.target_type)).otherwise(default)
    return nodes.with_columns(pl.col("type").fill_null(default))


def _check_ids(nodes: pl.DataFrame, options: ImportOptions) -> None:
    for id in nodes.filter(~pl.col("id").str.len_bytes().is_between(1, MAX_ID_BYTES))["id"].head(1):
        raise InvalidDataError(f"The node id {id[:50]!r} is empty or longer than {MAX_ID_BYTES} bytes.")
    for id in nodes.filter(~pl.struct("type", "id").is_first_distinct())["id"].head(1):
        raise InvalidDataError(f"Two nodes have {id!r} as {options.id_attribute!r}. Pass another id_attribute.")


def _groups(rows: pl.DataFrame, *columns: str) -> dict[tuple[Any, ...], pl.DataFrame]:
    if (n_groups := rows.n_unique(columns)) > MAX_TYPES:
        raise InvalidRequestError(
            f"The graph would have {n_groups} types or relations, and the limit is {MAX_TYPES}. "
            "Check type_attribute and relation_attribute."
        )
    return rows.partition_by(*columns, as_dict=True)


def _links(
    edges: pl.DataFrame, nodes: pl.DataFrame, options: ImportOptions, *, is_directed: bool
) -> tuple[dict[str, Links], int]:
    """A relation's source type is that of its first edge's source."""
    for end in ("source", "target"):
        ends = nodes.select(pl.col("node").alias(end), pl.col("type").alias(f"{end}_type"), "id")
        edges = edges.join(ends, on=end, maintain_order="left").drop(end).rename({"id": end})
    check_weights(edges)
    types = "source_type", "target_type"
    edges = edges.with_columns(
        pl.col("relation").fill_null(pl.lit(options.relation, pl.String)),
        low=pl.min_horizontal(types),
        high=pl.max_horizontal(types),
    )
    groups = _groups(edges, "relation", "low", "high")
    names = [name for name, _, _ in groups]
    links, n_parallel = {}, 0
    for (name, _, _), group in groups.items():
        source_type, target_type = group.select(types).row(0)
        if name is None or names.count(name) > 1:
            name = "-".join(filter(None, [name, source_type, target_type]))
        if name in links:
            raise InvalidDataError(f"The relation {name!r} would join two pairs of types. Rename one of the types.")
        within = pl.col("source") > pl.col("target")
        backwards = within if source_type == target_type else pl.col("source_type") != source_type
        links[name], n_repeats = undirected(turned(group, backwards, is_directed=is_directed), source_type, target_type)
        n_parallel += n_repeats
    return links, n_parallel
