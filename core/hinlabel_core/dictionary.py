"""Numbers strings of bytes in the order of their first appearance, with a hash table that is read ahead.

A table of millions of strings does not fit the processor's cache, and a look-up touches three places in it: the slot,
the string's bounds and its bytes. Each is prefetched some rows before it is needed, so the waits overlap.
"""

from typing import Any

import numpy as np
from numba import types, uint64
from numpy.typing import NDArray

from hinlabel_core.compiling import kernel
from hinlabel_core.solvers.lanes import prefetch

_Bytes = NDArray[np.uint8]
_Offsets = NDArray[np.int64]
_Words = NDArray[np.uint64]

_ROWS_PER_STEP = 2**16
_LEAD = 12
_ONE_LANE = (0,)
_CODE_BITS = np.uint64(2**32 - 1)

_memcmp = types.ExternalFunction("memcmp", types.intc(types.uintp, types.uintp, types.uintp))


class Dictionary:
    """Distinct strings in Arrow's layout: string ``i`` is ``text[offsets[i]:offsets[i + 1]]``."""

    def __init__(self) -> None:
        self.n_strings = 0
        self._text: _Bytes = np.empty(0, dtype=np.uint8)
        self._offsets: _Offsets = np.zeros(1, dtype=np.int64)
        self._slots: _Words = np.zeros(2, dtype=np.uint64)
        """0 if free; else the upper half of a string's hash, above its code plus 1."""

    @property
    def offsets(self) -> _Offsets:
        return self._offsets[: self.n_strings + 1]

    @property
    def text(self) -> _Bytes:
        return self._text[: self._offsets[self.n_strings]]

    def add(self, text: _Bytes, offsets: _Offsets, hashes: _Words) -> NDArray[np.uint32]:
        """Return the code of each string, having added those that are new. O(bytes).

        Equal strings must have equal hashes. Different strings may too, which only costs time.
        """
        codes = np.empty(len(hashes), dtype=np.uint32)
        for start in range(0, len(hashes), _ROWS_PER_STEP):
            rows, bounds = slice(start, start + _ROWS_PER_STEP), offsets[start : start + _ROWS_PER_STEP + 1]
            self._reserve(len(bounds) - 1, bounds[-1] - bounds[0])
            self.n_strings = _add(
                self._slots, self._text, self._offsets, self.n_strings, text, bounds, hashes[rows], codes[rows]
            )
        return codes

    def _reserve(self, n_strings: int, n_bytes: int) -> None:
        self._text = _with_room(self._text, len(self.text), n_bytes)
        self._offsets = _with_room(self._offsets, len(self.offsets), n_strings)
        n_most = self.n_strings + n_strings
        if n_most >= 2**31:
            raise OverflowError("A dictionary holds fewer than 2**31 strings.")
        if 2 * n_most > len(self._slots):
            slots = np.zeros(1 << (2 * n_most).bit_length(), dtype=np.uint64)
            _move(self._slots, slots)
            self._slots = slots


def _with_room(array: NDArray[Any], n_used: int, n_more: int) -> NDArray[Any]:
    if n_used + n_more <= len(array):
        return array
    larger = np.empty(3 * (n_used + n_more), dtype=array.dtype)  # pages that stay unused take no memory
    larger[:n_used] = array[:n_used]
    return larger


@kernel
def _home(slots: _Words, word: Any) -> Any:
    """Where the search for a hash, or for a slot's content, begins."""
    return ((word >> uint64(32)) * uint64(len(slots))) >> uint64(32)


@kernel
def _next(slots: _Words, place: Any) -> Any:
    return (place + uint64(1)) & uint64(len(slots) - 1)


@kernel
def _candidate(slots: _Words, place: Any, word: Any) -> Any:
    """The first slot from ``place`` that is free, or holds a string with this hash."""
    while slots[place] and (slots[place] ^ word) > _CODE_BITS:
        place = _next(slots, place)
    return place


@kernel
def _move(old: _Words, new: _Words) -> None:
    for word in old:
        if word:
            place = _home(new, word)
            while new[place]:
                place = _next(new, place)
            new[place] = word


@kernel
def _add(
    slots: _Words,
    kept: _Bytes,
    kept_offsets: _Offsets,
    n_kept: int,
    text: _Bytes,
    offsets: _Offsets,
    hashes: _Words,
    codes: NDArray[np.uint32],
) -> int:
    n_rows, kept_address, address = len(hashes), kept.ctypes.data, text.ctypes.data
    codes[:] = 0  # Until a row's turn comes, this holds a guess at its code plus 1.
    for row in range(n_rows):
        if row + 3 * _LEAD < n_rows:
            prefetch(slots, _home(slots, hashes[uint64(row + 3 * _LEAD)]), _ONE_LANE)
            far = hashes[uint64(row + 2 * _LEAD)]
            guess = slots[_candidate(slots, _home(slots, far), far)] & _CODE_BITS
            codes[uint64(row + 2 * _LEAD)] = guess
            prefetch(kept_offsets, guess, _ONE_LANE)
            near = uint64(codes[uint64(row + _LEAD)])
            if near:
                prefetch(kept, uint64(kept_offsets[near - uint64(1)]), _ONE_LANE)
                prefetch(kept, uint64(kept_offsets[near] - 1), _ONE_LANE)

        word, start = hashes[uint64(row)], uint64(offsets[uint64(row)])
        n_bytes = uint64(offsets[uint64(row + 1)]) - start
        place = _candidate(slots, _home(slots, word), word)
        while slots[place]:
            code = (slots[place] & _CODE_BITS) - uint64(1)
            first = uint64(kept_offsets[code])
            if uint64(kept_offsets[code + uint64(1)]) - first == n_bytes and not _memcmp(
                kept_address + first, address + start, n_bytes
            ):
                break
            place = _candidate(slots, _next(slots, place), word)
        if not slots[place]:
            first = uint64(kept_offsets[n_kept])
            for index in range(n_bytes):
                kept[first + uint64(index)] = text[start + uint64(index)]
            n_kept += 1
            kept_offsets[n_kept], slots[place] = first + n_bytes, (word & ~_CODE_BITS) | uint64(n_kept)
        codes[uint64(row)] = (slots[place] & _CODE_BITS) - uint64(1)
    return n_kept
