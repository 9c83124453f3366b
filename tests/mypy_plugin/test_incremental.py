"""A warm cache, workers and the daemon all give what a cold run gives, after any edit."""

import itertools
import os
import time

import pytest
from mypy.version import __version__ as mypy_version

from support import mypy_runs
from support.markers import lint, write
from typedburr.cli import main

FILES = {
    "models.py": """
        from typing import Annotated
        from pydantic import BaseModel, Field

        class Limits(BaseModel):
            size: Annotated[int, Field(default=0)]

        class Base(BaseModel):
            turns: int = 0

        class Chat(Base):
            prompt: str = ""
            reply: str = ""
    """,
    "constants.py": 'KEY = "prompt"\nLAST = "count"\nTEXT = "reply"\n',
    "deep.py": """
        from typing import Any

        def innermost(state: Any) -> str:
            return str(state["prompt"])
    """,
    "helpers.py": """
        from typing import Any
        from deep import innermost

        def text_of(state: Any) -> str:
            return innermost(state)
    """,
    "steps.py": """
        from constants import KEY
        from helpers import text_of
        from models import Chat
        from typedburr import State, action

        @action(reads=[KEY], writes=["reply"])
        def answer(state: State[Chat], name: str = "") -> State[Chat]:
            return state.update(reply=text_of(state) + name)

        @action(reads=[], writes=["turns"])
        def count(state: State[Chat], size: float = 0) -> State[Chat]:
            return state.update(turns=len(""))
    """,
    "signed.py": """
        from typedburr import ApplicationBuilder, State, action

        @action(reads=[], writes=[], requires=["token"])
        def call(state: State) -> State:
            return state

        app = ApplicationBuilder().with_actions(call).with_entrypoint("call").build()
    """,
    "login.py": """
        from signed import app

        app.update_state(app.state.update(token="t"))
    """,
    "classes.py": """
        from typing import Any
        from helpers import text_of
        from typedburr import Action

        class Echo(Action):
            reads = ["prompt"]
            writes: list[str] = []

            def run(self, state: Any) -> dict[str, str]:
                return {"text": text_of(state)}

            def update(self, result: Any, state: Any) -> Any:
                return state
    """,
    "views.py": """
        from constants import TEXT
        from models import Chat, Limits
        from typedburr import State

        def show(state: State[Chat], limits: State[Limits]) -> None:
            print(state[TEXT].upper(), limits.get("size") + 1)
    """,
    "graph.py": """
        from constants import LAST
        from models import Chat
        from steps import answer, count
        from typedburr import Application, ApplicationBuilder

        def make() -> Application[Chat]:
            builder = ApplicationBuilder().with_actions(answer, count).with_state(Chat())
            return builder.with_transitions(("answer", LAST)).with_entrypoint("answer").build()
    """,
    "main.py": """
        from graph import make

        def main():  # type: ignore[no-untyped-def]
            make().run(halt_after=["count"], inputs={"name": "x"})

        def counted(amount: int) -> None:
            make().run(inputs={"size": amount})
    """,
}

# What to edit, and the files and rules that must then be reported.
EDITS = [
    ("steps.py", 'turns=len("")', 'turns=1, reply=""', {("steps.py", "undeclared-write")}),
    (
        "deep.py",
        '"prompt"',
        '"turns"',
        {("steps.py", "undeclared-read"), ("classes.py", "undeclared-read")},
    ),
    ("constants.py", '"prompt"', '"turns"', {("steps.py", "undeclared-read")}),
    ("constants.py", '"count"', '"cuont"', {("graph.py", "unknown-action")}),
    (
        "models.py",
        "reply: str",
        "replies: str",
        {("steps.py", "unknown-key"), ("views.py", "unknown-key")},
    ),
    ("constants.py", '"reply"', '"turns"', {("views.py", "T")}),
    ("models.py", "turns: int = 0", 'turns: str = ""', {("steps.py", "T")}),
    ("models.py", "Field(default=0)", "Field(ge=0)", {("views.py", "T")}),
    ("steps.py", "name", "title", {("main.py", "unknown-input")}),
    ("steps.py", "size: float = 0", "size: str = ''", {("main.py", "input-type")}),
    ("login.py", "token", "user", {("signed.py", "unmet-requirement")}),
]

_later = itertools.count(int(time.time()) + 10, 2)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (moment := next(_later), moment))  # mypy compares whole seconds


def assert_follows_each_edit(folder, check):
    """From a clean state each time, since mypy rechecks whatever has errors anyway."""
    write(folder, FILES)
    assert check() == set()
    for name, old, new, expected in EDITS:
        edit(folder / name, old, new)
        found = check()
        assert {(path, rule) for path, _, rule in found} == expected, (name, new)
        from_scratch = {(each.path.name, each.line, each.rule) for each in lint(folder)}
        assert {each for each in found if each[2] not in ("T", "input-type")} == from_scratch
        write(folder, {name: FILES[name]})
        edit(folder / name, old, old)
        assert check() == set(), (name, old)


def test_a_warm_cache_follows_each_edit(project):
    assert_follows_each_edit(
        project, lambda: mypy_runs.errors(mypy_runs.run(project, "--strict", "."))
    )


@pytest.mark.skipif(mypy_version.startswith("1."), reason="workers came with mypy 2")
def test_workers_follow_each_edit(project):
    assert_follows_each_edit(
        project, lambda: mypy_runs.errors(mypy_runs.run(project, "--strict", "-n", "2", "."))
    )


@pytest.fixture
def daemon(project):
    def dmypy(*arguments):
        return mypy_runs.run(project, *arguments, module="mypy.dmypy")

    dmypy("start", "--timeout", "300", "--", "--strict")
    yield lambda: mypy_runs.errors(dmypy("check", "."))
    dmypy("kill")


def test_the_daemon_follows_each_edit(project, daemon):
    assert_follows_each_edit(project, daemon)


def test_the_daemon_follows_the_module_that_fills_a_server_s_state(project, daemon):
    routes = """
        from typing import Any
        from typedburr import Application

        def reply(request: Any, sizes: list[int]) -> None:
            app: Application[Any] = request.app.state.bot
            app.run(halt_after=["cuont"], inputs={"size": sizes})
    """
    server = """
        from typing import Any
        import routes, steps
        from typedburr import ApplicationBuilder

        def start(api: Any) -> None:
            builder = ApplicationBuilder().with_actions(steps.count).with_entrypoint("count")
            api.state.other = builder.build()
    """
    write(project, {**FILES, "routes.py": routes, "server.py": server})
    assert daemon() == set()
    edit(project / "server.py", "other", "bot")
    cold = mypy_runs.errors(mypy_runs.run(project, "--strict", "."))
    assert daemon() == cold == {("routes.py", 7, "unknown-action")}


def test_the_daemon_follows_a_helper_that_is_added_later(project, daemon):
    write(project, FILES)
    assert daemon() == set()
    write(project, {"deeper.py": FILES["deep.py"], "deep.py": "from deeper import *\n"})
    edit(project / "deep.py", "*", "*")
    assert daemon() == set()
    edit(project / "deeper.py", '"prompt"', '"turns"')
    found = daemon()
    assert {path for path, _, _ in found} == {"steps.py", "classes.py"}
    assert daemon() == found


@pytest.mark.parametrize("in_daemon", [False, True], ids=["cache", "daemon"])
def test_an_edit_of_the_model_reaches_an_action_through_its_view(in_daemon, project, request):
    steps = """
        from models_views import ChatView
        from typedburr import action

        @action(reads=["prompt"], writes=[])
        def look(state: ChatView) -> ChatView:
            return state
    """
    write(project, {"models.py": FILES["models.py"], "steps.py": steps})
    assert main(["stubs", str(project / "models.py")]) == 0

    def with_cache():
        return mypy_runs.errors(mypy_runs.run(project, "--strict", "."))

    check = request.getfixturevalue("daemon") if in_daemon else with_cache
    assert check() == set()
    edit(project / "models.py", "prompt", "question")
    assert check() == {("steps.py", 5, "unknown-key")}


def test_a_warm_cache_follows_the_settings(project):
    write(project, FILES)
    edit(project / "steps.py", "reads=[]", 'reads=["reply"]')
    assert mypy_runs.errors(mypy_runs.run(project, "--strict", ".")) == set()
    settings = mypy_runs.SETTINGS + '[tool.typedburr]\nextend-select = ["unused-read"]\n'
    write(project, {"pyproject.toml": settings})
    found = mypy_runs.errors(mypy_runs.run(project, "--strict", "."))
    assert found == {("steps.py", 11, "unused-read")}


def test_the_daemon_honours_an_ignore_comment_while_it_is_needed(project, daemon):
    write(project, FILES)
    edit(project / "deep.py", '"prompt"', '"turns"')
    edit(project / "steps.py", "+ name)", "+ name)  # type: ignore[undeclared-read]")
    assert {path for path, _, _ in daemon()} == {"classes.py"}
    edit(project / "deep.py", '"turns"', '"reply"')
    assert {path for path, _, _ in daemon()} == {"classes.py"}
