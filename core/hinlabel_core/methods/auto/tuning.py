"""Chooses the weights and the number of rounds by how well they predict hidden labels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hinlabel_core import logit
from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.calibration import Calibration
from hinlabel_core.evaluation import Accuracy
from hinlabel_core.folds import fingerprints
from hinlabel_core.methods.auto.diffusion import Diffusion
from hinlabel_core.methods.auto.holdout import Holdout, Reading
from hinlabel_core.methods.auto.mixing import Mixing
from hinlabel_core.methods.auto.scores import Scores, Sources
from hinlabel_core.methods.auto.screening import Screening
from hinlabel_core.methods.auto.settings import MAX_ROUNDS, Settings
from hinlabel_core.methods.auto.weights import Weighting
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.progress import Progress, stage

_TRIAL_ROUNDS = 2
_CAUTION = 2.0  # standard errors by which a choice must beat the usual one
_PROBE = -1.0  # the change in a weight's logarithm from which its effect is judged
_LONGEST_MOVE = 2.0
_MAX_KNOBS = 12
_FAIR_NUMBER = 25
_INFLATION = 1.5  # folds share most of their labels, so their errors vary more than independent ones would
_PRIOR_DEVIATIONS = 0.5, 1.0  # of the logarithms of the slope, and of each weight


@dataclass(frozen=True)
class _Knob:
    """Weights that move together."""

    relations: tuple[str, ...] = ()
    types: tuple[str, ...] = ()

    def turned(self, weights: Weighting, move: float) -> Weighting:
        factor = math.exp(move)
        return weights.scaled(relations=dict.fromkeys(self.relations, factor), labels=dict.fromkeys(self.types, factor))


@dataclass(frozen=True, eq=False)
class _Candidate:
    weights: Weighting
    n_rounds: int
    reading: Reading
    mixes_classes: bool = False

    def with_log_odds(self, log_odds: Floats) -> "_Candidate":
        return replace(self, reading=replace(self.reading, log_odds=log_odds))


def tune(network: Network, known: Integers, given: Weighting, progress: Progress) -> Settings:
    """Find settings that keep the given weights. With no label to hide, only the links are consulted.

    Costs up to 9 rough solves of all the folds, one more for each relation, and 3 more if a relation looks like noise.
    """
    progress(0)
    hashes, even = fingerprints(network, known != NO_LABEL), given.completed(network)
    screening = Screening.of(network, known, hashes, even)
    start = even.scaled(relations=screening.mutings(network.relations.keys() - given.relations.keys()))
    worths = {name: round(max(found.value, 0.0), 3) for name, found in screening.agreements.items()}
    untested = Settings(start.relations, start.labels, MAX_ROUNDS, Calibration.cautious(), relation_worths=worths)
    untested = replace(untested, n_links=network.n_links, n_labels=int(network.count_labels(known).sum()))
    holdout = Holdout.of(network, known, hashes)
    if not holdout.batches:
        return untested
    # Enough labels may overrule the screening: a relation can tell the classes apart and agree with no other.
    starts = [start] if start == even or len(holdout.classes) < _FAIR_NUMBER else [even, start]
    chosen = _Search(network, holdout).run(starts, _knobs(network, given, worths), stage(progress, 0.1, 1))
    return _adopt(untested, chosen, holdout)


def _knobs(network: Network, given: Weighting, worths: Mapping[str, float]) -> list[_Knob]:
    """Only the ratios of the weights matter, so the label weights need a knob only once some λ is held fixed."""
    relations = sorted(
        (name for name in network.relations if name not in given.relations), key=lambda name: -worths.get(name, 1)
    )
    types = tuple(name for name in network.sizes if name not in given.labels)
    knobs = [_Knob(types=types)] if types and any(given.relations.values()) else []
    return [*knobs, *(_Knob(relations=(name,)) for name in relations)][:_MAX_KNOBS]


@dataclass(frozen=True, eq=False)
class _Search:
    network: Network
    holdout: Holdout

    def run(self, starts: Sequence[Weighting], knobs: Sequence[_Knob], progress: Progress) -> _Candidate:
        """Try a few rounds from each start, move the weights from the best of those, and then try every round."""
        trials: list[tuple[_Candidate, list[Sources]]] = []
        for index, weights in enumerate(starts):
            trials += self.rounds(weights, _TRIAL_ROUNDS, stage(progress, 0.15 * index, 0.15 * (index + 1)))
        candidates = [candidate for candidate, _ in trials]
        if self.has_nothing_to_learn(candidates[-1]):
            return replace(candidates[-1], n_rounds=MAX_ROUNDS)
        weights, left_out = self.move(*trials[self.best(candidates)], knobs, stage(progress, 0.3, 0.6))
        trials.clear()
        for candidate, _ in self.rounds(weights, MAX_ROUNDS, stage(progress, 0.6, 1)):
            candidates.append(candidate.with_log_odds(candidate.reading.log_odds + left_out))
        chosen = candidates[self.best(candidates)]
        if not Mixing.can_fit(self.holdout):
            return chosen
        mixed = chosen.with_log_odds(Mixing.fitted(self.holdout, chosen.reading).left_out)
        return (replace(mixed, mixes_classes=True), chosen)[self.best([mixed, chosen], caution=0)]

    def has_nothing_to_learn(self, candidate: _Candidate) -> bool:
        """With a fair number of hidden labels and at most one wrong, no other candidate could be told to be better."""
        is_right = self.holdout.is_right(candidate.reading.log_odds)
        return len(is_right) >= _FAIR_NUMBER and int((~is_right).sum()) <= 1

    def rounds(
        self, weights: Weighting, n_rounds: int, progress: Progress
    ) -> Iterator[tuple[_Candidate, list[Sources]]]:
        for index, (reading, sources) in enumerate(self.holdout.rounds(Diffusion.of(self.network, weights), n_rounds)):
            progress(index / n_rounds)
            yield _Candidate(weights, index, reading), sources

    def best(self, candidates: Sequence[_Candidate], *, caution: float = _CAUTION) -> int:
        """The place of the last candidate, unless another's log loss is lower by more than chance."""
        weights = self.holdout.weights(candidates[-1].reading)
        losses = np.array([self.holdout.losses(candidate.reading.log_odds, weights) for candidate in candidates])
        excess = losses - losses[-1]
        bounds = excess.sum(axis=1) + caution * math.sqrt(len(weights)) * excess.std(axis=1)
        return int(np.flatnonzero(bounds <= bounds.min() + 1e-6)[-1])

    def move(
        self, base: _Candidate, sources: Sequence[Sources], knobs: Sequence[_Knob], progress: Progress
    ) -> tuple[Weighting, Floats]:
        """Turn all knobs at once, taking the log-odds as linear in each between the base and one probe.

        Also return how each hidden object's log-odds would differ if it had had no say in this. Adding that keeps
        the fit from flattering the calibration and the accuracy. A second such step did more harm than good.
        """
        start = base.reading.log_odds
        effects = np.zeros((*start.shape, len(knobs)))
        for index, knob in enumerate(knobs):
            progress(index / len(knobs))
            diffusion = Diffusion.of(self.network, knob.turned(base.weights, _PROBE))
            probed = self.holdout.read([Scores.of(diffusion, part) for part in sources])
            effects[..., index] = (probed.log_odds - start) / _PROBE
        deviations, importance = np.repeat(_PRIOR_DEVIATIONS, (1, len(knobs))), self.holdout.weights(base.reading)
        fit = logit.fit_linear(start, effects, self.holdout.classes, importance, deviations=deviations)
        weights = base.weights
        for knob, move in zip(knobs, np.clip(fit.parameters[1:], -_LONGEST_MOVE, _LONGEST_MOVE), strict=True):
            weights = knob.turned(weights, move)
        # A label has its say twice, and spreading is symmetric: once when hidden, and once as the others' source.
        return weights, 2 * np.einsum("ikp,ip->ik", effects, fit.left_out[:, 1:])


def _adopt(settings: Settings, chosen: _Candidate, holdout: Holdout) -> Settings:
    """Take the candidate's values, and measure it on the hidden objects that some label got to."""
    reading, has_evidence = chosen.reading, chosen.reading.evidence > 0
    if not has_evidence.any():
        return settings
    log_odds, evidence = reading.log_odds[has_evidence], reading.evidence[has_evidence]
    weights = holdout.weights(reading)[has_evidence]
    return replace(
        settings,
        relation_weights=chosen.weights.relations,
        label_weights=chosen.weights.labels,
        n_rounds=chosen.n_rounds,
        mixes_classes=chosen.mixes_classes,
        calibration=Calibration.fitted(log_odds, evidence, holdout.classes[has_evidence], weights),
        accuracy=_accuracy(holdout.is_right(reading.log_odds)[has_evidence], weights),
    )


def _accuracy(is_right: Mask, weights: Floats) -> Accuracy:
    """The labels may not be in proportion to the classes, and the model's own shares flatter it. Allow for both."""
    plain, weighted = (Accuracy.of(is_right, each, inflation=_INFLATION) for each in (None, weights))
    lower = min(plain, weighted, key=lambda accuracy: accuracy.value)
    return replace(lower, low=min(plain.low, weighted.low), high=max(plain.high, weighted.high))
