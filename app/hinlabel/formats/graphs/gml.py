"""GML, parsed by networkx."""

import re

from networkx import NetworkXError, parse_gml

from hinlabel.errors import InvalidDataError
from hinlabel.formats.graphs.graph import Graph, as_text
from hinlabel.formats.upload import Upload

# networkx reads 1e-05 as the number 1 and an attribute named "e".
_BARE_EXPONENT = re.compile(r'("[^"]*")|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d)')


def read(upload: Upload) -> Graph:
    """As in networkx, nodes are known by their labels, provided that each has its own."""
    with upload.open_text() as file:
        text = file.read()
    if re.search(r"\d[eE][+-]?\d", text):
        text = _BARE_EXPONENT.sub(lambda match: match[1] or f"{match[2]}.0", text)
    # Many files have parallel edges without saying so.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    try:
        graph = parse_gml(text.split("\n"), label=None)
    except (NetworkXError, AttributeError, IndexError, TypeError, ValueError, RecursionError) as error:
        raise InvalidDataError(f"The file is not valid GML: {error!s:.200}. Mend it, or export it again.") from None
    ids = {node: as_text(label) or "" for node, label in graph.nodes(data="label")}
    if len(set(ids.values()) - {""}) < len(graph):
        ids = {node: str(node) for node in graph}
    return Graph(
        [(ids[node], attributes | {"id": node}) for node, attributes in graph.nodes(data=True)],
        [(ids[source], ids[target], attributes) for source, target, attributes in graph.edges(data=True)],
        is_directed=graph.is_directed(),
    )
