"""The parent's handle on a worker's child process."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from hinlabel.settings import Settings
from hinlabel.worker import child

DEAD = "dead"


class ChildProcess:
    def __init__(self, settings: Settings) -> None:
        # -P keeps a folder of the user's, such as ./app or ./hinlabel, from hiding an installed package.
        command = [sys.executable, "-P", "-m", child.__name__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
        self._replies: SimpleQueue[float | str] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        # These go through the pipe, since a command line would show the database's password.
        self.send(settings.model_dump(mode="json") | {"database_url": settings.url, "api_key": None})

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, order: object) -> None:
        """Send an order. If the child is dead, the next reply says so."""
        with suppress(OSError):
            print(json.dumps(order), file=self._process.stdin)

    def reply(self, timeout_seconds: float) -> float | str | None:
        """Wait for the child's progress, ``child.IDLE`` or ``DEAD``; None if it says nothing in time."""
        try:
            return self._replies.get(timeout=timeout_seconds)
        except Empty:
            return None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        if self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()

    def _listen(self) -> None:
        if self._process.stdout:
            with self._process.stdout as lines, suppress(ValueError):  # a kill may cut the last line short
                for line in lines:
                    self._replies.put(json.loads(line))
        self._replies.put(DEAD)
