"""Turns edges into undirected links."""

import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.formats.contents import Links
from hinlabel.formats.shaping import link_table

DIRECTED_WARNING = (
    "The graph is directed, and its links were made undirected. "
    "Where two objects link to each other, the link has the larger of the two weights."
)


def check_weights(edges: pl.DataFrame) -> None:
    weight = pl.col("weight")
    bad = edges.filter((weight < 0) | ~weight.is_finite()).select("source", "target", "weight")
    for source, target, value in bad.head(1).rows():
        raise InvalidDataError(
            f"The link from '{source}' to '{target}' has the weight {value}. Weights are finite and not negative."
        )


def undirected(edges: pl.DataFrame, source_type: str, target_type: str) -> tuple[Links, int]:
    """The links, and the number of edges that were parallel to an earlier one.

    `edges` has the columns of a link and ``reversed``, which tells the two directions between a pair apart. Parallel
    edges add up. Of two opposite directions the heavier counts, so a symmetric graph keeps its weights.
    """
    pair, row = ["source", "target"], pl.col("row").min()
    one_way = edges.group_by(*pair, "reversed").agg(row, pl.col("weight").sum())
    links = link_table(one_way.group_by(pair).agg(row, pl.col("weight").max()).sort("row"))
    check_weights(links)
    return Links(source_type, target_type, [links]), len(edges) - len(one_way)


def turned(edges: pl.DataFrame, where: pl.Expr, *, is_directed: bool) -> pl.DataFrame:
    """Swap the ends of the edges `where` says, and note that as ``reversed`` if direction means anything."""
    return edges.with_columns(
        source=pl.when(where).then("target").otherwise("source"),
        target=pl.when(where).then("source").otherwise("target"),
        reversed=where & is_directed,
    )


def edge_warnings(*, is_directed: bool, n_parallel: int) -> list[str]:
    parallel = f"{n_parallel} edges run parallel to another; their weights were added up."
    return [DIRECTED_WARNING] * is_directed + [parallel] * bool(n_parallel)
