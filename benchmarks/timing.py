"""Times rivals in turn, so that the machine's moods fall on all of them alike."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

Call = Callable[[], Any]


@dataclass(frozen=True)
class Timing:
    seconds: list[float]
    result: Any

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def speedup_over(self, other: "Timing") -> float:
        """The median of the rounds' ratios. A slow rival's last round also stands for those that it sat out."""
        rounds = zip_longest(self.seconds, other.seconds, fillvalue=other.seconds[-1])
        return statistics.median(theirs / ours for ours, theirs in islice(rounds, len(self.seconds)))


def timed(call: Call) -> Timing:
    start = time.perf_counter()
    result = call()
    return Timing([time.perf_counter() - start], result)


def race(
    rivals: Mapping[str, Call], *, n_rounds: int | Mapping[str, int], before: Callable[[str], Any] = lambda name: None
) -> dict[str, Timing]:
    """``n_rounds`` may differ by rival. ``before`` gets the name of the rival whose turn it is, and is not timed."""
    counts = dict.fromkeys(rivals, n_rounds) if isinstance(n_rounds, int) else n_rounds
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    results = {}
    for number in range(max(counts.values())):
        for name, call in rivals.items():
            if number < counts[name]:
                before(name)
                turn = timed(call)
                seconds[name] += turn.seconds
                results[name] = turn.result
    return {name: Timing(seconds[name], results[name]) for name in rivals}


def markdown_row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def markdown_header(names: Sequence[str]) -> str:
    return f"{markdown_row(names)}\n{markdown_row(['---'] * len(names))}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print(markdown_header(header))
    for row in rows:
        print(markdown_row(row), flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def links(n_links: int) -> str:
    return f"{float(f'{n_links / 1e6:.2g}'):g}M links" if n_links >= 100_000 else f"{n_links:,} links"
