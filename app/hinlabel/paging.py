"""Cuts pages out of tables that are read piece by piece."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from hinlabel.errors import InvalidRequestError
from hinlabel.sheets import joined

_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Window:
    """Which page is wanted: ``limit`` rows, from the first whose key is at least ``start``."""

    limit: int
    start: int = 0

    @classmethod
    def at(cls, cursor: str | None, limit: int) -> "Window":
        if cursor and not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 20 and int(cursor) < 2**63):
            raise InvalidRequestError(f"{cursor!r} is not a cursor. Pass the next_cursor of the page before, or none.")
        return cls(limit, int(cursor or 0))


@dataclass(frozen=True)
class Listing:
    """Rows that can be read a page at a time, or all in batches."""

    pieces: Callable[[int], Iterable[pl.DataFrame]]
    """Yields the stored rows from a key on, in key order, in at least one piece."""
    show: Callable[[pl.DataFrame], pl.DataFrame]
    """Turns stored rows into the ones that callers see."""
    min_batch_rows: int = 0

    def page(self, window: Window) -> tuple[pl.DataFrame, str | None]:
        """Return one page, and the next cursor."""
        rows = next(_rebatch(self.pieces(window.start), window.limit + 1))
        return self.show(rows.head(window.limit)), str(rows["key"][window.limit]) if len(rows) > window.limit else None

    def batches(self) -> Iterator[pl.DataFrame]:
        return map(self.show, _rebatch(self.pieces(0), max(self.min_batch_rows, _BATCH_ROWS)))


def _rebatch(pieces: Iterable[pl.DataFrame], n_rows: int) -> Iterator[pl.DataFrame]:
    """Join pieces into batches of at least ``n_rows`` rows, the last aside."""
    held: list[pl.DataFrame] = []
    n_held = 0
    for piece in pieces:
        held.append(piece)
        n_held += len(piece)
        if n_held >= n_rows:
            yield joined(held)
            held, n_held = [], 0
    if held:
        yield joined(held)
