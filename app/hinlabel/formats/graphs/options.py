"""How a graph's nodes and edges become objects and links."""

from dataclasses import dataclass

DEFAULT_TYPE = "node"

EXPORTED_TYPE = "object_type"
EXPORTED_ID = "object_id"
EXPORTED_RELATION = "relation"
"""The attributes that `write_graphml` adds, and that an import follows by itself."""


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """For graphs. Matrix Market takes the last three, and bibliographies take none."""

    type_attribute: str | None = None
    """The node attribute that holds the type."""
    label_attribute: str | None = None
    """The node attribute that holds the known label. Without it, no label is read."""
    id_attribute: str | None = None
    """The node attribute that holds the id, in place of the node's own."""
    name_attribute: str | None = None
    """By default ``name``, or else ``label``."""
    weight_attribute: str | None = None
    """By default ``weight``. An edge that lacks it weighs 1."""
    relation_attribute: str | None = None
    """The edge attribute that holds the relation."""
    relation: str | None = None
    """The relation of edges that name none; by default ``<type>-<type>``."""
    source_type: str | None = None
    """The type of nodes that name none, or of a matrix's rows; by default ``node``."""
    target_type: str | None = None
    """If it differs from `source_type`, the type of the nodes at which edges end, or of a matrix's columns."""
