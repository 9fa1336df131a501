"""Stored networks: creating and finding them, and reading or writing one as a whole version."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from hinlabel.db.database import Database
from hinlabel.db.segments import StoredVersion, saving
from hinlabel.db.tables import networks
from hinlabel.errors import NetworkNotFoundError, UnavailableError, VersionConflictError
from hinlabel.limits import DEFAULT_LIMITS, Limits
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.schemas import Network, RelationSummary
from hinlabel.paging import Window
from hinlabel.schemas import Page
from hinlabel.sheets import Sheets

_BY_NAME = select(networks).where(networks.c.name == bindparam("name"))
_LOST_TURN = "The write lost its turn when a connection broke, and stored nothing. Send it again."


@dataclass
class Draft:
    """A network that is being written. When its block ends, ``version`` is the one that holds the changes."""

    data: NetworkData
    version: int


@dataclass(frozen=True)
class Target:
    """The network that a request writes to, and the terms on which it does."""

    database: Database
    network: str
    limits: Limits
    expected_version: int | None

    def writing(self, *, only_if_changed: bool = False) -> AbstractContextManager[Draft]:
        return writing(
            self.database,
            self.network,
            limits=self.limits,
            expected_version=self.expected_version,
            only_if_changed=only_if_changed,
        )


def create_network(database: Database, name: str) -> tuple[Network, bool]:
    """Return the network, and whether this call created it."""
    with suppress(NetworkNotFoundError):
        return get_network(database, name), False
    try:
        with database.writing() as connection:
            connection.execute(insert(networks).values(name=name, version=0, catalog=Catalog().model_dump()))
            return _describe(find_network(connection, name)), True
    except IntegrityError:  # another request was quicker
        return get_network(database, name), False


def get_network(database: Database, name: str) -> Network:
    with database.reading() as connection:
        return _describe(find_network(connection, name))


def list_networks(database: Database, window: Window, *, among: Sequence[str] | None = None) -> Page[Network]:
    query = select(networks).where(networks.c.id >= window.start).order_by(networks.c.id).limit(window.limit + 1)
    if among is not None:
        query = query.where(networks.c.name.in_(among))
    with database.reading() as connection:
        rows = connection.execute(query).all()
    next_cursor = str(rows[-1].id) if len(rows) > window.limit else None
    return Page(items=[_describe(row) for row in rows[: window.limit]], next_cursor=next_cursor)


def delete_network(database: Database, name: str, *, expected_version: int | None = None) -> None:
    with _locked(database, name, expected_version) as row, database.writing() as connection:
        connection.execute(delete(networks).where(networks.c.id == row.id))


def find_network(connection: Connection, name: str, *, for_update: bool = False) -> Row[Any]:
    query = _BY_NAME.with_for_update(key_share=True) if for_update else _BY_NAME
    row = connection.execute(query, {"name": name}).first()
    if row is None:
        raise NetworkNotFoundError(f"No network {name!r}. Create it with PUT /v1/networks/{name}.")
    return row


@contextmanager
def reading(database: Database, name: str) -> Iterator[NetworkData]:
    """Open the current version, which stays the same until the block ends."""
    with database.reading() as connection:
        row = find_network(connection, name)
        source = StoredVersion(database, row.id, row.version, connection)
        yield NetworkData(Catalog.model_validate(row.catalog), Sheets(source))


@contextmanager
def writing(
    database: Database,
    name: str,
    *,
    limits: Limits = DEFAULT_LIMITS,
    expected_version: int | None = None,
    only_if_changed: bool = False,
) -> Iterator[Draft]:
    """Open the current version for changes, and publish them as the next version if the block ends well.

    Writers of one network take turns. Readers, runs and other networks do not wait for them.
    """
    with _locked(database, name, expected_version) as row:
        sheets = Sheets(StoredVersion(database, row.id, row.version))
        draft = Draft(NetworkData(Catalog.model_validate(row.catalog), sheets, limits), row.version)
        yield draft
        catalog = draft.data.catalog.model_dump()
        if only_if_changed and not sheets.is_changed and catalog == row.catalog:
            return
        draft.version += 1
        bump = update(networks).where(networks.c.id == row.id, networks.c.version == row.version)
        try:
            with saving(database, sheets, network_id=row.id, version=draft.version) as connection:
                if not connection.execute(bump.values(version=draft.version, catalog=catalog)).rowcount:
                    raise UnavailableError(_LOST_TURN)
        except IntegrityError as error:  # with the lock gone, a sweep took what was staged, or the network was deleted
            raise UnavailableError(_LOST_TURN) from error


@contextmanager
def _locked(database: Database, name: str, expected_version: int | None) -> Iterator[Row[Any]]:
    """Take the network's lock, and read its row under it. The name may have passed to a new network meanwhile."""
    while True:
        with database.reading() as connection:
            network_id = find_network(connection, name).id
        with database.lock(network_id):
            with database.reading() as connection:
                row = find_network(connection, name)
            if row.id == network_id:
                if expected_version not in (None, row.version):
                    raise VersionConflictError(
                        f"The network is at version {row.version}, not {expected_version}. Read it again, then write."
                    )
                yield row
                return


def _describe(row: Row[Any]) -> Network:
    catalog = Catalog.model_validate(row.catalog)
    return Network(
        name=row.name,
        version=row.version,
        types={name: entry.n_objects for name, entry in catalog.types.items()},
        relations={name: RelationSummary(**entry.model_dump()) for name, entry in catalog.relations.items()},
        classes=catalog.classes,
        labels={name: sum(entry.class_counts.values()) for name, entry in catalog.types.items() if entry.class_counts},
    )
