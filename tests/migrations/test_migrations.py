import asyncio
import copy
import itertools
import json
import threading
from collections import deque

import pytest

from migrations.releases import JsonPersister, load, resuming, save, writer
from typedburr import ApplicationBuilder, Migration, State, action
from typedburr.errors import ConflictError, GraphError, InputError, StateTypeError, StorageError
from typedburr.persistence import AsyncSQLitePersister, InMemoryPersister
from typedburr.storage.records import Ids
from typedburr.tracking import LocalTrackingClient


def changing(key, change):
    return Migration(lambda old: {**old, key: change(old[key])})


DOUBLE = changing("n", lambda n: 2 * n)
ADD_ONE = changing("n", lambda n: n + 1)

BEFORE = """
    class Note(BaseModel):
        id: Tagged
        body: str
        tags: list[Tagged] = []
        _seen: int = 0
    class Pad(BaseModel):
        owner: Tagged = ""
        notes: list[Note] = []
        labels: list[Tagged] = []
"""
AFTER = BEFORE.replace("body: str", "text: Annotated[str, Field(max_length=5)]")


def rename(old):
    for note in old["notes"]:
        note["text"] = note.pop("body")
    return old


RENAME = Migration(rename)


def test_they_run_in_order_and_exactly_once(store):
    save(store, n=5)
    assert resuming(store, None, DOUBLE, ADD_ONE).build().step()[2] == {"n": 11}
    assert load(store, None, DOUBLE, ADD_ONE) == {"n": 11}
    assert load(store, None, DOUBLE, ADD_ONE, DOUBLE) == {"n": 22}


def test_a_new_application_has_had_them_all(store):
    save(store, None, DOUBLE, n=5)
    assert load(store, None, DOUBLE) == {"n": 5}


def test_looking_stores_nothing(store):
    save(store, n=5)
    assert load(store, None, DOUBLE) == load(store, None, DOUBLE) == {"n": 10}
    assert load(store) == {"n": 5}


@pytest.mark.parametrize("how", ["update", "failure"])
def test_any_save_stores_the_outcome_with_its_version(store, how):
    save(store, n=5)
    app = resuming(store, None, DOUBLE).build()
    if how == "update":
        app.update_state(app.state.update(other=1))
    else:
        with pytest.raises(OSError):
            app.step(inputs={"error": OSError()})
    assert load(store, None, DOUBLE)["n"] == 10
    with pytest.raises(StorageError, match="newer code"):
        load(store)


def test_a_newer_version_is_refused_before_its_classes_are_missed(release, store):
    new = release(AFTER, "new_home")
    save(store, new.Pad, RENAME, notes=[{"id": "1", "text": "a"}])
    with pytest.raises(StorageError, match=r"has version 1.*up to version 0"):
        load(store, release(BEFORE).Pad)


def test_of_an_old_and_a_new_worker_the_later_loses(sqlite):
    save(sqlite, n=5)
    old, new = resuming(sqlite, writes=["n"]).build(), resuming(sqlite, None, DOUBLE).build()
    old.step(inputs={"values": {"n": 6}})
    with pytest.raises(ConflictError):
        new.step()
    assert resuming(sqlite, None, DOUBLE).build().step()[2] == {"n": 12}
    with pytest.raises(ConflictError):
        old.step()
    assert load(sqlite, None, DOUBLE) == {"n": 12}


def test_a_fork_has_the_version_of_its_step(store):
    save(store, n=5)
    save(store, None, DOUBLE, n=7)
    for step, expected in (0, 11), (1, 8):
        fork = {"app_id": f"fork{step}", "fork_from_app_id": "a", "fork_from_sequence_id": step}
        assert resuming(store, None, DOUBLE, ADD_ONE, **fork).build().step()[2] == {"n": expected}
        assert load(store, None, DOUBLE, ADD_ONE, app_id=f"fork{step}") == {"n": expected}


def test_a_tracker_is_a_source(release, tmp_path):
    def tracked(model, *migrations, **options):
        log = LocalTrackingClient("pads", storage_dir=tmp_path)
        return resuming(log, model, *migrations, saver=False, **options).with_tracker(log).build()

    notes = [{"id": "1", "body": "a"}]
    tracked(release(BEFORE).Pad, writes=["notes"]).step(inputs={"values": {"notes": notes}})
    model = release(AFTER).Pad
    for _ in range(2):
        assert tracked(model, RENAME).step()[2]["notes"][0].text == "a"
    with pytest.raises(StorageError, match="newer code"):
        tracked(model)


def test_async_persisters_migrate_too(release, tmp_path, sqlite):
    own = JsonPersister()
    for each in sqlite, own:
        save(each, release(BEFORE).Pad, notes=[{"id": "1", "body": "a"}])
    model = release(AFTER).Pad

    async def text_in(store):
        app = await resuming(store, model, RENAME).abuild()
        return (await app.astep())[2]["notes"][0].text

    async def main():
        async with AsyncSQLitePersister(tmp_path / "state.db") as store:
            return [await text_in(each) for each in (store, store, own, own)]

    assert asyncio.run(main()) == ["a"] * 4


def test_a_persister_that_loses_the_version_is_refused():
    class Lossy(JsonPersister):
        def data_of(self, state):
            return state.get_all()

    save(Lossy(), n=5)
    with pytest.raises(StorageError, match="Lossy loses the state's version"):
        save(Lossy(), None, DOUBLE, n=5)


def by_hand(state, *migrations, **others):
    builder = ApplicationBuilder().with_actions(go=writer([])).with_transitions(("go", "go"))
    return builder.with_entrypoint("go").with_state(state, **others).with_migrations(*migrations)


def test_a_state_that_was_loaded_by_hand_is_migrated_once(sqlite):
    save(sqlite, n=5)
    app = by_hand(sqlite.load(None, "a")["state"], DOUBLE).with_identifiers("a")
    assert app.with_state_persister(sqlite).build().step()[2] == {"n": 10}
    assert by_hand(sqlite.load(None, "a")["state"], DOUBLE).build().state == {"n": 10}
    with pytest.raises(StorageError, match="newer code"):
        by_hand(sqlite.load(None, "a")["state"]).build()


def test_a_state_that_is_serialized_by_hand_keeps_its_version():
    text = json.dumps(State({"n": 5, "__PRIOR_STEP": "went"}).serialize())
    migrations = DOUBLE, Migration(actions={"went": "go"})
    for steps in 0, 1, 0:
        app = by_hand(State.deserialize(json.loads(text)), *migrations, other=1).build()
        state = app.step()[2] if steps else app.state
        assert state == {"n": 10, "other": 1}
        text = json.dumps(state.serialize())
    assert by_hand(State({"n": 5}), DOUBLE).build().state == {"n": 5}


def test_the_function_gets_ordinary_data_though_the_class_is_gone(release, store):
    old = release(BEFORE, "old_home")
    note = old.Note(id="1", body="a")
    save(store, notes=[note, note], queue=deque([{"k": {1}}], maxlen=2))
    release("")

    def flatten(old):
        assert [each.class_name for each in old["notes"]] == ["old_home:Note"] * 2
        assert json.dumps(old["notes"][0]) == '{"id": "#1", "body": "a", "tags": []}'
        old["queue"][0]["k"].add(2)
        return {**old, "notes": [each.pop("body") for each in old["notes"]]}

    state = load(store, None, Migration(flatten))
    assert state == {"notes": ["a", "a"], "queue": deque([{"k": {1, 2}}])}
    assert state["queue"].maxlen == 2


@pytest.mark.parametrize("prepare", [lambda old: old, copy.deepcopy])
def test_only_what_it_changes_is_validated(release, store, prepare):
    old = release(BEFORE)
    note = old.Note(id="1", body="a", tags=["t"])
    note._seen = 3
    save(store, old.Pad, owner="me", notes=[note], labels=["x"])

    def upgrade(old):
        old = rename(prepare(old))
        old["notes"][0]["tags"].append("u")
        old["notes"].append({"id": "2", "text": "b"})
        old["labels"].insert(0, "w")
        return old

    model = release(AFTER).Pad
    for _ in range(2):
        state = resuming(store, model, Migration(upgrade)).build().step()[2]
        assert state.data.model_dump() == {
            "owner": "#me",
            "notes": [
                {"id": "#1", "text": "a", "tags": ["#t", "#u"]},
                {"id": "#2", "text": "b", "tags": []},
            ],
            "labels": ["#w", "#x"],
        }
        assert state["notes"][0]._seen == 3


def test_an_edit_is_validated_when_the_class_is_as_it_was(release, store):
    model = release(BEFORE).Pad
    save(store, model, notes=[{"id": "1", "body": "a"}, {"id": "2", "body": "b"}])
    edit = changing("notes", lambda notes: [notes[1] | {"id": "3"}, notes[0]])
    notes = load(store, model, edit)["notes"]
    assert [(note.id, note.body) for note in notes] == [("#3", "b"), ("#1", "a")]


@pytest.mark.parametrize(
    ("upgrade", "message"),
    [
        (rename, r"notes\[0\] is not valid after the migrations.*at most 5"),
        (lambda old: old, r"notes\[0\].body has no place"),
        (lambda old: {"notes": [{**old["notes"][0], "text": ""}]}, "body.* has no place"),
        (lambda old: {"notes": 5}, '"notes" does not fit'),
        (lambda old: {"nodes": []}, '"nodes" has no place'),
        (lambda old: None, r"migration 1 \(<lambda>\) returned NoneType"),
    ],
)
def test_an_outcome_that_does_not_fit_is_refused(release, sqlite, upgrade, message):
    save(sqlite, release(BEFORE).Pad, notes=[{"id": "1", "body": "hunter2"}])
    with pytest.raises(StateTypeError, match=message) as caught:
        load(sqlite, release(AFTER).Pad, Migration(upgrade))
    assert "hunter2" not in str(caught.value)


def test_an_edited_dataclass_is_validated_by_the_model(release, store):
    source = "@dataclass\nclass Size:\n  n: int\nclass Pad(BaseModel):\n  size: Size = None"
    code = release(source)
    save(store, code.Pad, size={"n": 1})
    assert load(store, code.Pad, changing("size", lambda s: s | {"n": "2"}))["size"] == code.Size(2)
    with pytest.raises(StateTypeError, match="Size"):
        load(store, code.Pad, changing("size", lambda s: s | {"n": "two"}))


def test_each_gets_dicts_whatever_the_one_before_returned(release, store):
    code = release(BEFORE)
    save(store, code.Pad, notes=[])
    add = changing("notes", lambda notes: [code.Note(id="1", body="a")])
    edit = changing("notes", lambda notes: [notes[0] | {"body": notes[0]["body"] * 2}])
    [note] = load(store, code.Pad, add, edit)["notes"]
    assert (note.id, note.body) == ("#1", "aa")


def test_a_member_that_an_enum_has_lost_can_be_replaced(release, store):
    source = "class Mood(enum.Enum):\n  A = '{}'\nclass Pad(BaseModel):\n  mood: Mood = None"
    save(store, release(source.format("old")).Pad, mood="old")
    code = release(source.format("new"))
    with pytest.raises(StateTypeError, match="no longer has"):
        load(store, code.Pad)
    replace = changing("mood", lambda mood: {"old": "new"}[mood])
    assert load(store, code.Pad, replace)["mood"] is code.Mood.A


def test_a_removed_key_gets_its_default_but_a_deleted_one_does_not(release, store):
    model = release("class Pad(BaseModel):\n  a: int = 1\n  b: int = 2").Pad
    app = resuming(store, model).build()
    app.update_state(app.state.update(a=5).wipe(delete=["b"]))
    forget = Migration(lambda old: {})
    assert (
        resuming(store, model, forget).build().step()[2] == load(store, model, forget) == {"a": 1}
    )


def test_a_secret_can_be_moved_and_stays_encrypted(release, sqlite, tmp_path):
    source = "class Key(BaseModel):\n  {}: SecretStr\nclass Pad(BaseModel):\n  login: Key = None"
    save(sqlite, release(source.format("word")).Pad, login={"word": "hunter2"})
    model = release(source.format("phrase")).Pad

    def upgrade(old):
        old["login"]["phrase"] = old["login"].pop("word")
        return old

    resuming(sqlite, model, Migration(upgrade)).build().step()
    assert load(sqlite, model, Migration(upgrade))["login"].phrase.get_secret_value() == "hunter2"
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.iterdir())


def test_what_burr_serialized_can_be_migrated(release):
    note = {"__burr_serde__": "pydantic", "__pydantic_class": "gone.Note", "id": "1", "body": "a"}
    store, model = JsonPersister(), release(AFTER.replace("Tagged", "str")).Pad
    store.rows[None, "a"] = [(0, "go", json.dumps({"notes": [note]}), "completed")]
    assert load(store, model, RENAME)["notes"][0].text == "a"
    with pytest.raises(StateTypeError, match=r"body.* has no place"):
        load(store, release(AFTER.replace("text: Ann", "more: str = ''  # ")).Pad)


def test_a_migration_stores_no_more_than_it_changes(release, sqlite):
    model = release(BEFORE).Pad
    save(sqlite, model, notes=[{"id": str(number), "body": "x" * 400} for number in range(100)])
    edit = changing("notes", lambda notes: [notes[0] | {"body": ""}, *notes[1:]])
    resuming(sqlite, model, edit).build().step()
    assert len(sqlite.backing_store.log.changes(Ids(None, "a"), "notes")[-1].data) < 1000


def test_an_exception_passes_through_and_the_store_is_untouched(sqlite):
    save(sqlite, n=[1])

    def broken(old):
        old["n"].clear()
        raise LookupError

    with pytest.raises(LookupError) as caught:
        load(sqlite, None, Migration(), Migration(broken))
    assert "migration 2 (broken)" in caught.value.__notes__[0]
    assert load(sqlite) == {"n": [1]}
    assert len(sqlite.history(None, "a")) == 1


def test_a_value_that_is_held_by_reference_comes_through():
    class Keeping(JsonPersister):
        def save(self, key, app_id, sequence_id, position, state, status):
            self.last = {
                "sequence_id": sequence_id,
                "position": position,
                "state": state,
                "status": status,
            }

        def load(self, *place):
            return getattr(self, "last", None)

    store, lock = Keeping(), threading.Lock()
    save(store, n=1, held=[lock])
    assert load(store, None, DOUBLE) == {"n": 2, "held": [lock]}


def test_a_value_that_unfolds_without_end_is_refused(monkeypatch):
    monkeypatch.setattr("typedburr.migrations.editing._MOST_REPEATED", 10_000)
    store, value = InMemoryPersister(), []
    for _ in range(60):
        value = [value, value]
    save(store, n=1, value=value)
    with pytest.raises(ValueError, match="repeat too many"):
        load(store, None, DOUBLE)


def chain(store, names, *migrations, second=None):
    actions = {name: writer([]) for name in names} | ({names[1]: second} if second else {})
    return (
        ApplicationBuilder()
        .with_actions(**actions)
        .with_transitions(*itertools.pairwise(names))
        .initialize_from(store, True, {"n": 5}, names[0])
        .with_state_persister(store)
        .with_identifiers(app_id="a")
        .with_migrations(*migrations)
        .build()
    )


@pytest.mark.parametrize("has_failed", [False, True])
def test_actions_may_be_renamed_again_and_swapped(store, has_failed):
    app = chain(store, ["a", "b", "c"])
    app.step()
    if has_failed:
        with pytest.raises(OSError):
            app.step(inputs={"error": OSError()})
    with pytest.raises(GraphError, match=r'Migration\(actions={"b": '):
        chain(store, ["a", "x", "c"])
    renames = Migration(actions={"b": "x"}), Migration(actions={"x": "a", "a": "x"})
    app = chain(store, ["x", "a", "c"], *renames)
    assert (app.state["__PRIOR_STEP"], app.step()[0].name) == ("x", "a")
    assert chain(store, ["x", "a", "c"], *renames).get_next_action().name == "c"


def test_a_step_keeps_its_key_when_its_action_is_renamed(sqlite):
    keys = []

    @action(reads=[], writes=[])
    def charge(state, *, __context):
        keys.append(__context.step_key)
        raise OSError

    for name, *migrations in ["b"], ["x", Migration(actions={"b": "x"})]:
        with pytest.raises(OSError):
            chain(sqlite, ["a", name], *migrations, second=charge).run()
    assert keys[0] == keys[1]


def reviewer(key, annotation=bool):
    def review(state, verdict):
        return state.update(verdict=verdict)

    review.__annotations__["verdict"] = annotation
    return action(reads=[key], writes=["verdict"], waits=True)(review)


def test_an_open_request_comes_along(store):
    app = chain(store, ["a", "check"], second=reviewer("n"))
    app.run()
    [asked] = app.requests
    migration = Migration(lambda old: {"cents": 100 * old["n"]}, {"check": "review"})
    app = chain(store, ["a", "review"], migration, second=reviewer("cents"))
    [request] = app.requests
    assert (request.id, request.action, request.state) == (asked.id, "review", {"cents": 500})
    app.answer(asked.id, {"verdict": True})
    state = chain(store, ["a", "review"], migration, second=reviewer("cents")).run()[2]
    assert (state["cents"], state["verdict"]) == (500, True)


@pytest.mark.parametrize(("source", "is_kept"), [(BEFORE, True), (AFTER, False)])
def test_an_answer_follows_its_class_or_is_asked_for_again(release, store, source, is_kept):
    app = chain(store, ["a", "check"], second=reviewer("n", release(BEFORE, "old_home").Note))
    app.run()
    app.answer(app.requests[0].id, {"verdict": {"id": "1", "body": "a"}})
    app = chain(store, ["a", "check"], second=reviewer("n", release(source).Note))
    state = app.run()[2]
    assert (state["verdict"].id == "#1") if is_kept else (len(app.requests) == 1)


async def later(old):
    return old


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Migration(state={"a": 1}),
        lambda: Migration(state=later),
        lambda: Migration(actions=["a", "b"]),
        lambda: Migration(actions={"a": None}),
        lambda: ApplicationBuilder().with_migrations(rename),
        lambda: ApplicationBuilder().with_migrations([RENAME]),
    ],
)
def test_a_mistake_in_declaring_one_is_refused(mistake):
    with pytest.raises(InputError, match="Migration"):
        mistake()


def test_an_edit_of_what_is_held_by_reference_is_stored(store):
    numpy = pytest.importorskip("numpy")

    def to_percent(old):
        old["scores"]["all"] *= 100
        return old

    save(store, scores={"all": numpy.ones(2)})
    save(store, None, Migration(to_percent))
    assert load(store, None, Migration(to_percent))["scores"]["all"].tolist() == [100, 100]


def test_assigning_an_attribute_of_a_stored_model_is_refused(release, sqlite):
    def blank(old):
        old["note"].body = ""
        return old

    save(sqlite, note=release("class Note(BaseModel):\n  body: str").Note(body="private"))
    with pytest.raises(AttributeError, match=r'a Note is a dict; assign to \["body"\]'):
        load(sqlite, None, Migration(blank))
