"""``typedburr import-burr``, on what the real Burr has written."""

import datetime as dt
import json
import sqlite3
import tracemalloc
from contextlib import closing, suppress
from pathlib import Path

import burr.core
import burr.core.persistence
import burr.core.state
import burr.integrations.serde.pickle
import burr.tracking
import pytest
from pydantic import BaseModel

import typedburr
from typedburr import cli, serde
from typedburr.codec.registry import registry
from typedburr.errors import SerializationError
from typedburr.persistence import PostgresPersister, SQLitePersister

pytestmark = pytest.mark.filterwarnings("ignore:Deserializing pydantic class")


class Source(BaseModel):
    url: str


class Message(BaseModel):
    text: str
    sources: list[Source] = []


class Chat(BaseModel):
    history: list[Message] = []
    day: dt.date = dt.date(2030, 1, 1)
    notes: dict[str, object] = {}


class Trap:
    """Unpickling one makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


burr.integrations.serde.pickle.register_type_to_pickle(Trap)
NOTES = {"é": [1.5, None], "__kind__": "tuple"}


@pytest.fixture(autouse=True)
def field_codec(monkeypatch):
    monkeypatch.setattr(registry, "fields", {})
    monkeypatch.setattr(burr.core.state, "FIELD_SERIALIZATION", {})
    for register in burr.core.state.register_field_serde, serde.register_field_serde:
        register(
            "day",
            lambda day, **kwargs: {"ordinal": day.toordinal()},
            lambda data, **kwargs: dt.date.fromordinal(data["ordinal"]),
        )


def chat(lib, store, app_id="a", partition_key="p", **state):
    """The same application in either library."""

    @lib.action(reads=["day"], writes=["history", "day"])
    def speak(state, role, text="hi"):
        if text == "fail":
            raise ValueError
        message = Message(text=f"{role}: {text}", sources=[Source(url="u")])
        return state.append(history=message).update(day=state["day"] + dt.timedelta(1))

    defaults = {"history": [], "day": dt.date(2030, 1, 1), "notes": NOTES, **state}
    builder = (
        lib.ApplicationBuilder()
        .with_actions(ask=speak.bind(role="user"), reply=speak.bind(role="bot"))
        .with_transitions(("ask", "reply"), ("reply", "ask"))
        .with_identifiers(app_id=app_id, partition_key=partition_key)
        .initialize_from(store, True, defaults, "ask")
    )
    is_tracker = isinstance(store, burr.tracking.LocalTrackingClient)
    return builder.with_tracker(store.copy()) if is_tracker else builder.with_state_persister(store)


def talk(store, *texts, **options):
    app = chat(burr.core, store, **options).build()
    for text in texts:
        with suppress(ValueError):
            app.step(inputs={"text": text})
    return app


def on_postgres(place, table):
    module = pytest.importorskip("burr.integrations.persisters.b_psycopg2", exc_type=ImportError)
    persister = module.PostgreSQLPersister(module.psycopg2.connect(place), table)
    persister.initialize()
    return persister


def values(state):
    return {key: state[key] for key in ("history", "day", "notes")}


@pytest.fixture
def import_burr(capsys, monkeypatch):
    def run(*arguments):
        capsys.readouterr()
        try:
            with monkeypatch.context() as patch:  # the command has none of the user's code
                patch.setattr(registry, "fields", {})
                status = cli.main(["import-burr", *map(str, arguments)])
        except SystemExit as exit:
            status = exit.code
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def file(tmp_path):
    path, options = str(tmp_path / "burr.db"), {"check_same_thread": False}  # for its __del__
    with burr.core.persistence.SQLitePersister(path, connect_kwargs=options) as persister:
        persister.initialize()
        yield persister


@pytest.fixture
def logs(tmp_path):
    return burr.tracking.LocalTrackingClient("chats", storage_dir=str(tmp_path / "logs"))


@pytest.fixture(params=["file", "table", "folder"])
def source(request, tmp_path):
    """Burr's store, and how the command is told of it."""
    if request.param == "file":
        yield request.getfixturevalue("file"), [tmp_path / "burr.db"]
    elif request.param == "folder":
        yield request.getfixturevalue("logs"), [tmp_path / "logs"]
    else:
        place = request.getfixturevalue("server").new_database()
        with on_postgres(place, "Chats") as persister:
            connection = persister.connection
            connection.cursor().execute("CREATE SCHEMA bots")
            connection.cursor().execute("ALTER TABLE Chats SET SCHEMA bots")
            connection.commit()
            persister.table_name = "bots.Chats"
            yield persister, ["--source-table", "bots.Chats", place]


@pytest.fixture
def target(tmp_path):
    with SQLitePersister(tmp_path / "new.db") as persister:
        yield persister


@pytest.mark.parametrize("model", [None, Chat])
def test_a_chat_of_burr_s_goes_on_where_it_stopped(source, target, import_burr, model):
    store, arguments = source
    theirs = talk(store, "one", "two", "three")
    status, said = import_burr(*arguments, target.db_path)
    assert (status, said) == (0, "Copied 3 steps of 1 application; 1 found.\n")
    steps = [(each.sequence_id, each.position) for each in target.history("p", "a")]
    assert steps == [(0, "ask"), (1, "reply"), (2, "ask")]
    assert target.load("p", "a", 0)["state"]["history"] == theirs.state["history"][:1]

    for _ in range(2):
        builder = chat(typedburr, target)
        ours = (
            builder.with_typing(typedburr.PydanticTypingSystem(Chat)) if model else builder
        ).build()
        assert values(ours.state) == values(theirs.state)
        assert ours.step()[0].name == theirs.step()[0].name
        assert ours.sequence_id == theirs.sequence_id


def test_a_step_that_failed_runs_again(source, target, import_burr):
    store, arguments = source
    talk(store, "one", "fail")
    import_burr(*arguments, target.db_path)
    assert [each.status for each in target.find()] == ["failed"]
    action, _, state = chat(typedburr, target).build().step()
    assert (action.name, len(state["history"])) == ("reply", 2)


def test_another_run_copies_only_what_is_new(source, target, import_burr):
    store, arguments = source
    talk(store, "one")
    import_burr(*arguments, target.db_path)
    assert import_burr(*arguments, target.db_path)[1].startswith("Copied 0 steps")
    theirs = talk(store, "two", "three")
    assert import_burr(*arguments, target.db_path)[1].startswith("Copied 2 steps")
    assert values(target.load("p", "a")["state"]) == values(theirs.state)

    ours = chat(typedburr, target).build()
    ours.step({"text": "ours"})
    assert import_burr(*arguments, target.db_path)[0] == 0
    theirs.step({"text": "theirs"})
    status, said = import_burr(*arguments, target.db_path)
    assert (status, "steps differ" in said) == (1, True)
    assert values(target.load("p", "a")["state"]) == values(ours.state)


def test_an_application_without_a_partition_is_found_as_it_was(source, target, import_burr):
    store, arguments = source
    key = "" if "--source-table" in arguments else None  # PostgreSQL cannot save under None
    talk(store, "one", partition_key=key)
    import_burr(*arguments, target.db_path)
    assert len(chat(typedburr, target, "a", key).build().state["history"]) == 1


def test_the_empty_partition_of_a_file_can_be_kept(file, target, import_burr):
    talk(file, "one", partition_key="")
    import_burr(file.db_path, target.db_path, "--keep-empty-partition")
    assert target.list_app_ids("") == ["a"]


def test_the_target_may_be_another_table_of_the_same_database(server, import_burr):
    place = server.new_database()
    with on_postgres(place, "burr_state") as store:
        theirs = talk(store, "one", "two")
        status, said = import_burr(place, place)
        assert (status, "--target-table" in said) == (2, True)
        assert import_burr(place, place, "--target-table", "chats")[0] == 0
    with PostgresPersister(place, "chats") as target:
        assert values(chat(typedburr, target).build().state) == values(theirs.state)


def test_a_tracker_s_forks_and_children_keep_their_parents(logs, target, import_burr):
    talk(logs, "one", "two")
    fork = chat(burr.core, logs, "fork")
    fork.fork_from_app_id, fork.fork_from_partition_key, fork.fork_from_sequence_id = "a", "p", 0
    fork.build().step()
    chat(burr.core, logs, "child").with_spawning_parent("a", 1, "p").build().step()
    import_burr(logs.storage_dir, target.db_path)
    assert chat(typedburr, target, "fork").build().parent_pointer.app_id == "a"
    assert target.delete("p", "a")
    assert target.list_app_ids("p") == ["fork"]


def test_nothing_is_unpickled(logs, target, import_burr, tmp_path):
    logs.serde_kwargs = {"pickle_kwargs": {"protocol": 0}}  # the only one that Burr can log
    talk(logs, "one", trap=Trap(tmp_path / "sprung"))
    assert import_burr(logs.storage_dir, target.db_path)[0] == 0
    with pytest.raises(SerializationError, match=r'pickle.*"trap"|"trap".*pickle'):
        chat(typedburr, target).build()
    assert not (tmp_path / "sprung").exists()


def test_a_damaged_application_is_named_and_the_others_are_copied(file, target, import_burr):
    for app_id in "abc":
        talk(file, "one", "two", app_id=app_id)
    with file.connection as connection:
        for damaged in ("a", 1), ("b", 0):
            spoil = "UPDATE burr_state SET state = '{' WHERE app_id = ? AND sequence_id = ?"
            connection.execute(spoil, damaged)
    before = Path(file.db_path).read_bytes()
    status, said = import_burr(file.db_path, target.db_path)
    assert (status, 'app "a"' in said, 'app "b"' in said) == (1, True, True)
    assert [len(target.history("p", app_id)) for app_id in "abc"] == [0, 1, 2]
    assert Path(file.db_path).read_bytes() == before


def test_a_log_that_a_crash_cut_short_gives_its_whole_steps(logs, target, import_burr):
    talk(logs, "one", "two")
    log = Path(logs.storage_dir, "a", "log.jsonl")
    log.write_bytes(log.read_bytes().replace(b"\n", b"\r\n")[:-20])
    assert import_burr(logs.storage_dir, target.db_path)[0] == 0
    assert len(target.history("p", "a")) == 1


def test_an_id_that_the_target_uses_is_left_alone(file, target, import_burr):
    talk(file, "theirs")
    ours = chat(typedburr, target).build()
    ours.step()
    status, said = import_burr(file.db_path, target.db_path)
    assert (status, "another application" in said) == (1, True)
    assert target.load("p", "a")["state"] == ours.state


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.db new.db", "There is no absent.db"),
        ("burr.db burr.db", "The target is the source"),
        ("burr.db new.db --source-table other", 'no table "other"'),
        ("notes.txt new.db", "not a SQLite database"),
        ("empty new.db", "has no log.jsonl"),
        ("burr.db mysql://me:hunter2@db/x", "mysql://...@db/x cannot be the target"),
    ],
)
def test_a_mistake_is_named_and_makes_no_file(
    file, import_burr, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("no database")
    Path("empty").mkdir()
    status, said = import_burr(*arguments.split())
    assert (status, message in said) == (2, True)
    assert not Path("new.db").exists()


def test_memory_does_not_grow_with_the_number_of_applications(file, import_burr, tmp_path):
    def peak(first, count):
        rows = [(str(n), json.dumps({"text": f"{n:4000}"})) for n in range(first, first + count)]
        with closing(sqlite3.connect(file.db_path)) as connection, connection:
            connection.execute("DELETE FROM burr_state")
            add = "INSERT INTO burr_state VALUES ('p', ?, 0, 'ask', 'completed', ?, NULL)"
            connection.executemany(add, rows)
        tracemalloc.start()
        try:
            assert import_burr(file.db_path, tmp_path / "new.db")[0] == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(0, 1)
    assert peak(1, 600) < 600 * 4000 / 3
