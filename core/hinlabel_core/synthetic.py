"""Generates bibliographic networks of any size, with planted areas and skewed degrees."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.errors import InputError
from hinlabel_core.network import NO_LABEL, Network, Relation


@dataclass(frozen=True, eq=False)
class Bibliography:
    """A generated network with the area that each object was planted in."""

    network: Network
    areas: Mapping[str, Integers]
    """By type. General terms, which belong to no area, have ``NO_LABEL``."""
    ranks: Mapping[str, Integers]
    """By type, each object's place in its area when the most often drawn come first."""

    def draw_labels(self, type_name: str, n_per_area: int, *, seed: int = 0) -> Integers:
        """Reveal the areas of a few linked objects of one type, drawn at random."""
        areas = self.areas[type_name]
        is_linked = self.network.is_linked[self.network.rows[type_name]]
        rng = np.random.default_rng(seed)
        labels = np.full(len(areas), NO_LABEL, dtype=np.int32)
        for area in range(areas.max() + 1):
            labels[rng.permutation(np.flatnonzero(is_linked & (areas == area)))[:n_per_area]] = area
        return labels


@dataclass(frozen=True)
class _Habit:
    """How papers link to one type."""

    mean_links: float
    own_share: float
    """The share of links that are drawn from the paper's own area; the rest come from any area."""
    head: float
    """The object of rank r is drawn in proportion to ``1 / (r + head x pool size + 1)``."""
    general_share: float = 0.0
    """The share of objects, and of links, that belong to no area."""


_HABITS = {
    "author": _Habit(mean_links=3.2, own_share=0.9, head=0.01),
    "venue": _Habit(mean_links=1, own_share=0.85, head=0.3),
    "term": _Habit(mean_links=6.5, own_share=0.65, head=0.0005, general_share=0.4),
    "paper": _Habit(mean_links=3, own_share=0.8, head=0.02),
}
_LINKS_PER_PAPER = 10.4


def generate_bibliography(
    n_links: int,
    *,
    n_areas: int = 4,
    area_shares: Floats | None = None,
    citations: bool = False,
    weighted: bool = False,
    seed: int = 0,
) -> Bibliography:
    """Generate papers with authors, a venue and terms, with about ``n_links`` links in all. O(links).

    Degrees follow Zipf's law, the vocabulary grows more slowly than the papers, and objects are numbered in random
    order. ``area_shares`` sets the areas' relative sizes, ``citations`` adds links among papers, and ``weighted``
    draws log-normal weights.
    """
    rng = np.random.default_rng(seed)
    n_papers = round(n_links / (_LINKS_PER_PAPER + citations * _HABITS["paper"].mean_links))
    if n_areas < 1 or n_papers < n_areas:
        raise InputError(f"{n_links:,} links are too few for {n_areas} areas; each area needs a paper.")
    shares = np.ones(n_areas) if area_shares is None else np.asarray(area_shares, dtype=np.float64)
    sizes = {"paper": n_papers, "author": 0.8 * n_papers, "venue": n_papers**0.5 / 4, "term": 12 * n_papers**0.65}
    pools = {name: _pools(size, shares / shares.sum(), _HABITS[name].general_share) for name, size in sizes.items()}
    orders = {name: rng.permutation(sum(pool)).astype(np.int32) for name, pool in pools.items()}
    areas, ranks = {}, {}
    for name, pool in pools.items():
        areas[name], ranks[name] = np.empty((2, len(orders[name])), dtype=np.int32)
        areas[name][orders[name]] = np.repeat([*range(n_areas), NO_LABEL], pool)
        ranks[name][orders[name]] = np.concatenate([np.arange(size) for size in pool])

    relations = {}
    for name in ["author", "venue", "term", *(["paper"] if citations else [])]:
        weights = _draw_links(areas["paper"], pools[name], orders[name], _HABITS[name], rng)
        weights.data = rng.lognormal(size=weights.nnz) if weighted else np.ones(weights.nnz)
        relations[f"paper-{name}"] = Relation("paper", name, weights.maximum(weights.T) if name == "paper" else weights)
    return Bibliography(Network.from_relations(relations), areas, ranks)


def _pools(n_objects: float, shares: Floats, general_share: float) -> Integers:
    """The number of objects in each area, and then in none."""
    in_areas = np.maximum(1, np.rint(n_objects * (1 - general_share) * shares))
    return np.append(in_areas, np.ceil(n_objects * general_share)).astype(np.int32)


def _draw_links(
    paper_areas: Integers, pools: Integers, order: Integers, habit: _Habit, rng: np.random.Generator
) -> csr_array:
    counts = 1 + rng.poisson(habit.mean_links - 1, len(paper_areas))
    pool = np.repeat(paper_areas, counts)
    strays = rng.random(len(pool), dtype=np.float32) > habit.own_share
    pool[strays] = rng.choice(paper_areas, strays.sum())
    pool[rng.random(len(pool), dtype=np.float32) < habit.general_share] = len(pools) - 1
    offsets = habit.head * pools + 1
    ranks = (offsets[pool] * np.expm1(rng.random(len(pool)) * np.log1p(pools / offsets)[pool])).astype(np.int32)
    targets = order[(np.cumsum(pools, dtype=np.int32) - pools)[pool] + np.minimum(ranks, pools[pool] - 1)]
    indptr = np.append(0, np.cumsum(counts)).astype(np.int32)
    links = csr_array((np.ones(len(targets), dtype=np.int8), targets, indptr), shape=(len(paper_areas), len(order)))
    links.sum_duplicates()
    return links
