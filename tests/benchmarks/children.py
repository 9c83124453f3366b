"""Times a parallel action's children beside Apache Burr: ``python tests/benchmarks/children.py``.

Both run the same code, in alternating rounds, and the best round of each counts. A child does next
to nothing, so its time is overhead. The clock is the CPU time of all threads. Memory is the peak
that ``tracemalloc`` sees, in a run of its own, while ``reduce`` adds up the results as they come.
"""

import asyncio
import gc
import inspect
import logging
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import burr.core.parallelism

import typedburr.parallelism

ROUNDS = 21
PATIENCE = 4.0
"""Seconds of CPU time after which a library gets no further round of a case."""
LIBRARIES = typedburr, burr.core


def on_threads(lib: Any, count: int) -> tuple[Any, Callable[[Any], Any]]:
    @lib.action(reads=["n"], writes=["square"])
    def square(state: Any) -> Any:
        return state.update(square=state["n"] ** 2)

    def reduce(self: Any, state: Any, states: Any) -> Any:
        return state.update(total=sum(each["square"] for each in states))

    return application(lib, count, square, reduce), lambda app: app.run(halt_after=["fan"])


def on_the_loop(lib: Any, count: int) -> tuple[Any, Callable[[Any], Any]]:
    @lib.action(reads=["n"], writes=["square"])
    async def square(state: Any) -> Any:
        return state.update(square=state["n"] ** 2)

    async def reduce(self: Any, state: Any, states: Any) -> Any:
        total = 0
        async for each in states:
            total += each["square"]
        return state.update(total=total)

    app = application(lib, count, square, reduce)
    return app, lambda app: asyncio.run(app.arun(halt_after=["fan"]))


def application(lib: Any, count: int, child: Any, reduce: Any) -> Any:
    members = {
        "reads": ["count"],
        "writes": ["total"],
        "is_async": lambda self: inspect.iscoroutinefunction(reduce),
        "action": lambda self, state, inputs: child,
        "states": lambda self, state, *_: (state.update(n=n) for n in range(state["count"])),
        "reduce": reduce,
    }
    fan = type("Fan", (lib.parallelism.MapStates,), members)()
    builder = lib.ApplicationBuilder().with_actions(fan=fan).with_transitions()
    return builder.with_state(count=count).with_entrypoint("fan").build()


def seconds(case: Any, lib: Any, count: int) -> float:
    app, run = case(lib, count)
    gc.collect()
    start = time.process_time()
    run(app)
    taken = time.process_time() - start
    assert app.state["total"] == sum(n**2 for n in range(count))
    return taken


def time_row(title: str, case: Any, count: int) -> str:
    rounds: dict[Any, list[float]] = {lib: [] for lib in LIBRARIES}
    for _ in range(ROUNDS):
        for lib, taken in rounds.items():
            if sum(taken) < PATIENCE:
                taken.append(seconds(case, lib, count))
    ours, theirs = (1e6 * min(taken) / count for taken in rounds.values())
    return f"| {title}, {count:,} children | {ours:,.1f} | {theirs:,.1f} | {theirs / ours:.1f} |"


def peak(case: Any, lib: Any, count: int) -> str:
    app, run = case(lib, count)
    gc.collect()
    tracemalloc.start()
    run(app)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{most / 2**20:,.2f}"


def main() -> None:
    logging.disable()
    cases = {"Threads": on_threads, "asyncio": on_the_loop}
    print("| Time for each child | typedburr (µs) | Burr (µs) | Times as fast |\n|---|--:|--:|--:|")
    for title, case in cases.items():
        for count in (1_000, 10_000):
            print(time_row(title, case, count), flush=True)
    print("\n| Peak memory | typedburr (MiB) | Burr (MiB) |\n|---|--:|--:|")
    for title, case in cases.items():
        for count in (10_000, 100_000):
            theirs = peak(case, burr.core, count) if count < 100_000 else "not run"
            ours = peak(case, typedburr, count)
            print(f"| {title}, {count:,} children | {ours} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
