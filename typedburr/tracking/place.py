"""Where a record is kept: a folder with a SQLite file, or a PostgreSQL database."""

import os
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from typedburr.errors import InputError
from typedburr.storage.database import Connection
from typedburr.storage.database.postgres import PostgresDatabase
from typedburr.storage.database.sqlite import SQLiteDatabase
from typedburr.storage.log import Extension, Log
from typedburr.tracking import schema, version_1

DEFAULT_STORAGE_DIR = "~/.typedburr"
FILE = "tracking.db"
StorageDir = str | os.PathLike[str]
_PATIENCE = 3.0
"""Seconds that a write waits: enough for other trackers, and little for a run to lose."""


@dataclass(frozen=True)
class Place:
    address: str = field(repr=False)
    """A folder's absolute path, or a URL, which may have a password."""
    folder: Path | None

    @classmethod
    def of(cls, storage_dir: StorageDir) -> "Place":
        if not isinstance(storage_dir, (str, os.PathLike)):
            raise InputError("storage_dir is not a path", key="storage_dir", remedy="pass a folder")
        text = os.fspath(storage_dir)
        if text.startswith(("postgresql://", "postgres://")):
            return cls(text, None)
        if re.match(r"[a-z][\w+]+:/", text):  # with one slash if it has been through Path()
            remedy = 'pass a folder, or a string such as "postgresql://user@host/database"'
            raise InputError("storage_dir is another kind of URL", key="storage_dir", remedy=remedy)
        folder = os.path.abspath(os.path.expanduser(text))
        return cls(folder, Path(folder))

    def __str__(self) -> str:
        """Without a password."""
        if self.folder is not None:
            return self.address
        return re.sub(r"(://[^:/@]*):.*@", r"\1@", self.address).partition("?")[0]

    def log(self, *, read_only: bool = False) -> Log:
        """Nothing is opened until it is used."""
        timeout = 10 * _PATIENCE if read_only else _PATIENCE
        if self.folder is None:
            database = PostgresDatabase(self.address, timeout, durable=False)
            return Log(database, "typedburr_tracking", Extension(schema.create, schema.create))
        file = SQLiteDatabase(self.folder / FILE, {"timeout": timeout}, False, read_only=read_only)
        set_up = partial(_set_up, self.folder)
        return Log(file, "tracking", Extension(set_up, set_up))

    def burrs_folder(self, project: str, app_id: str) -> str | None:
        """Where Burr's tracker has steps of this application: here, or in its default folder."""
        if self.folder is None or not all(map(_is_a_file_name, (project, app_id))):
            return None
        is_default = self == Place.of(DEFAULT_STORAGE_DIR)
        for folder in self.address, *([os.path.expanduser("~/.burr")] if is_default else []):
            log = os.path.join(folder, project, app_id, "log.jsonl")
            if os.path.isfile(log) and os.path.getsize(log):
                return folder
        return None


def _is_a_file_name(name: object) -> bool:
    return isinstance(name, str) and name != ".." and os.path.basename(name) == name


def _set_up(folder: Path, log: Log, connection: Connection) -> None:
    schema.create(log, connection)
    version_1.upgrade(folder, log, connection)
