"""Children and parents for the tests. They are here so that other processes can import them."""

import asyncio
import functools
import os
import threading
import time
import uuid
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from typedburr import (
    Action,
    ApplicationBuilder,
    GraphBuilder,
    State,
    action,
    default,
    expr,
    lmda,
    when,
)
from typedburr.actions.functions import FunctionAction
from typedburr.parallelism import MapStates, RunnableGraph
from typedburr.persistence import AsyncSQLitePersister

PATIENCE = 30


@dataclass(frozen=True)
class Diary:
    """A folder through which a test and its children talk, whatever process those are in."""

    folder: Path

    def note(self, event):
        (self.folder / f"{event}.{uuid.uuid4().hex}").touch()

    def events(self):
        return Counter(path.stem for path in self.folder.glob("*.*"))

    def wait_for(self, event):
        deadline = time.monotonic() + PATIENCE
        while event not in self.events():
            assert time.monotonic() < deadline, f"{event} never happened"
            time.sleep(0.005)

    def forget(self):
        for path in self.folder.glob("*.*"):
            path.unlink()

    def set_trap(self, event):
        (self.folder / f"trap {event}").touch()

    def pass_by(self, event):
        """Note the event, and fail once if a trap has been set for it."""
        self.note(event)
        if (trap := self.folder / f"trap {event}").exists():
            trap.unlink()
            raise ConnectionError(event)


@action(reads=["n"], writes=["out"])
def square(state):
    return state.update(out=state["n"] ** 2)


@action(reads=["n"], writes=["out"])
async def async_square(state):
    await asyncio.sleep(0)
    return square(state)


@action(reads=["n"], writes=["out"])
def scale(state, factor, offset=0):
    return {"unused": True}, state.update(out=state["n"] * factor + offset)


@action(reads=["n"], writes=["out"])
def noted(state, diary, client=None, factor=1):
    diary.pass_by(f"run {state['n']}")
    return state.update(out=state["n"] * factor)


@action(reads=["n"], writes=["out"])
def after_the_next(state, diary):
    """An even child ends only after the odd one behind it has."""
    if state["n"] % 2 == 0:
        diary.wait_for(f"end {state['n'] + 1}")
    diary.note(f"end {state['n']}")
    return state.update(out=state["n"])


@action(reads=["n"], writes=["out"])
def slow(state, diary):
    diary.pass_by(f"start {state['n']}")
    time.sleep(0.05)
    diary.note(f"end {state['n']}")
    return state.update(out=state["n"])


@action(reads=[], writes=["out"])
def identify(state, *, __context):
    return state.update(out=(__context.app_id, __context.partition_key))


@action(reads=[], writes=["out"])
def peek(state):
    return state.update(out=state["".join(["sec", "ret"])])


@action(reads=["n"], writes=["out"])
def meddle(state):
    getattr(state["n"], "".join(["app", "end"]))(0)
    return state.update(out=None)


@action(reads=[], writes=[])
def die(state):
    os._exit(1)


class Picky(Exception):
    """Pickle cannot make this again from its ``args``."""

    def __init__(self, code, *, hint):
        super().__init__(f"code {code}")
        self.hint = hint


class Unloadable:
    def __reduce__(self):
        return int, ("not a number",)


@action(reads=["n"], writes=["out"])
def misbehave(state):
    match state["n"]:
        case "picky":
            raise Picky(7, hint="retry")
        case "os":
            raise FileNotFoundError(2, "gone", "a.txt")
        case "exit":
            raise SystemExit(3)
        case "locked":
            raise Picky(7, hint=threading.Lock())
        case "lock":
            return state.update(out=threading.Lock())
    return state.update(out=Unloadable())


class Negate(Action):
    reads = ["n"]
    writes = ["out"]

    def run(self, state):
        return {"out": -state["n"]}

    def update(self, result, state):
        return state.update(**result)


@action(reads=["n"], writes=["n", "out"])
def halve(state):
    return state.update(n=state["n"] // 2).increment(out=1)


@action(reads=[], writes=[], tags=["end"])
def rest(state):
    return state


def is_small(state):
    return state["n"] < 2


def halvings(small=None):
    """Counts the halvings down to 1. It would go round for ever but for its halt."""
    more = expr("n >= 2") & ~when(n=1) & ~lmda(small or is_small, ["n"])
    builder = GraphBuilder().with_actions(halve, rest)
    builder.with_transitions(
        ("halve", "halve", more), ("halve", "rest", default), ("rest", "halve")
    )
    return RunnableGraph(builder.build(), "halve", ["@tag:end"])


@action(reads=["n"], writes=["draft"])
def draft(state, diary):
    diary.pass_by(f"draft {state['n']}")
    return state.update(draft=state["n"] * 10)


@action(reads=["n", "draft"], writes=["out"])
def polish(state, diary):
    diary.pass_by(f"polish {state['n']}")
    return state.update(out=state["draft"] + 1)


@action(reads=["n", "draft"], writes=["out"])
def hang_once(state, diary):
    if state["n"] == 1 and not (diary.folder / "pid").exists():
        (diary.folder / "pid").write_text(str(os.getpid()))
        diary.note("hanging")
        time.sleep(PATIENCE)
    return polish(state, diary)


def two_steps(second=polish):
    builder = GraphBuilder().with_actions(draft, polish=second)
    return RunnableGraph(builder.with_transitions(("draft", "polish")).build(), "draft", ["polish"])


class Note(BaseModel):
    text: Annotated[str, AfterValidator(lambda text: text + "!")]


class Typed(BaseModel):
    ns: list = []
    outs: list = []
    out: int = Field(default=0, ge=0)
    note: Note | None = None
    required: str


@action.pydantic(reads=[], writes=["out", "note"])
def in_the_model_style(state: Typed) -> Typed:
    state.out = "5"
    state.note = {"text": "hello"}
    return state


class Fan(MapStates):
    """Runs ``child`` with each of ``ns`` as its ``n``, and lists what they leave in ``out``."""

    reads = ["ns"]
    writes = ["outs"]

    def __init__(self, child, max_concurrency=None):
        self.child = child
        self.max_concurrency = max_concurrency

    def action(self, state, inputs):
        return self.child

    def states(self, state, context, inputs):
        for n in state["ns"]:
            yield State({"n": n})

    def reduce(self, state, states):
        return state.update(outs=[each["out"] for each in states])


class Inner(Fan):
    """A child that fans out in its turn."""

    reads = ["n"]
    writes = ["out"]

    def states(self, state, context, inputs):
        return [State({"n": state["n"] + step}) for step in range(3)]

    def reduce(self, state, states):
        return state.update(out=sum(each["out"] for each in states))


class Subclassed(AsyncSQLitePersister):
    """To typedburr, an async persister of a user's own."""


def parent(fan, ns=(), **values):
    builder = ApplicationBuilder().with_actions(fan=fan).with_entrypoint("fan")
    return builder.with_state(ns=list(ns), **values)


def outs(builder, **inputs):
    return builder.build().run(halt_after=["fan"], inputs=inputs)[2]["outs"]


async def aouts(builder, **inputs):
    app = await builder.abuild()
    return (await app.arun(halt_after=["fan"], inputs=inputs))[2]["outs"]


def with_async_actions(child):
    """The same graph, with an async twin in the place of each action in the mapping style."""

    def twin(given):
        if type(given) is not FunctionAction:
            return given

        @functools.wraps(given.fn)
        async def function(state, **inputs):
            return await asyncio.to_thread(given.fn, state, **inputs)

        return action(given.reads, given.writes, given.tags)(function).bind(**given.bound)

    runnable = RunnableGraph.create(child)
    builder = GraphBuilder().with_actions(**{a.name: twin(a) for a in runnable.graph.actions})
    edges = [(a.name, b.name, condition) for a, b, condition in runnable.graph.transitions]
    graph = builder.with_transitions(*edges).build()
    return RunnableGraph(graph, runnable.entrypoint, runnable.halt_after)


@dataclass
class Backend:
    """One way to run children, as the shared suite sees it."""

    name: str
    factory: object = None
    is_async: bool = False

    def adapted(self, fan):
        if self.name == "asyncio":
            fan.child = with_async_actions(fan.child)
        return fan

    def with_executor(self, builder):
        return builder.with_parallel_executor(self.factory) if self.factory else builder

    def parent(self, fan, ns=(), **values):
        return self.with_executor(parent(self.adapted(fan), ns, **values))

    def run(self, app, **inputs):
        if self.is_async:
            return asyncio.run(app.arun(halt_after=["fan"], inputs=inputs))[2]
        return app.run(halt_after=["fan"], inputs=inputs)[2]

    def outs(self, child, ns, **inputs):
        return self.run(self.parent(Fan(child), ns).build(), **inputs)["outs"]


def notes(error):
    return "\n".join(error.__notes__)
