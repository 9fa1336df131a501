"""Decides whether a request may go on. It works from the path alone, so that a new route is closed from the start."""

import math
import time
from collections.abc import Sequence
from typing import get_args

from anyio import Lock, to_thread

from hinlabel.access.keys import Key, Right, digest, load_keys
from hinlabel.db.database import Database
from hinlabel.errors import ForbiddenError, TooManyRequestsError, UnauthorizedError

KEYS_REFRESH_SECONDS = 0.5
"""How long a process may go on with the keys that it last read."""

_RIGHTS: Sequence[Right] = get_args(Right)
_PUBLIC = ("", "healthz", "readyz", "docs", "openapi.json", "swagger", "static")
"""These serve the same to everyone, and nothing that is stored."""


class Gate:
    """One for each API process, used only from its event loop."""

    def __init__(self, database: Database, *, requests_per_second: float) -> None:
        self._database = database
        self._rate = requests_per_second
        self._keys: dict[str, Key] = {}
        self._read_at = -math.inf
        self._reading = Lock()
        self._allowances: dict[str, tuple[float, float]] = {}

    async def admit(self, method: str, path: str, authorization: str) -> Key | None:
        """Return the request's key, or None if it needs none. Raise if it may not go on."""
        parts = path.split("/")[1:] or [""]
        if parts[0] in _PUBLIC or not (keys := await self._current_keys()):
            return None
        scheme, _, secret = authorization.partition(" ")
        key = keys.get(digest(secret.strip())) if scheme.lower() == "bearer" else None
        if key is None or key.revoked_at:
            problem = "The API key is unknown or revoked." if authorization else "This service needs an API key."
            raise UnauthorizedError(f"{problem} Send one as `Authorization: Bearer KEY`.")
        self._spend(key.name)
        _require_rights(key, method, parts)
        return key

    async def _current_keys(self) -> dict[str, Key]:
        if time.monotonic() - self._read_at > KEYS_REFRESH_SECONDS:
            async with self._reading:
                if (now := time.monotonic()) - self._read_at > KEYS_REFRESH_SECONDS:
                    self._keys, self._read_at = await to_thread.run_sync(load_keys, self._database), now
        return self._keys

    def _spend(self, name: str) -> None:
        """A token bucket that holds one second's requests."""
        now, capacity = time.monotonic(), max(1, self._rate)
        allowance, at = self._allowances.get(name, (capacity, now))
        allowance = min(capacity, allowance + (now - at) * self._rate)
        self._allowances[name] = (allowance - 1 if allowance >= 1 else allowance, now)
        if allowance < 1:
            raise TooManyRequestsError(f"A key may send {self._rate:g} requests a second. Wait, then try again.")


def _require_rights(key: Key, method: str, parts: list[str]) -> None:
    match parts:
        case ["v1", "networks"]:  # the list shows a key only its own networks
            needed: Right = "read"
        case ["v1", "networks", network, *rest]:
            if key.networks is not None and network not in key.networks:
                raise ForbiddenError(f"The key {key.name!r} is not for the network {network!r}.")
            needed = _needed_for_network(method, rest)
        case _:
            if key.networks is not None:
                raise ForbiddenError(f"The key {key.name!r} is only for its own networks, and this route has none.")
            needed = "read"
    if _RIGHTS.index(key.rights) < _RIGHTS.index(needed):
        raise ForbiddenError(f"This needs {needed} rights, and the key {key.name!r} has {key.rights} rights.")


def _needed_for_network(method: str, rest: list[str]) -> Right:
    match method, rest:
        case ("GET", _) | ("POST", ["estimates"] | ["runs", _, "predictions" | "evaluations", _]):
            return "read"
        case "DELETE", [] | [""]:
            return "admin"
    return "write"
