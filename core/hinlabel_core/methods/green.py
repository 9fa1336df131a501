"""The Green's function of a graph: where an object's harmonic scores come from."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, vstack

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.errors import InputError
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Labels, Network, require_known
from hinlabel_core.options import Solver, require_choice, require_tolerance
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.solvers.laplacian import solve
from hinlabel_core.solvers.sweep import BLOCK_WIDTHS

_OBJECTS_PER_SOLVE = BLOCK_WIDTHS[-1] - 1  # the solver adds a column of its own


def label_shares(
    network: Network | Graph,
    labels: Labels,
    type_name: str,
    objects: ArrayLike,
    *,
    solver: Solver = "iterative",
    tolerance: float = 1e-6,
    progress: Progress = silent,
) -> dict[str, csr_array]:
    """Each known object's share in the harmonic scores of some objects of one type.

    The shares are rows of ``G W_ul``, with ``G = L_uu⁻¹``: the chance that a walk from the object meets that known
    object first. A class's shares add up to its score. A known object owes all to itself, and an unreached one has
    no shares. Returns, for each type, the given objects x the type's objects. One solve for each object.
    """
    graph = Graph.of(network)
    is_known = graph.stack_labels(labels) != NO_LABEL
    rows = _rows(graph, type_name, objects)
    require_choice("solver", solver, Solver)
    require_tolerance(tolerance)

    system = graph.laplacian.restricted(~is_known).anchored()
    parts = [csr_array((0, graph.n_objects))]
    for first in range(0, len(rows), _OBJECTS_PER_SOLVE):
        batch = rows[first : first + _OBJECTS_PER_SOLVE]
        report = stage(progress, first / len(rows), (first + len(batch)) / len(rows))
        parts.append(csr_array(_shares(graph, system, is_known, batch, solver, tolerance, report).T))
    shares = vstack(parts, format="csr")
    return {name: shares[:, columns] for name, columns in graph.network.rows.items()}


def _shares(
    graph: Graph, system: Laplacian, is_known: Mask, rows: Integers, solver: Solver, tolerance: float, report: Progress
) -> Floats:
    """All objects x the given ones. G is symmetric, so its row is the solution for a unit source at the object."""
    sources = np.zeros((graph.n_objects, len(rows)))
    sources[rows, np.arange(len(rows))] = 1
    solution = solve(system, sources[~is_known], solver=solver, tolerance=tolerance, progress=report)
    links_to_known = graph.spread(is_known.astype(np.float64))[~is_known]
    if solution.sharpen is not None and (error := float(solution.errors @ links_to_known)) > tolerance:
        solution = solution.sharpen(tolerance / error)
    green = np.zeros(sources.shape)
    green[~is_known] = np.maximum(solution.x, 0)
    is_source = is_known[:, None] & (graph.components[:, None] == graph.components[rows])
    return np.where(is_source, graph.spread(green) + sources, 0)


def _rows(graph: Graph, type_name: str, objects: ArrayLike) -> Integers:
    require_known([type_name], graph.network.sizes, "type")
    numbers, size = np.asarray(objects), graph.network.sizes[type_name]
    if numbers.ndim != 1 or not np.isin(numbers, np.arange(size)).all():
        raise InputError(f"The objects must be a list of numbers from 0 to {size - 1}, as {type_name!r} has {size}.")
    return numbers.astype(np.intp) + int(graph.network.rows[type_name].start)
