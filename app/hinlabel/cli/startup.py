"""Keeps Python's garbage collector from slowing a short command."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 500_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For a command that loads the core and then ends.

    Its imports make some hundred thousand objects that live to the end. The collector would walk them over and over
    as they come, and again while the interpreter shuts down, which takes longer than a small network's solve.
    """
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        atexit.register(gc.freeze)
