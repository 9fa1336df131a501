"""The output of another classifier, as a second source of evidence."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from hinlabel_core.arrays import Floats
from hinlabel_core.errors import InputError
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, require_known

External = Mapping[str, ArrayLike]
"""For each covered type, hard output (a class number or ``NO_LABEL`` for each object) or soft output (objects x
classes, not negative, with a row of zeros where there is none)."""


def stack_external(graph: Graph, external: External, *, n_classes: int) -> Floats:
    """Check the output, and return objects x classes, whose rows sum to 1 or 0. It may name further classes."""
    require_known(external, [*graph.network.sizes, *graph.other_types], "type")
    sizes = graph.network.sizes
    parts = {name: _shares(np.asarray(given), name, sizes[name]) for name, given in external.items() if name in sizes}
    stacked = np.zeros((graph.n_objects, max([n_classes, *(part.shape[1] for part in parts.values())])))
    for name, part in parts.items():
        if np.ndim(external[name]) == 2 and part.shape[1] != stacked.shape[1]:
            raise InputError(
                f"The external output for {name!r} has {part.shape[1]} columns; give one for each of the "
                f"{stacked.shape[1]} classes."
            )
        stacked[graph.network.rows[name], : part.shape[1]] = part
    return stacked


def _shares(output: np.ndarray, type_name: str, n_objects: int) -> Floats:
    if output.shape == (n_objects,) and output.dtype.kind in "iu" and (output >= NO_LABEL).all():
        return np.asarray(output[:, None] == np.arange(int(output.max(initial=0)) + 1), dtype=np.float64)
    if output.ndim != 2 or len(output) != n_objects or output.dtype.kind not in "biuf":
        raise InputError(
            f"The external output for {type_name!r} must have, for each of its {n_objects} objects, either a class "
            f"number ({NO_LABEL} for none) or a row with a number for each class."
        )
    if (bad := np.flatnonzero(~(np.isfinite(output) & (output >= 0)).all(axis=1))).size:
        raise InputError(
            f"The external output for {type_name!r} has {output[bad[0]].tolist()} in row {bad[0]}; "
            "the numbers must be finite and not negative."
        )
    totals = output.sum(axis=1, keepdims=True, dtype=np.float64)
    shares: Floats = output / np.where(totals > 0, totals, 1)
    return shares
