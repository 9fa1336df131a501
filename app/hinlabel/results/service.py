"""Reads the results of stored runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from sqlalchemy import Connection

from hinlabel.db.database import Database
from hinlabel.db.segments import NotInMemoryError, RememberedVersion, StoredVersion
from hinlabel.errors import InvalidRequestError, NoResultError, NotFoundError, TypeNotFoundError, require_names
from hinlabel.methods.diagnostics import STATUSES, Diagnostics
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.keys import find_keys
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.rows import matching, stored_rows
from hinlabel.paging import Listing
from hinlabel.results.ranking import ranked
from hinlabel.results.schemas import ResultQuery
from hinlabel.results.tables import digest_sheet, present, ranking_sheet, result_sheet
from hinlabel.runs.schemas import Run
from hinlabel.runs.service import describe, find_run, identify_run
from hinlabel.sheets import Segment, SegmentSource, Sheets

_MOST_PASSES = 8  # each batch of a sorted file touches every segment, so there must be few
_MOST_BATCH_ROWS = 4_000_000
_MOST_BRIEF_ROWS = 200
_MOST_BRIEF_IDS = 16


@dataclass(frozen=True, eq=False)
class Result:
    """A run that succeeded, with the version of the network that it saw."""

    run: Run
    data: NetworkData
    diagnostics: Diagnostics

    @property
    def classes(self) -> list[str]:
        return self.diagnostics.classes

    @property
    def types(self) -> list[str]:
        return list(self.diagnostics.types)

    @property
    def settings(self) -> dict[str, Any]:
        """What ``auto`` learned; empty for any other method."""
        return self.diagnostics.settings or {}

    @property
    def run_id(self) -> int:
        return int(self.run.id)

    @property
    def etag(self) -> str:
        """A run's id alone could come again in a restored database. It is weak, as a workbook holds its own date."""
        return f'W/"{self.run.id}-{self.run.created_at.timestamp():.3f}"'

    @property
    def is_spectral(self) -> bool:
        return bool(self.run.parameters["method"] == "spectral")

    def require_classifier(self) -> None:
        if self.is_spectral:
            raise InvalidRequestError(
                f"Run {self.run.id} is spectral, so it has no statuses or confidences. Ask a classifier's run."
            )

    def require_type(self, type_name: str) -> None:
        if type_name not in self.types:
            listed = ", ".join(map(repr, self.types))
            raise TypeNotFoundError(f"Run {self.run.id} has no results for the type {type_name!r}; it has {listed}.")

    def key_of(self, type_name: str, object_id: str) -> pl.Series:
        keys = find_keys(self.data, type_name, pl.Series([object_id]))
        if keys.has_nulls():
            raise NotFoundError(f"Run {self.run.id} has no {type_name} with the id {object_id!r:.200}.")
        return keys

    def shown(self, type_name: str, keys: pl.Series) -> pl.DataFrame:
        """The items of some objects, as callers see them."""
        rows = self.data.sheets.find(result_sheet(self.run_id, type_name), keys).insert_column(0, keys.alias("key"))
        return present(self.data, type_name, self.classes, rows)

    def digest(self, name: str) -> pl.DataFrame:
        return self.data.sheets.read(digest_sheet(self.run_id, name))


@dataclass(eq=False)
class _Remembered:
    """What a process keeps of a run that succeeded. Neither the run nor its version can change, only go away."""

    identity: tuple[Any, ...]
    run: Run
    diagnostics: Diagnostics
    catalog: Catalog
    network_id: int
    version: int
    directories: dict[str, list[Segment]] = field(default_factory=dict)
    mark: int | None = None
    """The database's, from before the run was last found under this name."""

    def result(self, source: SegmentSource) -> Result:
        return Result(self.run, NetworkData(self.catalog, Sheets(source)), self.diagnostics)


@contextmanager
def reading_result(database: Database, network: str, run: str, *, is_detached: bool = False) -> Iterator[Result]:
    """A detached result can still be read after the block, each time in a short transaction of its own."""
    mark = database.watch()
    with database.reading() as connection:
        identity, known = identify_run(connection, network, run), _remembered(database, network, run)
        if known is None or known.identity != identity:
            known = _read_run(connection, network, run, identity)
            with database.cache_lock:
                database.run_cache[network, run] = known
        known.mark = mark
        stored = StoredVersion(database, known.network_id, known.version, None if is_detached else connection)
        yield known.result(stored if is_detached else RememberedVersion(database, known.directories, stored))


def remembered_result(database: Database, network: str, run: str) -> Result:
    """A result that never waits for the database. This call, or any read, may raise ``NotInMemoryError`` instead."""
    known = _remembered(database, network, run)
    if known is None or not database.is_unchanged(known.mark):
        raise NotInMemoryError
    return known.result(RememberedVersion(database, known.directories))


def _remembered(database: Database, network: str, run: str) -> _Remembered | None:
    with database.cache_lock:
        return database.run_cache.get((network, run))


def _read_run(connection: Connection, network: str, run: str, identity: tuple[Any, ...]) -> _Remembered:
    row = find_run(connection, network, run)
    found = describe(network, row)
    if found.diagnostics is None:
        reason = f": {found.error.detail}" if found.error else "." if found.is_over else ". Wait for it to end."
        raise NoResultError(f"Run {found.id} has no result, as its status is {found.status}{reason}")
    catalog = Catalog.model_validate(row.catalog)
    return _Remembered(identity, found, found.diagnostics, catalog, row.network_id, row.network_version)


def is_brief(query: ResultQuery) -> bool:
    """Whether a query reads few rows, and asks nothing of Polars' query engine, whose threads may be busy."""
    if query.format != "json" or query.q or query.label or query.status or query.cluster:
        return False
    if query.id is not None:
        return query.min_confidence is None and not query.sort and len(query.id) <= _MOST_BRIEF_IDS
    return query.min_confidence is None and query.limit <= _MOST_BRIEF_ROWS


def list_results(result: Result, type_name: str, query: ResultQuery) -> Listing:
    result.require_type(type_name)
    data, sheet = result.data, result_sheet(result.run_id, type_name)
    filters = _filters(result, query)

    def in_key_order(start: int) -> Iterator[pl.DataFrame]:
        return stored_rows(data, sheet, type_name, start, query.id)

    def by_confidence(start: int) -> Iterator[pl.DataFrame]:
        if query.id is None:
            return data.sheets.scan(ranking_sheet(result.run_id, type_name), start)
        return iter([ranked(next(in_key_order(0))).slice(start)])

    def pieces(start: int) -> Iterator[pl.DataFrame]:
        for rows in (by_confidence if query.sort else in_key_order)(start):
            kept = rows.filter(filters) if filters else rows
            yield matching(data, type_name, kept, query.q, key="object" if query.sort else "key")

    def show(rows: pl.DataFrame) -> pl.DataFrame:
        return result.shown(type_name, rows["object"]) if query.sort else present(data, type_name, result.classes, rows)

    batch_rows = min(data.catalog.types[type_name].n_objects // _MOST_PASSES, _MOST_BATCH_ROWS)
    return Listing(pieces, show, batch_rows if query.sort else 0)


def _filters(result: Result, query: ResultQuery) -> list[pl.Expr]:
    filters = []
    if query.label is not None:
        require_names(query.label, result.classes, "class")
        filters.append(pl.col("label").is_in([result.classes.index(name) for name in query.label]))
    if query.status is not None:
        filters.append(pl.col("status").is_in([STATUSES.index(name) for name in query.status]))
    if query.min_confidence is not None:
        filters.append(pl.col("confidence") >= query.min_confidence)
    if query.cluster is not None:
        if not result.is_spectral:
            raise InvalidRequestError(f"Run {result.run.id} is not spectral, so it has no clusters. Filter by label.")
        filters.append(pl.col("cluster").is_in(query.cluster))
    if query.sort or query.status or query.min_confidence is not None:
        result.require_classifier()
    return filters
