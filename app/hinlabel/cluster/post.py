"""Messages between the members of a team. They go from worker to worker, over Dask's own connections."""

import asyncio
import threading
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from distributed import Worker
from distributed.core import Status
from distributed.protocol.serialize import to_serialize

_OPERATION = "hinlabel_deliver"
_CHECK_SECONDS = 0.1


class BrokenTeamError(Exception):
    """This attempt at a run is over: a member is gone, or the coordinator has called it off."""


@dataclass(eq=False)
class Office:
    """One Dask worker's mail. It serves one attempt at a time, and drops what comes for any other."""

    attempt: str | None = None
    letters: dict[tuple[int, int, int], Any] = field(default_factory=dict)
    """By receiver, round and sender."""
    n_at_work: int = 0
    changed: threading.Condition = field(default_factory=threading.Condition)

    @staticmethod
    def of(worker: Worker) -> "Office":
        if worker not in _offices:
            _offices[worker] = Office()
            worker.handlers[_OPERATION] = _offices[worker].deliver
        return _offices[worker]

    def open(self, attempt: str) -> None:
        """Wait until the members of an earlier attempt have let go of their memory."""
        with self.changed:
            self.attempt, self.letters = attempt, {}
            self.changed.notify_all()
            self.changed.wait_for(lambda: self.n_at_work == 0)

    def deliver(self, attempt: str, receiver: int, number: int, sender: int, message: Any) -> None:
        with self.changed:
            if attempt == self.attempt:
                self.letters[receiver, number, sender] = message[0]
                self.changed.notify_all()


_offices: WeakKeyDictionary[Worker, Office] = WeakKeyDictionary()


class Post:
    """One member's way to the others, for use as a context manager within its task."""

    def __init__(self, worker: Worker, attempt: str, addresses: list[str], index: int) -> None:
        self._worker, self._attempt, self._addresses, self._index = worker, attempt, addresses, index
        self._office, self._task = Office.of(worker), worker.get_current_task()
        self._n_rounds = 0

    def __enter__(self) -> "Post":
        with self._office.changed:
            self.require_wanted()
            self._office.n_at_work += 1
        return self

    def __exit__(self, *_: object) -> None:
        with self._office.changed:
            self._office.n_at_work -= 1
            if not self._office.n_at_work:
                self._office.letters.clear()
            self._office.changed.notify_all()

    def require_wanted(self) -> None:
        """Dask cannot stop a task that has begun, so the task must ask."""
        task = self._worker.state.tasks.get(self._task)
        is_cancelled = task is None or task.state == "cancelled"
        is_closing = self._worker.status not in (Status.running, Status.paused)
        if is_cancelled or is_closing or self._office.attempt != self._attempt:
            raise BrokenTeamError

    def exchange(self, messages: list[Any]) -> list[Any]:
        """A team's ``Transport``. It returns once every message has arrived, so that the caller may change them."""
        self._n_rounds += 1
        others = [member for member in range(len(messages)) if member != self._index]
        loop = self._worker.io_loop.asyncio_loop  # type: ignore[attr-defined]
        self._await(asyncio.run_coroutine_threadsafe(self._send(others, messages), loop))
        keys, office = {member: (self._index, self._n_rounds, member) for member in others}, self._office
        with office.changed:
            while not office.changed.wait_for(lambda: office.letters.keys() >= {*keys.values()}, _CHECK_SECONDS):
                self.require_wanted()
            return [office.letters.pop(keys[member]) if member in keys else own for member, own in enumerate(messages)]

    async def _send(self, receivers: list[int], messages: list[Any]) -> None:
        stamp = {"attempt": self._attempt, "number": self._n_rounds, "sender": self._index}
        calls = [getattr(self._worker.rpc(self._addresses[member]), _OPERATION) for member in receivers]
        await asyncio.gather(
            *(
                call(receiver=member, message=to_serialize([messages[member]]), serializers=["pickle"], **stamp)
                for call, member in zip(calls, receivers, strict=True)
            )
        )

    def _await(self, sending: Future[None]) -> None:
        try:
            while wait([sending], _CHECK_SECONDS).not_done:
                self.require_wanted()
            sending.result()
        except (OSError, CancelledError) as error:
            raise BrokenTeamError from error
        finally:
            sending.cancel()
