"""A generated bibliography with readable names, for trying the service without any data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hinlabel.formats.contents import OBJECT_SCHEMA, Contents, Links
from hinlabel_core import NO_LABEL
from hinlabel_core.synthetic import Bibliography, generate_bibliography

_WORDS = {
    "databases": "query index transaction join schema storage relational replication concurrency warehouse",
    "machine learning": "neural gradient kernel regression bayesian training classifier embedding bandit convex",
    "networking": "routing wireless packet congestion protocol latency bandwidth switch cellular traffic",
    "security": "attack privacy malware encryption authentication intrusion vulnerability signature fuzzing threat",
}
_GENERAL_WORDS = "efficient analysis approach model system scalable framework novel method evaluation"
_LABELS_PER_AREA = 20
_WORDS_PER_TITLE = 5


@dataclass(frozen=True, eq=False)
class Demo:
    """Objects (id and true area) by type, links by relation, and the few labels that are given away."""

    objects: dict[str, pl.DataFrame]
    links: dict[str, pl.DataFrame]
    known_authors: pl.DataFrame

    @classmethod
    def generate(cls, n_links: int, *, seed: int = 0) -> "Demo":
        generated = generate_bibliography(n_links, n_areas=len(_WORDS), seed=seed)
        objects = {name: _objects(generated, name) for name in generated.network.sizes}
        links = {}
        for name, relation in generated.network.relations.items():
            sources, targets = relation.weights.nonzero()
            ids = objects[relation.source_type]["id"], objects[relation.target_type]["id"]
            links[name] = pl.DataFrame({"source": ids[0].gather(sources), "target": ids[1].gather(targets)})
        is_known = generated.draw_labels("author", _LABELS_PER_AREA, seed=seed) != NO_LABEL
        return cls(objects, links, objects["author"].filter(is_known).select("id", label="area"))

    def contents(self) -> Contents:
        """As a file would bring it: each paper is named by its terms, and the true areas are left out."""
        words = pl.col("target").str.replace(r"-\d+$", "").unique(maintain_order=True).head(_WORDS_PER_TITLE)
        titles = self.links["paper-term"].group_by("source", maintain_order=True).agg(words.alias("words"))
        title = pl.format(
            "{} for {}", pl.col("words").list.head(2).list.join(" "), pl.col("words").list.slice(2).list.join(" ")
        )
        papers = titles.select(
            id="source", name=title.str.strip_suffix(" for ").str.to_titlecase().str.replace(" For ", " for ")
        )
        links = {
            name: Links("paper", name.removeprefix("paper-"), [rows.with_columns(weight=1.0)])
            for name, rows in self.links.items()
        }
        objects = pl.concat([pl.DataFrame(schema=OBJECT_SCHEMA), papers], how="diagonal")
        return Contents({"paper": objects}, links, {"author": self.known_authors})


def _objects(generated: Bibliography, type_name: str) -> pl.DataFrame:
    areas, ranks = generated.areas[type_name], generated.ranks[type_name]
    area_names = pl.Series([*_WORDS, None]).gather(areas)
    if type_name == "term":
        words = np.array([text.split() for text in (*_WORDS.values(), _GENERAL_WORDS)])
        rounds, places = np.divmod(ranks, words.shape[1])
        ids = pl.Series(words[areas, places]) + pl.Series([f"-{n + 1}" if n else "" for n in rounds])
    else:
        ids = f"{type_name}-" + pl.int_range(1, len(areas) + 1, eager=True).cast(pl.String)
    return pl.DataFrame({"id": ids, "area": area_names, "rank": ranks})
