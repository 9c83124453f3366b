"""Other processes tell whether their shares of many files are clean.

A finding refers to syntax trees and facts, which cost more to send than to make, and its fix may
rest on any file. So only a verdict comes back, and one process finds all that is reported.
"""

import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from typedburr_lint.linter import Linter

if TYPE_CHECKING:
    from multiprocessing import Process

_BYTES_PER_PROCESS = 150_000
"""Less is checked in about the time that a process takes to start."""


class Job(NamedTuple):
    """The arguments of ``Linter.examine``."""

    path: Path
    rules: frozenset[str]
    src: tuple[Path, ...]


def shares(jobs: Sequence[Job]) -> list[list[Job]]:
    """Runs of about equal size, one for each process. Neighbours tend to share their imports."""
    sizes = [_size(job.path) for job in jobs]
    total = sum(sizes)
    count = max(1, min(_processors(), total // _BYTES_PER_PROCESS))
    found: dict[int, list[Job]] = {0: []}
    before = 0
    for job, size in zip(jobs, sizes, strict=True):
        found.setdefault(before * count // (total + 1), []).append(job)
        before += size
    return list(found.values())


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _processors() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


@contextmanager
def screened(shares: Sequence[Sequence[Job]]) -> Iterator[Iterator[bool]]:
    """Starts a process for each share. Iterating waits for each, and tells if it found nothing."""
    processes: list[Process | None] = []
    try:
        processes.extend(map(_start, shares))
        yield map(_found_nothing, processes)
    finally:
        for process in filter(None, processes):
            process.kill()
            process.join()


def _start(jobs: Sequence[Job]) -> "Process | None":
    from multiprocessing import Process

    process = Process(target=_screen, args=(jobs,))
    try:
        process.start()
    except OSError:  # as in a sandbox, or when memory is short
        return None
    return process


def _found_nothing(process: "Process | None") -> bool:
    if process is None:
        return False
    process.join()
    return process.exitcode == 0


def _screen(jobs: Sequence[Job]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent ends it
    gc.disable()
    linter = Linter()
    sys.exit(int(any(linter.examine(*job).diagnostics for job in jobs)))
