"""Times typedburr beside Apache Burr: ``python tests/benchmarks/steps.py [WORD ...]``.

Both run the same code, in alternating rounds, and the best round of each counts. The clock is
CPU time, so that other work on the machine matters less. Logging is off, and Burr 0.43 has no
telemetry. Words select rows by their titles.
"""

import asyncio
import gc
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import burr.core
import burr.integrations.pydantic
from pydantic import BaseModel

import typedburr

ROUNDS = 9
STEPS = 2_000

Work = tuple[Callable[[], object], int]
"""What to time, and how many steps or builds it holds."""


class Message(BaseModel):
    role: str
    content: str


class Chat(BaseModel):
    count: int = 0
    history: list[Message] = []


def counter(lib: Any) -> Any:
    @lib.action(reads=["count"], writes=["count"])
    def count(state: Any) -> Any:
        return state.update(count=state["count"] + 1)

    return count


def class_counter(lib: Any) -> Any:
    def run(self: Any, state: Any) -> Any:
        return {"count": state["count"] + 1}

    def update(self: Any, result: Any, state: Any) -> Any:
        return state.update(**result)

    members = {"reads": ["count"], "writes": ["count"], "run": run, "update": update}
    return type("Count", (lib.Action,), members)()


def model_counter(lib: Any) -> Any:
    @lib.action.pydantic(reads=["count"], writes=["count"])
    def count(state: Chat) -> Chat:
        state.count += 1
        return state

    return count


def appender(lib: Any) -> Any:
    @lib.action(reads=["count"], writes=["count", "history"])
    def count(state: Any) -> Any:
        message = {"role": "user", "content": "Hello"}
        return state.update(count=state["count"] + 1).append(history=message)

    return count


def model_appender(lib: Any) -> Any:
    @lib.action.pydantic(reads=["count", "history"], writes=["count", "history"])
    def count(state: Chat) -> Chat:
        state.count += 1
        state.history.append(Message(role="user", content="Hello"))
        return state

    return count


def looping(
    lib: Any,
    step: Any,
    steps: int,
    state: Any = None,
    condition: Any = None,
    hooks: Any = (),
    **keys: Any,
) -> Any:
    """An application that runs ``step`` until the count is ``steps``, and then ``done``."""
    builder = lib.ApplicationBuilder().with_hooks(*hooks)
    if state is None:
        builder = builder.with_state(count=0, **keys)
    else:
        home = typedburr if lib is typedburr else burr.integrations.pydantic
        builder = builder.with_typing(home.PydanticTypingSystem(Chat)).with_state(state)
    return (
        builder.with_actions(count=step, done=lib.Result("count"))
        .with_transitions(
            ("count", "count", condition or lib.when(count__lt=steps)), ("count", "done")
        )
        .with_entrypoint("count")
        .build()
    )


def by_run(app: Any) -> None:
    app.run(halt_after=["done"])


def by_iterate(app: Any) -> None:
    for _ in app.iterate(halt_after=["done"]):
        pass


def by_step(app: Any) -> None:
    while app.step() is not None:
        pass


def by_arun(app: Any) -> None:
    asyncio.run(app.arun(halt_after=["done"]))


def loop(
    lib: Any,
    make: Callable[[Any], Any] = counter,
    drive: Callable[[Any], None] = by_run,
    steps: int = STEPS,
    **options: Any,
) -> Work:
    app = looping(lib, make(lib), steps, **options)

    def work() -> None:
        drive(app)
        assert app.state["count"] == steps

    return work, steps + 1


def with_expr(lib: Any) -> Work:
    return loop(lib, condition=lib.expr(f"count < {STEPS}"))


def append_to_models(lib: Any) -> Work:
    history = [Message(role="user", content="Hello") for _ in range(500)]
    return loop(lib, model_appender, steps=50, state=Chat(history=history))


def builds(lib: Any, size: int, times: int) -> Work:
    step = counter(lib)
    names = [f"step_{index}" for index in range(size)]

    def build() -> None:
        edges = []
        for source, target in zip(names, [*names[1:], names[0]], strict=True):
            edges += [(source, source, lib.when(count__lt=3)), (source, target, lib.default)]
        builder = lib.ApplicationBuilder().with_actions(**dict.fromkeys(names, step))
        builder.with_transitions(*edges).with_state(count=0).with_entrypoint(names[0]).build()

    def work() -> None:
        for _ in range(times):
            build()

    build()  # the first build reads the action's source
    return work, times


CASES: dict[str, Callable[[Any], Work]] = {
    "Counter loop, `run()`": loop,
    "Counter loop, `iterate()`": partial(loop, drive=by_iterate),
    "Counter loop, `step()`": partial(loop, drive=by_step),
    "Counter loop, `arun()`": partial(loop, drive=by_arun),
    "Counter loop with `expr`": with_expr,
    "Class-based action": partial(loop, make=class_counter),
    "Typed state, mapping style": partial(loop, state=Chat()),
    "Typed state, model style": partial(loop, make=model_counter, state=Chat()),
    "150 other keys": partial(loop, steps=500, **{f"key_{n}": n for n in range(150)}),
    "Append, history growing to 1,000": partial(loop, make=appender, steps=1_000, history=[]),
    "Append, history growing to 10,000": partial(loop, make=appender, steps=10_000, history=[]),
    "Model-style append to 500 models": append_to_models,
    "Build again, 2 actions": partial(builds, size=2, times=200),
    "Build again, 100 actions": partial(builds, size=100, times=10),
}
IMPORT = "`import` in a fresh process"
PATIENCE = 5.0
"""Seconds of CPU time after which a library gets no further round of a case."""


def time_case(case: Callable[[Any], Work], lib: ModuleType) -> tuple[float, int]:
    work, count = case(lib)
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start, count


def time_import(cache: str, lib: ModuleType) -> tuple[float, int]:
    """Both get cached bytecode, as after an install. The interpreter's own start is included."""
    env = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-c", f"import {lib.__name__}"], check=True, env=env)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start, 1


def row(title: str, measure: Callable[[ModuleType], tuple[float, int]]) -> str:
    rounds: dict[ModuleType, list[tuple[float, int]]] = {typedburr: [], burr.core: []}
    for _ in range(ROUNDS):
        for lib, taken in rounds.items():
            if sum(seconds for seconds, _ in taken) < PATIENCE:
                taken.append(measure(lib))
    ours, theirs = (min(1e6 * s / count for s, count in taken) for taken in rounds.values())
    return f"| {title} | {ours:,.2f} | {theirs:,.2f} | {theirs / ours:,.1f} |"


def main(words: list[str]) -> None:
    logging.disable()
    print("| Case | typedburr (µs) | Burr (µs) | Times as fast |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as cache:
        measures = {title: partial(time_case, case) for title, case in CASES.items()}
        measures[IMPORT] = partial(time_import, cache)
        for title, measure in measures.items():
            if not words or any(word in title for word in words):
                print(row(title, measure), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
