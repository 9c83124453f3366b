"""Whatever befalls an application, each of its stored steps loads as the live one had it."""

import contextlib
import random
from typing import Annotated, Any

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from persistence.apps import builder
from persistence.test_changes import disturb, grow
from state.kit import picture
from typedburr import PydanticTypingSystem, State, action
from typedburr.errors import ConflictError

KEYS = ["tree", "log", "notes", "title"]


class Note(BaseModel, extra="allow"):
    text: str = Field(alias="Text")
    tags: list[str] = []


class Sealed(Note):
    seal: SecretStr


class Desk(BaseModel):
    tree: Any = None
    log: list[Any] = []
    notes: list[Note] = []
    title: Annotated[str, AfterValidator(lambda title: title[1:])] = ""


def note(rng):
    text = "n" * rng.randrange(400)
    return rng.choice([Note(Text=text), Note(Text=text, more=(1,)), Sealed(Text=text, seal="s")])


def changed(rng, state):
    match rng.randrange(7):
        case 0:
            return state.append(log=grow(rng, 1), notes=note(rng))
        case 1:
            return state.wipe(delete=[rng.choice(["tree", "log"])])
        case 2:
            return state.update(title=state["title"] + "t" * rng.randrange(400))
        case 3:
            return state.update(notes=state["notes"][1:]).extend(notes=[note(rng), note(rng)])
        case 4:
            return state.wipe(delete=["log"]).append(log={"flat": 1})
    return state.update(tree=disturb(rng, state.get_all().get("tree") or grow(rng, 3)))


@action(reads=KEYS, writes=KEYS)
def mapping(state: State, rng: random.Random, fails: bool) -> State:
    if fails:
        raise LookupError
    absent = [key for key in KEYS if key not in state]
    return changed(rng, state.wipe(delete=absent))


@action.pydantic(reads=[], writes=["tree", "notes"])
def model(state: Desk, rng: random.Random, fails: bool) -> Desk:
    state.tree = disturb(rng, state.tree)
    state.notes.append(note(rng))
    edited = rng.choice(state.notes)
    if rng.random() < 0.5:
        edited.tags.append("t")
    else:
        edited.text += "!"
    if fails:
        raise LookupError
    return state


def seen(state):
    values = state.get_all()
    given = [sorted(each.model_fields_set) for each in values["notes"]]
    return picture(sorted(values.items())), given, state.get("__PRIOR_STEP")


class Lifetime:
    def __init__(self, store, seed, typed):
        self.store, self.rng, self.typed = store, random.Random(seed), typed
        self.expected = {}
        """By app id and number."""
        self.app = self.build("a")

    def build(self, app_id, **options):
        actions = {"first": mapping, "second": model if self.typed else mapping}
        defaults = {"tree": 0, "log": [], "notes": [], "title": "title"}
        made = builder(
            self.store.persister, app_id, None, actions, default_state=defaults, **options
        )
        if self.typed:
            made.with_typing(PydanticTypingSystem(Desk))
        return self.store.build(made)

    def note(self):
        number = -1 if self.app.sequence_id is None else self.app.sequence_id
        self.expected[self.app.uid, number] = seen(self.app.state)

    def step(self):
        with contextlib.suppress(LookupError):
            self.store.steps(self.app, rng=self.rng, fails=self.rng.random() < 0.2)
        self.note()

    def update(self):
        self.store.update(self.app, changed(self.rng, self.app.state))
        self.note()

    def resume(self):
        live, self.app = self.app, self.build(self.app.uid)
        assert seen(self.app.state) == seen(live.state)
        assert self.app.get_next_action().name == live.get_next_action().name

    def fork(self):
        self.update()
        uid, number = self.app.uid, self.rng.choice(self.store.numbers(self.app.uid))
        self.app = self.build(f"{uid}+", fork_from_app_id=uid, fork_from_sequence_id=number)
        assert seen(self.app.state) == self.expected[uid, number]
        self.step()

    def prune(self):
        self.store.prune(None, self.app.uid, self.rng.randrange(1, 6))

    def meet_a_rival(self):
        rival = self.build(self.app.uid)
        for _ in range(self.rng.randrange(1, 3)):
            with pytest.raises(LookupError):
                self.store.steps(rival, rng=self.rng, fails=True)
        if self.rng.random() < 0.3:
            self.prune()
        self.update()
        with pytest.raises(ConflictError):
            self.store.steps(rival, rng=self.rng, fails=False)

    def check(self):
        for app_id in {app_id for app_id, _ in self.expected}:
            records = self.store.history(None, app_id)
            assert sorted(records, key=lambda record: record.revision) == records
            for number in {record.sequence_id for record in records}:
                loaded = self.store.load(None, app_id, number)["state"]
                assert seen(loaded) == self.expected[app_id, number]


@pytest.mark.parametrize("typed", [False, True])
def test_every_load_equals_what_the_application_had(store, typed, request):
    life = Lifetime(store, request.node.name, typed)
    events = [life.step] * 10 + [life.update, life.resume, life.resume]
    for _ in range(40):
        life.rng.choice([*events, life.fork, life.prune, life.meet_a_rival])()
    life.check()
