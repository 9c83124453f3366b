import pytest

from migrations.releases import JsonPersister, Releases
from typedburr.persistence import SQLitePersister


@pytest.fixture
def release():
    releases = Releases()
    yield releases
    releases.close()


@pytest.fixture
def sqlite(tmp_path):
    with SQLitePersister(tmp_path / "state.db") as persister:
        yield persister


class Wrapping(SQLitePersister):
    def save(self, *record, **kwargs):
        super().save(*record, **kwargs)

    def load(self, *place, **kwargs):
        return super().load(*place, **kwargs)


@pytest.fixture(params=["built in", "subclass", "own"])
def store(request, tmp_path):
    if request.param == "own":
        yield JsonPersister()
        return
    cls = SQLitePersister if request.param == "built in" else Wrapping
    with cls(tmp_path / "state.db") as persister:
        yield persister
