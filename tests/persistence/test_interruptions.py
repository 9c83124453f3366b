"""A save that is cancelled or interrupted leaves the store where the application is."""

import asyncio
import random
import signal
import sqlite3
import threading
from contextlib import closing, suppress

import anyio
import pytest

from persistence.apps import builder, place
from typedburr import action
from typedburr.errors import StepLimitError
from typedburr.persistence import (
    AsyncSQLitePersister,
    InMemoryPersister,
    PostgresPersister,
    SQLitePersister,
)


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


@pytest.mark.parametrize("moment", ["claim", "commit"])
@pytest.mark.parametrize("done", [0, 1])
def test_a_step_that_is_cancelled_as_it_commits_is_not_left_completed(connection, done, moment):
    async def main():
        async with AsyncSQLitePersister(":memory:", connection=connection) as persister:
            app = await builder(persister).abuild()
            for _ in range(done):
                await app.astep()
            committed, released = threading.Event(), threading.Event()

            def pause_after_the_commit():
                connection.after_commit = lambda: (committed.set(), released.wait(30))

            inputs = {"who": "cancelled", "meanwhile": pause_after_the_commit}
            if moment == "claim":
                inputs.pop("meanwhile")()
            step = asyncio.create_task(app.astep(inputs))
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


def test_a_step_that_anyio_cancels_is_recorded_as_failed(store):
    @action(reads=[], writes=[])
    async def hang(state):
        scope.cancel()
        await asyncio.sleep(30)

    async def main():
        nonlocal scope
        app = await builder(store.persister, actions={"hang": hang}).abuild()
        with anyio.CancelScope() as scope:
            await app.astep()

    scope = None
    store.wait(main())
    assert [record.status for record in store.history(None, "a")] == ["failed"]


def test_a_step_that_is_interrupted_as_it_commits_is_not_left_completed(connection):
    def interrupt():
        raise KeyboardInterrupt

    persister = SQLitePersister(":memory:", connection=connection)
    app = builder(persister).build()
    app.step()
    with pytest.raises(KeyboardInterrupt):
        app.step({"meanwhile": lambda: setattr(connection, "after_commit", interrupt)})
    assert persister.load(None, "a")["state"] == app.state == {"count": 1, "log": ["me"]}


def test_an_interrupted_action_is_recorded_as_failed(connection):
    persister = SQLitePersister(":memory:", connection=connection)
    app = builder(persister).build()
    with pytest.raises(KeyboardInterrupt):
        app.step({"error": KeyboardInterrupt()})
    assert [record.status for record in persister.history(None, "a")] == ["failed"]


@pytest.mark.parametrize("cls", [InMemoryPersister, PostgresPersister])
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_application_goes_on_after_ctrl_c_at_any_moment(make, cls):
    store, rng = make(cls), random.Random(0)
    app = store.steps(builder(store.persister).build())
    rounds, span = (400, 0.001) if cls is InMemoryPersister else (60, 0.005)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(rounds):
            with suppress(KeyboardInterrupt, StepLimitError):  # a finalizer may swallow the signal
                signal.setitimer(signal.ITIMER_REAL, 0.0001 + span * rng.random())
                app.run(max_steps=100)
            signal.setitimer(signal.ITIMER_REAL, 0)
            app.step()
            assert place(builder(store.persister).build()) == place(app)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert len(app.state["log"]) == app.state["count"]
