"""The processes that work on one network together, and the small values that they agree on.

Every member runs the same method on its own part, and so makes the same calls here in the same order. None may be
made from a task of ``threads.run_all``, whose order is not fixed. A process that works alone pays nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from inspect import currentframe
from itertools import islice
from traceback import walk_stack
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hinlabel_core.errors import CoreError

_CALLS_COMPARED = 7

_Value = TypeVar("_Value")

Transport = Callable[[list[Any]], list[Any]]
"""Sends one message to each member, itself included, and returns the one that each has sent here."""


@dataclass(frozen=True, eq=False)
class Team:
    index: int
    n_members: int
    transport: Transport

    @property
    def is_alone(self) -> bool:
        return self.n_members == 1

    def exchange(self, messages: list[Any]) -> list[Any]:
        """Use the transport, and check that all members are at the same place in their code.

        Machines whose libraries round differently could take different turns, and would then add up unlike things.
        """
        place = [frame.f_code.co_name for frame, _ in islice(walk_stack(currentframe()), _CALLS_COMPARED)]
        places, received = zip(*self.transport([(place, message) for message in messages]), strict=True)
        if any(other != place for other in places):
            raise CoreError("The run's processes fell out of step. Give them the same processors and libraries.")
        return list(received)

    def meet(self) -> None:
        """Wait for all members. As the last call of each, it keeps any from waiting for one that has left."""
        self.gathered(None)

    def gathered(self, value: _Value) -> list[_Value]:
        """Every member's value, in the members' order."""
        return [value] if self.is_alone else self.exchange([value] * self.n_members)

    def joined(self, array: NDArray[Any]) -> NDArray[Any]:
        """Every member's rows, one after another."""
        return array if self.is_alone else np.concatenate(self.gathered(array))

    def total(self, value: _Value) -> _Value:
        """All members add in the same order, so they get the same bits."""
        return self._reduced(np.add, value)

    def highest(self, value: _Value) -> _Value:
        return self._reduced(np.maximum, value)

    def lowest(self, value: _Value) -> _Value:
        return self._reduced(np.minimum, value)

    def any(self, values: Any) -> bool:
        return any(self.gathered(bool(np.any(values))))

    def _reduced(self, operation: Callable[[Any, Any], Any], value: _Value) -> _Value:
        return reduce(operation, self.gathered(value))


ALONE = Team(0, 1, list)
