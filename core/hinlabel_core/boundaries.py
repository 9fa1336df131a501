"""Places the boundaries between classes of unequal size, with no knowledge of their sizes."""

import numpy as np

from hinlabel_core.arrays import Floats, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.estimate import SMALLEST_SCORE
from hinlabel_core.team import Team
from hinlabel_core.threads import over_rows

_N_ROUNDS = 8


def midway_factors(scores: Floats, counted: Mask, factors: Floats, team: Team) -> Floats:
    """Improve a factor for each class, in the manner of k-means. O(objects x classes).

    Equal masses measure each score against its class's mean over all objects. For a large class that mean lies
    among its own members, and cuts many of them off. Here the measure is the point midway between the class's mean
    score on the objects that it wins and on the others.
    """
    for _ in range(_N_ROUNDS):
        wins, on_own, on_all = team.total(_tally(scores, counted, factors))
        on_others = (on_all - on_own) / np.maximum(wins.sum() - wins, 1)
        levels = on_others + np.where(wins > 0, on_own / np.maximum(wins, 1), on_others)
        factors = np.divide(levels.max(), levels, out=np.ones_like(levels), where=levels > SMALLEST_SCORE)
    return factors


def _tally(scores: Floats, counted: Mask, factors: Floats) -> Floats:
    return np.asarray(sum(over_rows(lambda rows: _tally_rows(scores[rows], counted[rows], factors), len(scores))))


@kernel
def _tally_rows(scores: Floats, counted: Mask, factors: Floats) -> Floats:
    """For each class: the rows that it wins, its total score on those, and its total score."""
    sums = np.zeros((3, len(factors)))
    for row in range(len(scores)):
        if counted[row]:
            winner, top = 0, 0.0
            for column in range(len(factors)):
                score = max(scores[row, column], 0.0)
                sums[2, column] += score
                winner, top = (column if factors[column] * score > top else winner), max(factors[column] * score, top)
            sums[0, winner] += top > 0
            sums[1, winner] += top / factors[winner]
    return sums
