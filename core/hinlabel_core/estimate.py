"""What a method hands to the decision: scores, and how far they can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass

from hinlabel_core.arrays import Floats

SMALLEST_SCORE = 1e-295
"""Errors are measured beside at least this, since smaller numbers have no digits to spare in double precision."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """Scores for all objects (objects x classes), with a bound on their error."""

    scores: Floats
    error: float
    """No score is off by more than this share of the largest score of its object."""
    residual: float
    n_iterations: int
    sharpen: Callable[[float], "Estimate"] | None = None
    """Computes the scores again to a smaller error; call it once. None when double precision allows no better."""
    is_centred: bool = False
    """Whether each class's mean has been taken away, which evens out the classes much as equal masses do."""

    def warnings(self, tolerance: float) -> tuple[str, ...]:
        """Say so if rounding kept the residual above the tolerance, though the error is bounded."""
        if self.residual <= tolerance:
            return ()
        return (
            f"Rounding keeps the residual at {self.residual:.1e}, above the tolerance of {tolerance:g}. "
            f"The scores are still right to {self.error:.1e} of their size.",
        )
