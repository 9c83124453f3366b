"""Times what a web server asks of a store: ``python tests/benchmarks/serving.py [WORD...]``.

A request builds the application, resumes a chat, takes a step and saves it. LangGraph's graph is
compiled once, and is timed both with a plain reducer and with its ``DeltaChannel``. SQLite has a
write-ahead log and ``synchronous=FULL`` for all; PostgreSQL is the tests' own server, on loopback
and without ``fsync``. The clock is the wall's, and the median request counts. A new connection is a
new persister too; for a chat that is new to the process, our cache is emptied as well. A cell has
our milliseconds, the best peer's, and their ratio.

The words ``requests``, ``claims`` and ``find`` select tables.
"""

import itertools
import logging
import operator
import statistics
import sys
import tempfile
import time
import tracemalloc
import warnings
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Annotated, TypedDict
from unittest.mock import patch

import burr.core
import burr.core.persistence
import psycopg2
from burr.integrations.persisters.b_psycopg2 import PostgreSQLPersister
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from storage import Message, chat, connect, counter, joined, message, seconds_of

import typedburr
from typedburr.errors import StepLimitError
from typedburr.persistence import PostgresPersister, SQLitePersister
from typedburr.storage.cache import shared_cache
from typedburr.storage.writer import Writer

sys.path.append(str(Path(__file__).parents[1]))
from support import postgres

SIZES, REQUESTS = (100, 1_500, 10_000), 15


class Plain(TypedDict):
    turns: int
    history: Annotated[list, operator.add]


class Deltas(TypedDict):
    turns: int
    history: Annotated[list, DeltaChannel(joined)]


def history(style, messages):
    make = dict if style == "mapping" else Message
    return [make(**message(turn)) for turn in range(messages)]


def run(app, steps):
    with suppress(StepLimitError):
        app.run(max_steps=steps)


def persister_at(place):
    return (SQLitePersister if place.endswith(".db") else PostgresPersister)(place)


def ours(place, style, messages):
    """Gives a way to open the store, and a way to serve a request from it."""
    with persister_at(place) as persister:  # step by step, as that is the longest chain to read
        run(chat(typedburr, persister, style), messages)
    return partial(persister_at, place), lambda persister: chat(typedburr, persister, style).step()


def burr_s(place, style, messages):
    def opened():
        if place.endswith(".db"):
            return burr.core.persistence.SQLitePersister(place, connection=connect(place))
        return PostgreSQLPersister(psycopg2.connect(place))

    with opened() as persister:
        persister.initialize()
        state = burr.core.State({"turns": messages, "history": history(style, messages)})
        persister.save("", "a", 0, "talk", state, "completed")
    return opened, lambda persister: chat(burr.core, persister, style, "").step()


def langgraph_s(schema, place, style, messages):
    make = dict if style == "mapping" else Message
    graph = StateGraph(schema)
    graph.add_node(
        "talk", lambda s: {"turns": s["turns"] + 1, "history": [make(**message(s["turns"]))]}
    )
    app = graph.add_edge(START, "talk").add_edge("talk", END).compile()

    @contextmanager
    def opened():
        if place.endswith(".db"):
            with closing(connect(place)) as connection:
                yield SqliteSaver(connection)
        else:
            with PostgresSaver.from_conn_string(place) as saver:
                yield saver

    def serve(saver, **first):
        app.checkpointer = saver
        state = app.invoke(first, {"configurable": {"thread_id": "a"}}, durability="sync")
        assert len(state["history"]) > messages

    with opened() as saver:
        saver.setup()
        serve(saver, turns=messages, history=history(style, messages))
    return opened, serve


LIBRARIES = {
    "typedburr": ours,
    "Burr": burr_s,
    "LangGraph": partial(langgraph_s, Plain),
    "LangGraph deltas": partial(langgraph_s, Deltas),
}


def on_a_new_connection(opened, serve):
    with opened() as store:
        serve(store)


def with_nothing_in_memory(serve):
    shared_cache().clear()
    serve()


def beside_the_best_peer(calls):
    rounds = [list(map(seconds_of, calls)) for _ in range(REQUESTS)]
    mine, *others = (1e3 * statistics.median(each) for each in zip(*rounds, strict=True))
    theirs, peer = min(zip(others, list(LIBRARIES)[1:], strict=True))
    return f"{mine:.1f} / {theirs:.1f} {peer}: **{theirs / mine:.1f}x**"


def requests(places):
    print(
        "| Store | Style | Messages | Same persister | New connection | Chat new to the process |"
    )
    print("|---|---|--:|---|---|---|")
    for database, style, messages in itertools.product(places, ("mapping", "model"), SIZES):
        servers = [set_up(places[database](), style, messages) for set_up in LIBRARIES.values()]
        with ExitStack() as stack:
            calls = [partial(serve, stack.enter_context(opened())) for opened, serve in servers]
            cells = [beside_the_best_peer(calls)]
        calls = [partial(on_a_new_connection, *each) for each in servers]
        cells.append(beside_the_best_peer(calls))
        calls[0] = partial(with_nothing_in_memory, calls[0])
        cells.append(beside_the_best_peer(calls))
        print(f"| {database} | {style} | {messages:,} | {' | '.join(cells)} |", flush=True)


def claims(places):
    """A call claims once, so the time that it spends on that is spread over its steps."""
    print("\n| A call of | µs a saved step | Its claim adds |\n|---|--:|--:|")
    spent, claim = [], Writer.claim

    def timed_claim(*arguments):
        start = time.perf_counter()
        incarnation = claim(*arguments)
        spent.append(time.perf_counter() - start)
        return incarnation

    for (database, place), steps in itertools.product(places.items(), (1, 3, 10, 100)):
        with persister_at(place()) as persister, patch.object(Writer, "claim", timed_claim):
            app = counter(persister, "a").build()
            spent.clear()
            call = partial(run, app, steps) if steps > 1 else app.step
            whole = statistics.median(seconds_of(call) for _ in range(10 + 300 // steps))
            claiming = statistics.median(spent)
            cells = f"{1e6 * whole / steps:,.0f} | {claiming / (whole - claiming):.0%}"
            print(f"| {database}, {steps} step{'s' * (steps > 1)} | {cells} |", flush=True)


FILL = """WITH RECURSIVE numbers (n) AS (
    SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1000000)
    INSERT INTO burr_state_apps
    (partition_key, app_id, forked_from, state_stamp, saved_at, status, next_action)
    SELECT '"user ' || (100000 + n / 10) || '"', '"' || n || '"', 'null', n, 1700000000000000 + n,
    CASE WHEN n / 50000 * 50000 = n THEN 'waiting' ELSE 'finished' END,
    CASE WHEN n / 50000 * 50000 = n THEN '"review"' ELSE 'null' END FROM numbers"""
SEARCHES = {
    "the 20 that wait": ({"status": "waiting"}, 20),
    "the 20 at one action": ({"next_action": "review"}, 20),
    "the 10 of one partition": ({"partition_key": "user 150001", "status": "finished"}, 10),
    "none that crashed": ({"status": "crashed"}, 0),
    "the first 100 of the old ones": ({"older_than": timedelta(days=1)}, 100),
    "the first 20,000 of all": ({}, 20_000),
}
"""The arguments, and how many applications there are, or are asked for."""


def find(places):
    print("\n| `find` among 1,000,000 applications | ms | Peak kB |\n|---|--:|--:|")
    for database, place in places.items():
        with persister_at(place()) as persister:
            persister.initialize()
            persister.backing_store.log.database.create(lambda each: each.execute(FILL))
            for title, (wanted, most) in SEARCHES.items():

                def search(persister=persister, wanted=wanted, most=most):
                    found = itertools.islice(persister.find(**wanted), max(most, 100))
                    assert sum(1 for _ in found) == most

                seconds = min(seconds_of(search) for _ in range(3))
                tracemalloc.start()
                search()
                peak = tracemalloc.get_traced_memory()[1] // 1000
                tracemalloc.stop()
                print(f"| {database}, {title} | {1e3 * seconds:.2f} | {peak} |", flush=True)


if __name__ == "__main__":
    logging.disable()
    warnings.filterwarnings("ignore")
    with tempfile.TemporaryDirectory() as folder, postgres.server() as server:
        files = (f"{folder}/{number}.db" for number in itertools.count())
        for table in requests, claims, find:
            if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
                table({"SQLite": partial(next, files), "PostgreSQL": server.new_database})
