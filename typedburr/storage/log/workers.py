"""How a process names itself in a store, and what another can tell from that name."""

import os
import socket
from functools import lru_cache
from pathlib import Path
from typing import Literal

Liveness = Literal["alive", "dead", "unknown"]


def this_worker() -> str:
    """The machine, the process's number and when it started, with spaces between."""
    return _worker(os.getpid())


def liveness(worker: str) -> Liveness:
    """``unknown`` for a process of another machine or container, and for one that is stopped."""
    machine, _, rest = worker.partition(" ")
    number, _, started = rest.partition(" ")
    if worker == this_worker():
        return "alive"
    if machine != this_worker().partition(" ")[0] or not number.isdecimal() or os.name != "posix":
        return "unknown"
    try:
        os.kill(int(number), 0)
    except ProcessLookupError:
        return "dead"
    except (OSError, OverflowError):  # another user's
        pass
    if (status := _status(number)) is None or not started:
        return "unknown"  # the number may be another process's by now
    if status[1] != started or status[0] in "ZX":
        return "dead"
    return "unknown" if status[0] in "Tt" else "alive"


@lru_cache(maxsize=1)
def _worker(process: int) -> str:
    status = _status(str(process))
    return f"{_machine()} {process} {status[1] if status else ''}"


def _machine() -> str:
    """Processes have the same one if they number each other alike.

    Machines that were started from one snapshot differ in their host's name alone.
    """
    host = "".join(socket.gethostname().split())
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{host}/{boot}/{os.stat('/proc/self/ns/pid').st_ino}"
    except OSError:
        import uuid

        return f"{host}/{uuid.getnode():x}"


def _status(process: str) -> tuple[str, str] | None:
    """The letter for a process's state, and the tick at which it started, where Linux tells."""
    try:
        if os.readlink("/proc/self") != str(os.getpid()):  # it is another namespace's
            return None
        fields = Path("/proc", process, "stat").read_bytes().rpartition(b")")[2].decode().split()
        return fields[0], fields[19]
    except (OSError, IndexError):
        return None
