"""Numbers a subset of the integers 0, 1, ... in order, with a fifth of a byte for each integer that could occur."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from hinlabel_core.arrays import Integers
from hinlabel_core.compiling import kernel

_Bits = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Numbering:
    bits: _Bits
    n_before: Integers
    """For each word of bits and for the end, the members in the words before it."""

    @classmethod
    def of(cls, n_keys: int, arrays: Iterable[Integers]) -> "Numbering":
        """The members are the keys, all below ``n_keys``, that occur in any of the arrays."""
        bits = np.zeros(n_keys // 64 + 1, dtype=np.uint64)
        for keys in arrays:
            _mark(bits, keys.view(np.uint32))
        return cls(bits, np.append(0, np.cumsum(np.bitwise_count(bits), dtype=np.int32)).astype(np.int32))

    def members(self) -> NDArray[np.uint32]:
        keys = np.empty(self.n_before[-1], dtype=np.uint32)
        _list(self.bits, keys)
        return keys

    def renumber(self, keys: Integers) -> None:
        """Replace each key, which is a member, by its place among the members."""
        _renumber(self.bits, self.n_before, keys.view(np.uint32))


@kernel
def _mark(bits: _Bits, keys: Integers) -> None:
    for key in keys:
        bits[uint64(key) >> uint64(6)] |= uint64(1) << (uint64(key) & uint64(63))


@kernel
def _count(word: int) -> int:
    """The compiler knows this loop as one instruction."""
    n_bits = 0
    while word:
        word &= word - uint64(1)
        n_bits += 1
    return n_bits


@kernel
def _list(bits: _Bits, keys: Integers) -> None:
    place = 0
    for index, word in enumerate(bits):
        while word:
            keys[place] = 64 * index + _count(~word & (word - uint64(1)))
            word, place = word & (word - uint64(1)), place + 1


@kernel
def _renumber(bits: _Bits, n_before: Integers, keys: Integers) -> None:
    for place, key in enumerate(keys):
        index, below = uint64(key) >> uint64(6), (uint64(1) << (uint64(key) & uint64(63))) - uint64(1)
        keys[place] = n_before[index] + _count(bits[index] & below)
