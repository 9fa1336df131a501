"""Classification on heterogeneous networks: SciPy matrices in, NumPy arrays out."""

from hinlabel_core.classification import Classification, Status, TypeResult
from hinlabel_core.errors import ConvergenceError, CoreError, InputError, TooCostlyError
from hinlabel_core.graph import Graph
from hinlabel_core.methods.auto import auto
from hinlabel_core.methods.gnetmine import gnetmine
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.heat_kernel import heat_kernel
from hinlabel_core.methods.poisson import poisson
from hinlabel_core.methods.spectral import spectral
from hinlabel_core.network import NO_LABEL, Network, Relation
from hinlabel_core.points import join_points

__all__ = [
    "NO_LABEL",
    "Classification",
    "ConvergenceError",
    "CoreError",
    "Graph",
    "InputError",
    "Network",
    "Relation",
    "Status",
    "TooCostlyError",
    "TypeResult",
    "auto",
    "gnetmine",
    "harmonic",
    "heat_kernel",
    "join_points",
    "poisson",
    "spectral",
]
