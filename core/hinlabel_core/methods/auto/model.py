"""The model that the settings stand for: one linear solve, from sources that self-training found."""

from dataclasses import dataclass, replace

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.estimate import Estimate
from hinlabel_core.methods.auto.diffusion import Diffusion
from hinlabel_core.methods.auto.self_training import self_train
from hinlabel_core.methods.auto.weights import Weighting
from hinlabel_core.methods.gnetmine import approximator
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.options import Solver
from hinlabel_core.progress import Progress, stage
from hinlabel_core.propagation import propagation_system
from hinlabel_core.solvers.refinement import solve
from hinlabel_core.solvers.settling import estimate
from hinlabel_core.solvers.system import FixedPoint

_SMALLEST_ERROR = 1e-9  # the sources and factors carry the rounding of every round before


@dataclass(frozen=True, eq=False)
class Model:
    """``scores = factors[type] x ((I - M)^-1 sources - echoes x sources)``, where M is the system's coupling."""

    network: Network
    system: FixedPoint
    sources: Floats
    """Objects x classes, with at most one class in a row."""
    echoes: Floats
    """By object; 0 for a known one, which keeps its own source."""
    factors: Floats
    """Types x classes."""
    contrasts: Floats
    """By type, the scale of its log-odds."""

    @classmethod
    def trained(
        cls, network: Network, known: Integers, weights: Weighting, n_rounds: int, progress: Progress
    ) -> "Model":
        """Self-train on all the known labels. Every class up to the highest must have one."""
        n_classes, diffusion = int(known.max()) + 1, Diffusion.of(network, weights)
        for index, scores in enumerate(self_train(diffusion, known[:, None], n_classes, n_rounds)):  # noqa: B007
            progress(index / (n_rounds + 1))
        is_exact = diffusion.weights == weights
        return cls(
            network=network,
            system=diffusion.system if is_exact else propagation_system(network, weights.relations, weights.labels),
            sources=scores.sources.values[:, :n_classes].astype(np.float64),
            echoes=np.where(known == NO_LABEL, diffusion.echoes, 0),
            factors=scores.factors[:, 0],
            contrasts=scores.contrasts[:, 0],
        )

    def solve(self, solver: Solver, tolerance: float, progress: Progress) -> Estimate:
        """The echoes are moved to the right side, so that the solver's error bounds hold for what is left."""
        b = self.system.residuals(self.echoes[:, None] * self.sources, self.sources)
        approximate = approximator(self.system, solver, stage(progress, 0, 0.5))
        solution = solve(self.system, b, approximate, tolerance=tolerance, progress=stage(progress, 0, 0.5))
        return self._scaled(estimate(solution, approximate, stage(progress, 0.5, 1)))

    def _scaled(self, plain: Estimate) -> Estimate:
        scores = np.empty_like(plain.scores)
        for rows, factors in zip(self.network.rows.values(), self.factors, strict=True):
            np.multiply(plain.scores[rows], factors, out=scores[rows])
        growth, sharpen = float((self.factors.max(axis=1) / self.factors.min(axis=1)).max()), plain.sharpen
        error = max(growth * plain.error, _SMALLEST_ERROR)
        if sharpen is None or error == _SMALLEST_ERROR:
            return replace(plain, scores=scores, error=error, sharpen=None)

        def sharpen_scaled(goal: float) -> Estimate:
            return self._scaled(sharpen(max(goal, _SMALLEST_ERROR / 2) / growth))

        return replace(plain, scores=scores, error=error, sharpen=sharpen_scaled)
