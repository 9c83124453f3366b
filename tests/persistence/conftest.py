import asyncio
import inspect

import pytest

from support import postgres
from typedburr.persistence import (
    AsyncInMemoryPersister,
    AsyncPostgresPersister,
    AsyncSQLitePersister,
    InMemoryPersister,
    PostgresPersister,
    SQLitePersister,
)


class Harness:
    """Drives a sync or an async persister, and applications on it, by the same sync calls."""

    def __init__(self, persister, runner):
        self.persister = persister
        self._runner = runner

    def __getattr__(self, name):
        return lambda *args, **kwargs: self.wait(getattr(self.persister, name)(*args, **kwargs))

    def wait(self, outcome):
        return self._runner.run(outcome) if inspect.iscoroutine(outcome) else outcome

    def _call(self, target, name, *args, **kwargs):
        name = f"a{name}" if self.persister.is_async() else name
        return self.wait(getattr(target, name)(*args, **kwargs))

    def build(self, builder):
        return self._call(builder, "build")

    def steps(self, app, count=1, **inputs):
        for _ in range(count):
            self._call(app, "step", inputs=inputs or None)
        return app

    def update(self, app, state):
        self._call(app, "update_state", state)

    def numbers(self, app_id="a", partition_key=None):
        return [record.sequence_id for record in self.history(partition_key, app_id)]


@pytest.fixture(scope="session")
def server():
    with postgres.server() as running:
        yield running


@pytest.fixture
def table(request):
    return f"t{abs(hash(request.node.nodeid))}"


@pytest.fixture
def make(request, tmp_path, table):
    """Makes persisters of a class, all on one store unless that is in memory."""
    made = []

    def make(cls, **options):
        options.setdefault("table_name", table)
        if issubclass(cls, (PostgresPersister, AsyncPostgresPersister)):
            persister = cls(request.getfixturevalue("server").conninfo(), **options)
        elif issubclass(cls, (SQLitePersister, AsyncSQLitePersister)):
            persister = cls(tmp_path / "the state.db", **options)
        else:
            persister = cls()
        made.append(Harness(persister, runner))
        return made[-1]

    with asyncio.Runner() as runner:
        yield make
        for harness in made:
            harness.cleanup()


SYNC = [InMemoryPersister, SQLitePersister, PostgresPersister]
ASYNC = [AsyncInMemoryPersister, AsyncSQLitePersister, AsyncPostgresPersister]


@pytest.fixture(params=SYNC + ASYNC)
def store(request, make):
    return make(request.param)


@pytest.fixture(params=[SQLitePersister, PostgresPersister])
def durable(request, make):
    return make(request.param)
