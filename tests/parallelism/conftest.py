import multiprocessing
import os
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor

import pytest

from parallelism import ray_cluster
from parallelism.kit import Backend, Diary
from support import postgres
from typedburr.integrations.ray import RayExecutor
from typedburr.persistence import PostgresPersister, SQLitePersister

ON_RAY = ray_cluster.INSIDE in os.environ
REMOTE = ["ray"] if ON_RAY else ["fork", "spawn"]
LOCAL = [] if ON_RAY else ["threads", "threads-under-arun", "asyncio"]


@pytest.fixture(scope="session")
def cluster():
    with ray_cluster.started() as running:
        yield running


@pytest.fixture(scope="session")
def database_server():
    with postgres.server() as server:
        yield server


def backend_named(name, request):
    if name == "ray":
        request.getfixturevalue("cluster")
        yield Backend(name, RayExecutor)
    elif name in REMOTE:
        with ProcessPoolExecutor(2, multiprocessing.get_context(name)) as pool:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pool.submit(int).result()  # newer Pythons warn of a fork beside pytest's threads
            yield Backend(name, lambda: pool)
    else:
        yield Backend(name, is_async=name != "threads")


@pytest.fixture(scope="module", params=LOCAL + REMOTE)
def backend(request):
    yield from backend_named(request.param, request)


@pytest.fixture(scope="module", params=REMOTE)
def remote(request):
    yield from backend_named(request.param, request)


@pytest.fixture
def diary(tmp_path):
    (tmp_path / "diary").mkdir()
    return Diary(tmp_path / "diary")


@pytest.fixture
def persister(request, tmp_path):
    if ON_RAY:
        store = PostgresPersister(request.getfixturevalue("database_server").new_database())
    else:
        store = SQLitePersister(tmp_path / "state.db")
    with store:
        yield store


@pytest.fixture
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        if thread.name.startswith("typedburr-action"):  # it is idle, and has been told to end
            thread.join(5)
        is_a_persisters = thread.name.startswith("typedburr-") and "action" not in thread.name
        assert is_a_persisters or not thread.is_alive()
