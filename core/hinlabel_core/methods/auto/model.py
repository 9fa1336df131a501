"""The model that the settings stand for: one linear solve, from sources that self-training found."""

from dataclasses import dataclass, replace

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.estimate import Estimate
from hinlabel_core.folds import fingerprints
from hinlabel_core.methods.auto.diffusion import Diffusion
from hinlabel_core.methods.auto.holdout import Holdout
from hinlabel_core.methods.auto.mixing import Mixing
from hinlabel_core.methods.auto.scores import Scores
from hinlabel_core.methods.auto.self_training import guessed_sources, known_sources
from hinlabel_core.methods.auto.settings import Settings
from hinlabel_core.methods.auto.weights import Weighting
from hinlabel_core.methods.gnetmine import approximator
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.options import Solver
from hinlabel_core.progress import Progress, stage
from hinlabel_core.propagation import propagation_system
from hinlabel_core.solvers.refinement import solve
from hinlabel_core.solvers.settling import estimate

_SMALLEST_ERROR = 1e-9  # the sources and factors carry the rounding of every round before


@dataclass(frozen=True, eq=False)
class Model:
    """``scores = (((I - M)^-1 sources - echoes x sources) x factors[type]) @ mixings[type]``, with GNetMine's M."""

    network: Network
    sources: Floats
    """Objects x classes, with at most one class in a row."""
    echoes: Floats
    """By object; 0 for a known one, which keeps its own source."""
    factors: Floats
    """Types x classes."""
    mixings: dict[str, Floats]
    """Classes x classes, for the types that have one."""
    contrasts: Floats
    """By type, the scale of its log-odds."""

    def widened(self, classes: Integers, unlinked: Integers, n_classes: int) -> "Model":
        """The same model, with its columns as those ``classes`` of more, and with known objects that have no link."""
        objects = np.flatnonzero(unlinked != NO_LABEL)
        if len(classes) == n_classes and len(objects) == 0:
            return self
        sources, factors = np.zeros((len(unlinked), n_classes)), np.ones((len(self.factors), n_classes))
        sources[:, classes], factors[:, classes] = self.sources, self.factors
        sources[objects, unlinked[objects]] = 1
        mixings = {name: np.eye(n_classes) for name in self.mixings}
        for name, matrix in mixings.items():
            matrix[np.ix_(classes, classes)] = self.mixings[name]
        echoes = np.where(unlinked == NO_LABEL, self.echoes, 0)
        return replace(self, sources=sources, echoes=echoes, factors=factors, mixings=mixings)

    def scaled(self, plain: Estimate) -> Estimate:
        """Apply the factors and mixings to a solution, and to each sharper one."""
        scores = np.empty_like(plain.scores)
        for (name, rows), factors in zip(self.network.rows.items(), self.factors, strict=True):
            np.multiply(plain.scores[rows], factors, out=scores[rows])
            if name in self.mixings:
                scores[rows] = scores[rows] @ self.mixings[name]
        growth = float((self.factors.max(axis=1) / self.factors.min(axis=1)).max())
        growth *= self.factors.shape[1] if self.mixings else 1
        error, sharpen = max(growth * plain.error, _SMALLEST_ERROR), plain.sharpen
        if sharpen is None or error == _SMALLEST_ERROR:
            return replace(plain, scores=scores, error=error, sharpen=None)

        def sharpen_scaled(goal: float) -> Estimate:
            return self.scaled(sharpen(max(goal, _SMALLEST_ERROR / 2) / growth))

        return replace(plain, scores=scores, error=error, sharpen=sharpen_scaled)


def train(
    network: Network, known: Integers, settings: Settings, *, solver: Solver, tolerance: float, progress: Progress
) -> tuple[Model, Estimate]:
    """Self-train on all the known labels, and solve the last round exactly.

    Every class up to the highest needs a label, and every relation and type a positive weight.
    """
    n_classes, weights = network.count_classes(known), Weighting(settings.relation_weights, settings.label_weights)
    diffusion = Diffusion.of(network, weights)
    sources = known_sources(diffusion, known[:, None], n_classes)
    for index in range(settings.n_rounds):
        progress(0.3 * index / settings.n_rounds)
        sources = guessed_sources(diffusion, Scores.of(diffusion, sources))
    values, echoes = sources.values[:, :n_classes].astype(np.float64), np.where(known == NO_LABEL, diffusion.echoes, 0)

    is_exact = diffusion.weights == weights
    system = diffusion.system if is_exact else propagation_system(network, weights.relations, weights.labels)
    solving = stage(progress, 0.3, 0.7)
    approximate = diffusion.solver if is_exact and solver == "iterative" else approximator(system, solver, solving)
    # With the echoes moved to the right side, the solver's error bounds hold for what is left.
    b = system.residuals(echoes[:, None] * values, values)
    solution = solve(system, b, approximate, tolerance=tolerance, progress=solving)

    scores = Scores.measured(network, replace(sources, values=values), solution.x.copy(), np.zeros(len(known)))
    mixing = _mixing(diffusion, known, settings.n_rounds) if settings.mixes_classes else None
    n_labels = dict(zip(network.sizes, network.count_labels(known).sum(axis=1), strict=True))
    mixings = {name: mixing.matrix for name in network.sizes if mixing and n_labels[name]}
    shrinkage = [mixing.shrinkage if mixing and name in mixings else 1 for name in network.sizes]
    model = Model(network, values, echoes, scores.factors[:, 0], mixings, scores.contrasts[:, 0] * shrinkage)
    return model, model.scaled(estimate(solution, approximate, stage(progress, 0.7, 1)))


def _mixing(diffusion: Diffusion, known: Integers, n_rounds: int) -> Mixing | None:
    """It belongs to these very classes, so it is fitted afresh and never stored in the settings."""
    holdout = Holdout.of(diffusion.network, known, fingerprints(diffusion.network, known != NO_LABEL))
    if not Mixing.can_fit(holdout):
        return None
    readings = [reading for reading, _ in holdout.rounds(diffusion, n_rounds)]
    return Mixing.fitted(holdout, readings[-1])
