"""Tables of links, labels and objects, from any of the formats in `hinlabel.formats.media`.

A format's module turns a file into batches of cells and says which column is which. `reading` then holds every
format to the same rules.
"""

from hinlabel.formats.tables.reading import (
    labels_from_rows,
    link_columns,
    links_from_rows,
    objects_from_rows,
    read_ids,
    read_labels,
    read_links,
    read_objects,
)

__all__ = [
    "labels_from_rows",
    "link_columns",
    "links_from_rows",
    "objects_from_rows",
    "read_ids",
    "read_labels",
    "read_links",
    "read_objects",
]
