"""Graphs that are built from lists of names and tables of rows."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from typedburr import ApplicationBuilder, Migration, State, action, default, when


@action(reads=[], writes=["text"])
def load(state: State) -> State:
    return state.update(text="")


@action(reads=["text"], writes=[])
def show(state: State) -> State:
    print(state["text"])
    return state


def start():
    named = {each.__name__: each for each in (load, show)}
    return ApplicationBuilder().with_actions(**named).with_entrypoint(load.__name__)


class Edge(NamedTuple):
    source: str
    target: str
    condition: Any = default


@dataclass
class Stage:
    name: str
    step: Any
    after: str | None = None


def chains():
    right, wrong = ["load", "show"], ["load", "shwo"]
    start().with_transitions(*zip(right, right[1:])).build()
    start().with_transitions(*zip(wrong[:-1], wrong[1:])).build()  # E: unknown-action
    start().with_transitions(*pairwise(right)).build()
    start().with_transitions(*pairwise(wrong)).build()  # E: unknown-action


def named_tuples():
    right = [Edge("load", "show", when(text="")), Edge("load", target="load")]
    start().with_transitions(*[(e.source, e.target, e.condition) for e in right]).build()
    wrong = [Edge("load", "shwo")]
    start().with_transitions(*[(a, b, c) for a, b, c in wrong]).build()  # E: unknown-action


def dataclasses():
    stages = [Stage("first", load), Stage("second", show, after="first")]
    builder = ApplicationBuilder().with_actions(**{each.name: each.step for each in stages})
    builder.with_transitions(*[(each.after, each.name) for each in stages if each.after])
    app = builder.with_entrypoint(stages[0].name).build()
    app.run(halt_after=["second"])
    app.run(halt_after=["third"])  # E: unknown-action


def rename(stage):
    stage.name = "show"


def a_row_that_other_code_has_had():
    stage = Stage("unnamed", show)
    rename(stage)
    start().with_transitions(("load", stage.name)).build()


LOADED = Stage("unnamed", show)


def settings_that_another_module_may_load():
    start().with_transitions(("load", LOADED.name)).build()


def migrations(loaded: Migration):
    def linked():
        return start().with_transitions(("load", "show"))

    earlier = Migration(actions={"print": "display"})
    linked().with_migrations(earlier, Migration(actions={"display": "show"})).build()
    linked().with_migrations(earlier, loaded).build()
    linked().with_migrations(Migration(actions={"print": "shwo"})).build()  # E: unknown-action
