"""Real hinlabel processes for tests and benchmarks."""

import multiprocessing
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


class _Fork:
    """A command forked from a process that has the service imported, which saves seconds. It acts like a Popen."""

    def __init__(self, arguments, environment, log, prepare):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            ["__main__", __name__, "hinlabel.server", "hinlabel.api.app", "hinlabel.cli.main"]
        )
        self._process = context.Process(target=_run_command, args=(arguments, environment, log.name, prepare))
        self._process.start()
        self.pid, self.terminate = self._process.pid, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()


def _run_command(arguments, environment, log_path, prepare):
    from hinlabel.cli.main import main

    os.setsid()
    log = os.open(log_path, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(log, stream)
    os.environ.clear()
    os.environ.update(environment)
    if prepare:
        prepare()
    main(list(arguments))


class Process:
    """One ``hinlabel`` command, in a process group of its own. A forked one first calls ``prepare``, if given."""

    def __init__(self, arguments, log, settings, *, forked=False, prepare=None):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HINLABEL_")}
        environment |= {f"HINLABEL_{name.upper()}": str(value) for name, value in settings.items()}
        command = [sys.executable, "-m", "hinlabel", *arguments]
        self._log = log
        if forked:
            self.popen = _Fork(arguments, environment, log, prepare)
        else:
            self.popen = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)

    @property
    def log(self):
        return os.pread(self._log.fileno(), os.fstat(self._log.fileno()).st_size, 0).decode()

    def worker_pids(self):
        """The worker processes that have become ready so far, the newest last."""
        assert self.popen.poll() is None, self.log
        return [int(pid) for pid in re.findall(r"Worker process (\d+) is ready", self.log)]

    def signal_all(self, kind):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, kind)

    def kill(self):
        if self.popen.poll() is None:
            os.kill(self.popen.pid, signal.SIGKILL)  # a fork may not have its own group yet
            self.signal_all(signal.SIGKILL)
            self.popen.wait()


@contextmanager
def running(*arguments, forked=False, prepare=None, **settings):
    with tempfile.NamedTemporaryFile("ab+") as log:
        process = Process(arguments, log, settings, forked=forked, prepare=prepare)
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
