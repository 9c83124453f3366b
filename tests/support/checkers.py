"""Real type checkers without our plugin. Each gives its messages by ``(path, line)``."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import typedburr

ENVIRONMENT = {**os.environ, "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}  # it would look for updates
SOURCE_ROOT = Path(typedburr.__file__).parent.parent


def output_of(folder, *command):
    command = [sys.executable, "-m", *command]
    done = subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done.stdout


def _messages(pattern, output):
    found = re.findall(pattern, output, re.MULTILINE)
    return {(Path(path).as_posix(), int(line)): message for path, line, message in found}


def by_mypy(folder):
    output = output_of(folder, "mypy", "--strict", "--config-file=", ".")
    return _messages(r"^(.+?):(\d+): error: (.*)$", output)


def by_pyright(folder):
    settings = {"typeCheckingMode": "standard", "extraPaths": [str(SOURCE_ROOT)]}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    output = output_of(folder, "pyright", "--outputjson", "--pythonpath", sys.executable)
    messages = {}
    for each in json.loads(output)["generalDiagnostics"]:
        path = Path(each["file"]).relative_to(folder).as_posix()
        messages[path, each["range"]["start"]["line"] + 1] = each["message"]
    return messages


def by_ty(folder):
    output = output_of(folder, "ty", "check", "--python", sys.prefix, "--output-format", "concise")
    return _messages(r"^(.+?):(\d+):\d+: (.*)$", output)


def by_pyrefly(folder):
    (folder / "pyrefly.toml").write_text(f"python-interpreter-path = {json.dumps(sys.executable)}")
    output = output_of(folder, "pyrefly", "check", "--output-format", "min-text")
    return _messages(r"^ *[A-Z]+ (.+?):(\d+):\S+ (.*)$", output)
