"""Real hinlabel processes for tests and benchmarks."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import httpx

from tests.postgres import free_port


def until(condition, timeout_seconds=180):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + timeout_seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return found


class Process:
    """One ``hinlabel`` command, in a process group of its own."""

    def __init__(self, arguments, log, settings):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HINLABEL_")}
        environment |= {f"HINLABEL_{name.upper()}": str(value) for name, value in settings.items()}
        command = [sys.executable, "-m", "hinlabel", *arguments]
        self._log = log
        self.popen = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)

    @property
    def log(self):
        return os.pread(self._log.fileno(), 2**24, 0).decode()

    def worker_pids(self):
        """The worker processes that have become ready so far, the newest last."""
        assert self.popen.poll() is None, self.log
        return [int(pid) for pid in re.findall(r"Worker process (\d+) is ready", self.log)]

    def signal_all(self, kind):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, kind)

    def kill(self):
        if self.popen.returncode is None:
            self.signal_all(signal.SIGKILL)
            self.popen.wait()


@contextmanager
def running(*arguments, **settings):
    with tempfile.TemporaryFile("ab+") as log:
        process = Process(arguments, log, settings)
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(database_url, **settings):
    """Start ``hinlabel serve``, and wait until it is ready. The process gets ``url``, and a client as ``http``."""
    port = free_port()
    with (
        running("serve", "--port", str(port), database_url=database_url, **settings) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as http,
    ):
        process.url, process.http = f"http://127.0.0.1:{port}", http

        def is_ready():
            assert process.popen.poll() is None, process.log
            with suppress(httpx.TransportError):
                return http.get("/healthz" if settings.get("workers") == 0 else "/readyz").is_success

        until(is_ready)
        yield process
