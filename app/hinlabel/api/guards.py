"""Checks that every request passes before it reaches a route."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hinlabel.access.gate import Gate
from hinlabel.api.problems import problem_response
from hinlabel.errors import ForbiddenError, HinlabelError, TooLargeError, TooManyRequestsError
from hinlabel.settings import Settings, is_loopback

IS_UPLOAD = "hinlabel.is_upload"
"""What a route sets in the request's scope, before it reads the body, to get the larger size limit."""
KEY = "hinlabel.key"
"""Where the request's scope holds its API key, or None."""

_ONE_CALL_PATHS = ("/v1/gnetmine", "/v1/harmonic", "/v1/spectral")


class Guards:
    """Keeps out web pages of other sites, callers without the rights, and requests past the limits."""

    def __init__(self, app: ASGIApp, settings: Settings, gate: Gate | None) -> None:
        self._app = app
        self._settings = settings
        self._gate = gate
        self._checks_host = is_loopback(settings.host) or bool(settings.allowed_hosts)
        self._n_calls = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, is_call = Headers(scope=scope), scope["path"].startswith(_ONE_CALL_PATHS)
        try:
            self._require_own_site(headers)
            authorization = headers.get("authorization", "")
            scope[KEY] = self._gate and await self._gate.admit(scope["method"], scope["path"], authorization)
            if is_call and self._n_calls >= self._settings.max_concurrent_calls:
                raise TooManyRequestsError(f"{self._n_calls} one-call requests are under way. Wait, or start a run.")
        except HinlabelError as refusal:
            await problem_response(refusal)(scope, receive, send)
            return
        self._n_calls += is_call
        try:
            await self._app(scope, self._limited(scope, receive, int(headers.get("content-length", 0))), send)
        finally:
            self._n_calls -= is_call

    def _require_own_site(self, headers: Headers) -> None:
        """A page can send requests to localhost outright, or by pointing a name of its own at it."""
        host, origin = headers.get("host", "localhost"), headers.get("origin")
        name = _host_name(host)
        if self._checks_host and not is_loopback(name) and name not in self._settings.allowed_hosts:
            raise ForbiddenError(f"The host name {name!r} is not in this service's HINLABEL_ALLOWED_HOSTS.")
        if origin is not None and origin.partition("://")[2] != host and origin not in self._settings.cors_origins:
            raise ForbiddenError(f"The origin {origin!r} is not in this service's HINLABEL_CORS_ORIGINS.")

    def _limited(self, scope: Scope, receive: Receive, n_declared: int) -> Receive:
        n_received = 0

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
            nonlocal n_received
            require_fit(n_declared)
            message = await receive()
            n_received += len(message.get("body", b""))
            require_fit(n_received)
            return message

        return receive_within_limit


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
