"""Requests to the service: retries, errors and paging."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from hinlabel.errors import HinlabelError, InvalidRequestError, UnavailableError
from hinlabel.schemas import MAX_PAGE_ITEMS, Problem

_RETRY_PAUSE_SECONDS = (0.1, 0.4, 1.5)
_PASSING = (
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)

_Model = TypeVar("_Model", bound=BaseModel)


@dataclass(frozen=True)
class Body:
    media_type: str
    content: Callable[[], bytes | Iterable[bytes]]
    """Makes the content afresh for each try."""


@dataclass(frozen=True)
class Resource:
    """A path of the API. ``resource / name`` is the one below it."""

    http: httpx.Client
    path: str

    def __truediv__(self, name: str) -> "Resource":
        if not name or name.startswith(".") or "/" in name:  # such a name would lead to another route
            raise InvalidRequestError(
                f"{name!r} is not a name: it must not be empty, start with a dot or hold a slash."
            )
        return Resource(self.http, f"{self.path}/{quote(name, safe='')}")

    def call(self, method: str, reply: type[_Model], **request: Any) -> _Model:
        return reply.model_validate_json(self.send(method, **request).content)

    def items(self, item: type[_Model], query: Mapping[str, Any] | None = None) -> Iterator[_Model]:
        """Yield every item of a list, fetching pages as they are needed."""
        paging: dict[str, Any] = {"limit": MAX_PAGE_ITEMS // 10}
        while True:
            page = self.send("GET", query={**(query or {}), **paging}).json()
            yield from map(item.model_validate, page["items"])
            if page["next_cursor"] is None:
                return
            paging["cursor"] = page["next_cursor"]

    def download(self, path: Path, query: Mapping[str, Any]) -> Path:
        """Save a file. It takes the place of an existing one only once it has arrived whole."""
        with (
            closing(self.send("GET", query=query, stream=True)) as response,
            TemporaryDirectory(dir=path.parent, prefix=".hinlabel-") as folder,
        ):
            partial = Path(folder) / path.name
            try:
                with partial.open("wb") as file:
                    file.writelines(response.iter_bytes())
            except httpx.TransportError as error:
                raise UnavailableError(f"The download broke off ({error}). Try it again.") from error
            return partial.replace(path)

    def send(
        self,
        method: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: Body | None = None,
        headers: Mapping[str, str] | None = None,
        stream: bool = False,
    ) -> httpx.Response:
        """Send a request, and raise the service's error if there is one.

        After a passing fault it is sent again. That is safe: writes are upserts, and a run has an idempotency key.
        """
        params = {name: value for name, value in (query or {}).items() if value is not None}
        headers = {**({"content-type": body.media_type} if body else {}), **(headers or {})}
        for pause_seconds in (*_RETRY_PAUSE_SECONDS, None):
            content = body.content() if body else None
            request = self.http.build_request(method, self.path, params=params, headers=headers, content=content)
            try:
                response = self.http.send(request, stream=stream)
            except httpx.TransportError as error:
                fault: HinlabelError = UnavailableError(
                    f"No answer from {self.http.base_url.netloc.decode()} ({error}). Is `hinlabel serve` running there?"
                )
                may_retry = "if-match" not in headers or isinstance(
                    error, httpx.ConnectError
                )  # else it may have applied
            else:
                if response.is_success:
                    return response
                fault, may_retry = _error_of(response), response.status_code in _PASSING
            if not may_retry or pause_seconds is None:
                break
            time.sleep(pause_seconds)
        raise fault


def _error_of(response: httpx.Response) -> HinlabelError:
    try:
        return Problem.model_validate_json(response.read()).as_error()
    except ValidationError:
        kind = UnavailableError if response.status_code in _PASSING else HinlabelError
        return kind(f"The answer was {response.status_code} {response.reason_phrase}, and did not come from hinlabel.")
