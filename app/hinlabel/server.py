"""Starts the service's processes: the API with its workers, or one more worker alone."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import uvicorn

from hinlabel.db.database import Database
from hinlabel.db.migrate import migrate
from hinlabel.errors import UnavailableError
from hinlabel.settings import Settings
from hinlabel.worker.loop import Worker

_SHUTDOWN_SECONDS = 5


@contextmanager
def opened_database(settings: Settings) -> Iterator[Database]:
    with closing(Database(settings.url)) as database:
        migrate(database)
        yield database


def serve(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM."""
    with opened_database(settings) as database:
        server = _server(settings, database, host=settings.host, port=settings.port)
        # uvicorn sends itself the signal again once it has stopped, which would end the process as a failure.
        for kind in (signal.SIGINT, signal.SIGTERM):
            signal.signal(kind, server.handle_exit)
        server.run()


def work(settings: Settings) -> None:
    """Take runs from the queue until SIGINT or SIGTERM."""
    stopping = threading.Event()
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, lambda *_: stopping.set())
    with opened_database(settings) as database, Worker(database, lease_seconds=settings.lease_seconds):
        stopping.wait()


@contextmanager
def serving_in_thread(settings: Settings, socket_path: str) -> Iterator[None]:
    """Serve on a Unix socket for as long as the block lasts, and leave this process's logging alone."""
    with opened_database(settings) as database, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(socket_path)
        server = _server(settings, database, log_config=None, timeout_graceful_shutdown=1)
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


def _server(settings: Settings, database: Database, **options: Any) -> uvicorn.Server:
    from hinlabel.api.app import create_app  # a lone worker's parent process needs neither FastAPI nor the core

    defaults: dict[str, Any] = {"access_log": False, "timeout_graceful_shutdown": _SHUTDOWN_SECONDS, "lifespan": "on"}
    return uvicorn.Server(uvicorn.Config(create_app(settings, database), **defaults | options))
