"""Gives each request an id, a log line and a place in the metrics."""

import logging
import re
import secrets
import time

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hinlabel.api.guards import KEY
from hinlabel.api.problems import problem_response
from hinlabel.errors import HinlabelError
from hinlabel.logs import request_id

logger = logging.getLogger(__name__)

_PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_BUCKET_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)
_QUIET_PATHS = ("/healthz", "/readyz", "/metrics")


class Observer:
    """It also answers for any fault of ours, so that the reply and the traceback share the request's id."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._requests = Counter("hinlabel_requests", "Requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram(
            "hinlabel_request_seconds", "Time to answer.", ["route"], registry=registry, buckets=_BUCKET_SECONDS
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        own_id = given if _PLAIN_ID.fullmatch(given) else secrets.token_hex(8)
        request_id.set(own_id)
        began, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = int(message["status"])
                message["headers"] = [*message["headers"], (b"x-request-id", own_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception:
            if status:  # only a broken connection can now tell the caller that the reply is not whole
                raise
            logger.exception("The request failed.")
            fault = HinlabelError(f"The request failed on a fault in hinlabel. The service's log has it as {own_id}.")
            await problem_response(fault)(scope, receive, send_with_id)
        finally:
            self._record(scope, status, time.perf_counter() - began)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """The query and the headers are left out of the log: they hold users' ids and secrets."""
        route = getattr(scope.get("route"), "name", None) or "none"
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        if scope["path"] not in _QUIET_PATHS:
            key = scope.get(KEY)
            fields = {"route": route, "status": status, "seconds": round(seconds, 6), "key": key and key.name}
            logger.info("%s %r %d", scope["method"], scope["path"], status, extra={"fields": fields})
