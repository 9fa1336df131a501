"""The order of a result's objects by confidence: the most confident first, the unreached last, and equals by key."""

from itertools import pairwise

import numpy as np
import polars as pl

from hinlabel_core.team import ALONE, Team

_SAMPLES_PER_MEMBER = 256
_CONFIDENCE = pl.col("confidence").fill_null(-1)


def ranked(table: pl.DataFrame, team: Team = ALONE) -> pl.DataFrame:
    """The rows of a ranking sheet. Each member of a team gives its own objects, and gets one run of the places."""
    rows = _sorted(table.select("label", "status", "confidence", object="key"))
    if not team.is_alone:
        cuts = [0, *_cuts(rows, team), len(rows)]
        rows = _sorted(pl.concat(team.exchange([rows[start:stop] for start, stop in pairwise(cuts)])))
    return rows.with_row_index("key", sum(team.gathered(len(rows))[: team.index]))


def _sorted(rows: pl.DataFrame) -> pl.DataFrame:
    """Equals keep their order, which is that of their keys.

    Plain integers sort several times faster than anything with a payload. So each row's number goes in the last bits
    of its value, and a second sort, which finds little to do, mends what that has blurred.
    """
    values, n_bits = -rows["confidence"].fill_null(-1).to_numpy(), len(rows).bit_length()
    packed = (values + 2).view(np.uint64) >> n_bits << n_bits | np.arange(len(rows), dtype=np.uint64)
    packed.sort()
    order = (packed & (2**n_bits - 1)).astype(np.uint32)
    return rows[pl.Series(order[np.argsort(values[order], kind="stable")])]


def _cuts(rows: pl.DataFrame, team: Team) -> list[int]:
    """Where to cut sorted rows so that all members get about equally many, judged by a sample."""
    step = 1 + team.total(len(rows)) // (_SAMPLES_PER_MEMBER * team.n_members)
    sample = _sorted(pl.concat(team.gathered(rows.gather_every(step)))).select(_CONFIDENCE, "object")
    if sample.is_empty():
        return [0] * (team.n_members - 1)
    firsts = sample[np.arange(1, team.n_members) * len(sample) // team.n_members]
    return [
        rows.select(((confidence < _CONFIDENCE) | (confidence == _CONFIDENCE) & (pl.col("object") < key)).sum()).item()
        for confidence, key in firsts.iter_rows()
    ]
