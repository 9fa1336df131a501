"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Full fastmath reorders the gather loops and makes them slower; "contract" only allows fused multiply-adds.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}


def kernel(function: _Function) -> _Function:
    """Compile a function with numba on its first call, and release the GIL while it runs.

    The machine code is cached on disk where a folder is writable. numba refreshes that cache only when the
    kernel's own file changes, so a kernel must not call kernels of other files.
    """
    try:
        return cast(_Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable cache folder
        return cast(_Function, njit(**_OPTIONS)(function))
