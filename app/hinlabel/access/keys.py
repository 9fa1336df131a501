"""Stored API keys. Only a hash of each secret is kept."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from hinlabel.db.database import Database
from hinlabel.db.tables import api_keys
from hinlabel.errors import ConflictError, NotFoundError
from hinlabel.schemas import Reply

Right = Literal["read", "write", "admin"]

ENVIRONMENT_KEY = "HINLABEL_API_KEY"
"""The name of the key that comes from that variable."""


class Key(Reply):
    name: str
    rights: Right
    networks: list[str] | None
    """None stands for all networks."""
    created_at: datetime
    revoked_at: datetime | None


def digest(secret: str) -> str:
    """A made secret has 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(database: Database, name: str, rights: Right, networks: Sequence[str] = ()) -> str:
    """Store a new key, and return its secret, which cannot be had again."""
    secret = f"hl_{secrets.token_urlsafe(32)}"
    row = {"name": name, "digest": digest(secret), "rights": rights, "networks": list(networks) or None}
    try:
        with database.writing() as connection:
            connection.execute(insert(api_keys).values(**row, created_at=database.now))
    except IntegrityError:
        raise ConflictError(f"There is a key named {name!r} already, in use or revoked. Choose another name.") from None
    return secret


def set_environment_key(database: Database, secret: str) -> None:
    """Make the secret an admin key, in place of the variable's earlier value. A stored secret stays as it is."""
    with database.lock(0), database.writing() as connection:
        if connection.scalar(select(api_keys.c.name).where(api_keys.c.digest == digest(secret))) is None:
            connection.execute(delete(api_keys).where(api_keys.c.name == ENVIRONMENT_KEY))
            row = {"name": ENVIRONMENT_KEY, "digest": digest(secret), "rights": "admin"}
            connection.execute(insert(api_keys).values(**row, created_at=database.now))


def revoke_key(database: Database, name: str) -> None:
    """The row stays, so that revoking the last key does not throw the service open."""
    with database.writing() as connection:
        revoke = update(api_keys).where(api_keys.c.name == name, api_keys.c.revoked_at.is_(None))
        if not connection.execute(revoke.values(revoked_at=database.now)).rowcount:
            raise NotFoundError(f"No key in use is named {name!r}. `hinlabel keys list` shows them.")


def load_keys(database: Database) -> dict[str, Key]:
    """All keys, by digest."""
    with database.reading() as connection:
        rows = connection.execute(select(api_keys).order_by(api_keys.c.created_at)).all()
    return {row.digest: Key.model_validate(row._asdict()) for row in rows}
