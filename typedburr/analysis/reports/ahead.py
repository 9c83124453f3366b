"""Has another process put reports into the cache, while the host is busy with other things.

Nothing comes back, and nothing waits for it: the host makes any report that it does not find.
"""

import gc
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from typedburr.analysis.reports.files import READ_ERRORS
from typedburr.analysis.reports.workspace import Caching, Subject, Workspace

_LEAST_TEXT = 30_000
"""In characters. Less is analysed in about the time that a process takes to start."""


def processors() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def start(subjects: Sequence[Subject]) -> None:
    """Does nothing where it would not pay."""
    cached = [each for each in subjects if each.cache_folder]
    if processors() < 2 or sum(len(each.file.text) for each in cached) < _LEAST_TEXT:
        return
    import subprocess
    import threading

    jobs = [(e.file.path, e.search.roots, e.module, e.cache_folder) for e in cached]
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        message = json.dumps(jobs).encode()
        threading.Thread(target=process.communicate, args=[message], daemon=True).start()


def _serve(host: int) -> None:
    gc.disable()  # the trees live to the end
    workspace = Workspace(Caching())
    for path, roots, module, cache_folder in json.load(sys.stdin):
        if sys.platform != "win32" and os.getppid() != host:
            return  # the host has ended
        with suppress(*READ_ERRORS):
            workspace.report(workspace.open(path, roots, module=module, cache_folder=cache_folder))


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
    os._exit(0)  # without freeing the trees one by one
