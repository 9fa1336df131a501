"""Holds a long column of ids as each distinct id once, and a small integer for each row."""

import secrets
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

if TYPE_CHECKING:
    from hinlabel_core.dictionary import Dictionary

MANY_IDS = 500_000
"""Polars codes fewer than this in less time than it takes to load the core's dictionary, let alone to compile it."""


@dataclass(frozen=True, eq=False)
class CodedIds:
    distinct: pl.Series
    """In the order of their first rows."""
    codes: NDArray[np.uint32]
    """For each row, its place in `distinct`."""

    @classmethod
    def of(cls, *parts: pl.Series) -> "CodedIds":
        coder = IdCoder()
        for ids in parts:
            coder.add(ids)
        return coder.finish()


class IdCoder:
    """Takes a column without nulls, a part at a time."""

    def __init__(self) -> None:
        self._waiting = pl.Series(dtype=pl.String)
        self._dictionary: Dictionary | None = None
        self._codes: list[NDArray[np.uint32]] = []
        self._seed = secrets.randbits(64)  # so that no file can be made of ids that collide

    def add(self, ids: pl.Series) -> None:
        self._waiting.append(ids)
        if self._dictionary is None:
            if len(self._waiting) < MANY_IDS:
                return
            from hinlabel_core.dictionary import Dictionary

            self._dictionary = Dictionary()
        hashes, start = self._waiting.hash(self._seed).to_numpy(), 0
        for part in filter(len, self._waiting.get_chunks()):
            self._codes.append(self._dictionary.add(*_buffers(part), hashes[start : start + len(part)]))
            start += len(part)
        self._waiting = self._waiting.clear()

    def finish(self) -> CodedIds:
        if self._dictionary is None:
            distinct = self._waiting.unique(maintain_order=True)
            codes = self._waiting.cast(pl.Enum(distinct)).to_physical().to_numpy()
            return CodedIds(distinct, codes.astype(np.uint32))
        return CodedIds(_strings(self._dictionary), np.concatenate(self._codes))


def _buffers(ids: pl.Series) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    array = ids.to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, text = array.buffers()
    return np.frombuffer(text, np.uint8), np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)


def _strings(dictionary: "Dictionary") -> pl.Series:
    import pyarrow as pa  # type: ignore[import-untyped]

    buffers = map(pa.py_buffer, (dictionary.offsets, dictionary.text))
    return pl.Series(pa.LargeStringArray.from_buffers(dictionary.n_strings, *buffers))
