"""Crashes, races, full disks and damaged files."""

import os
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from persistence.apps import builder, place
from typedburr.errors import SerializationError, StorageError
from typedburr.persistence import InMemoryPersister, PostgresPersister, SQLitePersister


def play(scenario, where, table="state"):
    done = subprocess.run(
        [sys.executable, "-m", "persistence.processes", scenario, where, table],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture(params=["sqlite", "postgres"])
def where(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "a.db"
    return request.getfixturevalue("server").conninfo()


@pytest.fixture
def file(tmp_path):
    """A closed database of 40 steps."""
    with SQLitePersister(tmp_path / "a.db") as persister:
        app = builder(persister).build()
        for number in range(40):
            app.step({"who": f"message {number} " * 20})
    return tmp_path / "a.db"


def alter(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def assert_refused_and_untouched(path, message):
    before = path.read_bytes()
    with SQLitePersister(path) as persister, pytest.raises(StorageError, match=message):
        builder(persister).build()
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == [path.name]


def test_no_reported_step_is_lost_in_100_kills(tmp_path):
    play("kill", tmp_path / "a.db")


def test_no_reported_step_is_lost_in_30_kills_on_postgres(server, table):
    play("kill", server.conninfo(), table)


def test_eight_racing_processes_leave_one_unbroken_history(where, table):
    play("race", where, table)


def test_a_forked_child_and_its_parent_have_connections_of_their_own(where, table):
    play("outlive", where, table)


@pytest.mark.parametrize("cls", [InMemoryPersister, SQLitePersister, PostgresPersister])
def test_a_hundred_applications_on_threads_share_a_persister(make, cls):
    store = make(cls)
    ids = [f"app {number}" for number in range(100)]

    def run(app_id):
        return store.steps(builder(store.persister, app_id).build(), 3, who=app_id)

    with ThreadPoolExecutor(100) as pool:
        list(pool.map(run, ids))
    assert [store.load(None, each)["state"]["log"] for each in ids] == [[each] * 3 for each in ids]


def test_a_file_that_may_not_grow_stops_the_application_where_it_is_stored(tmp_path):
    play("fill", tmp_path / "a.db")


def test_a_full_disk_is_named_and_the_step_can_run_again(file):
    with closing(sqlite3.connect(file)) as connection:
        persister = SQLitePersister(file, connection=connection)
        app = builder(persister).build()
        connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StorageError, match="free some space"):
            app.step({"who": "x" * 50_000})
        assert app.state == builder(persister).build().state
        connection.execute("PRAGMA max_page_count = 1000")
        app.step({"who": "x" * 50_000})
        assert place(builder(persister).build()) == place(app)


@pytest.mark.parametrize("size", [1, 100, 4096, 3 * 4096, -4096, -512, -1])
def test_a_truncated_file_is_refused(file, size):
    file.write_bytes(file.read_bytes()[:size])
    assert_refused_and_untouched(file, "damaged")


@pytest.mark.parametrize("size", [30, 4096])
def test_a_file_of_another_kind_is_refused(file, size):
    file.write_bytes(b"x" * size)
    assert_refused_and_untouched(file, "damaged")


def test_a_newer_format_is_refused(file):
    alter(file, "UPDATE burr_state SET typedburr_format = 3")
    assert_refused_and_untouched(file, "newer format version 3")


def test_a_table_of_burr_s_is_not_taken_for_an_empty_store(tmp_path):
    alter(tmp_path / "a.db", "CREATE TABLE burr_state (app_id TEXT)")
    assert_refused_and_untouched(tmp_path / "a.db", "another table_name")


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM burr_state_changes WHERE key = '\"log\"' AND revision = 7",
        "DELETE FROM burr_state_changes WHERE key = '\"log\"' AND revision = 0",
        "UPDATE burr_state_changes SET data = CAST('41' AS BLOB) WHERE key = '\"count\"'",
        "UPDATE burr_state_changes SET data = 5",
        "UPDATE burr_state_records SET details = '[1]'",
        "UPDATE burr_state_apps SET forked_from = '7'",
        "DELETE FROM burr_state_records",
        "DELETE FROM burr_state",
    ],
)
def test_altered_rows_are_noticed(file, damage):
    alter(file, damage)
    assert_refused_and_untouched(file, "damaged")


def test_a_changed_byte_never_gives_a_wrong_value(file):
    intact, rng = file.read_bytes(), random.Random(0)
    with SQLitePersister(file) as persister:
        states = [persister.load(None, "a", number)["state"] for number in range(40)]
    refused = 0
    for _ in range(150):
        data = bytearray(intact)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        file.write_bytes(data)
        with SQLitePersister(file) as persister:
            try:
                loaded = persister.load(None, "a")
            except (StorageError, SerializationError):
                refused += 1
            else:
                assert loaded is None or loaded["state"] == states[loaded["sequence_id"]]
    assert refused > 10


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(StorageError, match="folder"):
        builder(SQLitePersister(tmp_path / "absent" / "a.db")).build()


def test_a_new_file_is_private(file):
    assert file.stat().st_mode & 0o077 == 0


def test_a_database_that_stays_locked_fails_the_step(file):
    with SQLitePersister(file, connect_kwargs={"timeout": 0.05}) as persister:
        app = builder(persister).build()
        with closing(sqlite3.connect(file)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(StorageError, match="locked"):
                app.step()
        assert app.step()[2]["count"] == 41
