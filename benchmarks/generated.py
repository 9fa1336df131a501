"""Tasks that are made from a seed: generated networks, fresh draws of labels, and added noise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from benchmarks.tasks import Task
from hinlabel_core import NO_LABEL, Network, Relation
from hinlabel_core.synthetic import generate_bibliography

NOISE_KINDS = {"links": (None, 2), "tags": (0.1, 3), "groups": (0.004, 1)}
"""For each kind of noise, the new type's size as a share of the old (None links within it), and links an object."""


def planted_task(
    shares: Sequence[float], *, degree: float, own_share: float, n_objects: int = 3000, seed: int = 0
) -> Task:
    """One type with log-normal degrees. ``own_share`` of the links stay in their class; the rest go anywhere."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(shares), n_objects, p=np.divide(shares, sum(shares)))
    activity = rng.lognormal(0, 0.7, n_objects)
    sources, targets = rng.choice(n_objects, (2, round(n_objects * degree / 2)), p=activity / activity.sum())
    stays = rng.random(len(sources)) < own_share
    for label in range(len(shares)):
        links, pool = stays & (truth[sources] == label), activity * (truth == label)
        targets[links] = rng.choice(n_objects, links.sum(), p=pool / pool.sum())
    weights = coo_array((np.ones(len(sources)), (sources, targets)), (n_objects, n_objects))
    return _task("planted", Network.from_relations({"x-x": Relation("x", "x", (weights + weights.T) > 0)}), "x", truth)


def bibliography_task(type_name: str, shares: Sequence[float], *, n_links: int = 30_000, seed: int = 0) -> Task:
    generated = generate_bibliography(n_links, n_areas=len(shares), area_shares=np.array(shares), seed=seed)
    return _task("bibliography", generated.network, type_name, generated.areas[type_name])


def with_draws(
    task: Task, counts: int | Sequence[int], *, n_draws: int = 1, wrong_share: float = 0, seed: int = 0
) -> Task:
    """Replace the known labels by random draws of so many linked objects a class, some given a wrong class."""
    rng, n_classes = np.random.default_rng(seed), task.truth.max() + 1
    is_linked, draws = _is_linked(task.network, task.type_name), []
    for _ in range(n_draws):
        known = np.full(len(task.truth), NO_LABEL, dtype=np.int32)
        for label, count in enumerate(np.broadcast_to(counts, n_classes)):
            known[rng.permutation(np.flatnonzero(is_linked & (task.truth == label)))[:count]] = label
        objects = np.flatnonzero(known != NO_LABEL)
        wrong = rng.permutation(objects)[: round(wrong_share * len(objects))]
        known[wrong] = (known[wrong] + rng.integers(1, n_classes, len(wrong))) % n_classes
        draws.append(known)
    return replace(task, draws=draws)


def with_noise(task: Task, kind: str, *, seed: int = 0) -> Task:
    """Add a relation "noise" of random links from the classified type."""
    rng, n_objects = np.random.default_rng(seed), len(task.truth)
    size_share, n_each = NOISE_KINDS[kind]
    n_targets = n_objects if size_share is None else max(2, round(size_share * n_objects))
    ends = np.repeat(np.arange(n_objects), n_each), rng.integers(n_targets, size=n_objects * n_each)
    weights = coo_array((np.ones(len(ends[0])), ends), (n_objects, n_targets))
    if size_share is None:
        noise = Relation(task.type_name, task.type_name, weights + weights.T)
    else:
        noise = Relation(task.type_name, "noise", weights)
    return replace(task, network=Network.from_relations({**task.network.relations, "noise": noise}))


def _task(name: str, network: Network, type_name: str, truth: np.ndarray) -> Task:
    return Task(name, network, type_name, [], truth, _is_linked(network, type_name), {})


def _is_linked(network: Network, type_name: str) -> np.ndarray:
    is_linked = np.zeros(network.sizes[type_name], dtype=bool)
    for relation in network.relations.values():
        for end, axis in ((relation.source_type, 1), (relation.target_type, 0)):
            if end == type_name:
                is_linked |= relation.weights.sum(axis=axis) > 0
    return is_linked
