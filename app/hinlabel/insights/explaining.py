"""Why an object has its class, and who its neighbours are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hinlabel.insights import schemas
from hinlabel.insights.loaded import LoadedRun
from hinlabel.insights.weights import whole_graph_name
from hinlabel.paging import Window
from hinlabel_core import NO_LABEL, Status
from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.insights.parts import Parts
from hinlabel_core.insights.typical import in_turn, largest

_Row = dict[str, Any]


def explain(run: LoadedRun, type_name: str, query: schemas.ExplanationQuery) -> schemas.Explanation:
    member, part = run.member_of(type_name, query.id), run.types[type_name]
    found, label = run.explain(type_name, member), int(part.labels[member])
    if label == NO_LABEL and part.statuses[member] != Status.UNREACHED:
        label = int(np.isclose(part.confidences[member], part.confidences[member].max(), rtol=1e-9).argmax())
    shown = _Presenter(run, label, 0 if label == NO_LABEL else part.scores[member, label], query.limit)
    by_relation = [{"relation": s.relation, **shown.part(p.scores.sum(axis=0))} for s, p in found.neighbours.items()]
    is_whole = whole_graph_name(run.options) is not None
    return schemas.Explanation.model_validate(
        {
            "item": run.result.shown(type_name, run.keys_of(type_name, np.array([member]))).row(0, named=True),
            "explained_class": None if label == NO_LABEL else run.result.classes[label],
            "labels": shown.listed({None: found.labels}),
            "steps": [{"step": step, **shown.part(scores)} for step, scores in found.steps.items()],
            "relations": sorted(by_relation, key=lambda row: -row["share"]),
            "neighbours": shown.listed({None if is_whole else s.relation: p for s, p in found.neighbours.items()}),
            "own": shown.part(found.own),
        }
    )


def list_neighbours(run: LoadedRun, type_name: str, query: schemas.NeighboursQuery) -> schemas.Neighbours:
    """The links that the run used. For a path or for points, those of the graph that it made."""
    member, window = run.member_of(type_name, query.id), Window.at(query.cursor, query.limit)
    sides = run.links.sides_of(type_name)
    links, stop = [side.links_of(member) for side in sides], window.start + window.limit
    heaviest = [largest(weights, stop) for _, weights in links]
    turns = in_turn([index + len(sides) * places for index, places in enumerate(heaviest)])[window.start : stop]
    (places, owners), items = np.divmod(turns, max(len(sides), 1)), {}
    for index, (side, (others, weights)) in enumerate(zip(sides, links, strict=True)):
        chosen = np.flatnonzero(owners == index)
        rows = run.result.shown(side.other_type, run.keys_of(side.other_type, others[places[chosen]])).to_dicts()
        for place, row, weight in zip(chosen, rows, weights[places[chosen]] * side.unit, strict=True):
            items[place] = schemas.Neighbour(**row, type=side.other_type, relation=side.relation, weight=weight)
    n_neighbours = sum(len(others) for others, _ in links)
    return schemas.Neighbours(
        items=[items[place] for place in sorted(items)],
        next_cursor=str(stop) if stop < n_neighbours else None,
        n_neighbours=n_neighbours,
    )


@dataclass(frozen=True)
class _Presenter:
    run: LoadedRun
    label: int
    score: float
    limit: int

    def part(self, scores: Floats) -> _Row:
        by_class = dict(zip(self.run.result.classes, scores.tolist(), strict=True))
        return {"scores": by_class, "share": scores[self.label] / self.score if self.score else 0}

    def listed(self, by_relation: Mapping[str | None, Parts]) -> _Row:
        """The largest parts, whichever class they speak for, and the sum of the rest."""
        parts, n_classes = by_relation.values(), len(self.run.result.classes)
        rows = np.concatenate([np.zeros(0, dtype=np.intp), *(each.rows for each in parts)])
        scores = np.vstack([np.zeros((0, n_classes)), *(each.scores for each in parts)])
        owners, relations = np.repeat(np.arange(len(parts)), [len(each.rows) for each in parts]), list(by_relation)
        chosen = largest(np.abs(scores).max(axis=1), self.limit)
        items = [
            {**described, **self.part(scores[place]), "relation": relations[owners[place]]}
            for place, described in zip(chosen, self._objects(rows[chosen]), strict=True)
        ]
        return {"items": items, "n_parts": len(rows), "rest": self.part(np.delete(scores, chosen, axis=0).sum(axis=0))}

    def _objects(self, rows: Integers) -> list[_Row]:
        found: dict[int, _Row] = {}
        for name, span in self.run.links.network.rows.items():
            if len(own := rows[(rows >= span.start) & (rows < span.stop)]):
                items = self.run.result.shown(name, self.run.keys_of(name, own - span.start))
                found |= zip(own, items.select("id", "name", "label", type=pl.lit(name)).to_dicts(), strict=True)
        return [found[row] for row in rows]
