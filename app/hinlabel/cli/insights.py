"""The commands of the labelling loop. Each asks a running service about one type in one run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hinlabel.cli import options, report

if TYPE_CHECKING:
    from hinlabel.client.run import RunHandle
    from hinlabel.results.schemas import Item

_subject = options.together(
    click.argument("network"),
    click.argument("type_name", metavar="TYPE"),
    click.option("--run", default="latest", show_default=True, help="The run's id."),
    options.on_service,
)
_limit = click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="How many to list.")


def _open(network: str, run: str, url: str | None) -> "RunHandle":
    return options.connect(url).network(network, create=False).get_run(run)


def _print_items(items: Sequence["Item"], fields: Sequence[str], as_json: bool) -> None:
    if as_json:
        report.print_json(items)
        return
    names = ["id", "name", "label", "confidence", *fields]
    report.print_table(
        [name.replace("_", " ") for name in names], ([_cell(getattr(i, n)) for n in names] for i in items)
    )


def _cell(value: object) -> object:
    return "-" if value is None else f"{value:.3g}" if isinstance(value, float) else value


@click.command()
@_subject
@click.argument("object_id", metavar="ID")
@_limit
def explain(type_name: str, object_id: str, limit: int, as_json: bool, **where: Any) -> None:
    """Say why an object has its class."""
    found = _open(**where).explain(type_name, object_id, limit=limit)
    if as_json:
        report.print_json(found)
        return
    _print_items([found.item], ["status"], as_json=False)
    if found.explained_class is None:
        return
    report.say(f"\nShares of its score for {found.explained_class}:")
    labels = [(f"{p.type} {p.name or p.id} ({p.label})", p) for p in found.labels.items]
    neighbours = [(f"{p.type} {p.name or p.id} ({p.label or '-'})", p) for p in found.neighbours.items]
    for title, parts in {
        "known label": [*labels, ("(other labels)", found.labels.rest), *((f"({p.step})", p) for p in found.steps)],
        "relation": [*((p.relation, p) for p in found.relations), ("(itself)", found.own)],
        "neighbour": [*neighbours, ("(other neighbours)", found.neighbours.rest), ("(itself)", found.own)],
    }.items():
        report.say("")
        report.print_table([title, "share"], ([n, f"{p.share:7.1%}"] for n, p in parts if any(p.scores.values())))


@click.command()
@_subject
@click.option("--label", help="The class.  [each in turn]")
@_limit
def top(type_name: str, label: str | None, limit: int, as_json: bool, **where: Any) -> None:
    """List the objects that typify a class."""
    _print_items(_open(**where).top(type_name, label=label, limit=limit), ["typicality"], as_json)


@click.command()
@_subject
@_limit
def suggest(type_name: str, limit: int, as_json: bool, **where: Any) -> None:
    """List the objects that are most worth labelling next."""
    _print_items(_open(**where).suggestions(type_name, limit=limit), ["reason"], as_json)


@click.command()
@_subject
@_limit
def contradictions(type_name: str, limit: int, as_json: bool, **where: Any) -> None:
    """List the known labels that the rest of the network speaks against."""
    found = _open(**where).contradictions(type_name, limit=limit)
    _print_items(found, ["suggested_label", "suggested_confidence"], as_json)


@click.command()
@_subject
@click.option("--since", required=True, help="The id of the run to compare with.")
@_limit
def changes(type_name: str, since: str, limit: int, as_json: bool, **where: Any) -> None:
    """Say which labels changed between two runs."""
    found = _open(**where).changes(type_name, since=since, limit=limit)
    if as_json:
        report.print_json(found)
        return
    report.say(f"{found.n_changed:,} changed, {found.n_added:,} added, {found.n_removed:,} removed")
    if found.n_changed:
        moves = ([_cell(move.previous_label), _cell(move.label), move.n_objects] for move in found.transitions)
        report.print_table(["from", "to", "objects"], moves)
        report.say("")
        _print_items(found.items, ["previous_label"], as_json=False)


@click.command()
@_subject
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def predict(type_name: str, file: Path, as_json: bool, **where: Any) -> None:
    """Classify objects that are not stored.

    FILE holds JSON: [{"id": "p9", "links": [{"relation": "paper-author", "target": "a1"}]}].
    """
    from pydantic import TypeAdapter

    from hinlabel.insights.schemas import NewObject
    from hinlabel.validation import explained

    with explained():
        objects = TypeAdapter(list[NewObject]).validate_json(file.read_bytes())
    _print_items(_open(**where).predict(type_name, objects), ["status", "n_unknown_links"], as_json)


COMMANDS = [explain, top, suggest, contradictions, changes, predict]
