"""Classification on heterogeneous networks: SciPy matrices in, NumPy arrays out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hinlabel_core.errors import ConvergenceError, CoreError, InputError, TooCostlyError

if TYPE_CHECKING:
    from hinlabel_core.classification import Classification, Status, TypeResult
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

_MODULES = {
    **dict.fromkeys(("Classification", "Status", "TypeResult"), "classification"),
    **dict.fromkeys(("NO_LABEL", "Network", "Relation"), "network"),
    **{name: f"methods.{name}" for name in ("auto", "gnetmine", "harmonic", "heat_kernel", "poisson", "spectral")},
    "Graph": "graph",
    "join_points": "points",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # so that a type checker still refuses a misspelt name

    def __getattr__(name: str) -> Any:
        """Import a module only when it is asked for, since each method needs its own parts of SciPy."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
