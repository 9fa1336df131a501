"""What ``auto`` costs: ``python -m benchmarks.auto [links]``.

On dblp it races GraphLearning's Poisson learning, which is handed its merged, connected graph ready made. On a
generated network it races a plain solve: the solver alone, on GNetMine's assembled system, to a residual of 1e-6.
``auto`` stops tuning early when it already gets the hidden labels right, so each is also run with harder labels.
"""

import sys
from collections.abc import Iterator

from benchmarks.accuracy import largest_component, merged, poisson_learning
from benchmarks.generated import bibliography_task, with_draws
from benchmarks.solver import Problem
from benchmarks.tasks import DATA, load_task
from benchmarks.timing import duration, print_table, race
from hinlabel_core import gnetmine
from hinlabel_core.methods.auto import auto


def dblp_row(name: str) -> list[str]:
    task = load_task(name)
    labels, graph = {task.type_name: task.draws[0]}, merged(task.network)
    kept = largest_component(graph)
    connected, known = graph[kept][:, kept], task.network.stack_labels(labels)[kept]
    settings = auto(task.network, labels).settings
    rivals = {
        "auto": lambda: auto(task.network, labels),
        "again": lambda: auto(task.network, labels, settings=settings),
        "poisson": lambda: poisson_learning(connected, known),
    }
    ours, again, theirs = race(rivals, n_rounds=9).values()
    return [name, *(duration(timing.median) for timing in (ours, again, theirs)), f"{theirs.speedup_over(ours):.2f}"]


def generated_rows(n_links: int) -> Iterator[list[str]]:
    task = bibliography_task("author", [1, 1, 1, 1], n_links=n_links)
    for name, wrong_share in (("20 labels a class", 0), ("10% of them wrong", 0.1)):
        yield generated_row(
            Problem(name, task.network, {"author": with_draws(task, 20, wrong_share=wrong_share).draws[0]})
        )


def generated_row(problem: Problem) -> list[str]:
    rivals = {
        "auto": lambda: auto(problem.network, problem.labels).steps,
        "solve": problem.chebyshev(),
        "gnetmine": lambda: gnetmine(problem.network, problem.labels).residual,
    }
    ours, plain, whole = race(rivals, n_rounds=3).values()
    ratios = (f"{timing.speedup_over(ours):.1f}" for timing in (plain, whole))
    return [problem.name, *(duration(timing.median) for timing in (ours, plain, whole)), *ratios]


if __name__ == "__main__":
    if DATA.exists():
        header = ["task", "auto", "auto with settings", "Poisson learning", "auto / Poisson"]
        print_table(header, map(dblp_row, ["dblp-authors", "dblp-papers"]))
    n_links = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    header = [f"{n_links:,} links", "auto", "plain solve", "gnetmine call", "in plain solves", "in gnetmine calls"]
    print_table(header, generated_rows(n_links))
