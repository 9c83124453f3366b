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
import time
from contextlib import contextmanager, suppress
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


def _free_port():
    with socket.create_server((Server.host, 0)) as probe:
        return probe.getsockname()[1]


class Server:
    host = "127.0.0.1"

    def __init__(self, programs, folder):
        self._programs = programs
        self._folder = folder
        self._numbers = itertools.count()
        self._owner = "nobody" if os.geteuid() == 0 else None  # it will not run as root
        self._running = False
        self.port = _free_port()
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

    @contextmanager
    def pooler(self):
        """The connection string of a PgBouncer in transaction mode, with two real connections."""
        if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
            unmet("PgBouncer is not installed (on Debian: apt install pgbouncer)")
        port = _free_port()
        (self._folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        (self._folder / "pooler.ini").write_text(
            f"[databases]\n* = host={self.host} port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = {self.host}\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = plain\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 2\nserver_round_robin = 1\n"
        )
        command = [program, "--quiet", "pooler.ini"]
        with subprocess.Popen(command, cwd=self._folder, user=self._owner) as process:
            try:
                while process.poll() is None and not _listens(port):
                    time.sleep(0.01)
                yield self.conninfo(port=port)
            finally:
                process.terminate()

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


def _listens(port):
    with suppress(ConnectionRefusedError), socket.create_connection((Server.host, port)):
        return True
    return False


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
