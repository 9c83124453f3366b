"""Stores that format version 1 wrote."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import psycopg
import pytest

from persistence import released
from persistence.apps import builder
from persistence.format_1 import FIRST, SECOND
from state.kit import picture
from typedburr.persistence import InMemoryPersister, PostgresPersister, SQLitePersister


@pytest.fixture
def file(tmp_path):
    return shutil.copy(Path(__file__).with_name("format_1.db"), tmp_path)


def test_a_database_of_version_1_loads_and_goes_on(file):
    with SQLitePersister(file) as persister:
        for number, values in enumerate([FIRST, SECOND, SECOND]):
            assert picture(persister.load("p", "a", number)["state"].get_all()) == picture(values)
        assert persister.load("p", "a")["status"] == "failed"
        assert [record.revised for record in persister.history(None, "b")] == [False, True]
        fork = builder(persister, "b", default_state={"draft": ""}).build()
        assert astuple(fork.parent_pointer) == ("a", "p", 2)
        assert fork.step()[2] == SECOND | {"count": 11, "log": ["a", "b", "me", "me"]}
        assert persister.load(None, "b", 4)["state"] == fork.state


@pytest.fixture(params=["released.db", "released.sql"])
def old(request, tmp_path):
    """A store that the release wrote."""
    source = Path(__file__).with_name(request.param)
    if source.suffix == ".db":
        persister = SQLitePersister(shutil.copy(source, tmp_path))
    else:
        persister = PostgresPersister(place := request.getfixturevalue("server").new_database())
        with psycopg.connect(place) as connection:
            connection.execute(source.read_text())
    with persister:
        yield persister


@pytest.fixture
def new():
    """One with the same applications, written today."""
    released.write(persister := InMemoryPersister())
    return persister


def steps(persister, app_id):
    return [
        (*astuple(record)[:4], dict(persister.load("p", app_id, record.sequence_id)["state"]))
        for record in persister.history("p", app_id)
    ]


def test_every_step_that_the_release_stored_loads_before_and_after_the_upgrade(old, new):
    app_ids = sorted(released.CHATS + released.FAMILIES)
    children = {each: steps(old, each) for each in set(old.list_app_ids("p")) - set(app_ids)}
    assert len(children) == 3 * 6
    for version in 1, 2:
        assert sorted(each.app_id for each in old.find()) == app_ids
        assert sorted(each.app_id for each in old.find(status="failed")) == ["failed", "half done"]
        for app_id in app_ids:
            assert steps(old, app_id) == steps(new, app_id)
        assert {app_id: steps(old, app_id) for app_id in children} == children
        assert old.backing_store.log.version == version
        old.initialize()
        old.cleanup()


def test_the_release_s_applications_go_on_like_today_s(old, new):
    resumers = dict.fromkeys(released.CHATS, released.chat)
    for app_id, resume in (resumers | dict.fromkeys(released.FAMILIES, released.family)).items():
        theirs, ours = resume(old, app_id), resume(new, app_id)
        assert theirs.parent_pointer == ours.parent_pointer
        assert theirs.step()[0].name == ours.step()[0].name
        old.cleanup()
        assert resume(old, app_id).state == ours.state
        assert steps(old, app_id) == steps(new, app_id)


def test_deleting_removes_the_children_that_the_release_stored(old):
    for app_id in released.FAMILIES:
        assert old.delete("p", app_id)
    assert sorted(old.list_app_ids("p")) == sorted(released.CHATS)


def test_workers_that_start_together_upgrade_a_store_once(old):
    def serve(app_id):
        with pickle.loads(pickle.dumps(old)) as persister:
            app = released.chat(persister, app_id)
            return app.state["turns"] + 1 == app.step()[2]["turns"]

    with ThreadPoolExecutor(5) as pool:
        assert all(pool.map(serve, released.CHATS))
