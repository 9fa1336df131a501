"""Whether a run will fit in a worker's memory, judged before anything is loaded."""

import os
import resource
from contextlib import suppress
from pathlib import Path

from hinlabel.errors import TooLargeError
from hinlabel.limits import GIB, MIB, Limits
from hinlabel.methods.options import ClassifierOptions, GraphOptions, MethodOptions, SpectralOptions
from hinlabel.networks.catalog import Catalog

_START_BYTES = 350 * MIB
_FACTOR_BYTES = 4 * GIB  # the most that closed_form's own limits allow
_DEFAULT_NEIGHBOURS = 10

# The peak bytes for each link, each object and each score, rounded up from what `python -m benchmarks.memory` measures.
_COSTS = {
    "gnetmine": (52, 80, 50),
    "auto": (62, 190, 115),
    "harmonic": (90, 260, 80),
    "poisson": (90, 200, 95),
    "heat_kernel": (85, 40, 30),
    "spectral": (115, 150, 110),
}
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def estimate_memory_bytes(options: MethodOptions, catalog: Catalog) -> int:
    """Estimate the peak memory of the worker's process, for resolved options. It errs on the high side."""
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
    return _START_BYTES + extra_bytes + per_link * n_links + n_objects * (per_object + per_score * n_columns)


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


def require_fit(options: MethodOptions, catalog: Catalog, limit_bytes: int) -> None:
    if (n_bytes := estimate_memory_bytes(options, catalog)) > limit_bytes:
        raise TooLargeError(
            f"This run needs about {n_bytes / GIB:,.2f} GiB of memory, and a worker has {limit_bytes / GIB:,.2f} GiB. "
            "Use a larger worker, fewer classes, or the method gnetmine, which needs the least."
        )
