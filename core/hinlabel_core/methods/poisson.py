"""Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.classification import Classification
from hinlabel_core.compiling import kernel
from hinlabel_core.decision import Decision, Rule, decide
from hinlabel_core.errors import InputError
from hinlabel_core.estimate import Estimate
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Labels, Network
from hinlabel_core.options import Solver, require_choice, require_tolerance
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.laplacian import Solution, solve


def poisson(
    network: Network | Graph,
    labels: Labels,
    *,
    solver: Solver = "iterative",
    tolerance: float = 1e-6,
    decision: Decision = "auto",
    priors: ArrayLike | None = None,
    progress: Progress = silent,
) -> Classification:
    """Treat the known objects as sources and sinks, which keeps very few labels from fading into a constant.

    In each component, the scores solve ``L F = Y - ȳ`` on the known rows and ``L F = 0`` elsewhere, with a
    degree-weighted mean of zero; ȳ is the mean of the component's known rows. A ``Network`` is taken with all its
    relations merged. ``iterative`` costs about O(links x classes).

    The scores have both signs. The confidences are ``softmax(F / τ)`` over the classes known in the component,
    where τ is its degree-weighted mean of each object's highest score; the decision works on those.
    """
    graph = Graph.of(network)
    known = graph.stack_labels(labels)
    rule = Rule.checked(decision, priors, n_classes=int(known.max()) + 1)
    require_choice("solver", solver, Solver)
    require_tolerance(tolerance)

    problem = _Problem.of(graph, known)
    system, b = graph.laplacian.restricted(problem.is_free), problem.sources[problem.is_free]
    solution = solve(system, b, solver=solver, tolerance=tolerance, progress=stage(progress, 0.05, 0.9))
    first = problem.estimate(solution)
    result = replace(decide(graph, known, first, rule), warnings=first.warnings(tolerance))
    with np.errstate(all="ignore"):
        scores = problem.scores(solution) / graph.unit
    if not np.isfinite(scores).all():
        raise InputError("The weights are so small that the scores overflow. Multiply them all by one number.")
    types = {name: replace(result[name], scores=part) for name, part in graph.network.split(scores).items()}
    return replace(result, types=types).with_figures(energy=float(np.vdot(scores, problem.sources)))


@dataclass(frozen=True, eq=False)
class _Problem:
    """L is singular, so one known object of each component is held at zero, and the mean is taken away later."""

    known: Integers
    components: Integers
    sources: Floats
    is_free: Mask
    is_present: Mask
    """Components x classes: whether the class has a known object there."""
    means: csr_array
    """Components x objects: takes each component's degree-weighted mean."""

    @classmethod
    def of(cls, graph: Graph, known: Integers) -> "_Problem":
        components, degrees, objects = graph.components, graph.degrees, np.flatnonzero(known != NO_LABEL)
        counts = np.zeros((components.max() + 1, known.max() + 1))
        np.add.at(counts, (components[objects], known[objects]), 1)
        sources = np.zeros((graph.n_objects, counts.shape[1]))
        sources[objects] = -(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[components[objects]]
        sources[objects, known[objects]] += 1
        is_free = (np.count_nonzero(counts, axis=1) > 1)[components]
        is_free[graph.laplacian.heaviest_rows(known != NO_LABEL)] = False
        volumes = np.bincount(components, degrees)
        shares = degrees / np.where(volumes > 0, volumes, 1)[components]
        means = csr_array((shares, (components, np.arange(graph.n_objects))))
        return cls(known, components, sources, is_free, counts > 0, means)

    def scores(self, solution: Solution) -> Floats:
        scores = np.zeros(self.sources.shape)
        scores[self.is_free] = solution.x
        scores -= (self.means @ scores).take(self.components, axis=0)
        return scores

    def estimate(self, solution: Solution) -> Estimate:
        """The softmax. An error e in the scores moves it by at most ``2 e / τ`` of its size."""
        scores, errors = self.scores(solution), np.zeros(len(self.known))
        errors[self.is_free] = solution.errors
        scales = self.means @ scores.max(axis=1)
        scales[scales <= 0] = 1
        errors = (errors + (self.means @ errors)[self.components]) / scales[self.components]
        _softmax(scores, self.components, scales, self.is_present)
        error = 2 * errors.max(where=self.known == NO_LABEL, initial=0)
        return replace(solution.as_estimate(scores, error, self.estimate), is_centred=True)


@kernel
def _softmax(scores: Floats, components: Integers, scales: Floats, is_present: Mask) -> None:
    for row, component in enumerate(components):
        top, total = scores[row].max(), 0.0
        for column in range(scores.shape[1]):
            scores[row, column] = is_present[component, column] * np.exp(
                (scores[row, column] - top) / scales[component]
            )
            total += scores[row, column]
        for column in range(scores.shape[1]):
            scores[row, column] /= total if total > 0 else 1
