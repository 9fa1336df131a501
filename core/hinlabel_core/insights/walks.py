"""Explains the scores of the classifiers that work on one graph. Each takes one solve with one column."""

from dataclasses import dataclass, replace

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.graph import Graph
from hinlabel_core.insights.links import Links, Side, ratio, unit_source
from hinlabel_core.insights.parts import Explanation, Parts
from hinlabel_core.network import NO_LABEL
from hinlabel_core.options import Solver
from hinlabel_core.progress import silent
from hinlabel_core.solvers.exponential import diffuse
from hinlabel_core.solvers.laplacian import solve

_TOLERANCE = 1e-8
_FAIR_GAP = 1e-4


@dataclass(frozen=True, eq=False)
class Walks:
    """A finished run on a graph."""

    graph: Graph
    links: Links
    known: Integers
    scores: Floats
    solver: Solver = "iterative"

    def harmonic(self, type_name: str, member: int, *, external: Floats | None = None, eta: float = 0) -> Explanation:
        """A label's part is the chance that a walk from the object ends there; ``external`` is the rest.

        ``external`` is objects x classes, with rows that sum to 1 or 0.
        """
        graph, row = self.graph, self._row(type_name, member)
        scores, is_known = self.scores[row], self.known != NO_LABEL
        if not scores.any():
            return Explanation.of_nothing(len(scores))
        if is_known[row]:
            return Explanation(Parts(np.array([row]), scores[None]), {}, scores)
        outputs = np.zeros((graph.n_objects, 1)) if external is None else external
        stops = np.where(is_known, 1, np.where(graph.degrees > 0, eta, eta > 0) * outputs.any(axis=1))
        neighbours = self._mean_parts(type_name, member, 1 - stops[row])
        own = np.zeros(len(scores)) + stops[row] * outputs[row]
        if stops[row] == 1:
            return replace(Explanation.of_nothing(len(scores)), own=own, steps={"external": own})
        is_free = stops < 1
        system, ties = graph.laplacian.restricted(is_free), ratio(stops * graph.degrees, 1 - stops)
        system = replace(system, ground=system.ground + ties[is_free]).anchored()

        def traced(solved: Floats) -> Explanation:
            green = np.zeros(graph.n_objects)
            green[is_free] = np.maximum(solved[:, 0], 0)
            green[graph.components != graph.components[row]] = 0
            endings = np.where(is_free, green * ties, graph.spread(green))
            steps = {} if external is None else {"external": np.where(is_known, 0, endings) @ external}
            return Explanation(self._label_parts(endings), neighbours, own, steps)

        solution = solve(system, unit_source(graph.n_objects, row)[is_free], solver=self.solver, tolerance=_TOLERANCE)
        explanation = traced(solution.x)
        if (gap := explanation.gap(scores)) > _FAIR_GAP and solution.sharpen:
            explanation = traced(solution.sharpen(_TOLERANCE / gap).x)
        return explanation.matched(scores)

    def poisson(self, type_name: str, member: int) -> Explanation:
        """A label's part is the Green's function times its source ``Y - ȳ``. Parts have both signs."""
        graph, row = self.graph, self._row(type_name, member)
        scores, is_near = self.scores[row], graph.components == graph.components[row]
        rows = np.flatnonzero(is_near & (self.known != NO_LABEL))
        if len(np.unique(self.known[rows])) < 2:
            return Explanation.of_nothing(len(scores))
        sources = self._marks(rows)
        sources = (sources - sources.mean(axis=0)) / graph.unit
        shares = graph.degrees * is_near / graph.degrees[is_near].sum()
        is_free = is_near.copy()
        is_free[rows[graph.degrees[rows].argmax()]] = False
        b = (unit_source(graph.n_objects, row) - shares[:, None])[is_free]
        green = np.zeros(graph.n_objects)
        green[is_free] = solve(graph.laplacian.restricted(is_free), b, solver=self.solver, tolerance=_TOLERANCE).x[:, 0]
        labels = Parts(rows, (green[rows] - shares @ green)[:, None] * sources)
        own = sources[rows == row].sum(axis=0) / graph.degrees[row]
        explanation = Explanation(labels, self._mean_parts(type_name, member), own)
        # Where the classes cancel, the scores are only the solver's rounding, and there is nothing to match.
        is_nil = np.abs(scores).max() < _TOLERANCE * np.abs(self.scores[rows]).max()
        return explanation if is_nil else explanation.matched(scores)

    def heat_kernel(self, type_name: str, member: int, *, time: float) -> Explanation:
        """A label's part is the heat that came from it, and ``own`` is the heat that never left the object.

        Heat arrives over time, so the rest is divided among the neighbours by what they send at the end.
        """
        graph, row = self.graph, self._row(type_name, member)
        scores, duration = self.scores[row], time * graph.unit
        if not scores.any():
            return Explanation.of_nothing(len(scores))
        start, is_watched = unit_source(graph.n_objects, row), np.zeros(graph.n_objects, dtype=bool)
        error = max(_TOLERANCE * scores.max() / np.count_nonzero(self.known != NO_LABEL), 1e-300)
        heat, _ = diffuse(graph.laplacian, start, duration, watched=is_watched, error=error, progress=silent)
        own = np.exp(-duration * graph.degrees[row]) * self._marks(np.array([row]))[0]
        sent = self._mean_parts(type_name, member)
        total = sum((parts.scores.sum(axis=0) for parts in sent.values()), np.zeros(len(scores)))
        arrived = np.maximum(scores - own, 0)
        neighbours = {side: Parts(parts.rows, ratio(parts.scores, total) * arrived) for side, parts in sent.items()}
        return Explanation(self._label_parts(heat[:, 0]), neighbours, own).matched(scores)

    def _row(self, type_name: str, member: int) -> int:
        return int(self.graph.network.rows[type_name].start + member)

    def _marks(self, rows: Integers) -> Floats:
        return np.asarray(self.known[rows, None] == np.arange(self.scores.shape[1]), dtype=np.float64)

    def _label_parts(self, amounts: Floats) -> Parts:
        rows = np.flatnonzero((self.known != NO_LABEL) & (amounts > 0))
        return Parts(rows, amounts[rows, None] * self._marks(rows))

    def _mean_parts(self, type_name: str, member: int, share: float = 1) -> dict[Side, Parts]:
        """The terms of ``share`` times the weighted mean of the neighbours' scores."""
        degree, parts = self.graph.degrees[self._row(type_name, member)], {}
        for side in self.links.sides_of(type_name):
            others, weights = side.links_of(member)
            rows = self.graph.network.rows[side.other_type].start + others
            chances = weights * (side.unit / self.graph.unit) * side.factor / degree
            parts[side] = Parts(rows, share * chances[:, None] * self.scores[rows])
        return parts
