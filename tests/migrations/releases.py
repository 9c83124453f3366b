"""Releases of a user's code, each of which replaces the one before in this process."""

import json
import sys
from textwrap import dedent
from types import ModuleType

from typedburr import ApplicationBuilder, PydanticTypingSystem, State, action
from typedburr.persistence import BaseStatePersister

IMPORTS = """
import enum, uuid
from dataclasses import dataclass, field
from typing import *
from typing_extensions import TypedDict, NotRequired
from pydantic import *
Tagged = Annotated[str, AfterValidator(lambda text: "#" + text)]
"""
"""``Tagged`` shows how often a value has been validated."""


class Releases:
    def __init__(self):
        self._module = None

    def __call__(self, source, name="shop"):
        self.close()
        self._module = sys.modules[name] = ModuleType(name)
        exec(IMPORTS + dedent(source), vars(self._module))
        return self._module

    def close(self):
        if self._module is not None:
            del sys.modules[self._module.__name__]
            self._module = None


def writer(keys):
    @action(reads=[], writes=list(keys))
    def write(state, values=None, error=None):
        if error is not None:
            raise error
        return state.merge(values or {})

    return write


def resuming(store, model=None, *migrations, app_id="a", writes=(), saver=None, **options):
    """One action in a loop, which writes its input ``values``."""
    builder = (
        ApplicationBuilder()
        .with_actions(go=writer(writes))
        .with_transitions(("go", "go"))
        .initialize_from(store, True, {}, "go", **options)
        .with_identifiers(app_id=app_id)
        .with_migrations(*migrations)
    )
    if model is not None:
        builder.with_typing(PydanticTypingSystem(model))
    return builder if saver is False else builder.with_state_persister(saver or store)


def save(store, model=None, /, *migrations, **values):
    app = resuming(store, model, *migrations, writes=values).build()
    return app.step(inputs={"values": values})[2]


def load(store, model=None, *migrations, **options):
    return resuming(store, model, *migrations, **options).build().state


class JsonPersister(BaseStatePersister):
    """A persister of a user's own, as the manual has it."""

    def __init__(self):
        self.rows = {}

    def save(self, partition_key, app_id, sequence_id, position, state, status, **kwargs):
        row = sequence_id, position, json.dumps(self.data_of(state)), status
        self.rows.setdefault((partition_key, app_id), []).append(row)

    def data_of(self, state):
        return state.serialize()

    def load(self, partition_key, app_id, sequence_id=None, **kwargs):
        rows = self.rows.get((partition_key, app_id), [])
        for number, position, text, status in reversed(rows):
            if sequence_id in (None, number):
                state = State.deserialize(json.loads(text))
                return {
                    "sequence_id": number,
                    "position": position,
                    "state": state,
                    "status": status,
                }
        return None

    def list_app_ids(self, partition_key, **kwargs):
        return [app_id for key, app_id in self.rows if key == partition_key]
