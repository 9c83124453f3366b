import shutil
from dataclasses import astuple
from pathlib import Path

import pytest

from persistence.apps import builder
from persistence.format_1 import FIRST, SECOND
from state.kit import picture
from typedburr.persistence import SQLitePersister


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
