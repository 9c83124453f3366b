"""A small project whose findings depend on other modules, and random edits of it.

In the files, ``«a¦b¦c»`` is a place with three spellings, of which the first is correct.
"""

import itertools
import os
import random
import re
import time
from textwrap import dedent

FILES = {
    "bot/__init__.py": "«¦from bot.helpers import text_of as text_of»\n",
    "bot/api.py": """
        «from typedburr import action as action¦from typing import Any; action: Any = None»
    """,
    "bot/models.py": """
        from pydantic import BaseModel, Field

        class Base(BaseModel):
            turns: «int = 0¦str = ""¦int = Field(ge=0)»

        class Chat(«Base¦BaseModel»):
            prompt: str = ""
            «reply¦replies»: str = ""
            plan: str | None = None
    """,
    "bot/constants.py": """
        KEY = "«prompt¦turns¦promt»"
        LAST = "«count¦cuont¦answer»"
        TEXT = "«reply¦turns»"
        NEEDS«: list[str] = ["plan"]¦: list[str] = []»
    """,
    "bot/deep.py": """
        from typing import Any
        «¦# a comment that moves the lines below\\n»
        def innermost(state: Any) -> str:
            «pass¦state["prompt"].append(1)¦state.update(turns=1)»
            return str(state["«prompt¦turns¦plan»"])
    """,
    "bot/other.py": """
        from typing import Any

        def innermost(state: Any) -> str:
            return str(state["«prompt¦reply»"])
    """,
    "bot/helpers.py": """
        from typing import Any
        from «bot.deep¦.other¦.deep» import «innermost¦*»

        def text_of(state: Any) -> str:
            «import bot.steps¦pass»
            return «innermost(state)¦""¦innermost(state) + str(state["reply"])»
    """,
    "bot/steps.py": """
        from bot import constants, helpers
        from bot.models import Chat
        from typedburr import State, action

        @action(reads=[constants.KEY], writes=["reply"«¦, "plan"»])
        def answer(state: State[Chat], «name¦title»: str = "") -> State[Chat]:
            text = helpers.text_of(state)«¦  # typedburr: ignore¦  # type: ignore[typedburr]»
            return state.update(reply=text«¦, plan=text»)

        @action(reads=[], writes=["turns"], requires=constants.NEEDS)
        def count(state: State[Chat]) -> State[Chat]:
            return state.update(turns=len(state["plan"]))
    """,
    "bot/indirect.py": """
        from typing import Any
        from bot.api import action
        from bot.helpers import text_of

        @action(reads=["«prompt¦reply»"], writes=[])
        def look(state: Any) -> Any:
            print(text_of(state))
            return state
    """,
    "bot/views.py": """
        from bot.constants import TEXT
        from bot.models import Chat
        from typedburr import State

        def show(state: State[Chat]) -> None:
            print(state[TEXT].upper(), state.get("turns") + 1)
    """,
    "bot/graph.py": """
        from bot.constants import LAST
        from bot.models import Chat
        from bot.steps import answer, count
        from typedburr import Application, ApplicationBuilder

        def make() -> Application[Chat]:
            builder = ApplicationBuilder().with_actions(answer, count)
            typed = builder.with_state(Chat(«plan="a"¦»)).with_transitions(("answer", LAST))
            return typed.with_entrypoint("«answer¦count»").build()
    """,
    "bot/service.py": """
        from typing import Any
        from bot import graph

        def chat() -> Any:
            return «graph.make()¦None»
    """,
    "web.py": """
        from bot.service import chat

        def post() -> None:
            chat().run(halt_after=["«count¦cont»"], inputs={"name": "x"})
    """,
    "main.py": """
        from bot.graph import make

        def main() -> None:
            make().run(halt_after=["«count¦answr»"], inputs={"name": "x"})
    """,
}
MOVABLE = ("bot/deep.py", "bot/other.py", "bot/constants.py")
"""These also vanish, come back, and turn into packages."""

_PLACE = re.compile("«(.*?)»")
_moments = itertools.count(int(time.time()) + 10, 2)


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    os.utime(path, (moment := next(_moments), moment))  # mypy compares whole seconds


def states(seed, count):
    """The project as ``{path: text}``, first correct and then after each of ``count`` edits."""
    rng = random.Random(seed)
    places = [(name, each) for name, text in FILES.items() for each in _PLACE.finditer(text)]
    spellings, paths = {}, {name: name for name in FILES}

    def text_of(name):
        text = _PLACE.sub(lambda m: spellings.get((name, m.start()), _ways(m)[0]), FILES[name])
        return dedent(text).replace("\\n", "\n")

    for _ in range(count + 1):
        yield {path: text_of(name) for name, path in paths.items() if path}
        if spellings and rng.random() < 0.2:  # mypy 1 rechecks whatever has errors anyway
            spellings, paths = {}, {name: name for name in FILES}
        elif rng.random() < 0.15:
            name = rng.choice(MOVABLE)
            ways = name, None, name.replace(".py", "/__init__.py")
            paths[name] = rng.choice([each for each in ways if each != paths[name]])
        else:
            for name, place in rng.sample(places, rng.randint(1, 2)):
                now = spellings.get((name, place.start()), _ways(place)[0])
                spellings[name, place.start()] = rng.choice([w for w in _ways(place) if w != now])


def _ways(place):
    return place[1].split("¦")


def bring_to(folder, files):
    """Touches only the files that differ."""
    for path in list(folder.rglob("*.py")):
        if path.relative_to(folder).as_posix() not in files:
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
    for name, text in files.items():
        if not (folder / name).exists() or (folder / name).read_text("utf-8") != text:
            save(folder / name, text)
