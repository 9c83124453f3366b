"""After each random edit, a warm cache, workers and the daemon print what a cold run prints.

For a longer search, set ``TYPEDBURR_EDITS`` to a seed and a number of edits, as in ``7,100``.
"""

import os
import re
import shutil

from mypy.version import __version__ as mypy_version

from support import mypy_runs, random_edits

SEED, EDITS = map(int, os.environ.get("TYPEDBURR_EDITS", "5,5").split(","))
UNSTEADY = re.compile(r'\[(import-not-found|unused-ignore)\]|Module "bot" has no attribute')
"""In these the daemon differs from a cold run also without the plugin."""


def errors(folder, *arguments, module="mypy"):
    output = mypy_runs.run(folder, *arguments, ".", module=module)
    output = re.sub(r"use narrower \[.*?\]", "", output)  # mypy lists these in any order
    return sorted(line for line in output.splitlines() if ": error: " in line)


def steady(lines):
    return [line for line in lines if not UNSTEADY.search(line)]


def test_every_mode_agrees_with_a_cold_run(project, tmp_path):
    def copy(name):
        return shutil.copytree(project, tmp_path / name)

    # Each has a folder of its own, so that none is helped by another's reports.
    modes = {copy("warm"): ["--strict"]}
    if not mypy_version.startswith("1."):
        modes[copy("workers")] = ["--strict", "-n", "2"]
    daemon, results = copy("daemon"), []
    mypy_runs.run(daemon, "start", "--timeout", "300", "--", "--strict", module="mypy.dmypy")
    try:
        for step, files in enumerate(random_edits.states(SEED, EDITS)):
            for folder in (cold := copy("cold"), daemon, *modes):
                random_edits.bring_to(folder, files)
            results.append(expected := errors(cold, "--strict"))
            shutil.rmtree(cold)
            for folder, flags in modes.items():
                assert errors(folder, *flags) == expected, (step, folder.name)
            assert steady(errors(daemon, "check", module="mypy.dmypy")) == steady(expected), step
    finally:
        mypy_runs.run(daemon, "kill", module="mypy.dmypy")
    assert results[0] == []
    assert len(set(map(tuple, results))) > 2
