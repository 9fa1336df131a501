"""A generated bibliography as CSV files with text ids."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from hinlabel_core import NO_LABEL
from hinlabel_core.synthetic import Bibliography


@dataclass(frozen=True)
class Files:
    links: list[Path]
    labels: Path
    """Of authors."""

    @classmethod
    def write(cls, generated: Bibliography, folder: Path) -> "Files":
        for name, relation in generated.network.relations.items():
            ends = dict(zip((relation.source_type, relation.target_type), relation.weights.nonzero(), strict=True))
            pl.LazyFrame(ends).select(map(text_id, ends)).sink_csv(folder / f"{name}.csv")
        known = pl.DataFrame({"label": generated.draw_labels("author", 20)}).with_row_index("author")
        known = known.filter(pl.col("label") != NO_LABEL)
        known.select(id=text_id("author"), label=pl.format("area-{}", "label")).write_csv(folder / "known.csv")
        return cls([folder / f"{name}.csv" for name in generated.network.relations], folder / "known.csv")


def text_id(type_name: str) -> pl.Expr:
    return pl.format(f"{type_name}/{{}}", type_name).alias(type_name)
