"""GNetMine (Ji, Sun, Danilevsky, Han and Gao, 2010)."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hinlabel_core.arrays import Floats
from hinlabel_core.classification import Classification
from hinlabel_core.decision import Decision, Rule, decide
from hinlabel_core.errors import InputError
from hinlabel_core.estimate import Estimate
from hinlabel_core.network import NO_LABEL, Labels, Network, require_known
from hinlabel_core.options import Solver, require_choice, require_tolerance
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.propagation import propagation_system
from hinlabel_core.solvers.chebyshev import Chebyshev
from hinlabel_core.solvers.factorization import factorize
from hinlabel_core.solvers.refinement import Approximator, solve
from hinlabel_core.solvers.settling import estimate
from hinlabel_core.solvers.system import FixedPoint

DEFAULT_RELATION_WEIGHT = 0.2
DEFAULT_LABEL_WEIGHT = 0.1
WEIGHT_RANGE = (1e-12, 1e12)

Weights = float | Mapping[str, float]


def gnetmine(
    network: Network,
    labels: Labels,
    *,
    relation_weights: Weights = DEFAULT_RELATION_WEIGHT,
    label_weights: Weights = DEFAULT_LABEL_WEIGHT,
    solver: Solver = "iterative",
    tolerance: float = 1e-6,
    decision: Decision = "auto",
    priors: ArrayLike | None = None,
    progress: Progress = silent,
) -> Classification:
    """Classify every object of a network from the known labels.

    The scores of type i are the fixed point of

        F_i = (Σ_r λ_r S_r F_j + 2 Σ_q λ_q S_q F_i + α_i Y_i) / (Σ_r λ_r + 2 Σ_q λ_q + α_i)

    where r runs over the relations to other types, q over those within the type, S is a relation normalised by
    its own degrees, and Y marks the known labels. ``relation_weights`` is λ, and 0 leaves a relation out;
    ``label_weights`` is α. Each is one number, or a mapping whose missing names get the default.

    Both solvers bring each class's relative residual below ``tolerance``, and go further wherever an object's
    class is still in doubt. ``iterative`` costs O(links x classes x sqrt(λ / α)).
    """
    known = network.stack_labels(labels)
    rule = Rule.checked(decision, priors, n_classes=network.count_classes(known))
    require_choice("solver", solver, Solver)
    require_tolerance(tolerance)
    lambdas = fill_weights(relation_weights, network.relations, "relation")
    alphas = fill_weights(label_weights, network.sizes, "type")
    network = network.keeping([name for name, weight in lambdas.items() if weight > 0])

    system = propagation_system(network, lambdas, alphas)
    b = np.zeros((network.n_objects, rule.n_classes))
    for (name, rows), classes in zip(network.rows.items(), network.split(known).values(), strict=True):
        objects = np.flatnonzero(classes != NO_LABEL)
        b[rows][objects, classes[objects]] = alphas[name] / system.diagonal[rows][objects]

    approximate = approximator(system, solver, stage(progress, 0.1, 0.6))

    def first_estimate() -> Estimate:
        solution = solve(system, b, approximate, tolerance=tolerance, progress=stage(progress, 0.1, 0.6))
        return estimate(solution, approximate, stage(progress, 0.6, 0.95))

    return decide(network, known, first_estimate(), rule)  # with no name here, it is freed once it is sharpened


def fill_weights(given: Weights, names: Iterable[str], kind: Literal["relation", "type"]) -> dict[str, float]:
    """Check λ (by relation) or α (by type), and return one value for each name."""
    default = DEFAULT_RELATION_WEIGHT if kind == "relation" else DEFAULT_LABEL_WEIGHT
    if isinstance(given, Mapping):
        require_known(given, names, kind)
        weights = {name: float(given.get(name, default)) for name in names}
    else:
        weights = dict.fromkeys(names, float(given))
    low, high = WEIGHT_RANGE
    for name, weight in weights.items():
        if not (low <= weight <= high or (weight == 0 and kind == "relation")):
            option, zero = ("relation_weights", "0 or ") if kind == "relation" else ("label_weights", "")
            raise InputError(f"{option} has {weight:g} for {name!r}; it must be {zero}from {low:g} to {high:g}.")
    return weights


def approximator(system: FixedPoint, solver: Solver, progress: Progress) -> Approximator:
    """The solver of that name, set up for the system. Only ``closed_form`` has work to report."""
    if solver == "iterative":
        return Chebyshev(system)
    if not system.part.team.is_alone:
        raise InputError("The closed_form solver needs the whole network in one process. Choose iterative.")
    return _Direct(system, progress)


class _Direct:
    dtype: type[np.floating] = np.float64

    def __init__(self, system: FixedPoint, progress: Progress) -> None:
        self._diagonal, self._solve = system.diagonal[:, None], factorize(system.matrix(), progress)

    def __call__(self, b: Floats, reduction: float, progress: Progress = silent) -> tuple[Floats, int]:
        return self._solve(self._diagonal * b), 0
