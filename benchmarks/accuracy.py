"""``auto`` beside four baselines: ``python -m benchmarks.accuracy [given] [fresh] [generated] [noise]``.

The libraries know no types, so they get all relations merged into one graph.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import graphlearning
import numpy as np
from scipy.sparse import coo_array, csr_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.semi_supervised import LabelSpreading
from sknetwork.classification import PageRankClassifier

from benchmarks.generated import NOISE_KINDS, bibliography_task, planted_task, with_draws, with_noise
from benchmarks.tasks import Task, load_task, task_specs
from benchmarks.timing import print_table
from hinlabel_core import NO_LABEL, Network, gnetmine
from hinlabel_core.evaluation import score_classification
from hinlabel_core.methods.auto import auto

N_DRAWS = 5
SEED = 2027


def merged(network: Network) -> csr_matrix:
    """One symmetric matrix over all objects."""
    total = csr_matrix((network.n_objects,) * 2)
    for relation in network.relations.values():
        links = relation.weights.tocoo()
        ends = (
            links.row + network.rows[relation.source_type].start,
            links.col + network.rows[relation.target_type].start,
        )
        total += csr_matrix(coo_array((links.data, ends), total.shape))
    return total.maximum(total.T)


def label_spreading(graph: csr_matrix, known: np.ndarray) -> np.ndarray:
    model = LabelSpreading(kernel=lambda *_: graph.copy(), alpha=0.8, max_iter=1000)
    return model.fit(np.zeros((len(known), 1)), known).transduction_


def page_rank(graph: csr_matrix, known: np.ndarray) -> np.ndarray:
    return PageRankClassifier().fit_predict(graph, known)


def largest_component(graph: csr_matrix) -> np.ndarray:
    _, components = connected_components(graph)
    return np.flatnonzero(components == np.bincount(components).argmax())


def poisson_learning(graph: csr_matrix, known: np.ndarray) -> np.ndarray:
    """GraphLearning needs a connected graph, and classes numbered without gaps."""
    objects = np.flatnonzero(known != NO_LABEL)
    classes, numbers = np.unique(known[objects], return_inverse=True)
    return classes[graphlearning.ssl.poisson(graph).fit_predict(objects, numbers)]


def poisson_on_largest_component(graph: csr_matrix, known: np.ndarray) -> np.ndarray:
    kept, labels = largest_component(graph), np.full(len(known), NO_LABEL)
    labels[kept] = poisson_learning(graph[kept][:, kept], known[kept])
    return labels


LIBRARIES = {"scikit-learn": label_spreading, "scikit-network": page_rank, "Poisson": poisson_on_largest_component}


def baseline_accuracies(task: Task, known: np.ndarray) -> list[float]:
    labels, graph, rows = {task.type_name: known}, merged(task.network), task.network.rows[task.type_name]
    found = [gnetmine(task.network, labels, decision="argmax")[task.type_name].labels]
    found += [classify(graph, task.network.stack_labels(labels))[rows] for classify in LIBRARIES.values()]
    return [task.accuracy(predicted, known) for predicted in found]


def auto_figures(task: Task, known: np.ndarray) -> tuple[float, float, bool]:
    """The accuracy, the calibration error, and whether the reported interval holds the true accuracy.

    The interval counts objects with no link, which a generated task does not score, so there it is checked on all.
    """
    result = auto(task.network, {task.type_name: known})
    tested = score_classification(result, {task.type_name: np.where(task.is_test, task.truth, NO_LABEL)})
    checked = tested if task.ids else score_classification(result, {task.type_name: task.truth})
    is_inside = result.accuracy.low <= checked.accuracy.value <= result.accuracy.high
    return 100 * tested.accuracy.value, tested.calibration_error, is_inside


def comparison_rows(tasks: Iterable[Task]) -> Iterator[list[str]]:
    means = []
    for task in tasks:
        baselines = np.mean([baseline_accuracies(task, known) for known in task.draws], axis=0)
        accuracies, errors, are_inside = zip(*(auto_figures(task, known) for known in task.draws), strict=True)
        means.append([*baselines, np.mean(accuracies)])
        lead, inside = f"{means[-1][-1] - baselines.max():+.1f}", f"{sum(are_inside)} of {len(task.draws)}"
        yield [task.name, *(f"{value:.1f}" for value in means[-1]), lead, f"{np.mean(errors):.3f}", inside]
    yield ["**mean**", *(f"{value:.1f}" for value in np.mean(means, axis=0)), "", "", ""]


def given_tasks() -> Iterator[Task]:
    return map(load_task, task_specs())


def fresh_tasks() -> Iterator[Task]:
    for task in given_tasks():
        known = task.draws[0]
        yield with_draws(task, np.bincount(known[known != NO_LABEL]), n_draws=N_DRAWS, seed=SEED)


def generated_tasks() -> Iterator[Task]:
    even, uneven = [1, 1, 1, 1], [65, 22, 10, 3]
    sparse = planted_task([1, 1, 1], degree=4, own_share=0.75, seed=SEED)
    sparse_uneven = planted_task([70, 20, 10], degree=4, own_share=0.75, seed=SEED)
    for name, task, counts, wrong_share in [
        ("papers, 1 label a class", bibliography_task("paper", even, seed=SEED), 1, 0),
        ("authors, 5 a class", bibliography_task("author", even, seed=SEED), 5, 0),
        ("authors, 20 a class, 10% wrong", bibliography_task("author", even, seed=SEED), 20, 0.1),
        ("authors 65:22:10:3, 5 a class", bibliography_task("author", uneven, seed=SEED), 5, 0),
        ("papers 65:22:10:3, labels likewise", bibliography_task("paper", uneven, seed=SEED), uneven, 0),
        ("papers, 40 classes, 3 a class", bibliography_task("paper", [1] * 40, seed=SEED), 3, 0),
        ("sparse, 5 a class", sparse, 5, 0),
        ("sparse, 20 a class, 10% wrong", sparse, 20, 0.1),
        ("sparse 70:20:10, 10 a class", sparse_uneven, 10, 0),
        ("sparse 70:20:10, labels likewise", sparse_uneven, [70, 20, 10], 0),
        ("two classes 90:10, 5 a class", planted_task([90, 10], degree=8, own_share=0.7, seed=SEED), 5, 0),
        ("weak classes, 150 a class", planted_task([1, 2, 3, 4], degree=6, own_share=0.45, seed=SEED), 150, 0),
    ]:
        yield replace(with_draws(task, counts, n_draws=N_DRAWS, wrong_share=wrong_share, seed=SEED), name=name)


def noise_rows() -> Iterator[list[str]]:
    """Noise gives a class to objects that had no link, so only those that had one are scored."""

    def accuracy(task: Task) -> float:
        return float(np.mean([auto_figures(task, known)[0] for known in task.draws]))

    for task in [*given_tasks(), *generated_tasks()]:
        has_link = merged(task.network).getnnz(axis=1)[task.network.rows[task.type_name]] > 0
        task = replace(task, is_test=task.is_test & has_link)
        clean = accuracy(task)
        changes = [accuracy(with_noise(task, kind, seed=SEED)) - clean for kind in NOISE_KINDS]
        yield [task.name, f"{clean:.1f}", *(f"{change:+.1f}" for change in changes)]


def print_comparison(tasks: Callable[[], Iterable[Task]]) -> None:
    header = ["task", "GNetMine", *LIBRARIES, "auto", "lead", "calibration error", "inside interval"]
    print_table(header, comparison_rows(tasks()))


if __name__ == "__main__":
    comparisons = {"given": given_tasks, "fresh": fresh_tasks, "generated": generated_tasks}
    for part in sys.argv[1:] or [*comparisons, "noise"]:
        if part == "noise":
            print_table(["task", "auto", *(f"with random {kind}" for kind in NOISE_KINDS)], noise_rows())
        else:
            print_comparison(comparisons[part])
