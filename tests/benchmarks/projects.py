"""The projects that ``checks.py`` times: generated ones, and copies of installed packages."""

import shutil
from importlib.util import find_spec
from pathlib import Path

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
HELPER = """

def edited_helper(limit: int) -> int:
    size = 80
    return limit + size
"""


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


def with_findings(text):
    """A third of its actions then read a key that they do not declare."""
    return text.replace('reads=["turns", ', "reads=[")


def builder_with_branches(count):
    return BRANCHES.format(branches="".join(BRANCH.format(n=n) for n in range(count)))


def generate(folder, modules, text=None):
    package = folder / "bot"
    package.mkdir(exist_ok=True)
    for number in range(modules):
        (package / f"part{number}.py").write_text(text or module(ACTIONS_PER_MODULE))
    (package / "__init__.py").write_text("")
    (package / "shared.py").write_text(SHARED)
    (folder / "pyproject.toml").write_text("")


def copy_packages(folder, names, helper):
    """Real code, and one module of actions that uses ``helper``, as most of that code does."""
    for name in names:
        home = Path(find_spec(name).origin).parent
        shutil.copytree(home, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    with (folder / f"{helper.replace('.', '/')}.py").open("a") as file:
        file.write(HELPER)
    text = module(ACTIONS_PER_MODULE).replace("limit)", "edited_helper(limit))")
    generate(folder, 1, f"from {helper} import edited_helper\n{text}")
