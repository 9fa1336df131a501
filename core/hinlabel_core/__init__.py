"""Classification on heterogeneous networks: SciPy matrices in, NumPy arrays out."""

from hinlabel_core.classification import Classification, Status, TypeResult
from hinlabel_core.errors import ConvergenceError, CoreError, InputError, TooCostlyError
from hinlabel_core.methods.gnetmine import gnetmine
from hinlabel_core.network import NO_LABEL, Network, Relation

__all__ = [
    "NO_LABEL",
    "Classification",
    "ConvergenceError",
    "CoreError",
    "InputError",
    "Network",
    "Relation",
    "Status",
    "TooCostlyError",
    "TypeResult",
    "gnetmine",
]
