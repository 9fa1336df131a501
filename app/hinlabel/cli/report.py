"""Prints outcomes for people."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from hinlabel.exchange.schemas import Imported
    from hinlabel.methods.diagnostics import Diagnostics
    from hinlabel.networks.schemas import Counts

_MOST_CLASS_ROWS = 30
_MOST_SKIPPED = 20


def say(text: str, *, is_aside: bool = False) -> None:
    """Print a line. Users' text stays text: a control character in it is spelt out, not sent to the terminal."""
    click.echo("".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text), err=is_aside)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, default=lambda model: model.model_dump(mode="json")))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    body = list(rows)
    is_number = [bool(body) and isinstance(body[0][column], int) for column in range(len(header))]
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in [header, *body]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        aligned = zip(row, widths, is_number, strict=True)
        say("  ".join(cell.rjust(width) if right else cell.ljust(width) for cell, width, right in aligned).rstrip())


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", is_aside=True)


def print_counts(title: object, counts: "Counts") -> None:
    parts = [f"{count:,} {name[2:].replace('_', ' ')}" for name, count in counts if name.startswith("n_") and count]
    say(f"{title}: {', '.join(parts) or 'no rows'}")


def print_import(title: object, imported: "Imported") -> None:
    say(f"{title}: {imported.n_records:,} records read as {imported.format}, {imported.n_skipped:,} left out")
    for name, counts in [*imported.objects.items(), *imported.links.items()]:
        print_counts(f"  {name}", counts.model_copy(update={"n_objects_created": 0}))
    skipped = [f"Left out {entry.record}: {entry.reason}" for entry in imported.skipped[:_MOST_SKIPPED]]
    more = ["More were left out; --json lists them all."] * (imported.n_skipped > _MOST_SKIPPED)
    print_warnings([*imported.warnings, *skipped, *more])


def print_diagnostics(diagnostics: "Diagnostics") -> None:
    """Print how many objects of each type have each class and status, or each cluster."""
    types = diagnostics.types
    if diagnostics.eigenvalues is not None:
        sizes = zip(*(counts.clusters or [] for counts in types.values()), strict=True)
        print_table(["cluster", *types], ([cluster, *counts] for cluster, counts in enumerate(sizes)))
        say(f"Eigenvalues from the second: {', '.join(f'{value:.6g}' for value in diagnostics.eigenvalues)}")
        return
    names = dict.fromkeys(name for counts in types.values() for name in counts.classes)
    rows = [[name, *(counts.classes.get(name, 0) for counts in types.values())] for name in names][:_MOST_CLASS_ROWS]
    for status in ("known", "tied", "unreached"):
        if any(counts.statuses.get(status) for counts in types.values()):
            rows.append([f"({status})", *(counts.statuses.get(status, 0) for counts in types.values())])
    print_table(["class", *types], rows)
    if len(names) > _MOST_CLASS_ROWS:
        say(f"... and {len(names) - _MOST_CLASS_ROWS:,} more classes")
    for title, accuracy in [
        ("Estimated accuracy on the labelled types", diagnostics.accuracy),
        ("Cross-validated accuracy", diagnostics.evaluation and diagnostics.evaluation.accuracy),
    ]:
        if accuracy and accuracy.n_objects == 0:
            say("Accuracy cannot be measured until some class has two known labels.")
        elif accuracy:
            say(f"{title}: {accuracy.value:.1%} (95% interval {accuracy.low:.1%} to {accuracy.high:.1%})")
