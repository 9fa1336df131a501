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
    def write(cls, generated: Bibliography, folder: Path, *, long_ids: bool = False, shuffled: bool = False) -> "Files":
        """Unless they are ``shuffled``, the links of each paper follow one another."""
        folder.mkdir(exist_ok=True)
        id_of = long_id if long_ids else text_id
        for name, relation in generated.network.relations.items():
            ends = dict(zip((relation.source_type, relation.target_type), relation.weights.nonzero(), strict=True))
            table = pl.DataFrame(ends).sample(fraction=1, shuffle=True, seed=0) if shuffled else pl.DataFrame(ends)
            table.lazy().select(map(id_of, ends)).sink_csv(folder / f"{name}.csv")
        known = pl.DataFrame({"label": generated.draw_labels("author", 20)}).with_row_index("author")
        known = known.filter(pl.col("label") != NO_LABEL)
        known.select(id=id_of("author"), label=pl.format("area-{}", "label")).write_csv(folder / "known.csv")
        return cls([folder / f"{name}.csv" for name in generated.network.relations], folder / "known.csv")

    @property
    def arguments(self) -> list[str]:
        """As ``hinlabel classify`` takes them."""
        return [*map(str, self.links), f"--labels=author={self.labels}"]


def text_id(type_name: str) -> pl.Expr:
    return pl.format(f"{type_name}/{{}}", type_name).alias(type_name)


def long_id(type_name: str) -> pl.Expr:
    """An address of about 60 characters, whose long prefix is the same for all."""
    scrambled = pl.col(type_name).cast(pl.Int64).hash()
    return pl.format(f"https://catalogue.example.org/{type_name}/{{}}-{{}}", scrambled, type_name).alias(type_name)
