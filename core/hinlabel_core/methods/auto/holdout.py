"""Hides folds of the known labels, and reads what self-training makes of the hidden objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hinlabel_core import logit
from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.folds import NO_FOLD, Hashes, assign_folds
from hinlabel_core.methods.auto.diffusion import Diffusion
from hinlabel_core.methods.auto.scores import Scores, Sources, log_odds
from hinlabel_core.methods.auto.self_training import self_train
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.solvers.sweep import BLOCK_WIDTHS

_FOLD_RANGE = (4, 8)
_MAX_HIDDEN = 2_000
_SLOPES = np.geomspace(0.1, 6, 13)


@dataclass(frozen=True, eq=False)
class Reading:
    """One model's view of each hidden object."""

    log_odds: Floats
    evidence: Floats
    """0 where no label got to the object."""
    class_shares: Floats
    """How common the object's known class seems to be in its type."""


@dataclass(frozen=True, eq=False)
class Batch:
    """As many folds as fit one block of columns, and the objects of this part that they hide."""

    visible: Integers
    objects: Integers
    folds: Integers
    classes: Integers
    types: Integers


@dataclass(frozen=True, eq=False)
class Holdout:
    """The folds of one set of known labels. It has no batch if no class has two labels."""

    network: Network
    batches: list[Batch]
    classes: Integers
    """Of the hidden objects of all parts, batch after batch."""
    types: Integers
    n_classes: int

    @classmethod
    def of(cls, network: Network, known: Integers, hashes: Hashes) -> "Holdout":
        """Many labels are dealt into more folds than are used, so that at most about 2,000 are ever hidden."""
        counts, width = network.count_labels(known), BLOCK_WIDTHS[-1]
        n_classes = counts.shape[1]
        n_used = int(np.clip(width // n_classes, *_FOLD_RANGE))
        folds = assign_folds(network, known, hashes, max(n_used, n_used * int(counts.sum()) // _MAX_HIDDEN))
        n_filled = network.team.highest(folds.max(initial=NO_FOLD)) + 1
        used, step = np.arange(min(n_used, n_filled)), max(1, width // n_classes)
        batches, hidden = [], [[known[:0], known[:0]]]
        for start in used[::step]:
            is_hidden = folds[:, None] == used[start : start + step]
            objects, places = np.nonzero(is_hidden)
            facts = known[objects], network.types_of(objects)
            batches.append(Batch(np.where(is_hidden, np.int32(NO_LABEL), known[:, None]), objects, places, *facts))
            hidden.append(network.from_all_parts(objects, *facts)[1])
        classes, types = map(np.concatenate, zip(*hidden, strict=True))
        return cls(network, batches, classes, types, n_classes)

    def rounds(self, diffusion: Diffusion, n_rounds: int) -> Iterator[tuple[Reading, list[Sources]]]:
        """Self-train every fold, and yield each round's reading with the sources of each batch."""
        runs = [self_train(diffusion, batch.visible, self.n_classes, n_rounds) for batch in self.batches]
        for all_scores in zip(*runs, strict=True):
            yield self.read(all_scores), [scores.sources for scores in all_scores]

    def read(self, all_scores: Sequence[Scores]) -> Reading:
        """Gather the hidden objects' rows from the scores of each batch."""
        parts = []
        for batch, scores in zip(self.batches, all_scores, strict=True):
            place = batch.types, batch.folds
            columns = batch.folds[:, None] * self.n_classes + np.arange(self.n_classes)
            rows = scores.values[batch.objects[:, None], columns] * scores.factors[place]
            shares = scores.sources.shares[*place, batch.classes]
            parts.append(
                self.network.from_all_parts(batch.objects, *log_odds(rows, scores.contrasts[place]), shares)[1]
            )
        return Reading(*map(np.concatenate, zip(*parts, strict=True)))

    def weights(self, reading: Reading) -> Floats:
        """Make each class count as much as it does in its type, not among the labels. The mean weight is 1."""
        groups = self.types * self.n_classes + self.classes
        weights: Floats = reading.class_shares / np.bincount(groups)[groups]
        weights *= np.bincount(self.types)[self.types] / np.bincount(self.types, weights)[self.types]
        return weights

    def losses(self, log_odds: Floats, weights: Floats) -> Floats:
        """Each object's weighted log loss, at the slope that suits these log-odds best."""
        rows = np.arange(len(weights))
        by_slope = [
            logit.probabilities(slope * log_odds, logit.PRIOR_DOUBT / 2)[rows, self.classes] for slope in _SLOPES
        ]
        best: Floats = min(-weights * np.log(by_slope), key=np.sum)
        return best

    def is_right(self, log_odds: Floats) -> Mask:
        """A tie counts as wrong."""
        own = log_odds[np.arange(len(log_odds)), self.classes]
        is_right: Mask = (log_odds >= own[:, None] - 1e-9).sum(axis=1) == 1
        return is_right
