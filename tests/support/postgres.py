"""A PostgreSQL server of the tests' own, on loopback.

with postgres.server() as server:
    persister = PostgresPersister(server.new_database())
"""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from support.needs import unmet

USER = "typedburr"
PASSWORD = "it's a \\ secret"


def binaries():
    """The folder of the server's programs. Without one the test is skipped, or in CI fails."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if initdb := found[-1] if found else shutil.which("initdb"):
        return Path(initdb).resolve().parent
    unmet("PostgreSQL's server programs are not installed (on Debian: apt install postgresql)")


class Server:
    host = "127.0.0.1"

    def __init__(self, programs, folder):
        self._programs = programs
        self._folder = folder
        self._numbers = itertools.count()
        self._owner = "nobody" if os.geteuid() == 0 else None  # it will not run as root
        self._running = False
        with socket.create_server((self.host, 0)) as probe:
            self.port = probe.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        if self._owner:
            for path in (folder, folder / "password"):
                shutil.chown(path, self._owner)
        self._run("initdb", "-U", USER, "--auth=password", "--pwfile=password", "--no-sync")

    def conninfo(self, database="postgres", **settings):
        ours = {"host": self.host, "port": self.port, "user": USER, "password": PASSWORD}
        return psycopg.conninfo.make_conninfo(dbname=database, **ours | settings)

    def new_database(self):
        """The connection string of an empty database."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.conninfo(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.conninfo(name)

    def start(self):
        options = f"-h {self.host} -p {self.port} -c unix_socket_directories='' -N 200"
        options += " -c fsync=off"  # the machine stays up, and recovery would sync every file
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        self._running = True

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        if self._running:
            self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")
            self._running = False

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, *arguments, "-D", "data"],
            cwd=self._folder,
            user=self._owner,
            env={"LC_ALL": "C.UTF-8", "PATH": os.defpath},
            capture_output=True,
            text=True,
        )
        log = self._folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")


@contextmanager
def server():
    programs = binaries()
    # Not in pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="typedburr-postgres-") as folder:
        running = Server(programs, Path(folder))
        running.start()
        try:
            yield running
        finally:
            running.stop("immediate")
