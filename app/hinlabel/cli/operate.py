"""The operator's commands, which work on the database itself: keys and backups."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hinlabel.cli import options, report

if TYPE_CHECKING:
    from hinlabel.db.database import Database


def _open(given: dict[str, Any], *, may_create: bool = False) -> "Database":
    from hinlabel.db.migrate import opened_database
    from hinlabel.errors import NotFoundError

    settings = options.load_settings(given)
    if not may_create and settings.database_url is None and not settings.data_dir.exists():
        raise NotFoundError(f"There is no data folder {settings.data_dir}. Pass --data-dir or --database-url.")
    return click.get_current_context().with_resource(opened_database(settings.url))


def _let_services_notice() -> None:
    from hinlabel.access.gate import KEYS_REFRESH_SECONDS

    time.sleep(KEYS_REFRESH_SECONDS)


@click.group()
def keys() -> None:
    """Create, list and revoke API keys. Once there is a key, every request needs one."""


@keys.command("create")
@click.argument("name")
@click.option("--rights", type=click.Choice(["read", "write", "admin"]), default="read", show_default=True)
@click.option("--network", "networks", multiple=True, help="Make the key good only for this network. Repeatable.")
@options.database
@options.as_json
def create_key(name: str, rights: Any, networks: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Create a key, and print its secret. The secret is not stored, and cannot be shown again."""
    from hinlabel.access.keys import create_key

    secret = create_key(_open(given, may_create=True), name, rights, networks)
    _let_services_notice()
    report.print_json({"name": name, "key": secret}) if as_json else report.say(secret)


@keys.command("list")
@options.database
@options.as_json
def list_keys(as_json: bool, **given: Any) -> None:
    """List the keys, without their secrets."""
    from hinlabel.access.keys import load_keys

    found = list(load_keys(_open(given)).values())
    rows = (
        [k.name, k.rights, ", ".join(k.networks or ["all"]), "revoked" if k.revoked_at else "in use"] for k in found
    )
    report.print_json(found) if as_json else report.print_table(["name", "rights", "networks", "state"], rows)


@keys.command("revoke")
@click.argument("name")
@options.database
def revoke_key(name: str, **given: Any) -> None:
    """Revoke a key. When this returns, no running service accepts it."""
    from hinlabel.access.keys import revoke_key

    revoke_key(_open(given), name)
    _let_services_notice()
    report.say(f"Revoked {name}")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.database
def backup(file: Path, **given: Any) -> None:
    """Copy all networks, runs, results and keys into one new file, while the service goes on."""
    from hinlabel.db.copying import back_up

    back_up(_open(given), file)
    report.say(f"Wrote {file}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.database
def restore(file: Path, **given: Any) -> None:
    """Copy a backup into an empty database. FILE may also be a service's hinlabel.db, to move it to PostgreSQL."""
    from hinlabel.db.copying import restore

    restore(file, _open(given, may_create=True))
    report.say(f"Restored {file}")


COMMANDS = [keys, backup, restore]
