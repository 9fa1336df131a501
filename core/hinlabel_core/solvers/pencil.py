"""The eigenvalue problem ``L f = λ B f`` that spectral methods pose. Sets of vectors are arrays with a row each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats
from hinlabel_core.graph import Graph

_ROUNDING = 16 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Pencil:
    """A graph's Laplacian L, and ``B = diag(masses) + repulsionᵀ repulsion``.

    The solutions with λ = 0 are known: they are constant on each component. The others are sought, and have mean
    zero on each component. Components whose masses are 0 are left out, and so must be objects without links.
    """

    graph: Graph
    masses: Floats
    repulsion: csr_array | None = None
    """A row for each pair of objects that should lie far apart, with opposite numbers at the two."""

    @cached_property
    def inverse_masses(self) -> Floats:
        return np.divide(1, self.masses, out=np.zeros(len(self.masses)), where=self.masses > 0)

    @cached_property
    def component_masses(self) -> Floats:
        return np.bincount(self.graph.components, weights=self.masses).astype(np.float64)

    @property
    def n_solutions(self) -> int:
        return int(np.count_nonzero(self.masses) - np.count_nonzero(self.component_masses))

    def laplacian_times(self, vectors: Floats) -> Floats:
        return np.ascontiguousarray(self.graph.laplacian.times(vectors.T).T)

    def mass_times(self, vectors: Floats) -> Floats:
        products = vectors * self.masses
        if self.repulsion is not None:
            products += (self.repulsion.T @ (self.repulsion @ vectors.T)).T
        return products

    def centered(self, vectors: Floats) -> Floats:
        """The vectors less their mean on each component, and 0 on those that are left out."""
        totals, components = self.component_masses, self.graph.components
        if len(totals) == 1:
            return np.asarray(vectors - np.einsum("ki,i->k", vectors, self.masses)[:, None] / totals)
        sums = np.array([np.bincount(components, weights=vector * self.masses) for vector in vectors])
        return np.where(self.masses > 0, vectors - (sums / np.where(totals > 0, totals, 1))[:, components], 0)

    def norms(self, residuals: Floats) -> Floats:
        """``sqrt(Σ r² / mass)``. For an f of unit mass, some eigenvalue is within that of λ."""
        return np.asarray(np.sqrt(np.einsum("ki,ki,i->k", residuals, residuals, self.inverse_masses)))

    def rounding(self, vectors: Floats) -> Floats:
        """The norm of the residual that an exact eigenvector may have once it is rounded to double precision."""
        return _ROUNDING * self.norms(vectors * self.graph.degrees)
