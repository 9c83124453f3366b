"""Times the static checks beside their peers, on generated projects of two sizes.

Run it with ``python tests/benchmarks/checks.py``. Times are those of whole commands, with any
processes that they start, and the best of several rounds. Memory is the largest process's peak.
"""

import itertools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROUNDS = 3
ACTIONS_PER_MODULE = 20

HEAD = """\
from pydantic import BaseModel

from bot.shared import Message, clip, last_text
from typedburr import Application, ApplicationBuilder, State, action, expr, when


class Model(BaseModel):
    history: list[Message] = []
    turns: int = 0
{fields}
"""
STYLES = [
    """
@action(reads=["history"], writes=["key{n}"])
def step{n}(state: State[Model], limit: int = 80) -> State[Model]:
    text = last_text(state)
    if len(text) > limit:
        text = clip(text, limit)
    return state.update(key{n}=text)
""",
    """
@action(reads=["turns", "key{n}"], writes=["key{n}", "turns"])
def step{n}(state: State[Model]) -> tuple[dict[str, str], State[Model]]:
    words = [word.lower() for word in state["key{n}"].split() if word]
    result = {{"key{n}": " ".join(words[: state["turns"]])}}
    return result, state.update(**result).increment(turns=1)
""",
    """
@action.pydantic(reads=["key{n}"], writes=["history"])
def step{n}(state: Model) -> Model:
    for line in state.key{n}.splitlines():
        state.history.append(Message(role="assistant", content=f"{{line}}."))
    return state
""",
]
BUILD = """
def build() -> Application[Model]:
    return (
        ApplicationBuilder()
        .with_state(Model())
        .with_actions({actions})
        .with_transitions(
            ("step0", "step2", when(turns__gt=3) | expr("len(history) > 9")),
{edges}
        )
        .with_entrypoint("step0")
        .build()
    )
"""
SHARED = """\
from pydantic import BaseModel

from typedburr import State


class Message(BaseModel):
    role: str
    content: str


def clip(text: str, limit: int) -> str:
    return text[:limit]


def last_text(state: State) -> str:
    return str(state["history"][-1].content) if state["history"] else ""
"""
BRANCHES = """\
from typedburr import ApplicationBuilder, Result, when


def build(settings):
    builder = ApplicationBuilder().with_actions(start=Result()).with_entrypoint("start")
{branches}
    return builder.build()
"""
BRANCH = """\
    if settings.wants{n}:
        builder = builder.with_actions(step{n}=Result())
        builder = builder.with_transitions(("start", "step{n}", when(choice={n})))
"""
ROUND_TRIP = "import libcst, pathlib; libcst.parse_module(pathlib.Path('long.py').read_text()).code"


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def module(actions):
    numbers = range(actions)
    parts = [
        HEAD.format(fields="\n".join(f'    key{n}: str = ""' for n in numbers)),
        *(STYLES[n % len(STYLES)].format(n=n) for n in numbers),
        BUILD.format(
            actions=", ".join(f"step{n}" for n in numbers),
            edges="\n".join(f'            ("step{n - 1}", "step{n}"),' for n in numbers[1:]),
        ),
    ]
    return "\n".join(parts)


def generate(folder, modules):
    package = folder / "bot"
    package.mkdir()
    for number in range(modules):
        (package / f"part{number}.py").write_text(module(ACTIONS_PER_MODULE))
    (package / "__init__.py").write_text("")
    (package / "shared.py").write_text(SHARED)
    (folder / "ours.ini").write_text("[mypy]\nplugins = typedburr_mypy\ncache_dir = ours\n")
    (folder / "plain.ini").write_text("[mypy]\ncache_dir = plain\n")


def cost(folder, arguments):
    command = [sys.executable, *shlex.split(arguments)]
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as run:
        output = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    wall = time.perf_counter() - started
    if status:
        sys.exit(f"{arguments} failed:\n{output.decode()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * unit / 1e6)


def best(costs):
    return Cost(*map(min, zip(*costs, strict=True)))


def compare(folder, work, ours, peer, peer_name, prepare=lambda: None):
    rounds = []
    for _ in range(ROUNDS):
        prepare()
        rounds.append((cost(folder, ours), cost(folder, peer)))
    mine, theirs = map(best, zip(*rounds, strict=True))
    cpu, wall = (
        f"{a:.2f} / {b:.2f} = {a / b:.2f}" for a, b in zip(mine[:2], theirs[:2], strict=True)
    )
    memory = f"{mine.megabytes:.0f} / {theirs.megabytes:.0f}"
    print(f"| {work} | {peer_name} | {cpu} | {wall} | {memory} |", flush=True)


def measure(folder, modules):
    generate(folder, modules)
    size = f"{modules * ACTIONS_PER_MODULE:,} actions"
    mypy = [f"-m mypy --strict --config-file {name}.ini bot" for name in ("ours", "plain")]
    moments = itertools.count(int(time.time()) + 10, 2)

    def clear():
        for name in ("ours", "plain"):
            shutil.rmtree(folder / name, ignore_errors=True)

    def edit():
        path = folder / "bot" / "part0.py"
        path.write_text(path.read_text().replace("= 80", "= 80 + 1", 1))
        os.utime(path, (moment := next(moments), moment))

    compare(folder, f"cold mypy, {size}", *mypy, "no plugin", clear)
    compare(folder, f"mypy after one edit, {size}", *mypy, "no plugin", edit)
    compare(folder, f"lint, {size}", "-m typedburr lint bot", "-m pyflakes bot", "pyflakes")
    one_file = "-m typedburr lint bot/part0.py"
    compare(folder, f"lint one file of {size}", one_file, "-c 'import libcst'", "import libcst")


def measure_long_files(folder, actions):
    text = module(actions)
    size = f"{len(text.splitlines()):,} lines"
    lint, pyflakes = "-m typedburr lint long.py", "-m pyflakes long.py"

    def write(text):
        return lambda: (folder / "long.py").write_text(text)

    compare(folder, f"lint one module of {size}", lint, pyflakes, "pyflakes", write(text))
    broken = text.replace('reads=["turns", ', "reads=[")
    work = f"--fix {text.count('increment')} actions in {size}"
    peer = f'-c "{ROUND_TRIP}"'
    compare(folder, work, f"{lint} --fix", peer, "LibCST's round trip", write(broken))
    branches = BRANCHES.format(branches="".join(BRANCH.format(n=n) for n in range(4 * actions)))
    work = f"lint a builder with {4 * actions:,} ifs"
    compare(folder, work, lint, pyflakes, "pyflakes", write(branches))


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    print("| Work | Peer | CPU (s), ours / peer's | Wall (s) | Peak memory (MB) |")
    print("|---|---|---|---|---|")
    for count in (10, 100):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), count)
            measure_long_files(Path(scratch), 5 * count)
