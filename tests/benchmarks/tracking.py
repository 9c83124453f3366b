"""Times the tracker beside Apache Burr's: ``python tests/benchmarks/tracking.py [WORD ...]``.

Both run the same code, in alternating rounds, and the best round of each counts. A time is that of
a whole tracked step, by the wall clock. Neither
tracker waits for the disk at each step. Words select rows by their titles.
"""

import gc
import logging
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import burr.core
import burr.tracking

import typedburr
from typedburr.tracking import LocalTrackingClient

ROUNDS = 7
PATIENCE = 4.0
"""Seconds after which a library gets no further round of a case."""
TEXT = "A message of about the length that people write in a chat, or a little longer. " * 2


def count(state: Any) -> Any:
    return state.update(count=state["count"] + 1)


def chat(state: Any) -> Any:
    message = {"role": "user", "content": TEXT}
    return state.update(count=state["count"] + 1).append(history=message)


def build(lib: Any, folder: str, function: Any, steps: int, **keys: Any) -> Any:
    writes = ["count", "history"] if function is chat else ["count"]
    return (
        lib.ApplicationBuilder()
        .with_actions(work=lib.action(reads=writes, writes=writes)(function), end=lib.Result())
        .with_transitions(("work", "work", lib.when(count__lt=steps)), ("work", "end"))
        .with_state(count=0, **keys)
        .with_entrypoint("work")
        .with_tracker(project="benchmark", params={"storage_dir": folder})
        .build()
    )


def run(lib: Any, folder: str, steps: int, function: Any = count, **keys: Any) -> None:
    build(lib, folder, function, steps, **keys).run(halt_after=["end"])


def step(lib: Any, folder: str, steps: int, function: Any = count, **keys: Any) -> None:
    app = build(lib, folder, function, steps, **keys)
    for _ in range(steps):
        app.step()


def requests(lib: Any, folder: str, steps: int) -> None:
    for _ in range(steps // 5):
        run(lib, folder, 4, chat, history=[])


def resumed(lib: Any, folder: str, steps: int) -> None:
    """A chat that starts with 1,500 messages. Each step is taken by an application of its own."""
    history = [{"role": "user", "content": f"{TEXT}{number}"} for number in range(1500)]
    work = lib.action(reads=["count", "history"], writes=["count", "history"])(chat)
    tracker = (burr.tracking if lib is burr.core else typedburr.tracking).LocalTrackingClient
    for _ in range(steps):
        source = tracker("benchmark", storage_dir=folder)
        builder = (
            lib.ApplicationBuilder().with_actions(work=work).with_transitions(("work", "work"))
        )
        builder.with_identifiers(app_id="chat").with_tracker(source)
        builder.initialize_from(source, True, {"count": 0, "history": history}, "work")
        builder.build().step()


Case = Callable[[Any, str, int], None]
CASES: dict[str, tuple[Case, tuple[int, ...]]] = {
    "Chat": (partial(run, function=chat, history=[]), (200, 2_000)),
    "Chat, by `step()`": (partial(step, function=chat, history=[]), (200, 2_000)),
    "Counter beside 150 keys": (partial(run, **{f"key_{n}": n for n in range(150)}), (500, 5_000)),
    "Counter alone": (run, (500, 5_000)),
    "Counter alone, by `step()`": (step, (500, 5_000)),
    "A new application every 5 steps": (requests, (100, 1_000)),
    "A long chat, resumed for each step": (resumed, (10, 100)),
}


def measure(case: Case, lib: ModuleType, steps: int) -> tuple[float, int]:
    """The seconds taken, and the bytes that are left on disk."""
    with tempfile.TemporaryDirectory() as folder:
        gc.collect()
        start = time.perf_counter()
        case(lib, folder, steps)
        seconds = time.perf_counter() - start
        LocalTrackingClient("benchmark", folder).close()
        return seconds, sum(p.stat().st_size for p in Path(folder).rglob("*") if p.is_file())


def row(title: str, case: Case, steps: int) -> str:
    rounds: dict[ModuleType, list[tuple[float, int]]] = {typedburr: [], burr.core: []}
    for _ in range(ROUNDS):
        for lib, taken in rounds.items():
            if sum(seconds for seconds, _ in taken) < PATIENCE:
                taken.append(measure(case, lib, steps))
    (ours, our_size), (theirs, their_size) = map(min, rounds.values())
    times = f"{1e6 * ours / steps:,.0f} | {1e6 * theirs / steps:,.0f} | {theirs / ours:,.1f}"
    return f"| {title} | {steps:,} | {times} | {our_size / 1e3:,.0f} | {their_size / 1e3:,.0f} |"


def main(words: list[str]) -> None:
    logging.disable()
    print(
        "| Case | Steps | typedburr (µs) | Burr (µs) | Times as fast | typedburr (kB) | Burr (kB) |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for title, (case, sizes) in CASES.items():
        if not words or any(word in title for word in words):
            for steps in sizes:
                print(row(title, case, steps), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
