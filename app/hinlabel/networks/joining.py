"""Turns the vectors of a type into a stored relation."""

import numpy as np
import polars as pl
from scipy.sparse import triu

from hinlabel.methods.diagnostics import PointGraph
from hinlabel.methods.dispatch import core_errors
from hinlabel.methods.options import PointOptions
from hinlabel.methods.points import check_points, join_vectors
from hinlabel.networks.layout import NetworkData, link_keys, links_sheet
from hinlabel.networks.links import set_links
from hinlabel.networks.schemas import Counts
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core.progress import silent


def link_vectors(data: NetworkData, relation: str, type_name: str, options: PointOptions) -> tuple[Counts, PointGraph]:
    """Make the relation hold exactly the links between the type's points. Any others that it had are removed."""
    check_points(options, data.catalog, type_name)
    data.catalog.add_relation(relation, type_name, type_name)
    snapshot = Snapshot.load(data, [])
    with core_errors():
        weights, report = join_vectors(options, snapshot, type_name, silent)
    links, object_keys = triu(weights, format="coo"), snapshot.keys[type_name]
    keys = link_keys(object_keys[links.row], object_keys[links.col], is_within_type=True)
    stale = np.setdiff1d(data.sheets.read(links_sheet(relation))["key"].to_numpy(), keys, assume_unique=True)
    order = np.argsort(keys)
    removed = set_links(data, relation, pl.Series(stale), None)
    return removed + set_links(data, relation, pl.Series(keys[order]), pl.Series(links.data[order])), report
