"""Chooses the weights and the number of rounds by how well they predict hidden labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hinlabel_core import logit
from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.calibration import Calibration
from hinlabel_core.evaluation import Accuracy
from hinlabel_core.folds import fingerprints
from hinlabel_core.methods.auto.diffusion import Diffusion
from hinlabel_core.methods.auto.holdout import Holdout, Reading
from hinlabel_core.methods.auto.scores import Scores, Sources
from hinlabel_core.methods.auto.screening import Screening
from hinlabel_core.methods.auto.self_training import self_train
from hinlabel_core.methods.auto.settings import MAX_ROUNDS, Settings
from hinlabel_core.methods.auto.weights import Weighting
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.progress import Progress, stage

_TRIAL_ROUNDS = 2
_CAUTION = 1.5  # standard errors by which a choice must beat the usual one
_PROBE = -1.5  # the change in a weight's logarithm from which its effect is judged
_LONGEST_MOVE = 2.0
_MAX_KNOBS = 12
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


def tune(network: Network, known: Integers, given: Weighting, progress: Progress) -> Settings:
    """Find settings that keep the given weights. With no label to hide, only the links are consulted.

    Their accuracy is that on the hidden labels, or None. Costs about 9 rough solves of all the folds, one more for
    each relation, and 3 more if a relation looks like noise.
    """
    hashes, even = fingerprints(network, known != NO_LABEL), given.completed(network)
    screening = Screening.of(network, known, hashes, even)
    free = [name for name in network.relations if name not in given.relations]
    mutings = screening.mutings(free)
    start = even.scaled(relations=mutings)
    worths = {name: round(max(found.value, 0.0), 3) for name, found in screening.agreements.items()}
    settings = Settings(start.relations, start.labels, MAX_ROUNDS, Calibration.cautious(), worths)
    holdout = Holdout.of(network, known, hashes)
    if not holdout.batches:
        return settings

    search = _Search(network, holdout)
    trials = [
        trial
        for weights in ([even, start] if mutings else [start])
        for trial in search.rounds(weights, _TRIAL_ROUNDS, stage(progress, 0.1, 0.1))
    ]
    candidates = [candidate for candidate, _ in trials]
    base, sources = trials[search.best(candidates)]
    del trials
    knobs = [_Knob(relations=(name,)) for name in sorted(free, key=lambda name: -worths.get(name, 1))]
    if given.relations and (types := tuple(name for name in network.sizes if name not in given.labels)):
        knobs.insert(0, _Knob(types=types))
    weights, left_out = search.move(base, sources, knobs[:_MAX_KNOBS], stage(progress, 0.3, 0.6))
    for candidate, _ in search.rounds(weights, MAX_ROUNDS, stage(progress, 0.6, 1)):
        reading = replace(candidate.reading, log_odds=candidate.reading.log_odds + left_out)
        candidates.append(replace(candidate, reading=reading))
    return _adopt(settings, candidates[search.best(candidates)], holdout)


@dataclass(frozen=True, eq=False)
class _Search:
    network: Network
    holdout: Holdout

    def rounds(
        self, weights: Weighting, n_rounds: int, progress: Progress
    ) -> Iterator[tuple[_Candidate, list[Sources]]]:
        """Self-train every fold, and yield each round as a candidate, with what it spread."""
        diffusion, holdout = Diffusion.of(self.network, weights), self.holdout
        runs = [self_train(diffusion, batch.visible, holdout.n_classes, n_rounds) for batch in holdout.batches]
        for index, all_scores in enumerate(zip(*runs, strict=True)):
            progress(index / n_rounds)
            yield _Candidate(weights, index, holdout.read(all_scores)), [scores.sources for scores in all_scores]

    def best(self, candidates: Sequence[_Candidate]) -> int:
        """The place of the last candidate, unless another's log loss is lower by more than chance."""
        weights = self.holdout.weights(candidates[-1].reading)
        losses = np.array([self.holdout.losses(candidate.reading.log_odds, weights) for candidate in candidates])
        excess = losses - losses[-1]
        bounds = excess.sum(axis=1) + _CAUTION * math.sqrt(len(weights)) * excess.std(axis=1)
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

        def model(parameters: Floats) -> tuple[Floats, Floats]:
            slope, log_odds = math.exp(parameters[0]), start + effects @ parameters[1:]
            return slope * log_odds, slope * np.concatenate((log_odds[..., None], effects), axis=2)

        deviations = np.repeat(_PRIOR_DEVIATIONS, (1, len(knobs)))
        importance = self.holdout.weights(base.reading)
        fit = logit.fit(model, self.holdout.classes, importance, means=0 * deviations, deviations=deviations)
        weights = base.weights
        for knob, move in zip(knobs, np.clip(fit.parameters[1:], -_LONGEST_MOVE, _LONGEST_MOVE), strict=True):
            weights = knob.turned(weights, move)
        return weights, np.einsum("ikp,ip->ik", effects, fit.left_out[:, 1:])


def _adopt(settings: Settings, chosen: _Candidate, holdout: Holdout) -> Settings:
    """Take the candidate's values, and measure it on the hidden objects that some label got to."""
    reading, has_evidence = chosen.reading, chosen.reading.evidence > 0
    if not has_evidence.any():
        return settings
    weights = holdout.weights(reading)
    measured = (array[has_evidence] for array in (reading.log_odds, reading.evidence, holdout.classes, weights))
    return replace(
        settings,
        relation_weights=chosen.weights.relations,
        label_weights=chosen.weights.labels,
        n_rounds=chosen.n_rounds,
        calibration=Calibration.fitted(*measured),
        accuracy=Accuracy.of(holdout.is_right(reading.log_odds)[has_evidence], weights[has_evidence]),
    )
