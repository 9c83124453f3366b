"""What can go wrong between us and a server."""

import os
import select
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from persistence.apps import builder, place
from state.kit import everything_said, mapping_step
from typedburr.errors import InputError, StorageError
from typedburr.persistence import PostgresPersister


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes to and from the tests' server, and can lose the answer to a commit."""

    daemon_threads = True

    def __init__(self, server):
        super().__init__((server.host, 0), Line)
        self.upstream = server.host, server.port
        self.conninfo = server.conninfo(port=self.server_address[1], sslmode="disable")
        self.cuts_next_commit = self.stays_down = self.down = False
        self.answers = 0

    def cut_next_commit(self):
        self.cuts_next_commit = True


class Line(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with socket.create_connection(relay.upstream) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while not relay.down:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is server and relay.cuts_next_commit and b"COMMIT\0" in data:
                    relay.cuts_next_commit, relay.down = False, relay.stays_down
                    return
                if source is server:
                    relay.answers += data.count(b"Z\0\0\0\5")  # ReadyForQuery ends each
                (server if source is client else client).sendall(data)


@pytest.fixture
def relay(server):
    with Relay(server) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,)).start()
        yield relay
        relay.shutdown()


@pytest.mark.parametrize("cut", ["claim", "step"])
@pytest.mark.parametrize("done", [0, 1])
def test_a_commit_whose_answer_is_lost_is_stored_once(relay, table, done, cut):
    with PostgresPersister(relay.conninfo, table) as persister:
        persister.initialize()
        app = builder(persister).build()
        for number in range(3):
            relay.cuts_next_commit = number == done and cut == "claim"
            app.step(
                {"meanwhile": relay.cut_next_commit} if number == done and cut == "step" else {}
            )
            assert not relay.cuts_next_commit
        assert [record.sequence_id for record in persister.history(None, "a")] == [0, 1, 2]
        assert place(builder(persister).build()) == place(app)


@pytest.mark.parametrize("done", [0, 1])
def test_a_commit_that_was_reported_as_failed_is_taken_back(relay, table, done):
    with PostgresPersister(relay.conninfo, table, timeout=0.5) as persister:
        app = builder(persister).build()
        for _ in range(done):
            app.step()
        relay.stays_down = True
        with pytest.raises(StorageError):
            app.step({"who": "unreported", "meanwhile": relay.cut_next_commit})
        relay.down = False
        persister.cleanup()
        assert persister.load(None, "a")["state"]["log"][-1] == "unreported"
        assert app.step()[2]["log"] == ["me"] * (done + 1)
        assert place(builder(persister).build()) == place(app)
        assert persister.load(None, "a", done) is None


def test_a_load_and_a_saved_step_each_wait_for_the_server_once(relay, table):
    with PostgresPersister(relay.conninfo, table) as persister:
        builder(persister).build().run(halt_after=["tock"])
        relay.answers = 0
        builder(persister).build().run(halt_after=["tock"])
        assert relay.answers == 6  # two are the claim's, and one is not waited for


def test_a_run_goes_on_through_a_crash_of_the_server(server, table):
    with PostgresPersister(server.conninfo(), table) as persister:
        app = builder(persister).build()
        restart = threading.Thread(target=lambda: (server.stop("immediate"), server.start()))
        app.step()
        restart.start()
        while restart.is_alive():
            app.step()
        app.step()
        numbers = [record.sequence_id for record in persister.history(None, "a")]
        assert numbers == list(range(app.state["count"]))
        assert place(builder(persister).build()) == place(app)


def test_workers_share_a_pgbouncer_in_transaction_mode(server, table):
    with server.pooler() as conninfo, PostgresPersister(conninfo, table) as persister:

        def run(app_id):
            for _ in range(12):  # psycopg would prepare a statement at its sixth use
                builder(persister, app_id).build().step()
            return persister.load(None, app_id)["state"]["count"]

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(run, "abcd")) == [12] * 4
        assert len(list(persister.find(status="halted"))) == 4


def test_the_timeout_covers_a_backend_that_is_paused(server, table):
    with PostgresPersister(
        server.conninfo(application_name=table), table, timeout=0.5
    ) as persister:
        app = builder(persister).build()
        app.step()
        with psycopg.connect(server.conninfo()) as connection:
            ours = "SELECT pid FROM pg_stat_activity WHERE application_name = %s"
            [(backend,)] = connection.execute(ours, [table])
        os.kill(backend, signal.SIGSTOP)
        try:
            start = time.monotonic()
            with pytest.raises(StorageError, match="stopped answering"):
                app.step()
            assert time.monotonic() - start < 10
            time.sleep(0.3)  # in which the claim is given up, before the backend has got to it
        finally:
            os.kill(backend, signal.SIGCONT)
        with psycopg.connect(server.conninfo(), autocommit=True) as connection:
            while connection.execute(ours + " AND pid = %s", [table, backend]).rowcount:
                time.sleep(0.01)
        assert [each.status for each in persister.find()] == ["halted"]
        assert place(app)[0] == [("count", 1), ("log", ["me"])]
        app.step()
        assert place(builder(persister).build()) == place(app)


def test_loading_a_small_state_reads_few_rows_of_a_long_history(server, table):
    def rows_read():
        with psycopg.connect(server.conninfo(), autocommit=True) as connection:
            # A session hands in its counts when it ends.
            sessions = "SELECT FROM pg_stat_activity WHERE application_name = %s"
            while connection.execute(sessions, [table]).rowcount:
                time.sleep(0.01)
            counts = (
                "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = %s"
            )
            return connection.execute(counts, [f"{table}_changes"]).fetchone()[0]

    settings = server.conninfo(application_name=table, options="-c synchronous_commit=off")
    with PostgresPersister(settings, table) as persister:
        step = mapping_step(lambda state: state.increment(count=1), writes=["count"])
        app = builder(persister, actions={"go": step}).build()
        for _ in range(200):
            app.step()
    before = rows_read()
    with persister:
        assert persister.load(None, "a")["state"] == {"count": 200}
    assert 0 < rows_read() - before < 10


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_of_any_encoding_holds_any_text_of_any_size(server, encoding):
    text = "é☃\0" * 1_000_000
    with psycopg.connect(server.conninfo(), autocommit=True) as connection:
        options = f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
        connection.execute(f'CREATE DATABASE "{encoding}" {options}')
    many = {f"key {number}": number for number in range(1200)}
    with PostgresPersister(server.conninfo(encoding)) as persister:
        app = builder(persister, "☃", default_state={"count": 0, **many}).build()
        app.step({"who": text})
    with persister:
        assert place(builder(persister, "☃").build()) == place(app)


def test_a_statement_that_the_server_refuses_stores_nothing_of_its_step(server, table):
    with PostgresPersister(server.conninfo(), table) as persister:
        app = builder(persister).build()
        app.step()
        with psycopg.connect(server.conninfo(), autocommit=True) as connection:
            connection.execute(f"ALTER TABLE {table}_changes ADD CHECK (length(data) < 20)")
        with pytest.raises(StorageError, match="check constraint") as refused:
            app.step({"who": "hunter2" * 10})
        assert b"hunter2".hex() not in everything_said(refused.value)
        assert app.step()[2]["log"] == ["me", "me"]
        assert place(builder(persister).build()) == place(app)


def test_a_newer_format_is_refused(server, table):
    with PostgresPersister(server.conninfo(), table) as persister:
        builder(persister).build().step()
    with psycopg.connect(server.conninfo()) as connection:
        connection.execute(f"UPDATE {table} SET typedburr_format = 3")
        connection.commit()
        with PostgresPersister(connection, table) as persister:
            with pytest.raises(StorageError, match="newer format version 3"):
                builder(persister).build()
        assert connection.execute(f"SELECT count(*) FROM {table}_records").fetchone() == (2,)


def test_wrong_settings_are_named_at_once_without_the_password(server):
    with pytest.raises(StorageError, match="authentication failed") as refused:
        builder(PostgresPersister(server.conninfo(password="hunter2"))).build()
    with pytest.raises(InputError, match="malformed") as malformed:
        PostgresPersister("user:hunter2")
    assert "hunter2" not in everything_said(refused.value) + everything_said(malformed.value)


def test_psycopg_is_needed_only_for_postgresql():
    program = """if True:
        import sys
        sys.modules["psycopg"] = None
        from typedburr.persistence import InMemoryPersister, PostgresPersister
        InMemoryPersister().initialize()
        PostgresPersister("")
    """
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "MissingExtraError" in said
    assert "typedburr[postgres]" in said
