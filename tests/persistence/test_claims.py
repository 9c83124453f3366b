"""A step is claimed before it runs, so two workers never run it at once."""

import gc
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from persistence.apps import afresh, builder, place
from typedburr import streaming_action
from typedburr.errors import ConflictError, InputError, StepLimitError, StorageError
from typedburr.lifecycle import PostRunStepHook
from typedburr.persistence import InMemoryPersister, PostgresPersister, SQLitePersister
from typedburr.storage.log import claims

WORKER = """
import sys
from persistence.apps import builder
from typedburr import persistence
from typedburr.storage.log import workers

cls, where, table, lease, machine = sys.argv[1:]
if machine:
    workers._machine = lambda: machine
app = builder(getattr(persistence, cls)(where, table, lease=float(lease))).build()
app.step({"who": "other", "meanwhile": lambda: (print("running", flush=True), input())})
"""


def statuses(persister):
    return [each.status for each in persister.find()]


def eventually(test):
    deadline = time.monotonic() + 20
    while not test():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def worker(request, durable):
    """Starts another process, which is in the middle of a step until it is sent a line."""
    persister = durable.persister
    is_file = isinstance(persister, SQLitePersister)
    where = persister.db_path if is_file else request.getfixturevalue("server").conninfo()

    @contextmanager
    def worker(lease=30.0, machine=""):
        arguments = type(persister).__name__, where, persister.table_name, str(lease), machine
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-c", WORKER, *arguments]
        with subprocess.Popen(
            command, cwd=Path(__file__).parents[1], text=True, **pipes
        ) as process:
            try:
                assert process.stdout.readline() == "running\n", process.stderr.read()
                yield process
            finally:
                process.kill()

    return worker


def assert_refused(persister):
    ran = []
    with pytest.raises(ConflictError, match="another worker"):
        builder(persister).build().step({"meanwhile": lambda: ran.append(True)})
    assert not ran


@pytest.mark.parametrize("done", [0, 1])
def test_a_second_worker_runs_nothing_and_changes_nothing(durable, done):
    first = durable.steps(builder(durable.persister).build(), done)
    second = builder(durable.persister).build()

    def meanwhile():
        assert statuses(durable.persister) == ["running"]
        assert_refused(durable.persister)
        with pytest.raises(ConflictError, match="another worker"):
            second.update_state(second.state.update(note=1))

    first.step({"meanwhile": meanwhile})
    assert durable.numbers() == list(range(done + 1))
    assert statuses(durable.persister) == ["halted"]


def test_a_stale_copy_runs_nothing(store):
    stale, ran = store.build(builder(store.persister)), []
    store.steps(store.build(builder(store.persister)))
    with pytest.raises(ConflictError):
        store.steps(stale, meanwhile=lambda: ran.append(True))
    assert not ran


def test_a_run_keeps_its_claim_between_steps_and_gives_it_up_at_its_end():
    class Watcher(PostRunStepHook):
        def post_run_step(self, **_):
            seen.extend(statuses(persister))

    persister, seen = InMemoryPersister(), []
    with pytest.raises(StepLimitError):
        builder(persister).with_hooks(Watcher()).build().run(max_steps=3)
    assert (seen[:2], statuses(persister)) == (["running"] * 2, ["halted"])


def test_the_claim_of_an_application_that_is_dropped_in_a_stream_is_given_up():
    @streaming_action(reads=[], writes=[])
    def talk(state):
        yield "word"
        yield {}, state

    persister = InMemoryPersister()
    stream = builder(persister, actions={"tick": talk}).build().stream_result(["tick"])[1]
    next(stream)
    assert_refused(persister)
    del stream
    gc.collect()
    assert builder(persister).build().step()[2]["count"] == 1


def test_a_claim_that_an_outage_kept_is_given_up_when_the_database_is_back(tmp_path):
    path = tmp_path / "state.db"
    with SQLitePersister(path, connect_kwargs={"timeout": 0.05}, lease=0.3) as persister:
        app = builder(persister).build()
        app.step()
        with closing(sqlite3.connect(path)) as other:
            with pytest.raises(StorageError):
                app.step({"meanwhile": lambda: other.execute("BEGIN IMMEDIATE")})
            time.sleep(0.3)  # for some attempts in the background to fail too
            holders = "SELECT holder FROM burr_state_apps WHERE holder != ''"
            assert other.execute(holders).fetchall()
            other.rollback()
            eventually(lambda: not other.execute(holders).fetchall())
        assert builder(persister).build().step()[2]["count"] == 2


def test_a_ctrl_c_as_the_renewing_thread_starts_is_not_lost(monkeypatch):
    def start(thread):
        """As ``Thread.start`` fails when it is interrupted at the edge of its wait."""
        with (lock := threading.Lock()):
            lock.release()
            raise KeyboardInterrupt

    app = builder(InMemoryPersister()).build()
    monkeypatch.setattr(claims, "_renewer", claims._Renewer())
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", start)
        with pytest.raises(KeyboardInterrupt):
            app.step()
    assert app.step()[2]["count"] == 1


def test_a_dead_worker_s_claim_is_taken_over_at_once_on_its_machine(durable, worker):
    with worker() as process:
        assert_refused(durable.persister)
        process.kill()  # and it stays a zombie
        eventually(lambda: statuses(durable.persister) == ["crashed"])
        [found] = durable.find(status="crashed")
        assert (found.next_action, found.sequence_id) == ("tick", None)
        assert durable.history(None, "a") == []
        app = builder(durable.persister, default_state={"count": 50}).build()
        assert app.step()[2] == {"count": 1, "log": ["me"]}


def test_on_another_machine_a_claim_lasts_while_it_is_renewed_and_for_a_lease_more(durable, worker):
    with worker(lease=1.0, machine="elsewhere") as process:
        time.sleep(1.5)
        assert_refused(durable.persister)
        process.kill()
        process.wait()
        eventually(lambda: statuses(durable.persister) == ["crashed"])
    assert builder(durable.persister).build().step()[2]["log"] == ["me"]


def test_a_death_on_another_machine_is_not_presumed_within_the_lease(durable, worker):
    with worker(machine="elsewhere") as process:
        process.kill()
        process.wait()
    assert_refused(durable.persister)


def test_a_worker_that_was_paused_past_its_lease_cannot_save_over_the_next(durable, worker):
    log = durable.persister.backing_store.log
    with worker() as process:
        os.kill(process.pid, signal.SIGSTOP)
        assert statuses(durable.persister) == ["running"]
        time_passes = log.sql("UPDATE {apps} SET lease_end = lease_end - 31000000")
        log.transact(lambda connection: connection.execute(time_passes), write=True)
        eventually(lambda: statuses(durable.persister) == ["crashed"])
        app = durable.steps(builder(durable.persister).build())
        os.kill(process.pid, signal.SIGCONT)
        assert "ConflictError" in process.communicate("\n")[1]
    assert place(builder(durable.persister).build()) == place(app)
    assert statuses(durable.persister) == ["halted"]


def test_a_subclass_has_claims_and_is_asked_for_all_that_is_stored():
    class Redacting(InMemoryPersister):
        def save(self, partition_key, app_id, sequence_id, position, state, status):
            saved.append(sequence_id)
            state = state.update(private="***")
            super().save(partition_key, app_id, sequence_id, position, state, status)

    def meanwhile():
        assert persister.load(None, "a") is None
        assert_refused(persister)

    persister, saved = Redacting(), []
    app = afresh(persister, private="text").build()
    app.step({"meanwhile": meanwhile})
    app.run(halt_after=["tick"])
    assert (saved, statuses(persister)) == ([0, 1, 2], ["halted"])


def test_a_subclass_may_keep_its_applications_under_other_ids():
    class Tenant(InMemoryPersister):
        def save(self, partition_key, *record):
            super().save("tenant", *record)

        def load(self, partition_key, *wanted):
            return super().load("tenant", *wanted)

    persister = Tenant()
    for _ in range(2):
        app = builder(persister).build()
        app.step()
        app.run(halt_after=["tick"])
    found = [(each.partition_key, each.status, each.sequence_id) for each in persister.find()]
    assert found == [("tenant", "halted", 4)]


def test_a_claim_is_renewed_though_the_persister_s_connection_is_bound_to_its_thread(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:

        def await_a_renewal():
            lease_end = "SELECT lease_end FROM burr_state_apps"
            first = connection.execute(lease_end).fetchall()
            eventually(lambda: connection.execute(lease_end).fetchall() != first)

        persister = SQLitePersister("", connection=connection, lease=0.3)
        builder(persister).build().step({"meanwhile": await_a_renewal})


@pytest.mark.parametrize("lease", [0, -1, "30", float("nan"), float("inf")])
@pytest.mark.parametrize("cls", [SQLitePersister, PostgresPersister])
def test_a_lease_is_a_positive_number(cls, lease):
    with pytest.raises(InputError, match="lease"):
        cls("", lease=lease)
