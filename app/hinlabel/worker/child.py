"""The worker's child process, which carries out one run at a time.

It reads lines of JSON from its parent: the settings, then claims and "stop". It answers with its progress
while it works, and with "idle" whenever it is ready for a run. It exits the moment its parent is gone.
"""

import json
import os
import signal
import sys
import threading
import time
from queue import SimpleQueue
from typing import Any, TextIO

_NICENESS = 5  # on a shared machine, requests go before runs
_REPORT_SECONDS = 0.2
IDLE, STOP = "idle", "stop"


class _Parent:
    """The two pipes to the parent, each served by a thread so that a busy solver keeps neither waiting."""

    def __init__(self) -> None:
        self._replies: TextIO = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a library prints must not pass for a reply
        self._reply_lock = threading.Lock()
        self.orders: SimpleQueue[Any] = SimpleQueue()
        self.wants_stop = False
        self.progress: float | None = None
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._report, daemon=True).start()

    def report_idle(self) -> None:
        with self._reply_lock:
            self.progress = None
            self._reply(IDLE)

    def _listen(self) -> None:
        for order in map(json.loads, os.fdopen(os.dup(sys.stdin.fileno()))):
            self.wants_stop = order == STOP
            if order != STOP:
                self.orders.put(order)
        os._exit(0)

    def _report(self) -> None:
        while True:
            time.sleep(_REPORT_SECONDS)
            with self._reply_lock:
                if self.progress is not None:
                    self._reply(self.progress)

    def _reply(self, message: object) -> None:
        try:
            print(json.dumps(message), file=self._replies)
        except BrokenPipeError:
            os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the parent deals with it
    os.nice(_NICENESS)
    parent = _Parent()

    # These take a second to import, and the parent should be able to end this process during that time.
    from hinlabel.db.database import Database
    from hinlabel.logs import set_up_logging
    from hinlabel.methods.warmup import warm_up
    from hinlabel.runs.engines import Capacity
    from hinlabel.runs.queue import Claim
    from hinlabel.settings import Settings
    from hinlabel.worker.job import ClaimLostError, carry_out

    def progress(share: float) -> None:
        if parent.wants_stop:
            raise ClaimLostError
        parent.progress = max(share, parent.progress or 0)

    settings = Settings(**parent.orders.get())
    set_up_logging(settings.log_format)
    database, capacity = Database(settings.url), Capacity.of_worker(settings)
    warm_up()
    while True:
        parent.report_idle()
        claim = Claim(**parent.orders.get())
        parent.progress = 0
        carry_out(database, claim, progress, capacity)


if __name__ == "__main__":
    main()
