"""Times saving beside Burr and LangGraph: ``python tests/benchmarks/storage.py``.

Each step of a chat adds a message of about 200 characters and counts it. Every library saves each
step to SQLite before it takes the next, with a write-ahead log and ``synchronous=FULL``. LangGraph
has its ``DeltaChannel``, set never to take a snapshot, which is its quickest and smallest. The
clock is the wall's, and the best round counts. Sizes are of the closed file.
"""

import gc
import logging
import sqlite3
import tempfile
import time
import warnings
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Annotated, TypedDict

import burr.core
import burr.core.persistence
import burr.integrations.pydantic
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

import typedburr
import typedburr.persistence

SIZES = {500: (5, 2), 5_000: (2, 1)}
"""The number of rounds, and Burr's, by the number of steps."""
PATIENCE = 8.0
"""Seconds after which a run is stopped. Its figures are then lower bounds."""


class Message(BaseModel):
    role: str
    content: str


class Chat(BaseModel):
    turns: int = 0
    history: list[Message] = []


def message(turn):
    return {"role": "user", "content": f"{turn} " + "word " * 40}


def connect(path):
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    return connection


@cache
def talking(lib, style):
    """The action, made once as a module would."""
    if style == "mapping":

        @lib.action(reads=["turns"], writes=["turns", "history"])
        def talk(state):
            return state.update(turns=state["turns"] + 1).append(history=message(state["turns"]))
    else:

        @lib.action.pydantic(reads=["turns", "history"], writes=["turns", "history"])
        def talk(state: Chat) -> Chat:
            state.history.append(Message(**message(state.turns)))
            state.turns += 1
            return state

    return talk


def chat(lib, persister, style, partition_key=None):
    builder = lib.ApplicationBuilder().with_transitions(("talk", "talk"))
    empty = {"turns": 0, "history": []}
    builder.with_identifiers("a", partition_key).initialize_from(persister, True, empty, "talk")
    if style == "model":
        typing = lib if lib is typedburr else burr.integrations.pydantic
        builder.with_typing(typing.PydanticTypingSystem(Chat))
    return builder.with_actions(talking(lib, style)).with_state_persister(persister).build()


def timed(app, steps):
    start = time.perf_counter()
    for done in range(1, steps + 1):
        app.step()
        if (seconds := time.perf_counter() - start) > PATIENCE:
            return seconds, done
    return seconds, steps


def ours(path, steps, style):
    with typedburr.persistence.SQLitePersister(path) as persister:
        return timed(chat(typedburr, persister, style), steps)


def burr_s(path, steps, style):
    with burr.core.persistence.SQLitePersister(path, connection=connect(path)) as persister:
        persister.initialize()
        return timed(chat(burr.core, persister, style), steps)


def joined(history, writes):
    return history + [item for write in writes for item in write]


class GraphState(TypedDict):
    turns: int
    history: Annotated[list, DeltaChannel(joined, snapshot_frequency=10**9)]


def langgraph_s(path, steps, style):
    make = dict if style == "mapping" else Message
    graph = StateGraph(GraphState)
    graph.add_node(
        "talk", lambda s: {"turns": s["turns"] + 1, "history": [make(**message(s["turns"]))]}
    )
    graph.add_edge(START, "talk")
    graph.add_conditional_edges("talk", lambda state: "talk" if state["turns"] < steps else END)
    with closing(connect(path)) as connection:
        saver = SqliteSaver(connection)
        saver.setup()
        app = graph.compile(checkpointer=saver)
        config = {"configurable": {"thread_id": "a"}, "recursion_limit": steps + 1}
        start = time.perf_counter()
        app.invoke({"turns": 0, "history": []}, config, durability="sync")
        return time.perf_counter() - start, steps


def bare_commits(path, steps, style):
    """The floor: one insert of the message in each transaction."""
    with closing(connect(path)) as connection:
        connection.execute("CREATE TABLE log (message)")
        start = time.perf_counter()
        for turn in range(steps):
            with connection:
                connection.execute("INSERT INTO log VALUES (?)", (message(turn)["content"],))
        return time.perf_counter() - start, steps


def measure(run, steps, style):
    """Microseconds a step, kilobytes, and whether the run was cut short."""
    gc.collect()
    with tempfile.TemporaryDirectory() as folder:
        seconds, done = run(str(Path(folder, "state.db")), steps, style)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
    return 1e6 * seconds / done, size / 1000, done < steps


def saving() -> None:
    print("| Chat | typedburr | Burr | LangGraph | A bare commit | Beside the best peer |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = []
    for steps, (rounds, _) in SIZES.items():
        for style in ("mapping", "model"):
            quick = (ours, langgraph_s, bare_commits)
            taken = [[measure(run, steps, style) for run in quick] for _ in range(rounds)]
            best = [min(results) for results in zip(*taken, strict=True)]
            rows.append((steps, style, best))
    for steps, style, best in rows:  # last, as its gigabytes slow the disk down for what follows
        best.insert(1, min(measure(burr_s, steps, style) for _ in range(SIZES[steps][1])))
        for column, unit in enumerate(("µs a step", "kB")):
            cells = [f"{'> ' if each[2] else ''}{each[column]:,.0f}" for each in best]
            ratio = min(each[column] for each in best[1:3]) / best[0][column]
            title = f"{steps:,} steps, {style} style, {unit}"
            print(f"| {title} | {' | '.join(cells)} | {ratio:.1f}x |", flush=True)


def counter(persister, app_id):
    @typedburr.action(reads=[], writes=["count"])
    def count(state):
        return state.increment(count=1)

    builder = (
        typedburr.ApplicationBuilder().with_actions(count).with_transitions(("count", "count"))
    )
    builder.initialize_from(persister, True, {"count": 0}, "count").with_state_persister(persister)
    return builder.with_identifiers(app_id=app_id)


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def resuming() -> None:
    print("\n| Resuming a small state | µs |\n|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        builds = {}
        for steps in (100, 100_000):
            path = Path(folder, f"{steps}.db")
            with closing(
                sqlite3.connect(path)
            ) as connection:  # filled without waiting for the disk
                connection.execute("PRAGMA synchronous = OFF")
                filling = typedburr.persistence.SQLitePersister(path, connection=connection)
                app = counter(filling, "a").build()
                for _ in range(steps):
                    app.step()
            builds[steps] = counter(typedburr.persistence.SQLitePersister(path), "a").build
        rounds = [list(map(seconds_of, builds.values())) for _ in range(200)]
        for steps, seconds in zip(builds, map(min, zip(*rounds, strict=True)), strict=True):
            print(f"| after {steps:,} steps | {1e6 * seconds:,.0f} |")


if __name__ == "__main__":
    logging.disable()
    warnings.filterwarnings("ignore", module="burr")
    saving()
    resuming()
