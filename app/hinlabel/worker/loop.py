"""The worker's loop: claims runs, keeps their leases, and replaces its child process when that dies."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import asdict

from hinlabel.db.database import Database
from hinlabel.db.segments import sweep
from hinlabel.errors import RunFailedError, UnavailableError
from hinlabel.runs import queue
from hinlabel.runs.retention import remove_old_runs
from hinlabel.settings import Settings
from hinlabel.worker.child import IDLE, STOP
from hinlabel.worker.presence import Presence
from hinlabel.worker.process import DEAD, ChildProcess

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 1
_SWEEP_SECONDS = 30
_STOP_SECONDS = 1  # how long a child may take to drop a cancelled run before it is killed
_SILENCE_SECONDS = 120  # a child that says nothing for this long is frozen


class Worker:
    """One worker, on a thread of its own. Use it as a context manager, which starts and stops it."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._lease_seconds = settings.lease_seconds
        self._presence = Presence(database, settings.lease_seconds)
        self._thread = threading.Thread(target=self._keep_a_child, name="hinlabel-worker", daemon=True)
        self._stopping, self._woken = threading.Event(), threading.Event()
        self._next_sweep = 0.0
        self.is_ready = False
        """Whether its child process has started and compiled its kernels."""

    def __enter__(self) -> "Worker":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Stop. A run in hand goes back to the queue."""
        self._stopping.set()
        self.wake()
        self._thread.join()

    def wake(self, *, to_sweep: bool = False) -> None:
        """Look at the queue now rather than at the next poll."""
        if to_sweep:
            self._next_sweep = 0
        self._woken.set()

    def _keep_a_child(self) -> None:
        while not self._stopping.is_set():
            process = ChildProcess(self._settings)
            logger.info("Worker process %d is starting.", process.pid)
            try:
                self._serve(process)
            except Exception:
                logger.exception("The worker failed, and starts again.")
            finally:
                process.kill()
                with suppress(UnavailableError):
                    self._presence.withdraw()
            if not self.is_ready:
                self._stopping.wait(_RETRY_SECONDS)
            self.is_ready = False

    def _serve(self, process: ChildProcess) -> None:
        while (reply := process.reply(_POLL_SECONDS)) != IDLE:
            if reply == DEAD or self._stopping.is_set():
                return
        self.is_ready = True
        logger.info("Worker process %d is ready.", process.pid)
        while process.is_alive and not self._stopping.is_set():
            try:
                self._take_a_turn(process)
            except UnavailableError as error:
                logger.warning("%s", error)
                self._stopping.wait(_RETRY_SECONDS)

    def _take_a_turn(self, process: ChildProcess) -> None:
        self._woken.clear()
        self._presence.renew()
        self._tidy_if_due()
        claim = queue.claim_next(self._database, self._lease_seconds)
        if claim is not None:
            logger.info("Worker process %d starts run %d.", process.pid, claim.run_id)
            process.send(asdict(claim))
            if not self._watch(process, claim):
                process.kill()
            # Neither call touches a run that has ended.
            (queue.give_back if self._stopping.is_set() else queue.abandon)(self._database, claim)
        else:
            self._woken.wait(_POLL_SECONDS)

    def _tidy_if_due(self) -> None:
        """This goes before the queue, which may never be empty."""
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            if self._settings.keep_runs_days:
                remove_old_runs(self._database, self._settings.keep_runs_days)
            sweep(self._database)

    def _watch(self, process: ChildProcess, claim: queue.Claim) -> bool:
        """Renew the lease until the child is done with the run. False means that the child must be killed."""
        deadline, is_held = time.monotonic() + _SILENCE_SECONDS, True
        progress, time_limit = 0.0, time.monotonic() + self._settings.max_run_seconds
        while not self._stopping.is_set() and time.monotonic() < deadline:
            reply = process.reply(min(1, self._lease_seconds / 4))
            while isinstance(reply, int | float):  # only the newest of the reports that have piled up matters
                progress, reply = reply, process.reply(0)
                deadline = time.monotonic() + _SILENCE_SECONDS if is_held else deadline
            if reply is not None:
                return reply == IDLE
            with suppress(UnavailableError):
                self._presence.renew()
                if is_held and time.monotonic() > time_limit:
                    overdue = f"The run passed the time limit of {self._settings.max_run_seconds:g} seconds."
                    queue.fail(self._database, claim, RunFailedError(overdue))
                if is_held and not queue.renew(self._database, claim, self._lease_seconds, progress):
                    process.send(STOP)
                    deadline, is_held = time.monotonic() + _STOP_SECONDS, False
        return False
