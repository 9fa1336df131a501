"""Segments as database rows: finding and loading them, saving new ones, and dropping those that nothing needs."""

import secrets
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, TypeVar

import polars as pl
from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, select, update

from hinlabel.db.database import Database
from hinlabel.db.tables import networks, placements, runs, segments
from hinlabel.errors import ConflictError
from hinlabel.sheets import Segment, Sheet, Sheets

_STAGE_BYTES = 16 * 2**20  # of rows in memory; bounds how long one transaction keeps other writers waiting
_IDS_PER_QUERY = 256
_FEW_SEGMENTS = 16
_PAST_EVERY_KEY = b"\xff" * 9
_FIRST_KEY = attrgetter("first_key")

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_IN_SHEET = (
    placements.c.network_id == bindparam("network_id"),
    placements.c.sheet == bindparam("sheet"),
    placements.c.since_version <= bindparam("version"),
    placements.c.until_version.is_(None) | (placements.c.until_version > bindparam("version")),
)
_FLOOR = (
    select(placements.c.first_key)
    .where(*_IN_SHEET, placements.c.first_key <= bindparam("low"))
    .order_by(placements.c.first_key.desc())
    .limit(1)
    .correlate(None)
)
_LOCATE = (
    select(placements.c.first_key, placements.c.segment_id)
    .where(*_IN_SHEET, placements.c.first_key.between(_FLOOR.scalar_subquery(), bindparam("high")))
    .order_by(placements.c.first_key)
    .limit(bindparam("limit"))
)
_LOAD = select(segments.c.id, segments.c.data).where(segments.c.id.in_(bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class StoredVersion:
    """One version of a network, as a source of segments.

    Given a connection, it reads in that transaction. Without one, each read has a short transaction of its own,
    so something must keep the version alive: a run on it, or the network's lock.
    """

    database: Database
    network_id: int
    version: int
    connection: Connection | None = None

    def locate(self, sheet: Sheet, low: bytes, high: bytes | None, limit: int | None) -> list[Segment]:
        where = {"network_id": self.network_id, "version": self.version, "sheet": sheet.name}
        span = {"low": low, "high": _PAST_EVERY_KEY if high is None else high, "limit": limit or 2**31 - 1}
        with self._reading() as connection:
            found = [Segment(bytes(key), segment_id) for key, segment_id in connection.execute(_LOCATE, where | span)]
            if not found and self.connection is None:
                _require_version(connection, self.network_id, self.version)
        return found

    def load(self, ids: Sequence[int], *, keep: bool) -> list[pl.DataFrame]:
        cache = self.database.cache
        found = _cached(self.database, ids)
        for some in _batched([segment_id for segment_id in ids if segment_id not in found], _IDS_PER_QUERY):
            with self._reading() as connection:
                rows = connection.execute(_LOAD, {"ids": some}).all()
            if len(rows) < len(some):
                raise _deleted()
            decoded = dict(_map(lambda row: (row.id, pl.read_ipc_stream(row.data)), rows))
            found |= decoded
            if keep:
                with self.database.cache_lock:
                    cache.update({key: rows for key, rows in decoded.items() if cache.getsizeof(rows) < cache.maxsize})
        return [found[segment_id] for segment_id in ids]

    def _reading(self) -> AbstractContextManager[Connection]:
        return self.database.reading() if self.connection is None else nullcontext(self.connection)


class NotInMemoryError(Exception):
    """A read that was to do without the database needs it."""


@dataclass(frozen=True)
class RememberedVersion:
    """A source that lists each sheet's segments once, for sheets that can no longer change.

    What is not in memory comes from ``stored``, which must have a transaction, so that every list is whole.
    Without it, that raises ``NotInMemoryError``.
    """

    database: Database
    directories: dict[str, list[Segment]]
    stored: StoredVersion | None = None

    def locate(self, sheet: Sheet, low: bytes, high: bytes | None, limit: int | None) -> list[Segment]:
        if (directory := self.directories.get(sheet.name)) is None:
            directory = self.directories[sheet.name] = self._stored().locate(sheet, b"", None, None)
        start = max(0, bisect_right(directory, low, key=_FIRST_KEY) - 1)
        stop = len(directory) if high is None else bisect_right(directory, high, key=_FIRST_KEY)
        return directory[start : min(stop, start + limit) if limit else stop]

    def load(self, ids: Sequence[int], *, keep: bool) -> list[pl.DataFrame]:
        if self.stored is None and len(found := _cached(self.database, ids)) == len(ids):
            return list(found.values())
        return self._stored().load(ids, keep=keep)

    def _stored(self) -> StoredVersion:
        if self.stored is None:
            raise NotInMemoryError
        return self.stored


@dataclass(eq=False)
class Staging:
    """New segments of a network or of a run. They are written in short transactions, where no reader sees them."""

    database: Database
    network_id: int
    run_id: int | None = None
    placed: list[dict[str, Any]] = field(default_factory=list)
    """Where each segment will lie."""
    _held: list[tuple[int, Sheet, pl.DataFrame]] = field(default_factory=list)

    def add(self, sheets: Sheets) -> None:
        """Stage the bulk of the changes. The last few segments are held, so a small change takes one transaction."""
        writing: Future[None] | None = None
        n_bytes = 0
        with ThreadPoolExecutor(1) as writer:
            for sheet, first_key, rows in sheets.new_segments():
                segment_id = secrets.randbits(63)  # ids that are never used twice make the cache safe
                self.placed.append({"segment_id": segment_id, "sheet": sheet.name, "first_key": first_key})
                self._held.append((segment_id, sheet, rows))
                n_bytes += int(rows.estimated_size())
                if n_bytes > _STAGE_BYTES:
                    encoded, n_bytes = self._take(), 0
                    _finish(writing)
                    writing = writer.submit(self._write, encoded)
            _finish(writing)

    def flush(self) -> None:
        """Stage the held segments too, so that another process can publish them all."""
        self._write(self._take())

    @contextmanager
    def publishing(self, version: int) -> Iterator[Connection]:
        """Make the segments part of ``version``, in one transaction.

        The block runs at its start, and must lock the row that they belong to: the network's, or the run's.
        """
        encoded = self._take()
        with self.database.writing() as connection:
            yield connection
            self._insert(connection, encoded)
            if self.placed:
                place = insert(placements).values(network_id=self.network_id, since_version=version)
                connection.execute(place, self.placed)

    def _take(self) -> list[dict[str, Any]]:
        held, self._held = self._held, []
        return _map(_encode, held)

    def _write(self, encoded: list[dict[str, Any]]) -> None:
        with self.database.writing() as connection:
            self._insert(connection, encoded)

    def _insert(self, connection: Connection, encoded: list[dict[str, Any]]) -> None:
        if encoded:
            connection.execute(insert(segments).values(network_id=self.network_id, run_id=self.run_id), encoded)


@contextmanager
def saving(database: Database, sheets: Sheets, *, network_id: int, version: int) -> Iterator[Connection]:
    """Save the changes to a network's sheets as part of ``version``, all or nothing. The block must lock its row."""
    staging = Staging(database, network_id)
    staging.add(sheets)
    with staging.publishing(version) as connection:
        yield connection
        for some in _batched(sheets.replaced_ids(), _IDS_PER_QUERY):
            is_replaced = placements.c.segment_id.in_(some)
            connection.execute(update(placements).where(is_replaced).values(until_version=version))
            drop_unneeded(connection, is_replaced)


def drop_unneeded(connection: Connection, among: ColumnElement[bool]) -> None:
    """Delete the replaced segments that belong to no version on which a run was queued."""
    is_needed = exists().where(
        runs.c.network_id == placements.c.network_id,
        runs.c.network_version >= placements.c.since_version,
        runs.c.network_version < placements.c.until_version,
    )
    unneeded = select(placements.c.segment_id).where(among, placements.c.until_version.is_not(None), ~is_needed)
    connection.execute(delete(segments).where(segments.c.id.in_(unneeded)))


def sweep(database: Database) -> None:
    """Delete what killed writers and workers had staged, and return free space."""
    is_staged = ~exists().where(placements.c.segment_id == segments.c.id)
    is_in_use = exists().where(runs.c.id == segments.c.run_id, runs.c.status == "running")
    with database.reading() as connection:
        network_ids = connection.scalars(select(segments.c.network_id).where(is_staged, ~is_in_use).distinct()).all()
    for network_id in network_ids:
        with database.lock(network_id, wait=False) as has_no_writer:
            if has_no_writer:
                with database.writing() as connection:
                    connection.execute(
                        delete(segments).where(segments.c.network_id == network_id, is_staged, ~is_in_use)
                    )
    database.return_free_space()


def _cached(database: Database, ids: Sequence[int]) -> dict[int, pl.DataFrame]:
    cache = database.cache
    with database.cache_lock:
        return {segment_id: cache[segment_id] for segment_id in ids if segment_id in cache}


def _require_version(connection: Connection, network_id: int, version: int) -> None:
    """A sheet with no segment is empty, unless the whole version went away between two transactions."""
    is_current = exists().where(networks.c.id == network_id, networks.c.version == version)
    has_run = exists().where(runs.c.network_id == network_id, runs.c.network_version == version)
    if not connection.scalar(select(is_current | has_run)):
        raise _deleted()


def _deleted() -> ConflictError:
    return ConflictError("The run or its network was deleted while it was being read.")


def _finish(job: Future[None] | None) -> None:
    if job is not None:
        job.result()


def _encode(item: tuple[int, Sheet, pl.DataFrame]) -> dict[str, Any]:
    segment_id, sheet, rows = item
    # The oldest layout copies just this slice's text, where string views would drag their whole buffers along.
    data = rows.rechunk().write_ipc_stream(
        None, compression="zstd" if sheet.is_compressed else "uncompressed", compat_level=pl.CompatLevel.oldest()
    )
    return {"id": segment_id, "data": data.getvalue()}


def _map(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """Polars releases the GIL while it compresses, so many segments go faster on threads."""
    if len(items) <= _FEW_SEGMENTS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, items))


def _batched(items: list[int], size: int) -> Iterator[list[int]]:
    return (items[start : start + size] for start in range(0, len(items), size))
