"""Finds the relations whose links have nothing to do with the classes, without spending a known label.

Some links of every relation are hidden, and the labels are spread over the rest. If a relation is noise, the
scores at the two ends of its hidden links are independent, however much weight its other links were given.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.folds import Hashes, scrambled
from hinlabel_core.methods.auto.diffusion import Diffusion
from hinlabel_core.methods.auto.self_training import self_train
from hinlabel_core.methods.auto.weights import Weighting
from hinlabel_core.network import Network, Relation

_HIDDEN_SHARE = 0.2
_MAX_HIDDEN_LINKS = 5_000
_MIN_HIDDEN_LINKS = 20
_CHANCE, _PROOF = 2.0, 4.0  # in standard errors
_MUTED = 0.01  # not 0, so that objects with no other link are still reached
_MAX_SOLO_TRIALS = 4


@dataclass(frozen=True)
class Agreement:
    """The mean cosine between the centred scores at the ends of hidden links, and its standard error under chance."""

    value: float
    error: float

    @property
    def significance(self) -> float:
        return self.value / self.error


@dataclass(frozen=True)
class Screening:
    agreements: Mapping[str, Agreement]
    """For each relation with enough links to test."""

    @classmethod
    def of(cls, network: Network, known: Integers, hashes: Hashes, weights: Weighting) -> "Screening":
        """Costs two rough solves. If noise may be drowning every relation, the likeliest are also tried alone."""
        local = network.part.widened(hashes)
        splits = {name: _Split.of(network, name, local) for name in network.relations}
        rest = replace(network, relations={name: split.rest for name, split in splits.items()})
        found = _agreements(rest, known, weights, splits)
        for name in sorted(found, key=lambda name: -found[name].significance)[:_MAX_SOLO_TRIALS]:
            if len(splits) == 1 or cls(found)._best_proven() is not None:
                break
            alone = weights.scaled(relations={other: _MUTED for other in splits if other != name})
            trial = _agreements(rest, known, alone, splits)
            found = trial if cls(trial)._best_proven() is not None else found
        return cls(found)

    def mutings(self, names: Collection[str]) -> dict[str, float]:
        """A factor below 1 for each of these relations that may be chance, and is surely worse than another."""
        best = self._best_proven()
        return {
            name: _MUTED ** min((_PROOF - found.significance) / (_PROOF - _CHANCE), 1)
            for name, found in self.agreements.items()
            if name in names and found.significance < _PROOF and best and found.value + _CHANCE * found.error < best
        }

    def _best_proven(self) -> float | None:
        return max((found.value for found in self.agreements.values() if found.significance >= _PROOF), default=None)


@dataclass(frozen=True, eq=False)
class _Split:
    """A relation without its hidden links, and the two ends of those among the local rows."""

    rest: Relation
    sources: Integers
    targets: Integers

    @classmethod
    def of(cls, network: Network, name: str, hashes: Hashes) -> "_Split":
        """A link is hidden by the hashes of its ends, so both of its directions go together."""
        relation, local = network.relations[name], network.part.rows
        weights, rows = relation.weights, (local[relation.source_type], local[relation.target_type])
        draws = np.repeat(hashes[rows[0]], np.diff(weights.indptr)) + hashes[rows[1]][weights.indices]
        share = min(_HIDDEN_SHARE, _MAX_HIDDEN_LINKS / max(network.link_counts[name], 1))
        is_hidden = scrambled(draws) < np.uint64(share * 2**64)
        hidden = np.flatnonzero(is_hidden)
        indptr = (weights.indptr - np.searchsorted(hidden, weights.indptr)).astype(weights.indptr.dtype)
        rest = csr_array((weights.data[~is_hidden], weights.indices[~is_hidden], indptr), weights.shape)
        sources = np.searchsorted(weights.indptr, hidden, side="right") - 1 + rows[0].start
        targets = weights.indices[hidden] + rows[1].start
        return cls(Relation(relation.source_type, relation.target_type, rest), sources, targets)


def _agreements(
    rest: Network, known: Integers, weights: Weighting, splits: Mapping[str, _Split]
) -> dict[str, Agreement]:
    n_classes, types = rest.count_classes(known), list(rest.sizes)
    *_, scores = self_train(Diffusion.of(rest, weights), known[:, None], n_classes, n_rounds=1)
    found, values = {}, rest.part.widened(scores.values[:, :n_classes])
    for name, split in splits.items():
        ends = [
            rest.team.joined(values[objects]) * scores.balance[types.index(type_name), 0]
            for objects, type_name in ((split.sources, split.rest.source_type), (split.targets, split.rest.target_type))
        ]
        has_scores = (ends[0].sum(axis=1) > 0) & (ends[1].sum(axis=1) > 0)
        n_copies = 2 if split.rest.is_within_type else 1
        if has_scores.sum() >= n_copies * _MIN_HIDDEN_LINKS:
            cosines = np.einsum("ij,ij->i", *(_directions(end[has_scores]) for end in ends))
            error = math.sqrt(n_copies * (cosines @ cosines)) / len(cosines)
            found[name] = Agreement(float(cosines.mean()), max(error, 1e-6))
    return found


def _directions(scores: Floats) -> Floats:
    """Each row's lean away from even, at unit length, less the mean of those."""
    leans = scores / scores.sum(axis=1, keepdims=True) - 1 / scores.shape[1]
    leans /= np.linalg.norm(leans, axis=1, keepdims=True) + 1e-6
    centred: Floats = leans - leans.mean(axis=0)
    return centred
