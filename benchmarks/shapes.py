"""GNetMine's solve beside the peers, on many shapes of network: ``python -m benchmarks --parts solver``.

Every side starts from its assembled matrix. Residuals are measured afresh here, and a solve's accuracy is that of its
largest score. "Whole call" is ``gnetmine()``: assembly, the solve, settling every label, and the decision.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.machine import memory_bandwidth
from benchmarks.report import Row
from benchmarks.rivals.libraries import HAS_TORCH, PEERS, Inputs
from benchmarks.solver import Problem
from benchmarks.tasks import DATA, Task, load_task, task_specs
from benchmarks.timing import Call, Timing, duration, links, race, timed
from hinlabel_core import Network, Relation, gnetmine
from hinlabel_core.synthetic import generate_bibliography

_SHORT_SECONDS = 0.15
"""A shorter call is warmed up before it is timed."""
_WARM_SECONDS = 0.04
_CLOSE = 1.5
"""The second peer races on if it took less than this many times the first's time."""


@dataclass(frozen=True)
class Shape:
    n_links: int
    n_classes: int
    schema: str = "star"
    """``citations`` adds links among papers, and ``triangle`` links from authors to their venues."""
    weighted: bool = False

    def task(self, scale: float) -> Task:
        n_links = max(round(self.n_links * scale), 200 * self.n_classes)
        generated = generate_bibliography(
            round(n_links / 1.25) if self.schema == "triangle" else n_links,
            n_areas=self.n_classes,
            citations=self.schema == "citations",
            weighted=self.weighted,
        )
        network = generated.network
        if self.schema == "triangle":
            venues = network.relations["paper-author"].weights.T @ network.relations["paper-venue"].weights
            closing = Relation("author", "venue", venues if self.weighted else venues > 0)
            network = Network.from_relations({**network.relations, "author-venue": closing})
        is_linked = network.is_linked[network.rows["author"]]
        known = generated.draw_labels("author", min(20, is_linked.sum() // self.n_classes // 2))
        name = f"{'weighted ' * self.weighted}{self.schema}"
        return Task(name, network, "author", [known], generated.areas["author"], is_linked, {})


HEADLINE = Shape(10_000_000, 4)
KEPT_ASIDE = [
    Shape(10_000_000, 7, "citations", weighted=True),
    Shape(1_000_000, 2, "citations"),
    Shape(1_000_000, 4, weighted=True),
    Shape(1_000_000, 7, "triangle"),
    Shape(1_000_000, 16),
    Shape(200_000, 2),
    Shape(200_000, 4, "triangle", weighted=True),
    Shape(200_000, 16, "citations"),
    Shape(200_000, 100),
]


class Contest:
    """Every peer is timed once, and the fastest one or two race us for further rounds."""

    def __init__(self, task: Task, *, least_rounds: int = 3) -> None:
        self.task, self.problem = task, Problem(task.name, task.network, {task.type_name: task.draws[0]})
        self.name = f"{task.name}, {links(task.network.n_links)}, {len(self.problem.classes)} classes"
        self._inputs = Inputs(self.problem)
        calls = {name: peer.prepare(self._inputs) for name, peer in PEERS.items() if peer.takes(self.problem)}
        self.peers = {name: _once(call) for name, call in calls.items()}
        order = sorted(self.peers, key=lambda name: self.peers[name].median)
        least = self.peers[order[0]].median
        finalists = {name for name in order[:2] if self.peers[name].median < _CLOSE * least}

        ours = {"solve": self.problem.chebyshev(), "whole": lambda: gnetmine(task.network, self.problem.labels)}
        first = self.peers | {name: _once(call) for name, call in ours.items()}
        n_rounds, calls = int(np.clip(0.3 / least, least_rounds, 7)), ours | calls
        while True:  # until no peer that sat out has a better time than those that raced
            timings = race(
                {name: call for name, call in calls.items() if name in ours or name in finalists},
                n_rounds=dict.fromkeys(calls, n_rounds) | {"whole": 3},
                before=lambda name: first[name].median < _SHORT_SECONDS and _warm(calls[name]),
            )
            self.solve, self.whole = timings.pop("solve"), timings.pop("whole")
            self.peers |= timings
            self.fastest = min(self.peers, key=lambda name: self.peers[name].median)
            if self.fastest in finalists:
                break
            finalists.add(self.fastest)

    def row(self, *, target: float, is_kept_aside: bool) -> Row:
        theirs, labels = self.peers[self.fastest], self.whole.result[self.task.type_name].labels
        cells = {
            "network": self.name,
            "kept aside": "yes" if is_kept_aside else "no",
            "solve": self._cell(self.solve),
            "whole call": f"{duration(self.whole.median)} ({self._accuracy(labels)})",
            "fastest peer": self.fastest,
            "its time": self._cell(theirs),
            "rounds": str(len(theirs.seconds)),
        }
        return Row("The solve beside the fastest peer", cells, self.solve.speedup_over(theirs), target)

    def peers_row(self) -> Row:
        cells = {name: self._cell(self.peers[name]) if name in self.peers else "" for name in PEERS}
        return Row("Every peer", {"network": self.name} | cells)

    def bandwidth_row(self, bandwidth: float) -> Row:
        moved, fetched = self.problem.swept_bytes()
        rate = moved / self.solve.median
        cells = {
            "network": self.name,
            "the sweeps move": f"{moved / 1e9:.3g} GB",
            "a second": f"{rate / 1e9:.3g} GB",
            "the machine's bandwidth": f"{bandwidth / 1e9:.3g} GB",
            "share": f"{rate / bandwidth:.0%}",
            "with the scores that each link fetches": f"{(moved + fetched) / self.solve.median / bandwidth:.0%}",
        }
        return Row("The solve's share of the memory bandwidth", cells)

    def _cell(self, timing: Timing) -> str:
        labels = self._inputs.labels(timing.result)[self.task.network.rows[self.task.type_name]]
        residual = f"{self.problem.residual(timing.result)}, " if timing.result.ndim == 2 else ""
        return f"{duration(timing.median)} ({residual}{self._accuracy(labels)})"

    def _accuracy(self, labels: np.ndarray) -> str:
        return f"{self.task.accuracy(labels, self.task.draws[0]):.1f}%"


def _once(call: Call) -> Timing:
    timing = timed(call)
    if timing.median >= _SHORT_SECONDS:
        return timing
    _warm(call)
    return timed(call)


def _warm(call: Call) -> None:
    """Repeat the call until the threads that the last library left spinning have gone to sleep."""
    deadline = time.monotonic() + _WARM_SECONDS
    while time.monotonic() < deadline:
        call()


def rows(scale: float) -> Iterator[Row]:
    if not HAS_TORCH:
        print("\nPyTorch Geometric is left out. To add it: pip install --group torch")
    if not DATA.exists():
        print("\nThe real networks are left out. HINLABEL_SHARED names the folder that holds `data`.")
    Contest(Shape(2_000, 4).task(1))  # so that no timed call pays for a lazy import
    peers, shares, bandwidth = [], [], memory_bandwidth()
    for shape in [HEADLINE, *KEPT_ASIDE]:
        contest = Contest(shape.task(scale), least_rounds=5 if shape is HEADLINE else 3)
        yield contest.row(target=15 if shape is HEADLINE else 5, is_kept_aside=shape is not HEADLINE)
        peers.append(contest.peers_row())
        if shape.n_links == HEADLINE.n_links:  # smaller networks fit in the caches
            shares.append(contest.bandwidth_row(bandwidth))
    for name in task_specs() if DATA.exists() else []:
        contest = Contest(load_task(name))
        yield contest.row(target=5, is_kept_aside=not name.startswith("dblp"))
        peers.append(contest.peers_row())
    yield from peers + shares
