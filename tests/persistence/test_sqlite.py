"""SQLite as users have it set up."""

import asyncio
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import aiosqlite
import pytest

from persistence.apps import builder, place
from typedburr.errors import InputError, StorageError
from typedburr.persistence import AsyncSQLitePersister, SQLitePersister

READER = """
import json, os, sys
from typedburr import State
from typedburr.errors import StorageError
from typedburr.persistence import SQLitePersister

def look(path):
    persister = SQLitePersister(path)
    found = [each.app_id for each in persister.find(None)]
    return [[app_id, len(persister.history(None, app_id))] for app_id in found]

warm = SQLitePersister(":memory:")  # whatever is imported on the way may be root's to read
warm.save(None, "a", 0, "go", State({"k": [1]}), "completed"), warm.load(None, "a")
if os.geteuid() == 0:  # who may write anywhere
    os.setgid(65534), os.setuid(65534)
print(json.dumps(look(sys.argv[1])))
try:
    SQLitePersister(sys.argv[1]).save(None, "new", 0, "go", State(), "completed")
except StorageError as error:
    print(error)
"""


@pytest.mark.parametrize("files", ["closed", "version 1", "with its log", "with log and index"])
def test_a_store_in_a_read_only_folder_can_be_read(tmp_path, files):
    with SQLitePersister(tmp_path / "a.db") as persister, tempfile.TemporaryDirectory() as name:
        builder(persister, "b").build().run(halt_after=["tock"])
        folder = Path(name, "read only? #1")
        folder.mkdir()
        if files == "closed":
            persister.cleanup()
        for file in tmp_path.iterdir():
            if files != "with its log" or not file.name.endswith("-shm"):
                shutil.copy(file, folder)
        if files == "version 1":
            shutil.rmtree(folder), folder.mkdir()
            shutil.copy(Path(__file__).with_name("format_1.db"), folder / "a.db")
        for path in Path(name), folder, *folder.iterdir():
            path.chmod(0o555)
        before = {file: file.read_bytes() for file in folder.iterdir()}
        command = [sys.executable, "-c", READER, folder / "a.db"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.stderr == ""
        seen, refusal = done.stdout.splitlines()
        assert json.loads(seen) == [["b", 2]]
        assert "may be written to" in refusal
        assert {file: file.read_bytes() for file in folder.iterdir()} == before


SETTINGS = [
    {"row_factory": sqlite3.Row},
    {"row_factory": lambda cursor, row: dict(enumerate(row, 7))},
    {"text_factory": bytes},
    {"isolation_level": None},
]
if sys.version_info >= (3, 12):
    SETTINGS += [{"autocommit": True}, {"autocommit": False}]


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_connection_works_with_its_owner_s_settings_and_keeps_them(tmp_path, settings):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        for name, value in settings.items():
            setattr(connection, name, value)
        persister = SQLitePersister(tmp_path / "a.db", connection=connection)
        stale, app = builder(persister).build(), builder(persister).build()
        app.run(halt_after=["tock"])
        with pytest.raises(RuntimeError, match="did not resume"):
            stale.step()
        with SQLitePersister(tmp_path / "a.db") as other:
            assert place(builder(other).build()) == place(builder(persister).build()) == place(app)
        assert {name: getattr(connection, name) for name in settings} == settings


@pytest.mark.parametrize("autocommit", [True, False])
def test_autocommit_among_the_connect_kwargs_does_no_harm(tmp_path, autocommit):
    with SQLitePersister(tmp_path / "a.db", connect_kwargs={"autocommit": autocommit}) as persister:
        assert [builder(persister).build().step()[2]["count"] for _ in range(2)] == [1, 2]


def test_no_statement_needs_more_than_sqlite_3_34_or_numbers_its_parameters():
    from typedburr.storage.log import schema, sql

    text = repr([*vars(sql).values(), *vars(schema).values()]).upper()
    newer = "RETURNING ", "MATERIALIZED", "DROP COLUMN", " STRICT", "UNIXEPOCH", "->>", "?1"
    assert [word for word in newer if word in text] == []


def test_a_connection_that_is_bound_to_its_thread_is_named_under_an_async_call(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        persister = SQLitePersister(tmp_path / "a.db", connection=connection)
        with pytest.raises(StorageError, match="check_same_thread=False"):
            asyncio.run(builder(persister).abuild())


def test_a_connection_of_aiosqlite_is_refused_with_what_to_pass(tmp_path):
    async def main():
        async with aiosqlite.connect(tmp_path / "a.db") as connection:
            with pytest.raises(InputError, match=r"aiosqlite.*pass the path"):
                AsyncSQLitePersister(connection)
            with pytest.raises(InputError, match=r"aiosqlite.*pass the path"):
                AsyncSQLitePersister(tmp_path / "a.db", connection=connection)

    asyncio.run(main())


def test_a_persister_has_burr_s_attributes(tmp_path):
    persister = SQLitePersister(os.fspath(tmp_path / "a.db"), serde_kwargs={"k": 1})
    assert (persister.db_path, persister.serde_kwargs) == (str(tmp_path / "a.db"), {"k": 1})
    persister.copy().set_serde_kwargs({"k": 2})
    assert persister.serde_kwargs == {"k": 1}
