"""``typedburr graph``."""

import os
import subprocess
import sys

import pytest

from support.markers import write
from typedburr.cli import main

BOT = """\
from typedburr import ApplicationBuilder, GraphBuilder, action, when
print("starting up")

@action(reads=["n"], writes=["n"])
def größe(state):
    return state.increment(n=1)

parts = GraphBuilder().with_actions(größe).with_transitions(("größe", "größe", when(n=1)))
graph = parts.build()
unfinished = ApplicationBuilder().with_graph(graph)
builder = ApplicationBuilder().with_graph(graph).with_entrypoint("größe")
app = builder.build()

class Announce:
    def post_application_create(self, **kwargs):
        print("the builder was built")

builder.with_hooks(Announce())
broken = GraphBuilder().with_actions(größe).with_transitions(("größe", "nowhere"))

def make(app_id=None):
    return app

async def amake():
    return builder

class Bots:
    first = app

def nothing():
    pass

def fails():
    return 1 / 0

if __name__ == "__main__":
    raise SystemExit("the program ran")
"""
FILES = {
    "bot.py": BOT,
    "single.py": "from bot import app",
    "shop/__init__.py": "from .flows import app",
    "shop/steps.py": BOT,
    "shop/flows.py": "from .steps import app",
    "my scripts/sibling.py": BOT,
    "my scripts/json.py": "from sibling import app",
    "my scripts/1.draft-bot.py": "\ufeff" + BOT.replace("\n", "\r\n"),
    "needy.py": "import a_package_that_is_absent",
    "exits.py": "raise SystemExit(0)",
    "mistyped.py": "app = (",
}


@pytest.fixture
def graph(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, and gives its status, stdout and stderr."""
    monkeypatch.chdir(write(tmp_path, FILES))
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*arguments):
        try:
            status = main(["graph", *arguments])
        except SystemExit as refusal:
            status = refusal.code
        return status, *capsys.readouterr()

    yield run
    for name, module in list(sys.modules.items()):
        if module and str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize(
    "target",
    [
        *("bot:app", "bot:builder", "bot:make", "bot:amake", "bot:Bots.first", "bot.py:app"),
        *("single", "single.py", "shop:app", "shop.flows:app", "shop/flows.py:app"),
        *("shop/__init__.py:app", "my scripts/json.py:app", "my scripts/1.draft-bot.py:app"),
    ],
)
def test_it_prints_mermaid_and_nothing_of_the_modules_own(graph, target):
    status, out, err = graph(target)
    assert (status, err) == (0, "starting up\n")
    assert out.startswith("flowchart TD\n")
    assert all(part in out for part in ("größe", "writes: n", "n=1", "start(("))


@pytest.mark.parametrize("name", ["graph", "parts", "unfinished"])
def test_a_graph_without_an_entrypoint_is_drawn_without_a_start(graph, name):
    status, out, _ = graph(f"bot:{name}")
    assert (status, "größe" in out, "start((" in out) == (0, True, False)


def test_flags_turn_the_picture_and_leave_parts_out(graph):
    _, out, _ = graph("bot:app", "--direction", "LR", "--no-state", "--no-conditions")
    assert out.startswith("flowchart LR\n")
    assert "writes" not in out
    assert "n=1" not in out


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        (["-o", "out/bot.png"], b"\x89PNG"),
        (["--output", "bot.mmd"], b"flowchart"),
        (["-o", "bot.txt", "--format", "dot"], b"digraph"),
    ],
)
def test_it_writes_the_file_that_is_named(graph, tmp_path, flags, start):
    assert graph("bot:app", *flags)[:2] == (0, "")
    assert (tmp_path / flags[1]).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bott:app"], 'there is no module "bott"'),
        (["shop.nope:app"], 'there is no module "shop.nope"'),
        ([".bot:app"], 'there is no module ".bot"'),
        (["nope.py:app"], "there is no file nope.py"),
        ([":app"], "names no module"),
        (["bot"], 'say what to draw, as bot:NAME; it has ["parts", "graph"'),
        (["bot:ap"], 'bot has no "ap"; did you mean "app"?'),
        (["bot:größe"], "needs arguments"),
        (["bot:Bots"], "bot:Bots is a class; name an application"),
        (["bot:nothing"], "what bot:nothing returns is of type NoneType"),
        (["bot:broken"], '"nowhere"'),
        (["needy:app"], "No module named 'a_package_that_is_absent'"),
        (["exits:app"], "importing exits exited"),
        (["mistyped.py:app"], "SyntaxError"),
        (["bot:app", "-o", "bot.py"], "the suffix of bot.py names no format"),
        (["bot:app", "-o", "shop", "-f", "dot"], "'shop'"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(graph, arguments, message):
    status, out, err = graph(*arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_an_error_in_the_users_code_shows_their_frames_only(graph):
    err = graph("bot:fails")[2]
    assert "ZeroDivisionError" in err
    assert err.count('  File "') == err.count('bot.py", line') == 1


def test_an_image_without_the_extra_names_it(graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    status, _, err = graph("bot:app", "-f", "svg")
    assert (status, "typedburr[graphviz]" in err) == (2, True)


def test_a_terminal_gets_no_binary(graph, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "png is not text" in graph("bot:app", "-f", "png")[2]


@pytest.mark.parametrize(("format", "part"), [("dot", "größe".encode()), ("png", b"\x89PNG\r\n")])
def test_a_pipe_gets_exact_bytes_whatever_the_consoles_encoding(tmp_path, format, part):
    command = [sys.executable, "-P", "-m", "typedburr", "graph", "bot:app", "-f", format]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    folder = write(tmp_path, FILES)
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    assert part in done.stdout
