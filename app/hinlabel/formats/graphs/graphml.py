"""GraphML, whose keys and values networkx decodes.

The elements are walked here, because networkx's own walk misses keys declared inside a graph, nested graphs, default
values, and edges that share an id. The XML parser fetches nothing, and expat refuses entities that explode.
"""

from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from networkx import NetworkXError
from networkx.readwrite.graphml import GraphMLReader

from hinlabel.errors import InvalidDataError
from hinlabel.formats.graphs.graph import Attributes, Graph
from hinlabel.formats.upload import Upload
from hinlabel.formats.xml_text import open_xml

_NAMESPACE = f"{{{GraphMLReader.NS_GRAPHML}}}"


def read(upload: Upload) -> Graph:
    root = _root(upload)
    if root.find(f".//{_NAMESPACE}hyperedge") is not None:
        raise InvalidDataError("The graph has hyperedges. Make each a node, linked to its members.")
    decoder = _Decoder(root)
    nodes = [(_required(node, "id"), decoder.attributes(node, "node")) for node in root.iter(_NAMESPACE + "node")]
    edges = list(root.iter(_NAMESPACE + "edge"))
    return Graph(
        nodes,
        [(_required(edge, "source"), _required(edge, "target"), decoder.attributes(edge, "edge")) for edge in edges],
        is_directed=any(graph.get("edgedefault") == "directed" for graph in root.iter(_NAMESPACE + "graph"))
        or any(edge.get("directed") == "true" for edge in edges),
    )


def _root(upload: Upload) -> Element:
    with open_xml(upload) as file:
        text = file.read()
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise InvalidDataError(f"The file is not well-formed XML: {error}. Mend it, or export it again.") from None
    namespace, _, tag = root.tag.rpartition("}")
    if tag != "graphml":
        raise InvalidDataError(f"The file's root element is <{tag}>, and GraphML's is <graphml>.")
    if not root.tag.startswith(_NAMESPACE):
        for element in root.iter():
            if element.tag.rpartition("}")[0] == namespace:
                element.tag = _NAMESPACE + element.tag.rpartition("}")[2]
    return root


def _required(element: Element, name: str) -> str:
    if value := element.get(name):
        return value
    raise InvalidDataError(f"A <{element.tag.removeprefix(_NAMESPACE)}> with {element.attrib} has no {name}. Add one.")


class _Decoder:
    """Reads <data> elements by the file's keys."""

    def __init__(self, root: Element) -> None:
        self._reader = GraphMLReader()
        declared = Element("keys")
        for key in root.iter(_NAMESPACE + "key"):
            key.attrib = {"attr.name": key.get("id", ""), "attr.type": "string", "for": "all"} | key.attrib
            key[:] = [child for child in key if child.text]
            declared.append(key)
        try:
            self._keys, defaults = self._reader.find_graphml_keys(declared)
        except (KeyError, ValueError) as error:
            raise InvalidDataError(f"A <key> has an unknown type, or a default of another type: {error}.") from None
        self._defaults: dict[str, dict[str, Any]] = {
            kind: {
                self._keys[id]["name"]: value
                for id, value in defaults.items()
                if self._keys[id]["for"] in (kind, "all")
            }
            for kind in ("node", "edge")
        }

    def attributes(self, element: Element, kind: str) -> Attributes:
        try:
            values = self._reader.decode_data_elements(self._keys, element) if len(element) else {}
        except (NetworkXError, KeyError, ValueError) as error:
            raise InvalidDataError(
                f"The {kind} with {element.attrib} has a value that does not fit its <key>: {error}."
            ) from None
        return self._defaults[kind] | {name: value for name, value in values.items() if value != ""}
