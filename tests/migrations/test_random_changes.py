"""Random releases of a model, with applications that sleep through any number of them.

The reference is plain dicts, to which each change is applied at once. Text fields are ``Tagged``,
so a value that is validated once too often, or not at all, differs from it.
"""

import copy
import itertools
import random
from functools import partial

import pytest

from migrations.releases import JsonPersister, Releases, writer
from typedburr import ApplicationBuilder, Migration, PydanticTypingSystem
from typedburr.persistence import SQLitePersister

FIRST_LINES = {"Tag": "  pass", "Note": "  tag: Tag", "Pad": "  notes: list[Note] = []"}


def records(values, level):
    """The dicts of one class, in the reference or in what a migration is given."""
    if level == "Pad":
        return [values]
    return values["notes"] if level == "Note" else [note["tag"] for note in values["notes"]]


class Code:
    def __init__(self, rng):
        self.rng, self.names = rng, (f"f{number}" for number in itertools.count())
        self.fields = {level: [next(self.names)] for level in ("Tag", "Note", "Pad")}
        self.aliases, self.defaults = {}, {}
        self.module, self.action, self.migrations = "shop", "go", []
        self.is_dataclass = rng.random() < 0.5

    def source(self):
        lines = []
        for level, fields in self.fields.items():
            is_dataclass = level == "Tag" and self.is_dataclass
            lines += ["@dataclass(kw_only=True)"] * is_dataclass
            lines.append(f"class {level}({'' if is_dataclass else 'BaseModel'}):")
            lines.append(FIRST_LINES[level])
            for name in fields:
                names, default = [name, *self.aliases.get(name, ())], self.defaults.get(name, "")
                alias = f"Field(validation_alias=AliasChoices(*{names}))"
                lines.append(f"  {name}: Annotated[Tagged, {alias}] = {default!r}")
        return "\n".join(lines)

    def change(self):
        """Returns what the change means for the reference."""
        level = self.rng.choice(list(self.fields))
        fields, new = self.fields[level], next(self.names)
        # A migration could meet a record that lacks a younger field, or has it by an older name.
        settled = [
            name for name in fields if name not in self.aliases and name not in self.defaults
        ]
        old = self.rng.choice(settled or [None])
        kinds = ["move", "action", "default", "alias", "add", "drop notes"]
        kind = self.rng.choice(kinds + ["rename", "edit", "remove"] * 2 * bool(settled))

        def each(edit):
            def function(values):
                for record in records(values, level):
                    edit(record)
                return values

            return function

        def migrate(name, value_of):
            def edit(kind, record):
                value = kind(value_of(record))
                record.update({name: value} if name else {})

            self.migrations.append(Migration(each(partial(edit, str))))
            return each(partial(edit, Written))

        if kind == "move":
            self.module = new
        elif kind == "action":
            self.migrations.append(Migration(actions={self.action: new}))
            self.action = new
        elif kind == "drop notes":
            self.migrations.append(Migration(lambda old: {**old, "notes": old["notes"][:0:-1]}))
            return self.migrations[-1].state
        elif kind == "default":
            fields.append(new)
            self.defaults[new] = new
            return each(lambda record: record.update({new: new}))
        elif kind == "alias" and not self.aliases.keys() & fields:
            fields.append(new)
            self.aliases[new] = []
            return each(lambda record: record.update({new: ""}))
        elif kind == "alias":
            [old] = self.aliases.keys() & fields
            fields[fields.index(old)], self.aliases[new] = new, [old, *self.aliases[old]]
            return each(lambda record: record.update({new: record.pop(old)}))
        elif kind == "add":
            fields.append(new)
            return migrate(new, lambda record: new)
        elif kind == "remove":
            fields.remove(old)
            return migrate(None, lambda record: record.pop(old))
        elif kind == "rename":
            fields[fields.index(old)] = new
            return migrate(new, lambda record: record.pop(old))
        else:
            return migrate(old, lambda record: record[old] + "!")
        return lambda values: values

    def record(self, level, **more):
        """With a long text now and then, so that edits are stored as patches."""
        text = str(self.rng.random()) * self.rng.choice([1, 40])
        return dict.fromkeys(self.fields[level], text) | more

    def build(self, model, store, app_id, **fork):
        return (
            ApplicationBuilder()
            .with_actions(**{self.action: writer(["notes", *self.fields["Pad"]])})
            .with_transitions((self.action, self.action))
            .with_typing(PydanticTypingSystem(model))
            .initialize_from(store, True, {}, self.action, **fork)
            .with_state_persister(store)
            .with_identifiers(app_id=app_id)
            .with_migrations(*self.migrations)
            .build()
        )


class Written(str):
    """In the reference: a text that is validated when its application is next built."""


def validated(value, everything=False):
    if isinstance(value, dict):
        return {key: validated(item, everything) for key, item in value.items()}
    if isinstance(value, list):
        return [validated(item, everything) for item in value]
    return "#" + value if everything or type(value) is Written else value


def dump(model, app):
    return model.model_construct(**app.state.get_all()).model_dump()


@pytest.mark.parametrize("seed", range(12))
def test_stored_applications_follow_any_sequence_of_changes(seed, tmp_path):
    rng, release = random.Random(seed), Releases()
    store = JsonPersister() if seed % 3 == 0 else SQLitePersister(tmp_path / "state.db")
    code, steps = Code(rng), {}  # the reference, by app id and step
    try:
        for number in range(25):
            model = release(code.source(), code.module).Pad
            for _ in range(2):
                app_id, fork, expected = rng.choice("abc"), {}, None
                if steps and rng.random() < 0.3:
                    source, step = rng.choice(list(steps))
                    app_id, expected = f"fork {number} {_}", steps[source, step]
                    fork = {"fork_from_app_id": source, "fork_from_sequence_id": step}
                elif own := [key for key in steps if key[0] == app_id]:
                    expected = steps[own[-1]]
                app = code.build(model, store, app_id, **fork)
                expected = validated(expected) if expected else dump(model, app)
                assert dump(model, app) == expected
                for _ in range(rng.randrange(3)):
                    note = code.record("Note", tag=code.record("Tag"))
                    notes, old = list(app.state["notes"]), list(expected["notes"])
                    at = rng.randint(0, len(old))
                    notes[at : at + (cut := rng.random() < 0.2)] = [note]
                    old[at : at + cut] = [validated(note, everything=True)]
                    own = code.record("Pad")
                    app.step(inputs={"values": own | {"notes": notes}})
                    expected = validated(own, everything=True) | {"notes": old}
                    steps[app_id, app.sequence_id] = copy.deepcopy(expected)
                if hasattr(store, "prune") and rng.random() < 0.2:
                    store.prune(None, app_id, keep_last=1)
                    for key in [key for key in steps if key[0] == app_id][:-1]:
                        del steps[key]
            change = code.change()
            steps = {key: change(values) for key, values in steps.items()}
    finally:
        release.close()
        getattr(store, "cleanup", tuple)()
