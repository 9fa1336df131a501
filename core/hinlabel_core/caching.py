"""Properties that are worked out once, and may wait for a team while they are."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

_Value = TypeVar("_Value")


def cached_property(compute: Callable[[Any], _Value]) -> "functools.cached_property[_Value]":
    """Python 3.11 has one lock for all instances of a class, on which two members in one process would deadlock."""
    unlocked = functools.cached_property(compute)
    vars(unlocked)["lock"] = nullcontext()
    return unlocked
