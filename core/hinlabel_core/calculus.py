"""Calculus on a graph, in the true units of its weights.

A *function* has a value, or a row of values, for each object; a *flow* has one for each link. Links are in the
order of the upper triangle of W, row by row, and point from the lower-numbered object to the higher.
"""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, diags_array, triu

from hinlabel_core.arrays import Floats
from hinlabel_core.errors import InputError
from hinlabel_core.graph import Graph
from hinlabel_core.options import require_choice

LaplacianKind = Literal["normalized", "combinatorial"]


def incidence_matrix(graph: Graph) -> csr_array:
    """M, links x objects, with ``-√w`` and ``+√w`` at the two ends of each link."""
    links = triu(graph.matrix(), format="csr").sorted_indices().tocoo()
    roots = np.sqrt(links.data) * math.sqrt(graph.unit)
    values, ends = np.column_stack([-roots, roots]).ravel(), np.column_stack(links.coords).ravel()
    return csr_array((values, ends, np.arange(0, len(ends) + 1, 2)), shape=(links.nnz, graph.n_objects))


def gradient(graph: Graph, function: ArrayLike) -> Floats:
    """``M f``: the flow ``√w (f_j - f_i)`` along each link."""
    return np.asarray(incidence_matrix(graph) @ _checked(function, graph.n_objects, "objects"))


def divergence(graph: Graph, flow: ArrayLike) -> Floats:
    """``Mᵀ g``. The divergence of f's gradient is ``L f``."""
    incidence = incidence_matrix(graph)
    return np.asarray(incidence.T @ _checked(flow, incidence.shape[0], "links"))


def laplacian_matrix(graph: Graph, *, laplacian: LaplacianKind = "combinatorial") -> csr_array:
    """``L = MᵀM = D - W``, or the normalized ``D^-1/2 L D^-1/2``. An object with no link has a zero row."""
    require_choice("laplacian", laplacian, LaplacianKind)
    if laplacian == "combinatorial":
        return graph.unit * graph.laplacian.matrix()
    scale = diags_array(np.sqrt(graph.laplacian.inverse_diagonal))
    return csr_array(scale @ graph.laplacian.matrix() @ scale)


def energy(graph: Graph, function: ArrayLike) -> float:
    """``|M f|² = Σ_links w (f_i - f_j)²``, summed over the columns. O(links x columns)."""
    return graph.unit * graph.laplacian.energy(_as_columns(graph, function))


def rayleigh_quotient(graph: Graph, function: ArrayLike, *, laplacian: LaplacianKind = "combinatorial") -> float:
    """``fᵀLf / fᵀf``, or the normalized ``fᵀLf / fᵀDf``."""
    require_choice("laplacian", laplacian, LaplacianKind)
    values = _as_columns(graph, function)
    masses, unit = (graph.degrees, 1.0) if laplacian == "normalized" else (np.ones(graph.n_objects), graph.unit)
    size = float(masses @ np.square(values).sum(axis=1))
    if size == 0:
        raise InputError("The function is zero wherever it counts, so it has no Rayleigh quotient.")
    return unit * graph.laplacian.energy(values) / size


def cut_value(graph: Graph, groups: ArrayLike) -> float:
    """The total weight of the links whose ends are in different groups, given each object's group."""
    names, numbers = np.unique(_checked(groups, graph.n_objects, "objects"), return_inverse=True)
    if graph.laplacian.is_product:
        return sum(energy(graph, numbers == number) for number in range(len(names))) / 2
    links = graph.matrix().tocoo()
    return graph.unit * float(links.data.sum(where=numbers[links.row] != numbers[links.col])) / 2


def _as_columns(graph: Graph, function: ArrayLike) -> Floats:
    values = _checked(function, graph.n_objects, "objects")
    return values[:, None] if values.ndim == 1 else values


def _checked(given: ArrayLike, n_rows: int, kind: str) -> Floats:
    values = np.asarray(given, dtype=np.float64)
    if values.ndim not in (1, 2) or len(values) != n_rows:
        raise InputError(f"The values have shape {values.shape}; give one, or one row, for each of {n_rows} {kind}.")
    return values
