"""One member's share of a network that a team works on.

Each link lies in one part, and each object is *owned* by one. A part's links also touch objects of other parts, for
which it keeps *mirror* rows. Methods see arrays over the own objects. Only code that follows links works on *local*
arrays, with both kinds of row: it fills the mirrors from their owners, or sends what it has summed in them back.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hinlabel_core.arrays import Integers, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.team import ALONE, Team

_ROWS_PER_ROUND = 2**19  # to all members together; it bounds the memory of the messages

_Array = TypeVar("_Array", bound=NDArray[Any])


@dataclass(frozen=True, eq=False)
class Band:
    """The local rows of one type, in the order of the whole network."""

    team: Team
    cuts: list[int]
    """Member q owns the rows from ``cuts[q]`` to ``cuts[q + 1]``."""
    lent: list[Integers]
    """For each member, the own rows that it mirrors."""
    longest: int
    """The most rows that any member lends to any one other."""

    @classmethod
    def whole(cls, size: int) -> "Band":
        return cls(ALONE, [0, size], [np.zeros(0, dtype=np.intp)], longest=0)

    @classmethod
    def agreed(cls, team: Team, keys: Integers, bounds: Integers) -> "Band":
        """Tell the owners what is mirrored here. ``keys`` name the local rows, and rise; q owns from ``bounds[q]``."""
        cuts = [*np.searchsorted(keys, bounds).tolist(), len(keys)]
        wanted = [keys[start:stop] for start, stop in pairwise(cuts)]
        wanted[team.index] = keys[:0]
        lent: list[Integers] = [
            np.asarray(np.searchsorted(keys, asked), dtype=np.int32) for asked in team.exchange(wanted)
        ]
        return cls(team, cuts, lent, int(team.highest(max(map(len, lent)))))

    @property
    def size(self) -> int:
        return self.cuts[-1]

    @property
    def own(self) -> slice:
        return slice(self.cuts[self.team.index], self.cuts[self.team.index + 1])

    @property
    def mirrors(self) -> list[slice]:
        """For each member, the rows that mirror its objects."""
        ends = enumerate(pairwise(self.cuts))
        return [slice(start, start if member == self.team.index else stop) for member, (start, stop) in ends]

    def restricted(self, kept: Mask) -> "Band":
        places = np.append(0, np.cumsum(kept, dtype=np.int32))
        return Band(self.team, places[self.cuts].tolist(), [places[r[kept[r]]] for r in self.lent], self.longest)

    def share(self, local: NDArray[Any]) -> None:
        """Copy each own row to its mirrors."""
        for lent, mirrors in self._rounds(local):
            received = self.team.exchange([local.take(rows, axis=0) for rows in lent])
            for rows, values in zip(mirrors, received, strict=True):
                rows[:] = values

    def collect(self, local: NDArray[Any], operation: np.ufunc = np.add) -> None:
        """Fold what the mirrors hold into their own rows."""
        for lent, mirrors in self._rounds(local):
            for rows, values in zip(lent, self.team.exchange(mirrors), strict=True):
                if operation is np.add and local.ndim == 2:
                    _add_rows(local, rows, values)
                else:
                    local[rows] = operation(local[rows], values)

    def combine(self, local: NDArray[Any]) -> None:
        """Give each row and all its mirrors the sum of their values."""
        self.collect(local)
        self.share(local)

    def _rounds(self, local: NDArray[Any]) -> Iterator[tuple[list[Integers], list[NDArray[Any]]]]:
        """For each round of messages and each member, the numbers of the lent rows and a view of the mirrors."""
        n_rows = _ROWS_PER_ROUND // self.team.n_members + 1
        for piece in (slice(start, start + n_rows) for start in range(0, self.longest, n_rows)):
            yield [rows[piece] for rows in self.lent], [local[rows][piece] for rows in self.mirrors]


@dataclass(frozen=True, eq=False)
class Part:
    """The bands of all types, one after another. For a whole network, own and local arrays are the same array."""

    team: Team
    bands: Mapping[str, Band]

    @classmethod
    def whole(cls, sizes: Mapping[str, int]) -> "Part":
        return cls(ALONE, {name: Band.whole(size) for name, size in sizes.items()})

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Each type's place in a local array."""
        return spans({name: band.size for name, band in self.bands.items()})

    @property
    def n_rows(self) -> int:
        return sum(band.size for band in self.bands.values())

    def split(self, local: _Array) -> dict[str, _Array]:
        return {name: local[rows] for name, rows in self.rows.items()}  # type: ignore[misc]

    def own_rows(self, types: Iterable[str]) -> list[slice]:
        return [_within(self.rows[name], self.bands[name].own) for name in types]

    def mirror_rows(self, types: Iterable[str]) -> list[slice]:
        runs = (_within(self.rows[name], rows) for name in types for rows in self.bands[name].mirrors)
        return [rows for rows in runs if rows.stop > rows.start]

    def of_types(self, types: Collection[str]) -> "Part":
        return Part(self.team, {name: band for name, band in self.bands.items() if name in types})

    def restricted(self, kept: Mask) -> "Part":
        """The part that is left of the marked local rows, on which all members agree."""
        if self.team.is_alone:
            return WHOLE
        return Part(self.team, {name: self.bands[name].restricted(mask) for name, mask in self.split(kept).items()})

    def place(self, own: NDArray[Any], local: NDArray[Any]) -> None:
        """Write an own array into the own rows of a local one."""
        start = 0
        for rows in self.own_rows(self.bands):
            local[rows] = own[start : (start := start + rows.stop - rows.start)]

    def padded(self, own: _Array) -> _Array:
        """A local array with zeros in the mirrors."""
        if self.team.is_alone:
            return own
        local = np.zeros((self.n_rows, *own.shape[1:]), dtype=own.dtype)
        self.place(own, local)
        return local  # type: ignore[return-value]

    def widened(self, own: _Array) -> _Array:
        """A local array with the owners' values in the mirrors."""
        self.share(local := self.padded(own), self.bands)
        return local

    def own(self, local: _Array) -> _Array:
        if self.team.is_alone:
            return local
        return np.concatenate([local[rows] for rows in self.own_rows(self.bands)])  # type: ignore[return-value]

    def narrowed(self, local: _Array, operation: np.ufunc = np.add) -> _Array:
        """The own array, with what the mirrors of all parts hold folded in. The local array is used up."""
        self.collect(local, self.bands, operation)
        return self.own(local)

    def share(self, local: NDArray[Any], types: Iterable[str]) -> None:
        for name in types:
            self.bands[name].share(local[self.rows[name]])

    def collect(self, local: NDArray[Any], types: Iterable[str], operation: np.ufunc = np.add) -> None:
        for name in types:
            self.bands[name].collect(local[self.rows[name]], operation)

    def flooded(self, marks: Mask, components: Integers) -> Mask:
        """Carry marks on the components of the local links to all that they join in other parts.

        Takes a round, of O(local rows), for each time that the shortest way there changes part.
        """
        while not self.team.is_alone:
            local = marks[components]
            self.collect(local, self.bands, np.logical_or)
            self.share(local, self.bands)
            news = np.nonzero(local & ~marks[components])
            if not self.team.any(len(news[0])):
                break
            marks = marks.copy()
            marks[components[news[0]], *news[1:]] = True
        return marks


WHOLE = Part(ALONE, {})
"""Stands for any whole network, where its types do not matter."""


def spans(sizes: Mapping[str, int]) -> dict[str, slice]:
    """Lay runs of these sizes end to end."""
    return dict(zip(sizes, (slice(*ends) for ends in pairwise(accumulate(sizes.values(), initial=0))), strict=True))


def _within(outer: slice, inner: slice) -> slice:
    return slice(outer.start + inner.start, outer.start + inner.stop)


@kernel
def _add_rows(local: Any, rows: Integers, values: Any) -> None:
    for place in range(len(rows)):
        for column in range(local.shape[1]):
            local[np.uint64(rows[place]), column] += values[place, column]
