"""Storage grows with the changes, and loading with the state. Work is counted, not timed."""

import sqlite3
from contextlib import closing

import pytest
from pydantic import BaseModel

from persistence.apps import builder
from state.kit import Message, mapping_step, model_step, running
from typedburr.persistence import SQLitePersister

TEXT = "x" * 200


class Thread(BaseModel):
    messages: list[Message] = []
    title: str = ""


class Chat(BaseModel):
    count: int = 0
    history: list[Message] = []
    thread: Thread = Thread()
    notes: dict[str, str] = {}
    seen: set[str] = set()
    text: str = ""
    large: list[str] = [f"{number} {TEXT}" for number in range(100)]


def editing(source):
    keys = list(Chat.model_fields)
    return model_step(
        running(f"state.count += 1; text = f'{{state.count:200}}'; {source}"), [], keys
    )


def writing(key, make):
    return mapping_step(lambda state: state.update(**{key: make(state)}), [key], [key])


CHANGES = {
    "append": mapping_step(lambda s: s.append(history=Message(content=TEXT)), [], ["history"]),
    "longer list": writing("history", lambda s: [*s["history"], Message(content=TEXT)]),
    "longer copy": writing("large", lambda s: [*s.get_all()["large"], TEXT]),
    "rewritten as it was": writing("large", lambda s: list(s["large"])),
    "model-style append": editing(
        "list(state.history); state.history.append(Message(content=text))"
    ),
    "nested append": editing("state.thread.messages.append(Message(content=text))"),
    "new entry": editing("state.notes[str(state.count)] = text"),
    "new member": editing("state.seen.add(text)"),
    "longer text": editing("state.text += text"),
    "one item": editing("state.large[state.count % 100] = text"),
    "sliding window": editing("state.large = [*state.large[1:], text]"),
}


@pytest.fixture
def connection():
    with closing(sqlite3.connect(":memory:")) as made:
        yield made


def start(connection, step):
    persister = SQLitePersister(":memory:", connection=connection)
    return persister, builder(persister, actions={"go": step}, default_state=Chat()).build()


def stored_bytes(connection):
    return connection.execute("SELECT sum(length(data)) FROM burr_state_changes").fetchone()[0]


def work_of_loading(persister, connection):
    """How many instructions SQLite runs."""
    ticks = []
    connection.set_progress_handler(lambda: ticks.append(None), 1)
    persister.load(None, "a")
    connection.set_progress_handler(None, 1)
    return len(ticks)


@pytest.mark.parametrize("change", CHANGES)
def test_a_step_stores_about_as_much_as_it_changes(connection, change):
    persister, app = start(connection, CHANGES[change])
    app.step()
    before = stored_bytes(connection)
    for _ in range(150):
        app.step()
    assert (stored_bytes(connection) - before) / 150 < 6 * len(TEXT)
    assert persister.load(None, "a")["state"] == app.state


def test_resuming_does_not_store_the_state_again(connection):
    start(connection, CHANGES["append"])[1].step()
    before = stored_bytes(connection)
    start(connection, CHANGES["append"])[1].step()
    assert stored_bytes(connection) - before < 2 * len(TEXT)


@pytest.mark.parametrize("source", ["pass", "state.notes = {'a': 'x' * 600, 'b': text}"])
def test_loading_a_small_state_costs_the_same_after_a_long_history(connection, source):
    persister, app = start(connection, editing(source))
    costs = []
    for steps in (10, 500):
        for _ in range(steps):
            app.step()
        costs.append(work_of_loading(persister, connection))
    assert costs[1] < 1.5 * costs[0]


def test_pruning_and_deleting_free_the_rows(connection):
    persister, app = start(connection, writing("text", lambda s: str(s["__SEQUENCE_ID"]) + TEXT))
    app.step()
    first = stored_bytes(connection) - len('""')  # the text that it started with
    for _ in range(9):
        app.step()
    persister.prune(None, "a", 1)
    assert stored_bytes(connection) == first
    persister.delete(None, "a")
    assert stored_bytes(connection) is None
