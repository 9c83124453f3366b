"""Times the static checks beside their peers, on generated projects of two sizes.

Run it with ``python tests/benchmarks/checks.py``. Times are the CPU seconds of whole processes,
the best of several rounds.
"""

import itertools
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def generate(folder, modules):
    package = folder / "bot"
    package.mkdir()
    numbers = range(ACTIONS_PER_MODULE)
    parts = [
        HEAD.format(fields="\n".join(f'    key{n}: str = ""' for n in numbers)),
        *(STYLES[n % len(STYLES)].format(n=n) for n in numbers),
        BUILD.format(
            actions=", ".join(f"step{n}" for n in numbers),
            edges="\n".join(f'            ("step{n - 1}", "step{n}"),' for n in numbers[1:]),
        ),
    ]
    for number in range(modules):
        (package / f"part{number}.py").write_text("\n".join(parts))
    (package / "__init__.py").write_text("")
    (package / "shared.py").write_text(SHARED)
    (folder / "ours.ini").write_text("[mypy]\nplugins = typedburr_mypy\ncache_dir = ours\n")
    (folder / "plain.ini").write_text("[mypy]\ncache_dir = plain\n")


def seconds(folder, arguments):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(
        [sys.executable, *arguments.split()], cwd=folder, capture_output=True, check=True
    )
    return used() - before


def compare(folder, work, ours, peer, peer_name, prepare=lambda: None):
    rounds = []
    for _ in range(ROUNDS):
        prepare()
        rounds.append((seconds(folder, ours), seconds(folder, peer)))
    mine, theirs = map(min, zip(*rounds, strict=True))
    print(f"| {work} | {mine:.2f} | {theirs:.2f} ({peer_name}) | {mine / theirs:.2f} |", flush=True)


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
    compare(
        folder, f"lint one file of {size}", one_file, "-c __import__('libcst')", "import libcst"
    )


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    print("| Work | typedburr (s) | Peer (s) | Ratio |\n|---|---|---|---|")
    for count in (10, 100):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), count)
