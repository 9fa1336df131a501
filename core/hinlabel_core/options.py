"""Options that several methods share, and their checks."""

from typing import Any, Literal, get_args

from hinlabel_core.errors import InputError

Solver = Literal["iterative", "closed_form"]

TOLERANCE_RANGE = (1e-14, 0.1)


def require_choice(option: str, value: str, choices: Any) -> None:
    """Refuse a value that the ``Literal`` type ``choices`` does not list."""
    if value not in get_args(choices):
        raise InputError(f"No {option} {value!r}; choose from {', '.join(get_args(choices))}.")


def require_tolerance(tolerance: float) -> None:
    low, high = TOLERANCE_RANGE
    if not low <= tolerance <= high:
        raise InputError(f"The tolerance is {tolerance:g}; it must be from {low:g} to {high:g}.")
