"""The one path to every method, for stored runs, one-call endpoints and the command line."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hinlabel.errors import InvalidRequestError, UnsolvableError
from hinlabel.methods import homogeneous, spectral, weighted
from hinlabel.methods.options import MethodOptions
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData
from hinlabel_core import CoreError, InputError


@dataclass(frozen=True)
class _Method:
    resolve: Callable[[Any, Catalog], MethodOptions]
    run: Callable[[Any, NetworkData, Stages], Outcome]


_METHODS = {
    "auto": _Method(weighted.resolve_auto, weighted.run_auto),
    "gnetmine": _Method(weighted.resolve_gnetmine, weighted.run_gnetmine),
    "harmonic": _Method(homogeneous.resolve, homogeneous.run),
    "poisson": _Method(homogeneous.resolve, homogeneous.run),
    "heat_kernel": _Method(homogeneous.resolve, homogeneous.run),
    "spectral": _Method(spectral.resolve, spectral.run),
}


def resolve(options: MethodOptions, catalog: Catalog) -> MethodOptions:
    """Check the options against a network without loading it, and fill in the defaults."""
    with core_errors():
        return _METHODS[options.method].resolve(options, catalog)


def run(options: MethodOptions, data: NetworkData, stages: Stages) -> Outcome:
    """Apply resolved options to a network."""
    with core_errors():
        outcome = _METHODS[options.method].run(options, data, stages)
    outcome.diagnostics.seconds = stages.seconds
    return outcome


@contextmanager
def core_errors() -> Iterator[None]:
    """Raise the core's errors as the service's."""
    try:
        yield
    except InputError as error:
        raise InvalidRequestError(str(error)) from error
    except CoreError as error:
        raise UnsolvableError(str(error)) from error
