"""Node-link JSON, as networkx and D3 write it.

The two lists are taken as they stand: building a networkx graph from them would drop repeated edges unannounced.
"""

import json
from typing import Any

from hinlabel.errors import InvalidDataError
from hinlabel.formats.graphs.graph import Attributes, Graph, as_text
from hinlabel.formats.upload import Upload


def read(upload: Upload) -> Graph:
    with upload.open_text() as file:
        text = file.read()
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidDataError(f"The file is not valid JSON: {error}. Mend it, or export it again.") from None
    nodes, edges = _listed(document, "nodes"), _listed(document, "edges", "links")
    ends = [(_end(edge, "source", number), _end(edge, "target", number)) for number, edge in enumerate(edges, 1)]
    ids = _ids(nodes, ends)
    if _are_positions(ends, ids):
        ends = [(ids[source], ids[target]) for source, target in ends]
    return Graph(
        list(zip(ids, nodes, strict=True)),
        [
            (as_text(source) or "", as_text(target) or "", edge)
            for (source, target), edge in zip(ends, edges, strict=True)
        ],
        is_directed=document.get("directed") in (True, "true"),
    )


def _listed(document: Any, *names: str) -> list[Attributes]:
    items = next((document[name] for name in names if name in document), None) if isinstance(document, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InvalidDataError(
            f"Node-link JSON has a list of objects under {' or '.join(map(repr, names))}; this has none."
        )
    return items


def _end(edge: Attributes, name: str, number: int) -> Any:
    end = edge.pop(name, None)
    # D3 replaces each end with the node itself.
    end = end.get("id") if isinstance(end, dict) else end
    if end is None:
        raise InvalidDataError(f"Edge {number} has no {name!r}. Add one.")
    return end


def _ids(nodes: list[Attributes], ends: list[tuple[Any, Any]]) -> list[str]:
    """Nodes without ids are known by the names that the edges use, or else by position."""
    if not any("id" in node for node in nodes):
        by_name = any(isinstance(source, str) for source, _ in ends)
        return [(as_text(node.get("name")) if by_name else None) or str(index) for index, node in enumerate(nodes)]
    ids = [as_text(node.pop("id", None)) or "" for node in nodes]
    if "" in ids:
        raise InvalidDataError(f"Node {ids.index('') + 1} has no 'id'. Add one.")
    return ids


def _are_positions(ends: list[tuple[Any, Any]], ids: list[str]) -> bool:
    """D3 and networkx 1 give each end as a position in the list of nodes. That shows where no id is a number."""
    are_in_range = all(type(end) is int and 0 <= end < len(ids) for pair in ends for end in pair)
    return are_in_range and not any(map(str.isdecimal, ids))
