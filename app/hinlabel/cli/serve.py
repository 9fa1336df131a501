"""The commands that run the service."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from hinlabel.settings import Settings

_data_dir = click.option(
    "--data-dir", type=click.Path(file_okay=False, path_type=Path), help="Holds the SQLite file.  [./hinlabel-data]"
)
_database_url = click.option("--database-url", metavar="URL", help="postgresql://... to use in place of SQLite.")


@click.command()
@click.option("--host", help="The address to listen on.  [127.0.0.1]")
@click.option("--port", type=int, help="[8000]")
@_data_dir
@_database_url
@click.option("--workers", type=int, help="How many runs can work at once; 0 leaves them to other processes.  [1]")
def serve(**given: Any) -> None:
    """Start the API and its workers.

    Each option is also an environment variable, such as HINLABEL_PORT.
    """
    from hinlabel import server

    server.serve(_start(given))


@click.command()
@_data_dir
@_database_url
def worker(**given: Any) -> None:
    """Start one more worker for a service's database."""
    from hinlabel import server

    server.work(_start(given))


def _start(given: dict[str, Any]) -> "Settings":
    from hinlabel.settings import Settings

    logging.basicConfig(format="%(levelname)s:     %(message)s")
    logging.getLogger("hinlabel").setLevel(logging.INFO)
    return Settings.load(**{name: value for name, value in given.items() if value is not None})
