"""Whether a run will fit in a worker's memory, judged before anything is loaded."""

import math
import os
import resource
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hinlabel.limits import GIB, MIB, Limits
from hinlabel.methods.options import ClassifierOptions, GraphOptions, MethodOptions, SpectralOptions
from hinlabel.networks.catalog import Catalog
from hinlabel_core.solvers.sweep import BLOCK_WIDTHS, padded_width

START_BYTES = 350 * MIB
_FACTOR_BYTES = 4 * GIB  # the most that closed_form's own limits allow
_DEFAULT_NEIGHBOURS = 10

# The peak bytes for each link, each object and each score, rounded up from what `python -m benchmarks.memory` measures.
_COSTS = {
    "gnetmine": (40, 75, 40),
    "auto": (62, 190, 115),
    "harmonic": (90, 260, 80),
    "poisson": (90, 200, 95),
    "heat_kernel": (85, 40, 30),
    "spectral": (115, 150, 110),
}
_MIRROR_COSTS = (80, 30)  # for each mirror row, and for each of its columns in a block
_TEAM_SCORE_COST = 12  # a member copies its own rows into blocks that have the mirrors too
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def estimate_memory_bytes(options: MethodOptions, catalog: Catalog, *, n_members: int = 1) -> int:
    """Estimate the peak memory of each process that works on a run, for resolved options. It errs on the high side."""
    n_objects = sum(entry.n_objects for entry in catalog.types.values())
    used, n_links, extra_bytes = list(catalog.relations), 0, 0
    if isinstance(options, GraphOptions):
        used = options.relations or options.path or used
        if options.graph and options.type:
            points = catalog.types[options.type]
            n_nearest = points.n_objects if options.graph.kind == "full" else options.graph.k or _DEFAULT_NEIGHBOURS
            used, n_links = [], points.n_objects * min(n_nearest, points.n_objects)
            extra_bytes += 48 * points.n_objects * (points.n_dimensions or 0)
    for entry in (catalog.relations[name] for name in used):
        n_links += entry.n_links * (2 if entry.source_type == entry.target_type else 1)
    if isinstance(options, ClassifierOptions) and options.solver == "closed_form":
        extra_bytes += min(_FACTOR_BYTES, 24 * n_objects**2)
    n_columns = (
        max(options.n_vectors, options.n_clusters or 2)
        if isinstance(options, SpectralOptions)
        else len(catalog.classes)
    )
    per_link, per_object, per_score = _COSTS[options.method]
    per_score += _TEAM_SCORE_COST * (n_members > 1)
    if options.method in ("gnetmine", "auto"):  # their scores are padded to the width of a block
        n_columns = padded_width(n_columns)
    shared_bytes = per_link * n_links + n_objects * (per_object + per_score * n_columns)
    block_width = min(n_columns * (4 if options.method == "auto" else 1), BLOCK_WIDTHS[-1])  # auto adds folds
    per_mirror = _MIRROR_COSTS[0] + _MIRROR_COSTS[1] * block_width
    mirror_bytes = per_mirror * count_mirrors(catalog, used, n_members)
    return round(START_BYTES + extra_bytes + shared_bytes / n_members + mirror_bytes)


def count_mirrors(catalog: Catalog, relations: Iterable[str], n_members: int) -> float:
    """How many objects of other members one member's links touch, if they fall evenly. Hubs make it fewer."""
    n_links: Counter[str] = Counter()
    for name in relations:
        n_links[catalog.relations[name].target_type] += catalog.relations[name].n_links
    sizes = {name: max(catalog.types[name].n_objects, 1) for name in n_links}
    n_touched = sum(-size * math.expm1(-n_links[name] / n_members / size) for name, size in sizes.items())
    return n_touched * (1 - 1 / n_members)


def memory_limit_bytes(limits: Limits) -> int:
    """The operator's limit, or else the least of this machine's, its container's and this process's."""
    if limits.max_run_memory_bytes:
        return limits.max_run_memory_bytes
    found = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    found += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            found.append(int(Path(path).read_text()))
    return min(n_bytes for n_bytes in found if n_bytes > 0)
