"""Compiles the kernels of the default methods, or loads them from their cache, before any user waits for them."""

import polars as pl

from hinlabel.formats.contents import Links
from hinlabel.methods import dispatch
from hinlabel.methods.options import AutoOptions, GnetmineOptions, MethodOptions
from hinlabel.methods.outcome import Stages
from hinlabel.networks.coding import MANY_IDS, CodedIds
from hinlabel.networks.labels import put_labels
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.links import CodedLinks, put_links
from hinlabel.networks.objects import delete_objects
from hinlabel_core.methods.auto.diffusion import MAX_LINKS_IN_DOUBLE_PRECISION
from hinlabel_core.solvers.sweep import BLOCK_WIDTHS

_CHAIN_LINKS = 400


def warm_up() -> None:
    """Take a small network along the path of a real run, so that each kernel meets the types that it will meet there.

    A chain has far objects, and with one of them deleted, a part that is out of reach.
    """
    data, steps = NetworkData(), pl.int_range(_CHAIN_LINKS, eager=True)
    _link(data, (steps + 1) // 2, steps // 2)
    delete_objects(data, "y", (steps[-5:-4] // 2).cast(pl.String))
    for n_classes in reversed(BLOCK_WIDTHS):
        known = steps.head(2 * BLOCK_WIDTHS[-1])
        put_labels(data, "x", pl.DataFrame({"id": known, "label": known // 2 % n_classes}).cast(pl.String))
        _run(GnetmineOptions(), data)
    _run(AutoOptions(), data)
    many = pl.int_range(MAX_LINKS_IN_DOUBLE_PRECISION * 3 // 2, eager=True)
    _link(data, many // _CHAIN_LINKS, many % _CHAIN_LINKS)
    _run(AutoOptions(), data)
    CodedIds.of(pl.repeat("x", MANY_IDS, eager=True))  # leaves the kernels of large imports in the cache


def _link(data: NetworkData, sources: pl.Series, targets: pl.Series) -> None:
    links = pl.DataFrame({"source": sources, "target": targets}).cast(pl.String).with_columns(weight=1.0)
    put_links(data, "x-y", CodedLinks.read(Links("x", "y", [links])))


def _run(options: MethodOptions, data: NetworkData) -> None:
    dispatch.run(dispatch.resolve(options, data.catalog), data, Stages()).digest()
