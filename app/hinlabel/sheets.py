"""Sheets: tables sorted by a unique key and cut into immutable segments.

Everything of any size is kept in sheets. A change replaces only the segments that it touches, so its cost does not
depend on the size of the sheet, and an older version stays readable for as long as its segments are kept.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

_KEYS_PER_STEP = 2_000_000  # bounds how much of a sheet one step of a large change holds in memory
_MOST_SEGMENTS_PER_STEP = 64
_MOST_KEPT_AT_ONCE = 200  # a bulk read must not push out the segments that look-ups use
_FEW_KEYS = 16
_MOST_SCATTERED_KEYS = 4  # to a segment; with more, picking them one by one no longer pays


@dataclass(frozen=True)
class Sheet:
    """The name and layout of one sheet. Its first column is ``key``: text, or an unsigned integer."""

    name: str
    schema: pl.Schema
    segment_rows: int
    is_compressed: bool = True

    def empty(self) -> pl.DataFrame:
        return _nulls(tuple(self.schema.items())).head(0)


@dataclass(frozen=True, eq=False)
class Segment:
    """The rows from ``first_key`` up to the next segment's. It is stored, under an id, or new and held here."""

    first_key: bytes
    """Bytes sort alike in every database. The first segment of a sheet has the empty key."""
    id: int | None = None
    rows: pl.DataFrame | None = None


class SegmentSource(Protocol):
    """The stored segments of one version of one network."""

    def locate(self, sheet: Sheet, low: bytes, high: bytes | None, limit: int | None) -> list[Segment]:
        """List the segments that cover the keys from ``low`` to ``high``, in order, and at most ``limit``."""

    def load(self, ids: Sequence[int], *, keep: bool) -> list[pl.DataFrame]:
        """``keep`` says that the segments may well be wanted again."""


class Sheets:
    """Reads the sheets of a network, and holds changes to them until they are saved.

    With no source it starts empty and lives in memory, which is how one-call requests share the code of stored
    networks.
    """

    def __init__(self, source: SegmentSource | None = None) -> None:
        self._source = source
        self._successors: dict[tuple[str, int | None], list[Segment]] = {}
        """What replaces each stored segment. The id is None for a sheet that had none."""
        self._changed: dict[str, Sheet] = {}

    def find(self, sheet: Sheet, keys: pl.Series) -> pl.DataFrame:
        """Return the columns after ``key`` for each of the keys, in their order; nulls where the sheet has none."""
        keys = keys if keys.dtype == sheet.schema["key"] else keys.cast(sheet.schema["key"])
        segments = self._locate(sheet, *_span(keys), None)
        if len(segments) == 1 or keys.is_empty() or (_is_range(keys) and sheet.name not in self._changed):
            return _align(joined(self._load(segments)), keys)
        boundaries = _boundaries(segments, keys.dtype)
        owners = _search(boundaries, keys, "right") - 1
        needed = np.flatnonzero(np.bincount(owners))
        pieces = self._load([segments[index] for index in needed.tolist()])
        if keys.dtype == pl.UInt32 and len(keys) <= _MOST_SCATTERED_KEYS * len(pieces):
            # The keys of objects mostly have no gaps. Each then lies as far into its segment as it is from the first.
            places = keys.to_numpy() - boundaries.to_numpy()[owners]
            rows = _picked(pieces, np.searchsorted(needed, owners), places)
            if rows.drop_in_place("key").equals(keys):
                return rows
        return _align(joined(pieces), keys)

    def values(self, sheet: Sheet, keys: pl.Series) -> pl.Series:
        return self.find(sheet, keys).get_column("value")

    def scan(self, sheet: Sheet, start: int = 0, stop: int | None = None) -> Iterator[pl.DataFrame]:
        """Yield the rows from key ``start`` up to ``stop``, in at least one piece. The pieces begin small and grow."""
        low, high, n_segments = _encode(start) if start else b"", None if stop is None else _encode(stop), 1
        while True:
            segments = self._locate(sheet, low, high, n_segments + 1)
            rows = joined(self._load(segments[:n_segments], keep=n_segments < _MOST_SEGMENTS_PER_STEP))
            is_last = len(segments) <= n_segments
            rows = rows.slice(bisect_left(rows["key"], start)) if start else rows
            yield rows if stop is None else rows.head(bisect_left(rows["key"], stop))
            if is_last:
                return
            low, start = segments[n_segments].first_key, 0
            n_segments = min(4 * n_segments, _MOST_SEGMENTS_PER_STEP)

    def read(self, sheet: Sheet, start: int = 0, stop: int | None = None) -> pl.DataFrame:
        return pl.concat(self.scan(sheet, start, stop))

    def put(self, sheet: Sheet, keys: pl.Series, values: pl.Series | None) -> pl.Series:
        """Set the ``value`` of distinct, sorted keys, and return what each was. A null value removes the row."""
        if values is None:
            values = pl.Series(dtype=sheet.schema["value"]).extend_constant(None, len(keys))
        changes = pl.DataFrame({"key": keys, "value": values}).cast(sheet.schema)
        before = [self._put_step(sheet, step) for step in changes.iter_slices(_KEYS_PER_STEP)]
        return pl.concat(before) if before else changes["value"]

    def fill(self, sheet: Sheet, rows: pl.DataFrame, *, is_first: bool = True) -> None:
        """Give a new sheet its rows, sorted by key. Several writers may each fill a range of keys; one is the first."""
        if is_first or len(rows):
            self._changed[sheet.name] = sheet
            self._successors[sheet.name, None] = _split(sheet, b"" if is_first else _encode(rows["key"][0]), rows)

    def first_keys(self, sheet: Sheet) -> list[int]:
        """Where the segments of a sheet with integer keys begin. They hold about equally many rows."""
        return [int.from_bytes(segment.first_key, "big") for segment in self._locate(sheet, b"", None, None)]

    def stored_ids(self, sheet: Sheet) -> tuple[int | None, ...]:
        """The ids of a sheet's segments, with None for any that is not stored. Equal ids mean equal rows."""
        return tuple(segment.id for segment in self._locate(sheet, b"", None, None))

    @property
    def is_changed(self) -> bool:
        return bool(self._changed)

    def replaced_ids(self) -> list[int]:
        return [segment_id for _, segment_id in self._successors if segment_id is not None]

    def new_segments(self) -> Iterator[tuple[Sheet, bytes, pl.DataFrame]]:
        """The segments to save. An emptied one is dropped, and the one before it takes over its keys."""
        for (name, _), segments in self._successors.items():
            for segment in segments:
                if segment.rows is not None and (len(segment.rows) or not segment.first_key):
                    yield self._changed[name], segment.first_key, segment.rows

    def _put_step(self, sheet: Sheet, changes: pl.DataFrame) -> pl.Series:
        covering = self._traced(sheet, *_span(changes["key"]), None)
        starts = _search(changes["key"], _boundaries([s for _, s in covering], changes["key"].dtype), "left")
        spans = pairwise([0, *starts[1:].tolist(), len(changes)])
        touched = [
            (*entry, changes[start:stop]) for entry, (start, stop) in zip(covering, spans, strict=True) if stop > start
        ]
        before = []
        for (origin, segment, part), rows in zip(touched, self._load([t[1] for t in touched]), strict=True):
            before.append(_align(rows, part["key"])["value"])
            news = part.filter(before[-1].ne_missing(part["value"]))
            if len(news):
                self._replace(sheet, origin, segment, _split(sheet, segment.first_key, _merge(rows, news)))
        return pl.concat(before)

    def _replace(self, sheet: Sheet, origin: int | None, segment: Segment, pieces: list[Segment]) -> None:
        self._changed[sheet.name] = sheet
        siblings = self._successors.setdefault((sheet.name, origin), [segment])
        place = siblings.index(segment)
        siblings[place : place + 1] = pieces

    def _locate(self, sheet: Sheet, low: bytes, high: bytes | None, limit: int | None) -> list[Segment]:
        if sheet.name in self._changed:
            return [segment for _, segment in self._traced(sheet, low, high, limit)]
        return self._stored(sheet, low, high, limit)

    def _stored(self, sheet: Sheet, low: bytes, high: bytes | None, limit: int | None) -> list[Segment]:
        stored = self._source.locate(sheet, low, high, limit) if self._source else []
        return stored or [Segment(b"", rows=sheet.empty())]

    def _traced(
        self, sheet: Sheet, low: bytes, high: bytes | None, limit: int | None
    ) -> list[tuple[int | None, Segment]]:
        """List segments with the changes applied, each with the id of the stored segment that it stems from."""
        found = [
            (origin.id, segment)
            for origin in self._stored(sheet, low, high, limit)
            for segment in self._successors.get((sheet.name, origin.id), [origin])
        ]
        return found[sum(segment.first_key <= low for _, segment in found) - 1 :]

    def _load(self, segments: Sequence[Segment], *, keep: bool = True) -> list[pl.DataFrame]:
        ids = [segment.id for segment in segments if segment.id is not None]
        keep = keep and len(ids) <= _MOST_KEPT_AT_ONCE
        loaded = iter(self._source.load(ids, keep=keep) if self._source and ids else [])
        return [next(loaded) if segment.rows is None else segment.rows for segment in segments]


def side_by_side(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """A frame of columns that are equally long. The constructor takes longer to make sense of its argument."""
    return columns[0].to_frame().hstack(list(columns[1:]), in_place=True) if columns else pl.DataFrame()


def joined(pieces: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Stack frames without a copy. Not ``pl.concat``, which waits for Polars' threads."""
    if len(pieces) == 1:
        return pieces[0]
    rows = pieces[0].clone()
    for piece in pieces[1:]:
        rows.vstack(piece, in_place=True)
    return rows


def _encode(key: object) -> bytes:
    return key.to_bytes(8, "big") if isinstance(key, int) else str(key).encode()


def _span(keys: pl.Series) -> tuple[bytes, bytes]:
    return (_encode(keys.min()), _encode(keys.max())) if len(keys) else (b"", b"")


def _boundaries(segments: Sequence[Segment], dtype: pl.DataType) -> pl.Series:
    if dtype == pl.String:
        return pl.Series([segment.first_key.decode() for segment in segments], dtype=dtype)
    packed = b"".join([segment.first_key or bytes(8) for segment in segments])
    return pl.Series(np.frombuffer(packed, ">u8").astype(np.uint64)).cast(dtype)


def _is_range(keys: pl.Series) -> bool:
    """Whether no other key could come between these, which are in order: one key, or integers that count up."""
    if len(keys) <= 1 or keys.dtype == pl.String:
        return len(keys) == 1
    return keys[-1] - keys[0] == len(keys) - 1 and bool(((values := keys.to_numpy())[1:] > values[:-1]).all())


@lru_cache
def _nulls(schema: tuple[tuple[str, pl.DataType], ...]) -> pl.DataFrame:
    """One row of nulls."""
    return pl.DataFrame([pl.Series(name, [None], dtype=dtype) for name, dtype in schema])


def _search(stored: pl.Series, keys: pl.Series, side: Literal["left", "right"]) -> NDArray[np.intp]:
    """Binary search. A call into Polars' query engine costs more than a few searches do, so small jobs avoid it."""
    if len(keys) <= _FEW_KEYS:
        bisect = bisect_left if side == "left" else bisect_right
        return np.array([bisect(stored, key) for key in keys.to_list()], dtype=np.intp)
    if keys.dtype == pl.String:
        return stored.rechunk().search_sorted(keys, side).to_numpy().astype(np.intp)
    return np.searchsorted(stored.to_numpy(), keys.to_numpy(), side)


def _align(rows: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
    """Pick the row of each key, or a row of nulls.

    No call here is a Polars query, which would wait for its threads while an import keeps them busy.
    """
    stored, n_keys = rows.to_series(0), len(keys)
    if rows.is_empty():
        nulls = _nulls(tuple(zip(rows.columns, rows.dtypes, strict=True))).get_columns()
        return side_by_side([null.new_from_index(0, n_keys) for null in nulls[1:]])
    if _is_range(keys):
        start = bisect_left(stored, keys[0])
        if start + n_keys <= len(stored) and stored[start + n_keys - 1] == keys[-1]:
            found = rows.slice(start, n_keys)
            found.drop_in_place(stored.name)
            return found
    if keys.dtype == pl.UInt32 and stored[-1] - stored[0] == len(stored) - 1:  # as the keys of objects mostly are
        places = keys.to_numpy().astype(np.intp) - stored[0]
    else:
        places = _search(stored, keys, "left")
    picks = pl.Series(places.clip(0, len(rows) - 1).astype(np.uint32))
    is_found = stored[picks] == keys
    if not is_found.all():
        picks = picks.set(~is_found, None)
    return side_by_side([column[picks] for column in rows.get_columns()[1:]])


def _picked(pieces: Sequence[pl.DataFrame], owners: NDArray[np.intp], places: NDArray[np.uint32]) -> pl.DataFrame:
    """Single rows of many pieces. A place past the end of its piece gives a wrong row, or none."""
    starts = np.cumsum([0, *map(len, pieces)])
    if starts[-1] and not any(dtype.is_nested() for dtype in pieces[0].dtypes):
        picks = pl.Series(np.minimum(starts[owners] + places, starts[-1] - 1).astype(np.uint32))
        return side_by_side([column[picks] for column in joined(pieces).get_columns()])
    # To pick from a nested column, Polars would first copy all its pieces into one.
    rows = [pieces[owner].slice(place, 1) for owner, place in zip(owners.tolist(), places.tolist(), strict=True)]
    return side_by_side([column.rechunk() for column in joined(rows).get_columns()])


def _merge(rows: pl.DataFrame, news: pl.DataFrame) -> pl.DataFrame:
    added = news.drop_nulls("value") if news["value"].has_nulls() else news
    if rows.is_empty():
        return added
    if news["key"][0] > rows["key"][-1]:
        return pl.concat([rows, added])
    return pl.concat([rows.filter(~rows["key"].is_in(news["key"].implode())), added]).sort("key")


def _split(sheet: Sheet, first_key: bytes, rows: pl.DataFrame) -> list[Segment]:
    """Cut rows into equal segments of at most the sheet's size."""
    n_pieces = max(1, -(-len(rows) // sheet.segment_rows))
    cuts = [len(rows) * piece // n_pieces for piece in range(n_pieces + 1)]
    keys = [first_key, *map(_encode, rows["key"].gather(cuts[1:-1]))]
    return [Segment(key, rows=rows[start:stop]) for key, (start, stop) in zip(keys, pairwise(cuts), strict=True)]
