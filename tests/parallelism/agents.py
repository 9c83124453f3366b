"""A researcher that streams a draft, asks for approval and publishes, for any process to import."""

import asyncio
import uuid

from pydantic import BaseModel, Field

from parallelism.kit import Fan, Inner
from typedburr import (
    ApplicationBuilder,
    GraphBuilder,
    State,
    action,
    expr,
    streaming_action,
    subgraph,
    when,
)
from typedburr.parallelism import RunnableGraph


class Verdict(BaseModel):
    stars: int = Field(ge=1, le=5)


@streaming_action(reads=["n"], writes=["draft"])
def write(state, diary, tone="plain"):
    """No two drafts are the same, as with a language model."""
    diary.pass_by(f"write {state['n']}")
    yield from (f"{state['n']}{letter}" for letter in "abc")
    yield {"tone": tone}, state.update(draft=f"{tone} {uuid.uuid4().hex}")


@streaming_action(reads=["n"], writes=["draft"])
async def write_async(state, diary, tone="plain"):
    for each in write(state, diary, tone):
        await asyncio.sleep(0)
        yield each


@action(reads=["draft"], writes=["approved"], waits=True)
def review(state, approved: bool, verdict: Verdict | None = None):
    return state.update(approved=approved)


@action(reads=["n", "draft"], writes=["out"])
def publish(state, diary):
    diary.pass_by(f"publish {state['n']}")
    return state.update(out=state["draft"])


@action(reads=["n"], writes=["out"])
def discard(state):
    return state.update(out="discarded")


def researcher(*, is_async=False, asks="n % 2 == 1", reviewer=review):
    """By default the odd ones ask."""
    builder = GraphBuilder().with_actions(
        publish, discard, review=reviewer, write=write_async if is_async else write
    )
    return builder.with_transitions(
        ("write", "review", expr(asks)),
        ("write", "publish"),
        ("review", "publish", when(approved=True)),
        ("review", "discard"),
    ).build()


def researchers(**options):
    return RunnableGraph(researcher(**options), "write", [])


def as_subgraph(graph, entrypoint="write", **options):
    return subgraph(graph, entrypoint, reads=["n"], writes=["out"], **options)


def around(inner, name="inner"):
    return as_subgraph(GraphBuilder().with_actions(**{name: inner}).build(), name)


class Team(Inner):
    """A child with the children ``n`` and ``n + 1``."""

    def states(self, state, context, inputs):
        return [State({"n": state["n"] + step}) for step in range(2)]

    def reduce(self, state, states):
        return state.update(out=[each["out"] for each in states])


class Desk:
    """An application around ``fan``. With a persister, each use is of a newly built one."""

    def __init__(self, backend, make_child, ns, persister=None, kind=Fan):
        self.backend, self.ns, self.persister = backend, list(ns), persister
        self.make = lambda: kind(make_child(is_async=backend.name == "asyncio"))
        self._app = None

    @property
    def app(self):
        if self._app is None or self.persister is not None:
            builder = ApplicationBuilder().with_actions(fan=self.make()).with_identifiers("desk")
            if self.persister is None:
                builder.with_entrypoint("fan").with_state(ns=self.ns)
            else:
                builder.with_state_persister(self.persister)
                builder.initialize_from(self.persister, True, {"ns": self.ns}, "fan")
            self._app = self.backend.with_executor(builder).build()
        return self._app

    def run(self, **inputs):
        app = self.app
        if self.backend.is_async:
            return asyncio.run(app.arun(inputs=inputs))
        return app.run(inputs=inputs)

    def events(self, into=None, **inputs):
        app, events = self.app, [] if into is None else into

        async def read():
            async for event in app.aevents(inputs=inputs):
                events.append(event)

        if self.backend.is_async:
            asyncio.run(read())
        else:
            events.extend(app.events(inputs=inputs))
        return events
