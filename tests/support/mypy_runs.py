"""Real mypy, in a process of its own."""

import re
import subprocess
import sys

from support.markers import TYPE_ERROR
from typedburr.analysis.rules import RULES

SETTINGS = '[tool.mypy]\nplugins = ["typedburr_mypy"]\n'


def run(folder, *arguments, module="mypy"):
    """mypy's output in ``folder``. A crash or a usage error fails the test."""
    command = [sys.executable, "-m", module, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    assert not done.stderr
    return done.stdout


def errors(output):
    """The ``(path, line, rule)`` of each error, with ``TYPE_ERROR`` for mypy's own."""
    found = re.findall(r"^(.+?):(\d+):(?:\d+:)* error: .*\[([\w-]+)\]$", output, re.MULTILINE)
    return {
        (path.replace("\\", "/"), int(line), code if code in RULES else TYPE_ERROR)
        for path, line, code in found
    }
