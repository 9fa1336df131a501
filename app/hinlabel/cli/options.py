"""Options that several commands share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from hinlabel import Client
    from hinlabel.settings import Settings

_Command = TypeVar("_Command", bound=Callable[..., Any])

_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class NamedFile(click.ParamType):  # type: ignore[type-arg]
    """``NAME=FILE``, or just ``FILE`` where the name is optional."""

    name = "file"

    def __init__(self, *, needs: str | None = None) -> None:
        self._needs = needs

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str | None, Path]:
        name, equals, path = value.partition("=")
        if name and equals and "/" not in name and not Path(value).exists():
            return name, Path(str(_EXISTING_FILE.convert(path, param, ctx)))
        if self._needs:
            self.fail(f"write {self._needs}=FILE, not {value!r}.", param, ctx)
        return None, Path(str(_EXISTING_FILE.convert(value, param, ctx)))


def together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _settings(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for name, equals, text in (value.partition("=") for value in values):
        if not equals:
            raise click.BadParameter(f"write NAME=VALUE, not {name!r}.")
        try:
            settings[name] = json.loads(text)
        except ValueError:
            settings[name] = text
    return settings


def _keep_key(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    ctx.meta["api_key"] = value


as_json = click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON, for scripts.")

database = together(
    click.option(
        "--data-dir", type=click.Path(file_okay=False, path_type=Path), help="Holds the SQLite file.  [./hinlabel-data]"
    ),
    click.option("--database-url", metavar="URL", help="postgresql://... to use in place of SQLite."),
)

on_service = together(
    click.option("--url", help="The service's address, or set HINLABEL_URL.  [http://127.0.0.1:8000]"),
    click.option("--api-key", expose_value=False, callback=_keep_key, help="Better: set HINLABEL_API_KEY."),
    as_json,
)

table_format = click.option(
    "--format",
    "table_format",
    type=click.Choice(["csv", "ndjson", "parquet", "arrow", "xlsx"]),
    default="csv",
    show_default=True,
    help="The format of the result files.",
)

method = together(
    click.option("--method", help="auto (the default), gnetmine, harmonic, poisson, heat_kernel or spectral."),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_settings,
        help="Any other field of a run request, with a value in JSON or plain text: decision=argmax.",
    ),
)

text_files = together(
    click.option("--charset", help="The files' encoding, if it is not UTF-8."),
    click.option("--header/--no-header", default=None, help="Whether tables have a header, where that is unclear."),
)

network_files = together(
    click.argument("files", nargs=-1, type=NamedFile(), metavar="FILE..."),
    click.option("--labels", multiple=True, type=NamedFile(needs="TYPE"), metavar="TYPE=FILE", help="Known labels."),
    click.option(
        "--objects",
        multiple=True,
        type=NamedFile(needs="TYPE"),
        metavar="TYPE=FILE",
        help="Objects' names, attributes and vectors.",
    ),
    click.option("--type-attribute", help="In a graph, the node attribute that holds the type."),
    click.option("--label-attribute", help="In a graph, the node attribute that holds the known labels."),
    click.option("--vector-columns", metavar="GLOB", help="In a file of objects, the columns of the vector: 'x*'."),
    text_files,
)


def run_request(method: str | None, settings: dict[str, Any]) -> dict[str, Any]:
    return settings | ({"method": method} if method else {})


def load_settings(given: dict[str, Any]) -> "Settings":
    from hinlabel.settings import Settings

    return Settings.load(**{name: value for name, value in given.items() if value is not None})


def connect(url: str | None) -> "Client":
    """Open a client for a command that has the options ``on_service``."""
    from hinlabel import Client

    context = click.get_current_context()
    return context.with_resource(Client(url, api_key=context.meta["api_key"]))
