"""Times the static checks beside their peers, on generated projects and on real code.

Run it with ``python tests/benchmarks/checks.py [lint|long|mypy|real|reaching ...]``; each takes up
to a minute. Times are those of whole commands, with any processes that they start, and the best of
several rounds. Memory is the largest process's peak. "Cold" is without any cache.
"""

import itertools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import projects

ROUNDS = 3
REAL_CODE = ("_pytest", "pluggy", "starlette", "httpx")
"""About 60,000 lines that the tests depend on anyway."""
SHARED_HELPER = "_pytest.compat"
ONE_ACTION = {"one action": "bot/part0.py"}
ROUND_TRIP = "import libcst, pathlib; libcst.parse_module(pathlib.Path('long.py').read_text()).code"


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def cost(folder, arguments):
    command = [sys.executable, *shlex.split(arguments)]
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as run:
        output = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    wall = time.perf_counter() - started
    if os.waitstatus_to_exitcode(status) not in (0, 1) or b"Traceback" in output:
        sys.exit(f"{arguments} failed:\n{output.decode()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * unit / 1e6)


def best(costs):
    return Cost(*map(min, zip(*costs, strict=True)))


def compare(folder, work, ours, peer, peer_name, prepare=lambda: None, times=ROUNDS):
    rounds = []
    for _ in range(times):
        prepare()
        rounds.append((cost(folder, ours), cost(folder, peer)))
    mine, theirs = map(best, zip(*rounds, strict=True))
    cpu, wall = (
        f"{a:.2f} / {b:.2f} = {a / b:.2f}" for a, b in zip(mine[:2], theirs[:2], strict=True)
    )
    memory = f"{mine.megabytes:.0f} / {theirs.megabytes:.0f}"
    print(f"| {work} | {peer_name} | {cpu} | {wall} | {memory} |", flush=True)


_moments = itertools.count(int(time.time()) + 10, 2)


def edit(path):
    path.write_text(path.read_text().replace("= 80", "= 80 + 1", 1))
    os.utime(path, (moment := next(_moments), moment))  # mypy compares whole seconds


def clear(folder):
    for name in ("ours", "plain", ".typedburr_cache"):
        shutil.rmtree(folder / name, ignore_errors=True)


def lines_in(folder):
    return sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.py"))


def time_mypy(folder, size, edits):
    (folder / "ours.ini").write_text("[mypy]\nplugins = typedburr_mypy\ncache_dir = ours\n")
    (folder / "plain.ini").write_text("[mypy]\ncache_dir = plain\n")
    mypy = [f"-m mypy --strict --config-file {name}.ini ." for name in ("ours", "plain")]
    compare(folder, f"cold mypy, {size}", *mypy, "no plugin", partial(clear, folder), times=2)
    for what, name in edits.items():
        work = f"mypy after an edit to {what}, {size}"
        compare(folder, work, *mypy, "no plugin", partial(edit, folder / name))


def time_lint(folder, size, edits):
    lint = "-m typedburr lint .", "-m pyflakes .", "pyflakes"
    compare(folder, f"cold lint, {size}", *lint, partial(clear, folder))
    for what, name in edits.items():
        work = f"lint after an edit to {what}, {size}"
        compare(folder, work, *lint, partial(edit, folder / name))


def copy_real_code(folder):
    projects.copy_packages(folder, REAL_CODE, SHARED_HELPER)
    edits = {"a shared helper": f"{SHARED_HELPER.replace('.', '/')}.py", **ONE_ACTION}
    return f"{lines_in(folder):,} real lines", edits


def lint_part(folder):
    text = projects.module(projects.ACTIONS_PER_MODULE)
    for count in (10, 100):
        projects.generate(folder, count)
        time_lint(folder, size := f"{count * projects.ACTIONS_PER_MODULE:,} actions", ONE_ACTION)
    projects.generate(folder, count, projects.with_findings(text))
    time_lint(folder, f"{size} with {count * text.count('increment')} findings", ONE_ACTION)
    shutil.rmtree(folder / "bot")
    time_lint(folder, *copy_real_code(folder))


def mypy_part(folder):
    for count in (10, 100):
        projects.generate(folder, count)
        time_mypy(folder, f"{count * projects.ACTIONS_PER_MODULE:,} actions", ONE_ACTION)


def real_part(folder):
    time_mypy(folder, *copy_real_code(folder))


def reaching_part(folder):
    """The worst case for real code: the helper imports typedburr, so its importers are analysed."""
    size, edits = copy_real_code(folder)
    with (folder / edits["a shared helper"]).open("a") as file:
        file.write("from typedburr import State as State\n")
    for measure in (time_lint, time_mypy):
        measure(folder, f"{size} whose helper imports typedburr", edits)


def long_part(folder):
    projects.generate(folder, 0)
    lint, pyflakes = "-m typedburr lint --no-cache long.py", "-m pyflakes long.py"

    def write(text):
        return lambda: (folder / "long.py").write_text(text)

    for actions in (50, 500):
        text = projects.module(actions)
        size = f"{len(text.splitlines()):,} lines"
        compare(folder, f"cold lint, one module of {size}", lint, pyflakes, "pyflakes", write(text))
        work = f"--fix {text.count('increment')} actions in {size}"
        peer = f'-c "{ROUND_TRIP}"', "LibCST's round trip"
        compare(folder, work, f"{lint} --fix", *peer, write(projects.with_findings(text)))
        work = f"cold lint, a builder with {4 * actions:,} ifs"
        branches = projects.builder_with_branches(4 * actions)
        compare(folder, work, lint, pyflakes, "pyflakes", write(branches))


PARTS = {
    "lint": lint_part,
    "long": long_part,
    "mypy": mypy_part,
    "real": real_part,
    "reaching": reaching_part,
}

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    print("| Work | Peer | CPU (s), ours / peer's | Wall (s) | Peak memory (MB) |")
    print("|---|---|---|---|---|")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
