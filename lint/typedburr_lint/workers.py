"""Makes the reports of many files in several processes."""

import gc
import signal
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from typedburr.analysis.reports.ahead import processors
from typedburr.analysis.reports.files import READ_ERRORS
from typedburr.analysis.reports.workspace import Caching
from typedburr_lint.linter import Job, Linter

if TYPE_CHECKING:
    from multiprocessing import Process
    from multiprocessing.connection import Connection

_WORK_PER_PROCESS = 300_000
"""In characters to parse. Less is done in about the time that a process takes to start."""
_PARSES_PER_ANALYSIS = 5


class _Worker(NamedTuple):
    process: "Process"
    reports: "Connection"


def prepare(linter: Linter, jobs: Sequence[Job]) -> None:
    """Give ``linter`` reports for ``jobs`` if that pays. It makes any that are missing itself."""
    if linter.workspace.files.has_unsaved:
        return
    own, *others = _shares({job: work for job in jobs if (work := _work(linter, job))})
    workers: list[_Worker] = []
    try:
        for share in others:
            with suppress(OSError):  # as in a sandbox, or when memory is short
                workers.append(_start(share, linter.workspace.caching))
        for job in own if workers else ():
            linter.examine(job)
        for worker in workers:
            with suppress(EOFError, OSError):  # it has died
                for report in worker.reports.recv():
                    linter.workspace.adopt(report)
    finally:
        for process, reports in workers:
            process.kill()
            process.join()
            reports.close()


def _work(linter: Linter, job: Job) -> int:
    with suppress(*READ_ERRORS):
        subject = linter.open(job)
        if linter.workspace.known_report(subject) is None:
            return len(subject.file.text) * (_PARSES_PER_ANALYSIS if subject.is_relevant else 1)
    return 0


def _shares(work: dict[Job, int]) -> list[list[Job]]:
    """Runs of about equal work, one for each process. Neighbours tend to share their imports."""
    total = sum(work.values())
    count = max(1, min(processors(), total // _WORK_PER_PROCESS))
    found: dict[int, list[Job]] = {0: []}
    before = 0
    for job, size in work.items():
        found.setdefault(before * count // (total + 1), []).append(job)
        before += size
    return list(found.values())


def _start(jobs: Sequence[Job], caching: Caching) -> _Worker:
    from multiprocessing import Pipe, Process

    receiver, sender = Pipe(duplex=False)
    with sender:
        process = Process(target=_serve, args=(jobs, caching, sender))
        process.start()
    return _Worker(process, receiver)


def _serve(jobs: Sequence[Job], caching: Caching, sender: "Connection") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent ends it
    gc.disable()
    linter = Linter(caching)
    sender.send([report for job in jobs if (report := linter.examine(job).report)])
