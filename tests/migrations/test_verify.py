import shutil
import sys
import tracemalloc
from pathlib import Path
from textwrap import dedent

import pytest

from migrations.releases import IMPORTS, JsonPersister, resuming
from migrations.test_children import mapped, sub, waiting
from typedburr import Migration, State
from typedburr.cli import main
from typedburr.persistence import SQLitePersister
from typedburr.tracking import LocalTrackingClient

CODE = """
from typedburr import *
from typedburr.lifecycle import PostApplicationCreateHook
from typedburr.persistence import *

class Note(BaseModel):
    text: str = ""
class Pad(BaseModel):
    notes: list[Note] = []
    plan: str | None = None

@action(reads=[], writes=[])
def go(state):
    raise SystemExit("an action ran")

class Hook(PostApplicationCreateHook):
    def post_application_create(self, **facts):
        raise SystemExit("a hook ran")

store, migrations = SQLitePersister("state.db"), []

def builder(app_id, partition_key):
    print("chatter")
    return (
        ApplicationBuilder().with_actions(go=go).with_transitions(("go", "go"))
        .initialize_from(store, True, Pad(), "go").with_state_persister(store)
        .with_identifiers(app_id, partition_key).with_migrations(*migrations)
        .with_hooks(Hook()).with_tracker(params={"storage_dir": "tracked"})
    )

def application(app_id, partition_key):
    store.initialize()
    return builder(app_id, partition_key).build()

async def later(app_id, partition_key):
    global store
    store = AsyncSQLitePersister("state.db")
    return await builder(app_id, partition_key).abuild()
"""


@pytest.fixture
def verify(release, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def verify(*arguments, more="", **names):
        vars(release(CODE + dedent(more))).update(names)
        try:
            status = main(["verify", *(arguments or ["shop:builder"])])
        except SystemExit as refusal:
            status = refusal.code
        return status, *capsys.readouterr()

    return verify


def put(store, app_id, position="go", partition_key=None, **values):
    store.save(partition_key, app_id, 0, position, State(values), "completed")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.db*") if "-" not in path.name}


@pytest.mark.parametrize("factory", ["builder", "application", "later"])
def test_it_groups_failures_by_cause_and_has_no_effects(verify, sqlite, tmp_path, factory):
    put(sqlite, "fine", notes=[{"text": "a"}])
    put(sqlite, "lost", "gone", "acme")
    for number in range(7):
        put(sqlite, f"old{number}", notes=[{}] * number + [{"body": "hunter2"}])
    sqlite.cleanup()
    before = files(tmp_path)
    status, out, _ = verify(f"shop:{factory}")
    assert status == 1
    assert out.startswith("7 applications: StateTypeError: ")
    for part in 'notes[*]["body"]', 'app "old0"', "and 2 more", 'app "lost" of partition "acme"':
        assert part in out
    assert out.endswith("Verified 9 applications: 8 failed.\n")
    assert "hunter2" not in out
    assert "chatter" not in out
    assert files(tmp_path) == before
    assert not (tmp_path / "tracked").exists()


def test_it_passes_once_the_migrations_are_written(verify, sqlite):
    put(sqlite, "a", "gone", note="x")
    migration = Migration(lambda old: {"notes": [{"text": old["note"]}]}, {"gone": "go"})
    assert verify(migrations=[migration])[:2] == (0, "Verified 1 application: 0 failed.\n")


def test_it_shows_its_progress_apart_from_its_report(verify, sqlite):
    for number in range(1001):
        put(sqlite, str(number))
    status, report, progress = verify()
    assert (status, report) == (0, "Verified 1,001 applications: 0 failed.\n")
    assert "1,000 applications so far, 0 failed\n" in progress


def test_a_migration_s_exception_is_shown_by_its_line_and_not_its_text(verify, sqlite):
    put(sqlite, "a", plan="hunter2")
    put(sqlite, "b", plan="hunter3")
    status, out, _ = verify(migrations=[Migration(lambda old: int(old["plan"]))])
    assert (status, "hunter" in out) == (1, False)
    assert out.startswith(f"2 applications: ValueError at {__file__}:")


def test_it_sees_what_would_fail_only_at_the_next_step(verify, sqlite):
    put(sqlite, "a")
    strict = 'go = action(reads=[], writes=[], requires=["plan"])(lambda state: state)'
    assert 'requires "plan"' in verify(more=strict)[1]
    loose = "class Pad(BaseModel):\n    plan: Any = None"
    unstorable = Migration(lambda old: {"plan": object()})
    assert "cannot be serialized" in verify(more=loose, migrations=[unstorable])[1]


def test_it_tries_a_waiting_sub_graph_and_counts_what_it_cannot_try(verify, sqlite):
    factory = """
        def builder(app_id, partition_key):
            start = ApplicationBuilder().with_actions(claims=children).with_migrations(*migrations)
            return start.initialize_from(store, True, {}, "claims").with_state_persister(store)
    """
    waiting(sqlite, sub("dollars"))
    renamed = sub("dollars", asker="review")
    status, out, _ = verify(more=factory, children=renamed)
    assert (status, 'at action "check"' in out) == (1, True)
    migrations = [Migration(actions={"check": "review"})]
    assert verify(more=factory, children=renamed, migrations=migrations)[0] == 0
    sqlite.delete(None, "a")
    waiting(sqlite, mapped("dollars"))
    assert (
        "children of 1 application were not" in verify(more=factory, children=mapped("dollars"))[1]
    )


def test_other_stores_are_listed_by_partition(verify, tmp_path):
    own, log = JsonPersister(), LocalTrackingClient("p", storage_dir=tmp_path / "log")
    put(own, "a", "gone", "acme")
    status, out, err = verify(store=own)
    assert (status, "nothing was verified" in out, "--partition-key" in err) == (0, True, True)
    assert verify("shop:builder", "--partition-key", "acme", store=own)[0] == 1
    resuming(log, saver=False, writes=["x"]).with_tracker(log).build().step({"values": {"x": 1}})
    assert '"x" has no place' in verify(store=log)[1]


def test_a_child_in_another_store_is_not_taken_for_an_application(verify):
    waiting(own := JsonPersister(), sub("dollars"))
    assert len(own.list_app_ids(None)) == 2
    assert "Verified 1 application" in verify(store=own)[1]


def test_a_module_may_build_an_application_as_it_is_imported(verify, tmp_path):
    more = """
        store = InMemoryPersister()
        store.save(None, "a", 0, "go", State({"x": 1}), "completed")
        app = application("new", None)
    """
    (tmp_path / "eager.py").write_text(IMPORTS + CODE + dedent(more))
    try:
        assert '"x" has no place' in verify("eager.py:application")[1]
    finally:
        del sys.modules["eager"]


def test_a_store_of_format_1_is_not_upgraded(verify, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "persistence" / "format_1.db", tmp_path / "state.db")
    before = files(tmp_path)
    assert "Verified" in verify("shop:application")[1]
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    ("target", "more", "message"),
    [
        ("shop", "", "shop:FACTORY"),
        ("nowhere:builder", "", "no module"),
        ("shop:buidler", "", 'did you mean "builder"'),
        ("shop:f", "f = lambda: 1", "takes app_id and partition_key"),
        ("shop:f", "f = lambda **ids: 1", "returns int"),
        ("shop:f", "f = lambda **ids: 1 / 0", "ZeroDivisionError"),
        ("shop:f", "f = lambda **ids: ApplicationBuilder()", "initialize_from"),
        ("shop:f", "f = lambda **ids: store.delete(None, 'a')", "lets nothing be written"),
        ("shop:application", "", "has no table"),
    ],
)
def test_bad_input_is_refused(verify, tmp_path, target, more, message):
    status, _, err = verify(target, more=more)
    assert (status, message in err) == (2, True), err
    assert not any(files(tmp_path).values())


def test_memory_does_not_grow_with_the_store(verify, tmp_path):
    peaks, quiet = [], "print = len"
    with SQLitePersister("state.db") as store:
        for numbers in range(1), range(1, 200), range(200, 500):
            for number in numbers:
                put(store, str(number), plan="x" * 5000)
            tracemalloc.start()
            assert verify(more=quiet)[1].startswith(f"Verified {numbers.stop} ")
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[2] < 1.4 * peaks[1]
