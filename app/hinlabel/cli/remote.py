"""The commands that work on a running service."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hinlabel.cli import options, report

if TYPE_CHECKING:
    from hinlabel.client.network import NetworkHandle
    from hinlabel.runs.schemas import Run

_network = click.argument("network")


@click.command("import")
@_network
@options.network_files
@options.on_service
def import_files(network: str, url: str | None, as_json: bool, **given: Any) -> None:
    """Add files to a network, which is created if need be.

    A FILE is as for `classify`, or an archive from `export`. Each file is one write, all or nothing.
    """
    from hinlabel.cli.files import Inputs, LinkFile, naming
    from hinlabel.exchange.schemas import Import
    from hinlabel.progress import progress_bar

    inputs = Inputs(**given)
    if not (inputs.files or inputs.objects or inputs.labels):
        raise click.UsageError("Name at least one FILE.")
    files, text = list(inputs.identify()), {"charset": inputs.charset, "header": inputs.header}
    handle, writes = options.connect(url).network(network), {}
    with progress_bar("importing") as progress:
        for n_sent, file in enumerate(files):
            progress(n_sent / len(files))
            with naming(path := file.upload.path):
                if isinstance(file, LinkFile):
                    writes[str(path)] = handle.add_links(
                        file.relation, path, file.source_type, file.target_type, **text
                    )
                else:
                    writes[str(path)] = handle.import_file(path, **file.query)
    for type_name, path in inputs.objects:
        with naming(path):
            writes[str(path)] = handle.add_objects(type_name, path, vector_columns=inputs.vector_columns, **text)
    writes |= _add_labels(handle, inputs.labels, text)
    if as_json:
        report.print_json(writes)
        return
    for name, write in writes.items():
        report.print_import(name, write) if isinstance(write, Import) else report.print_counts(name, write)


@click.command()
@_network
@click.argument("files", nargs=-1, required=True, type=options.NamedFile(needs="TYPE"), metavar="TYPE=FILE...")
@options.text_files
@options.on_service
def label(network: str, files: Sequence[tuple[str, Path]], url: str | None, as_json: bool, **text: Any) -> None:
    """Add known labels to a network."""
    writes = _add_labels(options.connect(url).network(network, create=False), files, text)
    if as_json:
        report.print_json(writes)
        return
    for name, write in writes.items():
        report.print_counts(name, write)


def _add_labels(handle: "NetworkHandle", files: Sequence[tuple[str, Path]], text: dict[str, Any]) -> dict[str, Any]:
    from hinlabel.cli.files import naming
    from hinlabel.errors import require_names

    writes = {}
    for type_name, path in files:
        with naming(path):
            require_names([type_name], handle.describe().types, "type")
            writes[str(path)] = handle.add_labels(type_name, path, **text)
    return writes


@click.command()
@_network
@options.method
@click.option("--wait/--no-wait", default=True, help="Whether to wait for the run to end.")
@options.on_service
def run(network: str, method: str | None, settings: dict[str, Any], wait: bool, url: str | None, as_json: bool) -> None:
    """Start a run on a network."""
    handle = options.connect(url).network(network, create=False)
    _print_run((handle.run if wait else handle.start)(**options.run_request(method, settings)).state, as_json)


@click.command("list")
@click.argument("network", required=False)
@options.on_service
def list_items(network: str | None, url: str | None, as_json: bool) -> None:
    """List the networks, or the runs of one."""
    client = options.connect(url)
    items: Sequence[Any]
    if network is None:
        items, header = list(client.networks()), ["network", "version", "objects", "links", "classes"]
        rows = [
            [n.name, n.version, sum(n.types.values()), sum(r.n_links for r in n.relations.values()), len(n.classes)]
            for n in items
        ]
    else:
        items = [handle.state for handle in client.network(network, create=False).runs()]
        header = ["run", "status", "method", "version", "queued (UTC)"]
        rows = [[r.id, r.status, r.parameters["method"], r.network_version, f"{r.created_at:%F %T}"] for r in items]
    report.print_json(items) if as_json else report.print_table(header, rows)


@click.command()
@_network
@click.argument("run", required=False)
@options.on_service
def show(network: str, run: str | None, url: str | None, as_json: bool) -> None:
    """Describe a network, or one of its runs (an id, or latest)."""
    handle = options.connect(url).network(network, create=False)
    if run is not None:
        _print_run(handle.get_run(run).state, as_json)
        return
    found = handle.describe()
    if as_json:
        report.print_json(found)
        return
    report.say(f"{found.name}, version {found.version}; classes: {', '.join(found.classes) or 'none'}\n")
    report.print_table(["type", "objects", "labels"], ([t, n, found.labels.get(t, 0)] for t, n in found.types.items()))
    report.say("")
    relations = ([name, r.source_type, r.target_type, r.n_links] for name, r in found.relations.items())
    report.print_table(["relation", "source", "target", "links"], relations)


@click.command()
@_network
@click.option("--out", required=True, type=click.Path(path_type=Path), help="A folder, or a .zip or .graphml file.")
@click.option("--run", help="The run whose results are wanted.  [latest, for a folder]")
@options.table_format
@options.on_service
def export(network: str, out: Path, run: str | None, table_format: str, url: str | None, as_json: bool) -> None:
    """Save a run's results, or a whole network.

    A folder gets one table of results for each type. A .zip is an archive that `import` reads back without loss.
    A .graphml file opens in Gephi, with a run's results on its nodes if --run names one.
    """
    handle = options.connect(url).network(network, create=False)
    if out.suffix.lower() in (".zip", ".graphml"):
        out.parent.mkdir(parents=True, exist_ok=True)
        paths = [handle.export(out, run=run)]
    else:
        found = handle.get_run(run or "latest").wait()
        out.mkdir(parents=True, exist_ok=True)
        paths = [found.save(name, out / f"{name}.{table_format}") for name in found.types]
    names = list(map(str, paths))
    report.print_json({"files": names}) if as_json else report.say(f"Wrote {', '.join(names)}")


@click.command()
@_network
@click.argument("run", required=False)
@click.option("--yes", is_flag=True, help="Do not ask before deleting a whole network.")
@options.on_service
def delete(network: str, run: str | None, yes: bool, url: str | None, as_json: bool) -> None:
    """Delete one run, or a network with all its runs."""
    handle = options.connect(url).network(network, create=False)
    if run is None:
        if not yes:
            click.confirm(f"Delete the network {network!r} with all its runs?", abort=True, err=True)
        handle.delete()
    else:
        handle.get_run(run).delete()
    deleted = {"network": network, "run": run}
    report.print_json(deleted) if as_json else report.say(f"Deleted {f'run {run} of ' if run else ''}{network}")


def _print_run(state: "Run", as_json: bool) -> None:
    if as_json:
        report.print_json(state)
        return
    method = state.parameters["method"]
    report.say(f"Run {state.id} ({method}) on version {state.network_version} of {state.network}: {state.status}")
    if state.diagnostics:
        report.print_diagnostics(state.diagnostics)
    report.print_warnings([*state.warnings, *([state.error.detail] if state.error else [])])


COMMANDS = [import_files, label, run, list_items, show, export, delete]
