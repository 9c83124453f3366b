"""What a changed model makes of stored values on its own. It never drops one."""

import re
import sys
from textwrap import dedent

import pytest

from migrations.releases import load, resuming, save
from typedburr import Migration, State
from typedburr.errors import SerializationError, StateTypeError
from typedburr.persistence import InMemoryPersister

KINDS = {
    "model": "class Note(BaseModel):",
    "dataclass": "@dataclass\nclass Note:",
    "TypedDict": "class Note(TypedDict, total=False):",
}
PLACES = {
    "Note": lambda note: note,
    "list[Note]": lambda note: [note, note],
    "dict[str, list[Note | None]]": lambda note: {"a": [None, note]},
    "tuple[int, Note]": lambda note: (1, note),
    "Box": lambda note: {"inside": [note]},
}
RENAMED = 'text: Annotated[str, Field(validation_alias=AliasChoices("text", "body"))] = ""'


def pad(kind, fields, place="list[Note]"):
    box = "class Box(BaseModel):\n    inside: list[Note]"
    return f"{KINDS[kind]}\n    {fields}\n{box}\nclass Pad(BaseModel):\n    notes: {place} = None"


def dumped(model, state):
    return model.model_construct(**state.get_all()).model_dump()["notes"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_field_with_an_alias_for_its_old_name_is_carried_over(release, kind, place):
    store, put = InMemoryPersister(), PLACES[place]
    save(store, release(pad(kind, "body: str", place)).Pad, notes=put({"body": "old"}))
    model = release(pad(kind, RENAMED, place)).Pad
    assert dumped(model, load(store, model)) == put({"text": "old"})


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", KINDS)
def test_without_one_the_error_shows_a_migration_that_works(release, kind, place):
    store, put = InMemoryPersister(), PLACES[place]
    save(store, release(pad(kind, "body: str", place)).Pad, notes=put({"body": "hunter2"}))
    model = release(pad(kind, "text: str = ''", place)).Pad
    with pytest.raises(StateTypeError, match=r"at notes\S*body\S* has no place") as caught:
        load(store, model)
    assert caught.value.key == "notes"
    assert "hunter2" not in str(caught.value)
    if "None" not in place and "tuple" not in place:  # a loop over those needs an `if`
        scope = {}
        exec(dedent(re.search(r"    def upgrade.*return old", str(caught.value), re.S)[0]), scope)
        state = load(store, model, Migration(scope["upgrade"]))
        assert dumped(model, state) == put({"text": "hunter2"})


def test_a_key_with_an_alias_is_carried_over_and_not_validated_again(release, store):
    save(store, release("class Pad(BaseModel):\n  name: Tagged = ''").Pad, name="x")
    new = "class Pad(BaseModel):\n  title: Tagged = Field('', validation_alias='name')"
    model = release(new).Pad
    assert resuming(store, model).build().step()[2] == {"title": "#x"}
    assert store.load(None, "a")["state"] == {"title": "#x"}


def test_a_key_that_the_model_has_lost_is_refused(release, store):
    save(store, release("class Pad(BaseModel):\n  name: str = ''").Pad, name="x")
    with pytest.raises(StateTypeError, match=r'old\["title"\] = old.pop\("name"\)'):
        load(store, release("class Pad(BaseModel):\n  title: str = ''").Pad)


@pytest.mark.parametrize(
    ("stored", "field", "lost"),
    [
        ({"name": {"first": "A", "last": "B"}}, "AliasPath('name', 'first')", "name"),
        ({"name": "A", "first": "B"}, "AliasChoices('first', 'name')", "name"),
    ],
)
def test_an_alias_does_not_excuse_what_it_leaves_behind(release, stored, field, lost):
    store = InMemoryPersister()
    save(store, **stored)
    model = release(f"class Pad(BaseModel):\n  first: str = Field(validation_alias={field})").Pad
    with pytest.raises(StateTypeError, match=f'"{lost}" has no place'):
        load(store, model)


@pytest.mark.parametrize("kind", KINDS)
def test_a_plain_dict_that_becomes_a_record_loses_no_key(release, store, kind):
    save(store, notes=[{"text": "a", "mood": "calm"}])
    with pytest.raises(StateTypeError, match="mood"):
        load(store, release(pad(kind, "text: str")).Pad)
    model = release(pad(kind, "text: str\n    mood: str")).Pad
    assert dumped(model, load(store, model)) == [{"text": "a", "mood": "calm"}]


def test_a_message_whose_role_is_gone_is_refused_without_being_shown(release, store):
    source = """
        class User(TypedDict):
            role: Literal["user"]
        class Other(TypedDict):
            role: Literal["system", "{}"]
        class Chat(BaseModel):
            messages: list[User | Other]
    """
    messages = [{"role": "user"}, {"role": "hunter2"}]
    save(store, chat=release(source.format("hunter2")).Chat(messages=messages))
    assert load(store)["chat"].messages == messages
    release(source.format("tool"))
    with pytest.raises(StateTypeError, match=r'field "messages" \(Its role') as caught:
        load(store)
    assert "hunter2" not in str(caught.value)


FAMILY = """
    class Mood(enum.Enum):
        CALM = 1
    class Point(NamedTuple):
        mood: Mood
    @dataclass(frozen=True)
    class Tag:
        at: Point
    class Note(BaseModel):
        tags: frozenset[Tag] = frozenset()
    class Memo(Note):
        to: str
    class Pad(BaseModel):
        notes: list[Note] = []
"""


def family(code):
    return [code.Memo(to="x", tags={code.Tag(code.Point(code.Mood.CALM))}), code.Note()]


def test_classes_that_have_moved_are_found_through_the_model(release, store):
    old = release(FAMILY, "old_home")
    save(store, old.Pad, notes=family(old))
    new = release(FAMILY, "new_home")
    assert resuming(store, new.Pad).build().step()[2]["notes"] == family(new)
    assert store.load(None, "a")["state"]["notes"] == family(new)  # now under their new names


def test_so_is_one_whose_old_twin_is_still_imported(release, store, monkeypatch):
    old = release(FAMILY, "old_home")
    save(store, old.Pad, notes=family(old))
    new = release(FAMILY, "new_home")
    monkeypatch.setitem(sys.modules, "old_home", old)
    assert load(store, new.Pad)["notes"] == family(new)


def test_a_class_that_no_annotation_names_is_not_guessed(release, store):
    save(store, note=release(FAMILY, "old_home").Note())
    release(FAMILY, "new_home")
    with pytest.raises(SerializationError, match="old_home:Note"):
        load(store)


@pytest.mark.parametrize("kind", ["model", "dataclass"])
def test_a_new_default_is_made_once(release, store, kind):
    save(store, release(pad(kind, "text: str")).Pad, notes=[{"text": "a"}, {"text": "b"}])
    factory = "Field" if kind == "model" else "field"
    field = f"id: uuid.UUID = {factory}(default_factory=uuid.uuid4)"
    source = pad(kind, f"text: str\n    {field}") + f"\n    {field.replace('field', 'Field')}"
    model = release(source).Pad
    state = resuming(store, model).build().step()[2]
    assert len({state["id"], *(note.id for note in state["notes"])}) == 3
    assert load(store, model) == state


def test_a_new_field_without_a_default_is_named(release, store):
    save(store, release(pad("model", "text: str")).Pad, notes=[{"text": "a"}])
    with pytest.raises(StateTypeError, match=r'notes\[0\] lacks "due"'):
        load(store, release(pad("model", "text: str\n    due: int")).Pad)


def test_an_override_replaces_a_value_that_cannot_be_loaded(release, store):
    save(store, release(pad("model", "body: str")).Pad, notes=[{"body": "a"}])
    model = release(pad("model", "text: str")).Pad
    assert load(store, model, override_state_values={"notes": []}) == {"notes": []}


def test_deserialize_refuses_too(release):
    data = State({"note": release(pad("model", "body: str")).Note(body="a")}).serialize()
    release(pad("model", "text: str = ''"))
    with pytest.raises(StateTypeError, match="body"):
        State.deserialize(data)


def levels(*names, kind="Enum"):
    members = "".join(f"    {name} = enum.auto()\n" for name in names)
    return f"class Level(enum.{kind}):\n{members}class Pad(BaseModel):\n    notes: dict[Level, str]"


@pytest.mark.parametrize("module", ["shop", "moved"])
@pytest.mark.parametrize("kind", ["Enum", "IntEnum", "Flag"])
def test_a_member_stays_itself_when_auto_numbers_it_anew(release, store, kind, module):
    old = release(levels("LOW", "HIGH", kind=kind))
    save(store, old.Pad, notes={old.Level.LOW: "a" * 500, old.Level.HIGH: "b"})
    new = release(levels("NONE", "LOW", "HIGH", kind=kind), module)
    notes = load(store, new.Pad)["notes"]
    assert notes == {new.Level.LOW: "a" * 500, new.Level.HIGH: "b"}
    edited = save(store, new.Pad, notes=notes | {new.Level.HIGH: "c"})
    assert load(store, new.Pad) == edited


def test_combined_flags_stay_themselves_too(release, store):
    old = release(levels("A", "B", kind="Flag"))
    save(store, old.Pad, notes={old.Level.A | old.Level.B: "", old.Level(0): ""})
    new = release(levels("B", "C", "A", kind="Flag"))
    assert list(load(store, new.Pad)["notes"]) == [new.Level.A | new.Level.B, new.Level(0)]


def test_a_renamed_member_is_found_but_none_takes_the_place_of_a_removed_one(release, store):
    old = release(levels("LOW", "HIGH"))
    save(store, old.Pad, notes={old.Level.LOW: "a"})
    new = release(levels("MINOR", "HIGH"))
    assert load(store, new.Pad)["notes"] == {new.Level.MINOR: "a"}
    with pytest.raises(StateTypeError, match="Level no longer has"):
        load(store, release(levels("HIGH")).Pad)


def test_a_key_that_was_stored_without_its_names_can_be_edited(release, sqlite, monkeypatch):
    shop = release(levels("LOW", "HIGH"))
    with monkeypatch.context() as format_1:
        format_1.setattr("typedburr.codec.encoder.label_of", lambda member: None)
        save(sqlite, shop.Pad, notes={shop.Level.LOW: "a" * 500, shop.Level.HIGH: "b"})
    shop = release(levels("LOW", "HIGH"))
    save(sqlite, shop.Pad, notes={shop.Level.LOW: "a" * 500})
    shop = release(levels("LOW", "HIGH"))
    assert load(sqlite, shop.Pad)["notes"] == {shop.Level.LOW: "a" * 500}


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ("to: str; by: str", {"by": "Ann", "to": "Bob"}),
        ("by: str; cc: str = ''; to: str = ''", {"by": "Ann", "cc": "", "to": "Bob"}),
        ("by: str; recipient: str", {"by": "Ann", "recipient": "Bob"}),
        ("to: str; cc: str = ''", None),
    ],
)
def test_the_items_of_a_named_tuple_go_by_their_names(release, store, fields, outcome):
    old = release(pad_of_tuples("by: str; to: str"))
    save(store, old.Pad, notes=[old.Note("Ann", "Bob")])
    model = release(pad_of_tuples(fields)).Pad
    if outcome is None:
        with pytest.raises(StateTypeError, match="an item that Note has no field for"):
            load(store, model)
    else:
        assert load(store, model)["notes"][0]._asdict() == outcome


def pad_of_tuples(fields):
    return f"class Note(NamedTuple):\n    {fields}\nclass Pad(BaseModel):\n    notes: list[Note]"


def test_a_model_may_become_a_typed_dict(release, store):
    save(store, release(pad("model", "body: str")).Pad, notes=[{"body": "old"}])
    assert load(store, release(pad("TypedDict", "body: str")).Pad)["notes"] == [{"body": "old"}]


@pytest.mark.parametrize("secret", ["SecretStr", "Secret[str]", "SecretStr | None"])
def test_a_text_that_becomes_a_secret_does_not_stay_readable(release, store, monkeypatch, secret):
    monkeypatch.setenv("TYPEDBURR_SECRET_KEY", "k" * 32)
    save(store, release("class Pad(BaseModel):\n    key: str").Pad, key="hunter2")
    state = save(store, release(f"class Pad(BaseModel):\n    key: {secret}").Pad)
    assert state["key"].get_secret_value() == "hunter2"
    assert "hunter2" not in str(store.load(None, "a")["state"].serialize())


def test_in_a_nested_model_that_takes_a_migration_unless_it_is_the_default(release, store):
    save(store, release(pad("model", "key: str")).Pad, notes=[{"key": "none"}])
    with pytest.raises(StateTypeError, match='no longer fits in its field "key"'):
        load(store, release(pad("model", "key: SecretStr")).Pad)
    model = release(pad("model", "key: SecretStr = 'none'")).Pad
    assert load(store, model)["notes"][0].key == "none"


@pytest.mark.parametrize(
    ("place", "put"),
    [
        ("{}", lambda counts: counts),
        ("list[{}]", lambda counts: [{}, counts]),
        ("dict[str, {} | None]", lambda counts: {"a": None, "b": counts}),
    ],
)
def test_keys_that_a_new_type_would_merge_are_refused(release, place, put):
    source = f"class Pad(BaseModel):\n    notes: {place}"
    apart, alike = InMemoryPersister(), InMemoryPersister()
    old = release(source.format("dict[str, int]")).Pad
    save(apart, old, notes=put({"1": 5, "2": 6}))
    save(alike, old, notes=put({"1": 5, "01": 6}))
    model = release(source.format("dict[int, int]")).Pad
    assert load(apart, model)["notes"] == put({1: 5, 2: 6})
    with pytest.raises(StateTypeError, match="has keys that today's type would merge") as caught:
        load(alike, model)
    assert caught.value.key == "notes"
    summed = Migration(lambda old: {"notes": put({1: 11})})
    assert load(alike, model, summed)["notes"] == put({1: 11})


def test_so_are_those_of_a_dict_that_becomes_a_model(release, store):
    save(store, release(pad("model", "n: int", "dict")).Pad, notes={"n": {"1": 5, "01": 6}})
    with pytest.raises(StateTypeError, match=r'at notes\["n"\] has keys'):
        load(store, release(pad("model", "n: dict[int, int]", "Note")).Pad)
