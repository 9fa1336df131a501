"""How long jobs report on themselves, and how callers stop them."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called often with the share of the job that is done. An exception from it stops the job."""


def silent(share: float) -> None:
    """Ignore a progress report."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Map one stage's progress from 0 to 1 onto the span that it has in the whole job."""
    return lambda share: progress(start + share * (end - start))
