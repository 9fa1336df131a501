"""The main job from end to end, on generated data."""

from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from hinlabel.cli import report

if TYPE_CHECKING:
    import polars as pl

_N_EXAMPLES = 4


@click.command()
@click.option("--links", "n_links", type=click.IntRange(1000), default=200_000, show_default=True, help="Its size.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def demo(n_links: int, seed: int) -> None:
    """Generate a bibliographic network, classify it through the service, and print the outcome."""
    import polars as pl

    from hinlabel import Client
    from hinlabel.demo import Demo

    generated = Demo.generate(n_links, seed=seed)
    report.say("All data here is generated: papers, authors, venues and terms, each planted in one of four areas.")
    with TemporaryDirectory(prefix="hinlabel-") as folder, Client.local(folder) as client:
        network = client.network("demo")
        for relation, links in generated.links.items():
            write = network.add_links(relation, links, *relation.split("-"))
            report.say(f"Stored {write.n_added:,} {relation} links.")
        network.add_labels("author", generated.known_authors)
        report.say(f"Gave away the areas of {len(generated.known_authors)} authors, and started a run.")
        run = network.run()
        results = {name: run.results(name).join(generated.objects[name], "id") for name in run.types}

    report.say(f"\nAccuracy of {run.state.parameters['method']} on the held-out objects that have an area:\n")
    held_out = {name: rows.filter(pl.col("status") != "known").drop_nulls("area") for name, rows in results.items()}
    report.print_table(
        ["type", "objects", "accuracy"], ([name, len(rows), _accuracy(rows)] for name, rows in held_out.items())
    )
    report.say("\nSome of the most linked objects, by predicted class, with their confidences:")
    for label in sorted(generated.known_authors["label"].unique()):
        report.say(f"\n{label}")
        for name in ("term", "venue", "author"):
            report.say(f"  {name + 's':8} {_examples(held_out[name], label)}")


def _accuracy(rows: "pl.DataFrame") -> str:
    return f"{int(rows['label'].eq_missing(rows['area']).sum()) / len(rows):.1%}" if len(rows) else "-"


def _examples(rows: "pl.DataFrame", label: str) -> str:
    chosen = rows.filter(label=label).sort("rank", "id").head(_N_EXAMPLES)
    return ", ".join(f"{name} ({confidence:.2f})" for name, confidence in chosen.select("id", "confidence").iter_rows())
