"""A persister of the user's own, on a table like Burr's: it takes one row for each step."""

import json
import sqlite3
from contextlib import closing

import pytest

from persistence.apps import count
from typedburr import ApplicationBuilder, State, action
from typedburr.errors import RequestError
from typedburr.parallelism import map_reduce_action
from typedburr.persistence import BaseStatePersister
from typedburr.tracking import LocalTrackingClient


class Table(BaseStatePersister):
    def __init__(self, connection):
        self.connection = connection
        columns = "app_id, sequence_id CHECK (sequence_id >= 0), position, status, state"
        connection.execute(f"CREATE TABLE steps ({columns}, PRIMARY KEY (app_id, sequence_id))")

    def save(self, partition_key, app_id, sequence_id, position, state, status, **kwargs):
        row = app_id, sequence_id, position, status, json.dumps(state.serialize())
        self.connection.execute("INSERT INTO steps VALUES (?, ?, ?, ?, ?)", row)

    def load(self, partition_key, app_id, sequence_id=None, **kwargs):
        latest = "SELECT * FROM steps WHERE app_id = ? ORDER BY sequence_id DESC"
        for _, number, position, status, text in self.connection.execute(latest, [app_id]):
            state = State.deserialize(json.loads(text))
            return {"sequence_id": number, "position": position, "status": status, "state": state}

    def list_app_ids(self, partition_key, **kwargs):
        return []


@pytest.fixture
def own():
    with closing(sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)) as db:
        yield Table(db)


@action(reads=["count"], writes=["verdicts"], waits=True)
def review(state: State, verdict: str) -> State:
    return state.append(verdicts=verdict)


def gathered(state, states):
    return state.extend(verdicts=[each["verdicts"][-1] for each in states])


in_a_child = map_reduce_action(review, [State({"count": 0})], gathered, [], ["verdicts"])


def claim(persister, first="count", review=review):
    return (
        ApplicationBuilder()
        .with_actions(count=count, review=review)
        .with_transitions(("review", "count"), ("count", "review"))
        .with_identifiers(app_id="a")
        .initialize_from(persister, True, {"count": 0, "verdicts": []}, first)
        .with_state_persister(persister)
    )


@pytest.mark.parametrize("waiting", [review, in_a_child])
@pytest.mark.parametrize("first", ["count", "review"])
def test_it_keeps_requests_and_answers_and_refuses_a_second_answer(own, tmp_path, first, waiting):
    parts = claim(own, first, waiting)
    parts.with_tracker(tracker := LocalTrackingClient("p", storage_dir=tmp_path))
    for verdict in "yes", "no":
        parts.build().run()
        app, rival = parts.build(), claim(own, first, waiting).build()
        [request] = app.requests
        app.answer(request.id, {"verdict": verdict})
        for _ in range(2):
            with pytest.raises(sqlite3.IntegrityError):
                rival.answer(request.id, {"verdict": "too late"})
        with pytest.raises(RequestError):
            parts.build().answer(request.id, {"verdict": "too late"})
    assert parts.build().run()[2]["verdicts"] == ["yes", "no"]
    assert tracker.load(None, "a")["state"] == parts.build().state
    tracker.close()
