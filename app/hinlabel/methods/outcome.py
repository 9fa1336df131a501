"""What a method hands back, and how it times its stages."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import polars as pl

from hinlabel.methods.diagnostics import Diagnostics
from hinlabel_core.progress import Progress, silent, stage


@dataclass(frozen=True, eq=False)
class Outcome:
    tables: Mapping[str, pl.DataFrame]
    """By type, a row for each object in key order, with the columns that ``results.tables`` describes."""
    diagnostics: Diagnostics
    warnings: list[str]
    digest: Callable[[], Mapping[str, pl.DataFrame]] = dict
    """Makes the further tables that only a stored run needs."""


@dataclass(frozen=True)
class Stages:
    """Reports a job's progress, and adds up the seconds of its stages."""

    progress: Progress = silent
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timed(self, name: str, start: float, end: float) -> Iterator[Progress]:
        """Run a stage that takes the job's progress from ``start`` to ``end``."""
        self.progress(start)
        began = time.perf_counter()
        yield stage(self.progress, start, end)
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - began, 6)
