"""A loop that counts to a limit, in typedburr or in Burr: the same code runs on both."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

import burr.core
import burr.integrations.pydantic
from pydantic import BaseModel
from timing import OURS, Case, Work

import typedburr


class Message(BaseModel):
    role: str
    content: str


class Chat(BaseModel):
    count: int = 0
    history: list[Message] = []


def both(set_up: Callable[..., Work], **options: Any) -> Case:
    libraries = {OURS: typedburr, "Burr": burr.core}
    return {name: partial(set_up, lib, **options) for name, lib in libraries.items()}


def counter(lib: Any) -> Any:
    @lib.action(reads=["count"], writes=["count"])
    def count(state: Any) -> Any:
        return state.update(count=state["count"] + 1)

    return count


def by_run(app: Any) -> None:
    app.run(halt_after=["done"])


def by_arun(app: Any) -> None:
    asyncio.run(app.arun(halt_after=["done"]))


def starting_with(lib: Any, state: Any) -> Any:
    """A builder with ``state``, which is a model or else the keys beside the count."""
    builder = lib.ApplicationBuilder()
    if not isinstance(state, BaseModel):
        return builder.with_state(count=0, **state)
    home = typedburr if lib is typedburr else burr.integrations.pydantic
    return builder.with_typing(home.PydanticTypingSystem(type(state))).with_state(state)


def loop(
    lib: Any,
    steps: int,
    make: Callable[[Any], Any] = counter,
    drive: Callable[[Any], None] = by_run,
    state: Any = None,
    edges: Any = None,
    hook: Callable[[Any], Any] | None = None,
) -> Work:
    """Run the action that ``make`` gives until the count is ``steps``, and then ``done``."""
    edges = edges or [("count", "count", lib.when(count__lt=steps))]
    app = (
        starting_with(lib, state or {})
        .with_actions(count=make(lib), done=lib.Result("count"))
        .with_transitions(*edges, ("count", "done"))
        .with_entrypoint("count")
        .with_hooks(*[hook(lib)] if hook else [])
        .build()
    )

    def work() -> None:
        drive(app)
        assert app.state["count"] == steps

    return work, steps + 1
