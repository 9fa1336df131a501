"""A throwaway Dask cluster of separate processes on loopback."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.postgres import free_port
from tests.processes import until

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder, prepare):
        self._folder, self._prepare, self._started = Path(folder), prepare, []
        port = free_port()
        self.address, self.workers = f"tcp://127.0.0.1:{port}", []
        self.scheduler = self._start("scheduler", "--port", str(port))

    def add_workers(self, n_workers, *, memory_bytes=0):
        """Single-threaded, and with no nanny to start them again."""
        options = (
            "--nthreads",
            "1",
            "--no-nanny",
            "--memory-limit",
            str(memory_bytes),
            "--local-directory",
            self._folder,
        )
        added = [self._start("worker", self.address, *options, prepare=self._prepare) for _ in range(n_workers)]
        for worker in added:
            until(lambda worker=worker: worker.poll() is not None or "Registered to" in worker.log.read_text())
            assert worker.poll() is None, worker.log.read_text()
        self.workers += added

    def stop(self):
        for process in self._started:
            process.kill()
            process.wait()

    def _start(self, command, *arguments, prepare=None):
        log = self._folder / f"{len(self._started)}.log"
        environment = os.environ | {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
        with log.open("wb") as file:
            line = [sys.executable, "-m", "dask", command, *_LOOPBACK, *arguments]
            process = subprocess.Popen(line, stdout=file, stderr=file, env=environment, cwd="/", preexec_fn=prepare)
        process.log = log
        self._started.append(process)
        return process


@contextmanager
def running_cluster(n_workers, *, memory_bytes=0, prepare=None):
    """``prepare`` is called in each worker's process before it starts."""
    with tempfile.TemporaryDirectory(prefix="hinlabel-dask-") as folder:
        cluster = Cluster(folder, prepare)
        try:
            cluster.add_workers(n_workers, memory_bytes=memory_bytes)
            yield cluster
        finally:
            cluster.stop()
