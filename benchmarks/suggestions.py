"""Does labelling what is suggested beat labelling at random? Run as ``python -m benchmarks.suggestions``.

Each loop starts from one label a class and uses the default method. Only objects with a true class can be asked
for, and all strategies are scored on the same objects: those that none of them labelled.
"""

import argparse

import numpy as np

from benchmarks.tasks import Task, load_task, task_specs
from benchmarks.timing import print_table
from hinlabel_core import NO_LABEL
from hinlabel_core.insights.links import Links
from hinlabel_core.insights.suggestions import suggest
from hinlabel_core.methods.auto import auto

N_ROUNDS, N_PER_ROUND = 3, 10


def with_labels(task: Task, known: np.ndarray, members: np.ndarray) -> np.ndarray:
    known = known.copy()
    known[members] = task.truth[members]
    return known


def with_suggested(task: Task, known: np.ndarray) -> np.ndarray:
    for _ in range(N_ROUNDS):
        result = auto(task.network, {task.type_name: known})
        links = Links.of(task.network, result.settings.relation_weights)
        chosen = suggest(links, result.types, task.type_name, n_wanted=N_PER_ROUND, among=task.truth != NO_LABEL)
        known = with_labels(task, known, chosen.members)
    return known


def accuracies(task: Task, seed: int) -> list[float]:
    """At the start, with 30 and 60 random labels, and with 30 suggested ones."""
    rng, n_asked = np.random.default_rng(seed), N_ROUNDS * N_PER_ROUND
    firsts = [rng.choice(np.flatnonzero(task.truth == label)) for label in range(task.truth.max() + 1)]
    start = with_labels(task, np.full_like(task.truth, NO_LABEL), np.array(firsts))
    shuffled = rng.permutation(np.flatnonzero(task.truth != start))
    ends = [*(with_labels(task, start, shuffled[:n]) for n in (0, n_asked, 2 * n_asked)), with_suggested(task, start)]
    labelled = np.max(ends, axis=0)
    return [task.accuracy(auto(task.network, {task.type_name: end})[task.type_name].labels, labelled) for end in ends]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(task_specs()))
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()

    def row(name: str) -> list[str]:
        task = load_task(name)
        found = np.array([accuracies(task, seed) for seed in range(arguments.seeds)])
        errors = found.std(axis=0) / np.sqrt(max(len(found) - 1, 1))
        return [name, *(f"{mean:.1f} ± {error:.1f}" for mean, error in zip(found.mean(axis=0), errors, strict=True))]

    print_table(["task", "start", "30 random", "60 random", "30 suggested"], map(row, arguments.tasks))


if __name__ == "__main__":
    main()
