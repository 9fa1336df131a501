"""Harmonic functions (Zhu, Ghahramani and Lafferty, 2003)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.calculus import energy
from hinlabel_core.classification import Classification
from hinlabel_core.compiling import kernel
from hinlabel_core.decision import Decision, Rule, decide
from hinlabel_core.errors import InputError
from hinlabel_core.estimate import Estimate
from hinlabel_core.external import External, stack_external
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Labels, Network
from hinlabel_core.options import Solver, require_choice, require_tolerance
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.solvers.laplacian import Solution, solve

DEFAULT_ETA = 0.1


def harmonic(
    network: Network | Graph,
    labels: Labels,
    *,
    solver: Solver = "iterative",
    tolerance: float = 1e-6,
    decision: Decision = "auto",
    priors: ArrayLike | None = None,
    external: External | None = None,
    eta: float = DEFAULT_ETA,
    progress: Progress = silent,
) -> Classification:
    """Score each object by the chance that a random walk from it first meets each class.

    With ``P = D⁻¹ W``, the unlabelled objects' scores are ``F_u = (I - P_uu)⁻¹ P_ul Y_l``: the function of least
    energy that equals the known labels. A ``Network`` is taken with all its relations merged.

    At each object that ``external`` covers, the walk ends with probability ``eta`` and takes that output H:
    ``F_u = (I - (1 - η) P_uu)⁻¹ ((1 - η) P_ul Y_l + η H_u)``. Such an object with no link has H itself.

    ``tolerance`` bounds each class's relative residual and each score's error. The solver goes further wherever an
    object's class is still in doubt. ``iterative`` costs about O(links x classes).
    """
    graph = Graph.of(network)
    known = graph.stack_labels(labels)
    require_choice("solver", solver, Solver)
    require_tolerance(tolerance)
    if not 0 <= eta <= 1:
        raise InputError(f"eta is {eta:g}; it is a probability, so it must be from 0 to 1.")
    targets = stack_external(graph, external or {}, n_classes=graph.network.count_classes(known))
    rule = Rule.checked(decision, priors, n_classes=targets.shape[1])

    problem = _Problem.of(graph, known, targets, eta if external else 0)
    first = problem.estimate(problem.solve(solver, tolerance, stage(progress, 0.05, 0.9)))
    result = replace(decide(graph, known, first, rule), warnings=first.warnings(tolerance))
    return result.with_figures(energy=energy(graph, first.scores))


@dataclass(frozen=True, eq=False)
class _Problem:
    """``A F = B`` on the free rows. The scores of a row sum to 1, so one class is left out and found from the rest."""

    system: Laplacian
    b: Floats
    is_free: Mask
    targets: Floats
    """For all objects; a row that is not free has these scores."""
    is_present: Mask
    """Components of the free rows x classes: whether a walk can end in the class. If not, its score is exactly 0."""
    solved_classes: Integers
    last_class: int

    @classmethod
    def of(cls, graph: Graph, known: Integers, targets: Floats, eta: float) -> "_Problem":
        is_free = known == NO_LABEL
        degrees, team = graph.degrees, graph.network.team
        is_covered = is_free & targets.any(axis=1) if eta > 0 else np.zeros_like(is_free)
        sources = np.flatnonzero(~is_free)
        targets[sources] = 0
        targets[sources, known[sources]] = 1
        is_free &= ~(is_covered & ((degrees == 0) | (eta == 1)))
        system, free = graph.laplacian.restricted(is_free), np.flatnonzero(is_free)
        b = graph.spread_from(~is_free, targets).take(free, axis=0)
        if 0 < eta < 1:
            ties = eta / (1 - eta) * (degrees * is_covered)[free]
            system, b = replace(system, ground=system.ground + ties), b + ties[:, None] * targets[free]
        is_present = system.marked(b > 0)
        classes = np.argsort(team.total(np.einsum("ij,ij->j", b, b)), kind="stable")
        classes = np.append(classes[:-1][team.highest(np.asarray(is_present.any(axis=0)))[classes[:-1]]], classes[-1])
        return cls(
            system.anchored(), b.take(classes[:-1], axis=1), is_free, targets, is_present, classes[:-1], classes[-1]
        )

    def solve(self, solver: Solver, tolerance: float, progress: Progress) -> Solution:
        """The class that is left out has the largest right side, and the sum of the others' residuals and errors."""
        share = tolerance / max(len(self.solved_classes), 1)
        return solve(self.system, self.b, solver=solver, tolerance=share, progress=progress)

    def estimate(self, solution: Solution) -> Estimate:
        scores = self.targets.copy()
        classes = self.solved_classes, self.last_class, self.system.components, self.is_present
        error = _fill_scores(solution.x, solution.errors, self.is_free, *classes, scores)
        return solution.as_estimate(scores, self.system.team.highest(error), self.estimate)


@kernel
def _fill_scores(
    x: Floats,
    errors: Floats,
    is_free: Mask,
    solved_classes: Integers,
    last_class: int,
    components: Integers,
    is_present: Mask,
    scores: Floats,
) -> float:
    """Write the free rows' scores, and return the largest error as a share of its row's largest score."""
    row, error = 0, 0.0
    for member in range(len(scores)):
        if is_free[member]:
            rest, size = 1.0, 1 / scores.shape[1]
            scores[member] = 0
            for column, label in enumerate(solved_classes):
                if is_present[components[row], label]:
                    score = min(max(x[row, column], 0.0), 1.0)
                    scores[member, label], rest, size = score, rest - score, max(size, score)
            if is_present[components[row], last_class]:
                scores[member, last_class] = max(rest, 0.0)
            row, error = row + 1, max(error, errors[row] / max(size, rest))
    return error
