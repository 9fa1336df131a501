"""Starts the service's processes: the API with its workers, or one more worker alone."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn

from hinlabel.access.gate import Gate
from hinlabel.access.keys import load_keys, set_environment_key
from hinlabel.db.database import Database
from hinlabel.db.migrate import opened_database
from hinlabel.errors import InvalidRequestError, UnavailableError
from hinlabel.logs import set_up_logging
from hinlabel.settings import Settings, is_loopback
from hinlabel.worker.loop import Worker

_SHUTDOWN_SECONDS = 8


def serve(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM."""
    set_up_logging(settings.log_format)
    with opened_database(settings.url) as database:
        if settings.api_key:
            set_environment_key(database, settings.api_key.get_secret_value().strip())
        if not is_loopback(settings.host) and not load_keys(database):
            raise InvalidRequestError(
                f"Without an API key the service listens only on loopback, not on {settings.host!r}. "
                "Set HINLABEL_API_KEY, or run `hinlabel keys create`."
            )
        gate = Gate(database, requests_per_second=settings.max_requests_per_second)
        server = _server(settings, database, gate, host=settings.host, port=settings.port)
        # uvicorn sends itself the signal again once it has stopped, which would end the process as a failure.
        for kind in (signal.SIGINT, signal.SIGTERM):
            signal.signal(kind, server.handle_exit)
        server.run()


def work(settings: Settings) -> None:
    """Take runs from the queue until SIGINT or SIGTERM."""
    set_up_logging(settings.log_format)
    stopping = threading.Event()
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, lambda *_: stopping.set())
    with opened_database(settings.url) as database, Worker(database, settings):
        stopping.wait()


@contextmanager
def serving_in_thread(settings: Settings, socket_path: str) -> Iterator[None]:
    """Serve on a private Unix socket for as long as the block lasts. Whoever can reach it needs no key."""
    with opened_database(settings.url) as database, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(socket_path)
        server = _server(settings, database, None, timeout_graceful_shutdown=1)
        thread = threading.Thread(target=server.run, args=([listener],), name="hinlabel-api", daemon=True)
        thread.start()
        try:
            while not server.started:
                thread.join(0.005)
                if not thread.is_alive():
                    raise UnavailableError("The local service did not start.")
            yield
        finally:
            server.should_exit = True
            thread.join()


def _server(settings: Settings, database: Database, gate: Gate | None, **options: Any) -> uvicorn.Server:
    from hinlabel.api.app import create_app  # a lone worker's parent process needs neither FastAPI nor the core

    options = {"timeout_graceful_shutdown": _SHUTDOWN_SECONDS} | options
    app = create_app(settings, database, gate)
    return uvicorn.Server(uvicorn.Config(app, lifespan="on", access_log=False, log_config=None, **options))
