"""The commands that run the service."""

from typing import Any

import click

from hinlabel.cli import options

_dask_scheduler = click.option(
    "--dask-scheduler", metavar="ADDRESS", help="A Dask cluster, for the runs that no worker can hold."
)


@click.command()
@click.option("--host", help="The address to listen on. Any but loopback needs an API key.  [127.0.0.1]")
@click.option("--port", type=int, help="[8000]")
@options.database
@click.option("--workers", type=int, help="How many runs can work at once; 0 leaves them to other processes.  [1]")
@_dask_scheduler
def serve(**given: Any) -> None:
    """Start the API, the dashboard and the workers.

    Each option is also an environment variable, such as HINLABEL_PORT.
    """
    from hinlabel import server

    server.serve(options.load_settings(given))


@click.command()
@options.database
@_dask_scheduler
def worker(**given: Any) -> None:
    """Start one more worker for a service's database."""
    from hinlabel import server

    server.work(options.load_settings(given))
