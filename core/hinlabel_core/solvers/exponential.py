"""The action of ``exp(-t L)`` on columns that are not negative, without the matrix."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import uint64

from hinlabel_core.arrays import Floats, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.estimate import SMALLEST_SCORE
from hinlabel_core.progress import Progress
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.solvers.lanes import load, store
from hinlabel_core.solvers.sweep import column_blocks, zero_block

_LAZINESS = 1.125  # every object keeps a part of its heat at each step, so that no step cancels
_STEPS_BETWEEN_CHECKS = 8


def step_rate(system: Laplacian) -> float:
    """Λ: the passes over the links that ``diffuse`` takes for each unit of time."""
    return _LAZINESS * float(system.diagonal.max()) or 1.0


def diffuse(
    system: Laplacian, start: Floats, time: float, *, watched: Mask, error: float, progress: Progress
) -> tuple[Floats, int]:
    """Return ``exp(-t L) start``, for values from 0 to 1, and the number of steps.

    With a rate Λ above every degree, ``P = I - L / Λ`` has no negative entry, and ``exp(-t L)`` is the mean of
    ``P^k`` over a Poisson-distributed k with mean ``Λ t``. No term cancels another, so even a value of 1e-200 keeps
    its digits. The sum stops when the rest is below ``error`` times the largest value of every watched row.
    """
    mean = step_rate(system) * time
    chances = _poisson_chances(mean)
    rests = np.append(np.cumsum(chances[::-1])[-2::-1], 0)
    walks = [_partial_sums(system, start[:, columns], chances) for columns in column_blocks(start.shape[1])]
    for n_steps, sums in enumerate(zip(*walks, strict=True)):
        progress(n_steps / (n_steps + 30 + max(mean - n_steps, 0)))
        is_due = rests[n_steps] <= error and n_steps % _STEPS_BETWEEN_CHECKS == 0
        if is_due and rests[n_steps] <= error * _smallest_row(np.hstack(sums), watched):
            break
    return np.hstack(sums), n_steps


def _poisson_chances(mean: float) -> Floats:
    """The Poisson distribution as far as it can underflow, built outward from its mode so that no digit is lost."""
    mode = int(mean)
    below = np.cumprod(np.arange(mode, 0, -1) / mean)
    above = np.cumprod(mean / np.arange(mode + 1, mode + 40 * math.sqrt(mean) + 400))
    chances = np.concatenate([below[::-1], [1], above])
    return np.asarray(chances / chances.sum())


def _partial_sums(system: Laplacian, start: Floats, chances: Floats) -> Iterator[Floats]:
    x, image, total = (zero_block(len(start), start.shape[1], np.float64) for _ in range(3))
    x[:, : start.shape[1]] = start
    step = 1 / step_rate(system)
    for chance in chances:
        system.multiply(x, image)
        system.over_rows(_add_and_step, chance, step, image, x, total)
        yield np.asarray(total[:, : start.shape[1]], dtype=np.float64)


@kernel
def _smallest_row(heat: Floats, watched: Mask) -> float:
    smallest = 1.0
    for row in range(len(heat)):
        if watched[row]:
            smallest = min(smallest, heat[row].max())
    return max(smallest, SMALLEST_SCORE)


@kernel
def _add_and_step(
    start: int, stop: int, chance: float, step: float, image: Any, x: Any, total: Any, sums: Any, width: Any
) -> None:
    for row in range(uint64(start), uint64(stop)):
        store(total, row, load(total, row, width) + chance * load(x, row, width))
        store(x, row, load(x, row, width) - step * load(image, row, width))
