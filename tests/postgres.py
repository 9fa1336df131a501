"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, folder):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if found is None:
            raise RuntimeError("PostgreSQL's initdb is neither on PATH nor under /usr/lib/postgresql.")
        self._programs, self._folder = Path(found).resolve().parent, folder
        self._user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        self._numbers = count()
        self.port = free_port()
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--pgdata", folder, "--username", "test", "--auth", "trust", "--encoding", "UTF8", "-N")

    def control(self, action, mode="fast"):
        options = f"-c listen_addresses=127.0.0.1 -c port={self.port} -c unix_socket_directories=''"
        self._run("pg_ctl", action, "-w", "-D", self._folder, "-l", f"{self._folder}/log", "-o", options, "-m", mode)

    def new_database(self):
        name, server = f"test{next(self._numbers)}", f"postgresql://test@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self._programs / program, *arguments], user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory(prefix="hinlabel-postgres-") as folder:
        server = Postgres(folder)
        server.control("start")
        try:
            yield server
        finally:
            server.control("stop", "immediate")
