"""Explains the scores of GNetMine and of ``auto``, which both solve ``y = M y + sources``."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.insights.links import Links, Side, unit_source
from hinlabel_core.insights.parts import Explanation, Parts
from hinlabel_core.methods.auto.model import Model
from hinlabel_core.methods.gnetmine import approximator
from hinlabel_core.network import NO_LABEL
from hinlabel_core.options import Solver
from hinlabel_core.progress import silent
from hinlabel_core.propagation import propagation_system
from hinlabel_core.solvers.refinement import Approximator, solve
from hinlabel_core.solvers.settling import estimate
from hinlabel_core.solvers.system import FixedPoint

_TOLERANCE = 1e-6
_FAIR_GAP = 1e-4


@dataclass(frozen=True, eq=False)
class Scaling:
    """How ``auto`` turns a type's spread sources into scores: a factor for each class, and then perhaps a mixing."""

    factors: Floats
    mixing: Floats | None = None

    def applied(self, spread: Floats) -> Floats:
        return spread * self.factors if self.mixing is None else (spread * self.factors) @ self.mixing

    def undone(self, scores: Floats) -> Floats:
        return (scores if self.mixing is None else scores @ np.linalg.pinv(self.mixing)) / self.factors


@dataclass(frozen=True, eq=False)
class Sources:
    """What starts at each object."""

    classes: Integers
    values: Floats
    echoes: Floats
    """The part of an object's spread score, in its source's class, that is left out of its own scores."""

    @classmethod
    def of(cls, model: Model) -> "Sources":
        classes = model.sources.argmax(axis=1)
        values = model.sources[np.arange(len(classes)), classes]
        return cls(classes, values, model.echoes * values)

    def __getitem__(self, rows: Integers | slice) -> "Sources":
        return Sources(self.classes[rows], self.values[rows], self.echoes[rows])

    def by_class(self, amounts: Floats, n_classes: int) -> Floats:
        """Objects x classes, with each object's amount in the class of its source."""
        placed: Floats = amounts[:, None] * (self.classes[:, None] == np.arange(n_classes))
        return placed

    def passed_on(self, scores: Floats, scaling: Scaling) -> Floats:
        """y, which the neighbours of these objects see."""
        return scaling.undone(scores) + self.by_class(self.echoes, scores.shape[1])


@dataclass(frozen=True, eq=False)
class Spreading:
    """A finished run. Its system is assembled once, for all the objects that are explained."""

    links: Links
    """With λ as the factors."""
    label_weights: Mapping[str, float]
    known: Integers
    scores: Floats
    scalings: Mapping[str, Scaling]
    guesses: Sources | None = None
    """``auto``'s sources, its known labels among them. Without them, the sources are GNetMine's."""
    solver: Solver = "iterative"

    def explain(self, type_name: str, member: int) -> Explanation:
        """One solve with one column gives the object's row of ``(I - M)^-1``, as ``diag(d) (I - M)`` is symmetric.

        An object so far from the labels that its scores are below the solver's tolerance takes a sharper solve.
        """
        row, system = self.links.network.rows[type_name].start + member, self._system
        scores = self.scores[row]
        if not scores.any():
            return Explanation.of_nothing(len(scores))
        neighbours = {side: self._arriving(side, member) for side in self.links.sides_of(type_name)}
        source = unit_source(system.n_rows, row) / system.diagonal[row]
        solution = solve(system, source, self._approximate, tolerance=_TOLERANCE)
        explanation = self._traced(type_name, row, solution.x, neighbours)
        if explanation.gap(scores) > _FAIR_GAP and (sharpen := estimate(solution, self._approximate).sharpen):
            explanation = self._traced(type_name, row, sharpen(_FAIR_GAP).scores, neighbours)
        return explanation.matched(scores)

    def _traced(self, type_name: str, row: int, green: Floats, neighbours: dict[Side, Parts]) -> Explanation:
        sources, scaling, n_classes = self._sources, self.scalings[type_name], self.scores.shape[1]
        amounts = np.maximum(green[:, 0], 0) * self._system.diagonal * sources.values
        amounts[row] -= sources.echoes[row]
        rows, here = np.flatnonzero((self.known != NO_LABEL) & (amounts > 0)), sources[np.array([row])]
        labels = Parts(rows, scaling.applied(sources[rows].by_class(amounts[rows], n_classes)))
        guessed = np.bincount(sources.classes, np.where(self.known == NO_LABEL, amounts, 0), minlength=n_classes)
        steps = {"self_training": scaling.applied(guessed.astype(np.float64))} if guessed.any() else {}
        own = scaling.applied(here.by_class(here.values - here.echoes, n_classes))[0]
        return Explanation(labels, neighbours, own, steps)

    def _arriving(self, side: Side, member: int) -> Parts:
        others, weights = side.links_of(member)
        places = self.links.network.rows
        rows, roots = places[side.other_type].start + others, self.links.opposite(side).root_degrees[others]
        share = pull(side.factor, side.own_type, side.other_type) / self._system.diagonal[places[side.own_type].start]
        spread = self._sources[rows].passed_on(self.scores[rows], self.scalings[side.other_type])
        couplings = share * (weights / side.root_degrees[member] / roots)
        return Parts(rows, self.scalings[side.own_type].applied(couplings[:, None] * spread))

    @cached_property
    def _system(self) -> FixedPoint:
        factors = {side.relation: side.factor for side in self.links.sides}
        return propagation_system(self.links.network, factors, self.label_weights)

    @cached_property
    def _approximate(self) -> Approximator:
        return approximator(self._system, self.solver, silent)

    @cached_property
    def _sources(self) -> Sources:
        if self.guesses is not None:
            return self.guesses
        sizes = self.links.network.sizes
        shares = np.repeat([self.label_weights[name] for name in sizes], list(sizes.values())) / self._system.diagonal
        return Sources(np.maximum(self.known, 0), shares * (self.known != NO_LABEL), np.zeros(len(shares)))


def pull(relation_weight: float, own_type: str, other_type: str) -> float:
    """A relation's weight in GNetMine's equation, where one within a type counts twice."""
    return relation_weight * (2 if own_type == other_type else 1)
