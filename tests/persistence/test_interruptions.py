"""A save that is cancelled or interrupted leaves the store where the application is."""

import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from persistence.apps import builder, place
from typedburr.persistence import AsyncSQLitePersister, SQLitePersister


class Watched(sqlite3.Connection):
    """Calls a function once, after the next commit."""

    after_commit = None

    def execute(self, statement, *parameters):
        cursor = super().execute(statement, *parameters)
        if statement == "COMMIT" and (function := self.after_commit):
            self.after_commit = None
            function()
        return cursor


@pytest.fixture
def connection():
    with closing(sqlite3.connect(":memory:", factory=Watched, check_same_thread=False)) as made:
        yield made


def test_the_event_loop_runs_and_can_cancel_while_the_database_is_locked(tmp_path):
    async def main():
        async with AsyncSQLitePersister(tmp_path / "a.db") as persister:
            app = await builder(persister).abuild()
            await app.astep()
            with closing(sqlite3.connect(tmp_path / "a.db")) as other:
                other.execute("BEGIN IMMEDIATE")
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(app.astep({"who": "cancelled"}), 0.05)
            assert (await persister.load(None, "a"))["state"] == app.state
            assert (await app.astep())[2]["log"] == ["me", "me"]
            assert place(await builder(persister).abuild()) == place(app)

    asyncio.run(main())


@pytest.mark.parametrize("done", [0, 1])
def test_a_step_that_is_cancelled_as_it_commits_is_not_left_completed(connection, done):
    async def main():
        async with AsyncSQLitePersister(":memory:", connection=connection) as persister:
            app = await builder(persister).abuild()
            for _ in range(done):
                await app.astep()
            committed, released = threading.Event(), threading.Event()
            connection.after_commit = lambda: (committed.set(), released.wait(30))
            step = asyncio.create_task(app.astep({"who": "cancelled"}))
            await asyncio.to_thread(committed.wait, 30)
            for _ in range(3):  # as a web server does
                step.cancel()
                await asyncio.sleep(0)
            released.set()
            with pytest.raises(asyncio.CancelledError):
                await step
            assert len(await persister.history(None, "a")) == app.state["count"] == done
            await app.astep()
            assert place(await builder(persister).abuild()) == place(app)

    asyncio.run(main())


def test_a_step_that_is_interrupted_as_it_commits_is_not_left_completed(connection):
    def interrupt():
        raise KeyboardInterrupt

    persister = SQLitePersister(":memory:", connection=connection)
    app = builder(persister).build()
    app.step()
    connection.after_commit = interrupt
    with pytest.raises(KeyboardInterrupt):
        app.step()
    assert persister.load(None, "a")["state"] == app.state == {"count": 1, "log": ["me"]}


def test_an_interrupted_action_is_recorded_as_failed(connection):
    persister = SQLitePersister(":memory:", connection=connection)
    app = builder(persister).build()
    with pytest.raises(KeyboardInterrupt):
        app.step({"error": KeyboardInterrupt()})
    assert [record.status for record in persister.history(None, "a")] == ["failed"]
