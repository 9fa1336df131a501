"""Checks that every request passes before it reaches a route."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hinlabel.api.problems import problem_response
from hinlabel.errors import ForbiddenError, TooLargeError
from hinlabel.settings import Settings

IS_UPLOAD = "hinlabel.is_upload"
"""The key that a route sets in the request's scope, before it reads the body, to get the larger size limit."""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guards:
    """Keeps out web pages of other sites, and bodies past the size limits."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._is_private = is_loopback(settings.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif refusal := self._foreign(Headers(scope=scope)):
            await problem_response(refusal)(scope, receive, send)
        else:
            await self._app(scope, self._limited(scope, receive), send)

    def _foreign(self, headers: Headers) -> ForbiddenError | None:
        """A page can send requests to localhost outright, or by pointing a name of its own at it."""
        host, origin = headers.get("host", "localhost"), headers.get("origin")
        if self._is_private and not is_loopback(_host_name(host)):
            return ForbiddenError(f"This service listens on loopback, and does not answer to the host name {host!r}.")
        if origin is not None and origin.partition("://")[2] != host:
            return ForbiddenError(f"Pages from {origin!r} may not call this service.")
        return None

    def _limited(self, scope: Scope, receive: Receive) -> Receive:
        n_bytes = 0

        def require_fit(n_bytes: int) -> None:
            if scope.get(IS_UPLOAD):
                limit, advice = self._settings.max_upload_bytes, "Send the file in parts."
            else:
                limit, advice = (
                    self._settings.max_request_bytes,
                    "Store the network under /v1/networks and start a run.",
                )
            if n_bytes > limit:
                raise TooLargeError(f"The body is larger than the limit of {limit:,} bytes. {advice}")

        async def receive_within_limit() -> Message:
            nonlocal n_bytes
            if n_bytes == 0:
                require_fit(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            n_bytes += len(message.get("body", b""))
            require_fit(n_bytes)
            return message

        return receive_within_limit


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
