"""Connections, transactions and locks. All that differs between SQLite and PostgreSQL is in this file."""

import sqlite3
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from cachetools import LRUCache
from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    create_engine,
    event,
    func,
    literal_column,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.pool import PoolProxiedConnection

from hinlabel.errors import InvalidRequestError, UnavailableError

_CACHE_BYTES = 256 * 2**20
_CACHED_RUNS = 64
_SQLITE_WAIT_SECONDS = 60
_SQLITE_POLL_SECONDS = 0.1  # the longest that a waiting writer sleeps before it tries again
_SPARE_PAGES = 64
_PAGES_PER_STEP = 8192
_N_LOCKS = 1024
_LOCK_SPACE = 0x68696E6C  # keeps our advisory locks apart from those of other programs in the database

_SQLITE_PRAGMAS = (
    "page_size = 16384",  # this and the next act only on a new file
    "auto_vacuum = INCREMENTAL",
    "journal_mode = WAL",
    "journal_size_limit = 134217728",
    "wal_autocheckpoint = 32768",  # 512 MiB: short of that, the sweep copies the log, and no caller waits for it
    "synchronous = FULL",
    "foreign_keys = ON",
)


class Database:
    """One database, for all the threads of a process."""

    def __init__(self, url: str) -> None:
        self.url = _checked(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        arguments = {"timeout": _SQLITE_WAIT_SECONDS} if self.is_sqlite else {"connect_timeout": 10}
        self._engine = create_engine(
            self.url,
            connect_args=arguments,
            max_overflow=-1,
            pool_size=8,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
        )
        if self.is_sqlite:
            self._lock_folder = Path(f"{self.url.database}-locks")
            self._lock_folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock_folder.mkdir(exist_ok=True)
            event.listen(self._engine, "connect", self._prepare_sqlite)
        self._thread_locks = [threading.Lock() for _ in range(_N_LOCKS)]
        self.cache: LRUCache[int, Any] = LRUCache(_CACHE_BYTES, getsizeof=lambda rows: 1024 + rows.estimated_size())
        """Decoded segments by id. Segments never change, so nothing here goes stale."""
        self.run_cache: LRUCache[Hashable, Any] = LRUCache(_CACHED_RUNS)
        """What ``results.service`` remembers of the runs that were read last."""
        self.cache_lock = threading.Lock()
        """For both caches."""
        self._watcher: PoolProxiedConnection | None = None
        self._watcher_lock = threading.Lock()

    def watch(self) -> int | None:
        """Return a mark for ``is_unchanged``, or None if the database cannot tell that without a wait."""
        if not self.is_sqlite:
            return None
        with self._watcher_lock:
            if self._watcher is None:
                with _outages():
                    watcher = self._engine.raw_connection()
                    watcher.detach()
                    watcher.cursor().execute("PRAGMA busy_timeout = 0")
                self._watcher = watcher
            return self._data_version()

    def is_unchanged(self, mark: int | None) -> bool:
        """Whether it is sure that no process has committed anything since the mark. It never waits for a lock."""
        if mark is None or not self._watcher_lock.acquire(blocking=False):
            return False
        try:
            return self._data_version() == mark
        finally:
            self._watcher_lock.release()

    def reading(self) -> AbstractContextManager[Connection]:
        """Open a transaction in which every query sees the same moment."""
        return self._transaction("BEGIN", "REPEATABLE READ")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Open a transaction that is on disk when the block ends. Keep it short: SQLite has one writer at a time."""
        with self._transaction("BEGIN IMMEDIATE", "READ COMMITTED") as connection:
            if not self.is_sqlite:  # a process that freezes here must not keep its rows locked for good
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
            yield connection

    @contextmanager
    def lock(self, key: int, *, wait: bool = True) -> Iterator[bool]:
        """Hold a lock against all threads and processes, and say whether it was taken. It dies with its holder."""
        slot = key % _N_LOCKS
        with ExitStack() as held:
            if not self._thread_locks[slot].acquire(blocking=wait):
                yield False
                return
            held.callback(self._thread_locks[slot].release)
            yield self._lock_file(held, slot, wait) if self.is_sqlite else self._lock_advisory(held, slot, wait)

    @property
    def now(self) -> ColumnElement[float]:
        """Seconds since 1970 on the database's clock, which all hosts agree on."""
        if self.is_sqlite:
            return literal_column("((julianday('now') - 2440587.5) * 86400)", Double)
        return literal_column("extract(epoch from clock_timestamp())::float8", Double)

    def return_free_space(self) -> None:
        """Shrink a SQLite file, in steps between which others can write. PostgreSQL's autovacuum needs no help."""
        if self.is_sqlite:
            with _outages(), self._engine.connect() as connection:
                n_free = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
                for _ in range(_SPARE_PAGES, n_free, _PAGES_PER_STEP):
                    # Only a script runs this pragma to its end.
                    connection.connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_PER_STEP})")
                    time.sleep(_SQLITE_POLL_SECONDS)
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")  # the file is cut only at a checkpoint

    def close(self) -> None:
        with self._watcher_lock, self.cache_lock:
            if self._watcher is not None:
                self._watcher.close()
            self._watcher = None
            self.run_cache.clear()  # a mark means nothing to another connection
        self._engine.dispose()

    def _data_version(self) -> int | None:
        """SQLite changes it whenever another connection commits, and learns that from shared memory."""
        if self._watcher is None:
            return None
        try:
            return int(self._watcher.cursor().execute("PRAGMA data_version").fetchall()[0][0])
        except sqlite3.Error:
            return None

    @contextmanager
    def _transaction(self, sqlite_begin: str, isolation_level: str) -> Iterator[Connection]:
        with _outages(), self._engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(sqlite_begin)
            else:
                connection.execution_options(isolation_level=isolation_level)
            yield connection
            connection.commit()

    def _lock_file(self, held: ExitStack, slot: int, wait: bool) -> bool:
        try:
            held.enter_context(FileLock(self._lock_folder / str(slot)).acquire(blocking=wait, poll_interval=0.005))
        except Timeout:
            return False
        return True

    def _lock_advisory(self, held: ExitStack, slot: int, wait: bool) -> bool:
        take = func.pg_advisory_xact_lock if wait else func.pg_try_advisory_xact_lock
        held.enter_context(_outages())
        connection = held.enter_context(self._engine.connect())
        return connection.scalar(select(take(_LOCK_SPACE, slot))) is not False

    def _prepare_sqlite(self, connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # the driver's own BEGIN comes too late for reads and for DDL
        is_new = connection.execute("PRAGMA page_count").fetchone() == (0,)
        with FileLock(self._lock_folder / "connect"):  # SQLite does not wait while another process turns on WAL
            for pragma in _SQLITE_PRAGMAS[0 if is_new else 2 :]:
                connection.execute(f"PRAGMA {pragma}")


def _checked(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InvalidRequestError("The database URL must be postgresql://user:password@host/name or sqlite:///path.")


@contextmanager
def _outages() -> Iterator[None]:
    """Tell a database that is down, busy or full from a fault of ours."""
    try:
        yield
    except (DBAPIError, sqlite3.OperationalError) as error:
        if isinstance(error, OperationalError | sqlite3.OperationalError) or error.connection_invalidated:
            reason = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise UnavailableError(f"The database cannot be used just now: {reason}.") from error
        raise
