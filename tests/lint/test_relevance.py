"""A module is analysed only if it can get hold of something of the API, by whatever way."""

import pytest

from support.markers import CASES, write
from typedburr.analysis.extraction import facts_of
from typedburr.analysis.reports.search import SearchPath
from typedburr.analysis.reports.workspace import Caching, Workspace
from typedburr_lint.files import python_files

AGENT = """
    from typedburr import ApplicationBuilder, Result, State

    def clip(text): return text[:80]
    def builder(): return ApplicationBuilder().with_actions(end=Result()).with_entrypoint("end")
    def make(): return builder().build()
    app = make()
"""


def is_relevant(folder, user, between="", package=""):
    """The same from a parse of each module, and from the cached reports on them."""
    files = {"bot/agent.py": AGENT, "bot/between.py": between, "bot/__init__.py": package}
    write(folder, {"pyproject.toml": "", "user.py": user, **files})
    verdicts = set()
    for _ in ("cold", "warm"):
        workspace = Workspace(Caching())
        verdicts.add(workspace.open(str(folder / "user.py")).is_relevant)
        for name in ("agent", "__init__"):
            workspace.report(workspace.open(str(folder / "bot" / f"{name}.py")))
    [verdict] = verdicts
    return verdict


@pytest.mark.parametrize(
    "user",
    [
        "from bot.agent import State",
        "from bot.agent import clip, app as chat",
        "from bot.agent import (  # the (first) one\n    make,\n)",
        "from bot.agent import *",
        "def f():\n    from bot.agent import make",
        "from bot import agent\nagent.app",
        "import bot.agent as a\n(a\n  .make())",
        "import bot.agent\nmine = bot.agent\nmine.app",
        "from importlib import import_module\nimport_module('bot.agent').app",
        "from bot.agent import \uff41pp",
    ],
)
def test_a_name_that_is_made_from_the_api_counts(user, tmp_path):
    assert is_relevant(tmp_path, user)


@pytest.mark.parametrize(
    "between",
    [
        "from .agent import make as it",
        "from . import agent as it",
        "from .agent import *\nit = make()",
        "from . import agent\ndef it(): return later()\ndef later(): return agent.make()",
        "import bot.agent as a\nclass it:\n    def go(self): return a.app",
        "def it():\n    import bot.agent as a\n    return a.app",
        "if TYPE_CHECKING:\n    from .agent import State\nclass it:\n    state: 'State[Chat]'",
        "try:\n    from .agent import app as it\nexcept ImportError:\n    it = None",
        "from .agent import make\n@make\ndef it(): ...",
        "from .agent import app\nit = []\nit.append(app)",
        "from .agent import app\nit = {}\nfor name in 'ab':\n    it[name] = app",
        "from .agent import make\nit = None\ndef start():\n    global a, it\n    it = make()",
        "from .agent import make\nwith make() as it: ...",
        "from .agent import make\nif it := make(): ...",
        "from . import agent\ndef __getattr__(name): return agent.app",
        "from user import back\nfrom .agent import app\nit = back(app)",
        "from .agent import app\nit = (",
    ],
)
def test_so_does_one_that_another_module_passes_on(between, tmp_path):
    assert is_relevant(tmp_path, "from bot.between import it", between)


def test_so_does_a_module_that_its_package_passes_on(tmp_path):
    assert is_relevant(tmp_path, "import bot\nbot.agent.app", package="from . import agent")


@pytest.mark.parametrize(
    ("user", "between"),
    [
        ("from bot.agent import clip\napp = State = clip", ""),
        ("from bot import agent\napp = agent.clip('')", ""),
        ("from bot.between import it", "from .agent import app, clip\nit = clip"),
        ("from bot.between import it", "from . import agent\ndef it(): return agent.clip('')"),
        ("from bot.between import *", "from user import *\nfrom .agent import clip"),
    ],
)
def test_the_other_names_of_the_same_module_do_not(user, between, tmp_path):
    assert not is_relevant(tmp_path, user, between)


def test_the_analysis_finds_nothing_in_a_case_that_is_left_out():
    workspace = Workspace()
    subjects = [workspace.open(str(path)) for path in python_files([CASES])]
    left_out = [facts_of(each.parsed()) for each in subjects if not each.is_relevant]
    assert left_out
    assert [each for each in left_out if each.subjects or each.calls or each.key_uses] == []


def test_the_packages_are_gone_through_once_for_all_folders_of_scripts(tmp_path, monkeypatch):
    scripts = {f"scripts/job{n}/run.py": "from bot.between import it" for n in range(5)}
    bot = {"bot/__init__.py": "", "bot/agent.py": AGENT}
    bot["bot/between.py"] = "from .agent import app as it"
    write(tmp_path, {"pyproject.toml": "", **bot, **scripts})
    asked, original, workspace = [], SearchPath.file_of, Workspace()
    monkeypatch.setattr(SearchPath, "file_of", lambda s, m: asked.append(m) or original(s, m))
    assert all(workspace.open(str(tmp_path / each)).is_relevant for each in scripts)
    assert asked.count("bot.agent") == 1


def test_a_scripts_neighbour_comes_before_the_projects_module_of_that_name(tmp_path):
    script = "from helpers import app"
    files = {"helpers.py": "app = 1", "a/helpers.py": AGENT, "a/run.py": script, "b/run.py": script}
    write(tmp_path, {"pyproject.toml": "", **files})
    workspace = Workspace()
    verdicts = [workspace.open(str(tmp_path / each / "run.py")).is_relevant for each in "bab"]
    assert verdicts == [False, True, False]
