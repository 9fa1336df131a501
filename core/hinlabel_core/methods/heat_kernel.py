"""The heat-kernel classifier (Kondor and Lafferty, 2002)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from hinlabel_core.calculus import energy
from hinlabel_core.classification import Classification
from hinlabel_core.decision import Decision, Rule, decide
from hinlabel_core.errors import InputError, TooCostlyError
from hinlabel_core.estimate import Estimate
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Labels, Network
from hinlabel_core.options import Solver, require_choice, require_tolerance
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.exponential import diffuse, step_rate
from hinlabel_core.solvers.sweep import column_blocks

MAX_WORK = 2e11
"""The most links that a run may follow, over all its steps."""

_STEP_COST_LINKS = 50_000  # a step on a tiny graph takes about as long as following this many links
_DEFAULT_HOPS = 5
_MAX_DEFAULT_STEPS = 1_000
_TRUNCATION_ERROR = 1e-15
_ROUNDING_PER_STEP = 2e-15


def heat_kernel(
    network: Network | Graph,
    labels: Labels,
    *,
    time: float | None = None,
    solver: Solver = "iterative",
    tolerance: float = 1e-6,
    decision: Decision = "auto",
    priors: ArrayLike | None = None,
    progress: Progress = silent,
) -> Classification:
    """Put a unit of heat on each known object, let it flow for a time t, and score by ``F = exp(-t L) Y``.

    By default t lets heat cross five links at the mean degree, but is at most 1,000 over the largest degree; the
    result's figures give it. A ``Network`` is taken with all its relations merged.

    Every object's scores are computed to nearly full precision, which meets any ``tolerance``; an object so far away
    that they underflow is tied. There is no ``closed_form``. O(links x classes x t x largest degree).
    """
    graph = Graph.of(network)
    known = graph.stack_labels(labels)
    rule = Rule.checked(decision, priors, n_classes=int(known.max()) + 1)
    require_choice("solver", solver, Solver)
    require_tolerance(tolerance)
    if solver == "closed_form":
        raise InputError("The heat kernel has no closed_form solver, as its matrix is dense. Choose iterative.")
    duration = _default_duration(graph) if time is None else _checked_duration(graph, time, rule.n_classes)

    start = (known[:, None] == np.arange(rule.n_classes)).astype(np.float64)
    is_reached = graph.reached_from(known != NO_LABEL)
    heat, n_steps = diffuse(
        graph.laplacian, start, duration, watched=is_reached, error=_TRUNCATION_ERROR, progress=stage(progress, 0, 0.95)
    )
    error = _TRUNCATION_ERROR + _ROUNDING_PER_STEP * n_steps
    result = decide(graph, known, Estimate(heat, error, residual=error, n_iterations=n_steps), rule)
    return result.with_figures(energy=energy(graph, heat), time=duration / graph.unit if graph.unit else math.inf)


def _default_duration(graph: Graph) -> float:
    """A *duration* is a time in the graph's own units."""
    degrees = graph.degrees[graph.degrees > 0]
    return float(min(_DEFAULT_HOPS / degrees.mean(), _MAX_DEFAULT_STEPS / degrees.max())) if len(degrees) else 1.0


def _checked_duration(graph: Graph, time: float, n_classes: int) -> float:
    if not 0 < time < math.inf:
        raise InputError(f"The time is {time:g}; it must be a positive, finite number.")
    work_per_step = (graph.n_entries + _STEP_COST_LINKS) * len(list(column_blocks(n_classes)))
    longest = MAX_WORK / work_per_step / step_rate(graph.laplacian)
    if time * graph.unit > longest:
        raise TooCostlyError(
            f"The time is {time:g}, and the limit for this graph is {longest / graph.unit:.3g}. "
            "Choose a shorter time, or the harmonic method, which sums the heat over all times."
        )
    return time * graph.unit
