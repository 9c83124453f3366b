"""Persisters that are called on other threads than the application's."""

import asyncio
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from persistence.apps import afresh, builder, place
from persistence.test_wiring import Own
from typedburr.errors import ConflictError
from typedburr.persistence import BaseStatePersister, InMemoryPersister, SQLitePersister


class OnThread(BaseStatePersister):
    def __init__(self, inner):
        self.inner = inner

    def save(self, *arguments):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self.inner.save, *arguments).result()

    def load(self, *arguments):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(self.inner.load, *arguments).result()

    def list_app_ids(self, partition_key):
        return []


def test_a_wrapper_may_call_a_built_in_persister_on_another_thread():
    wrapper = OnThread(InMemoryPersister())
    app, stale = builder(wrapper).build(), builder(wrapper).build()
    app.step()
    late = builder(wrapper).build()
    app.update_state(app.state.update(note=1))
    for each in stale, late:
        with pytest.raises(ConflictError):
            each.step()
    assert place(builder(wrapper).build()) == place(app)
    wrapper.inner.delete(None, "a")
    with pytest.raises(ConflictError, match="deleted"):
        app.step()


def test_an_application_goes_on_after_a_wrapper_raised_though_it_had_saved():
    class Flaky(OnThread):
        def save(self, *arguments):
            super().save(*arguments)
            if arguments[4]["log"][-1] == "unheard":
                raise OSError

    wrapper = Flaky(InMemoryPersister())
    app = builder(wrapper).build()
    app.step()
    with pytest.raises(OSError):
        app.step({"who": "unheard"})
    assert app.step()[2]["log"] == ["me", "me"]
    assert place(builder(wrapper).build()) == place(app)


def test_a_method_that_is_replaced_on_one_persister_is_called():
    persister, saved = InMemoryPersister(), []
    app = builder(persister).build()
    app.step()
    persister.save = lambda *record: (
        saved.append(record[2]),
        type(persister).save(persister, *record),
    )
    app.step()
    del persister.save
    app.step()
    assert saved == [1]
    assert place(builder(persister).build()) == place(app)


def test_a_sync_persister_of_one_s_own_gets_one_thread_that_is_not_the_loop_s():
    threads = set()

    class Watched(Own):
        def save(self, *record):
            threads.add(threading.get_ident())
            super().save(*record)

    async def main(own):
        apps = [await builder(own, app_id).abuild() for app_id in "abc"]
        await asyncio.gather(*(app.arun(halt_after=["tock"]) for app in apps))
        assert [place(await builder(own, app.uid).abuild()) for app in apps] == [*map(place, apps)]

    asyncio.run(main(Watched()))
    assert len(threads - {threading.get_ident()}) == len(threads) == 1


def test_the_loop_runs_while_a_sync_built_in_persister_waits_for_its_database(tmp_path):
    async def main(persister):
        app = await builder(persister).abuild()
        await app.astep()
        with closing(sqlite3.connect(tmp_path / "a.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            asyncio.get_running_loop().call_later(0.05, other.rollback)
            assert (await app.astep())[2]["count"] == 2

    with SQLitePersister(tmp_path / "a.db", connect_kwargs={"timeout": 10}) as persister:
        asyncio.run(main(persister))


def test_a_thread_bound_connection_of_one_s_own_gets_a_note_with_the_remedy():
    class OnSQLite(Own):
        def save(self, *record):
            connection.execute("SELECT 1")

    with closing(sqlite3.connect(":memory:")) as connection:
        with pytest.raises(sqlite3.ProgrammingError) as caught:
            asyncio.run(afresh(OnSQLite()).build().astep())
    assert "check_same_thread=False" in "".join(caught.value.__notes__)


def test_importing_typedburr_loads_no_database_and_no_event_loop():
    program = "import sys, typedburr; print({'sqlite3', 'psycopg', 'asyncio'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
