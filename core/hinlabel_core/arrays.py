"""The kinds of array that the core passes around."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_CACHE_LINE_BYTES = 64


def aligned(shape: tuple[int, ...], dtype: DTypeLike, allocate: Callable[..., NDArray[Any]] = np.empty) -> NDArray[Any]:
    """An array that starts a cache line, so that no row of a block straddles two."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = allocate(n_bytes + _CACHE_LINE_BYTES, dtype=np.uint8)
    offset = -memory.ctypes.data % _CACHE_LINE_BYTES
    return memory[offset : offset + n_bytes].view(dtype).reshape(shape)
