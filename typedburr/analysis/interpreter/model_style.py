"""The state as a model: what a model-style action gets, its copies, and ``state.data``."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import containers, held, states
from typedburr.analysis.interpreter.branching import truth
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Arguments,
    Const,
    Entries,
    Entry,
    Function,
    Held,
    ModelValue,
    Value,
    is_none,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_BASE_MODEL_NAMES = frozenset(
    "construct copy dict from_orm json parse_file parse_obj parse_raw schema schema_json "
    "update_forward_refs validate".split()
)
_READ_ALL = ("model_dump", "model_dump_json", "dict", "json")


def _is_pydantics(name: str) -> bool:
    return name.startswith(("_", "model_")) or name in _BASE_MODEL_NAMES


def member(value: ModelValue, name: str) -> Value | None:
    """What the model's class defines under ``name``, unless that is a field."""
    model, cls = states.model_of(value.state), value.state.model
    if cls is None or (model is not None and name in model.fields):
        return None
    return cls.look_up(name)


def load(run: "Run", value: ModelValue, name: str, node: ast.AST) -> Value:
    model = states.model_of(value.state)
    if model is not None and name in model.fields:
        key = Const(name, run.frame.site(node))
        field = states.read(run, value.state, key, node, editable=value.role != "data")
        replaced = value.role == "copy" and name in value.state.seen
        if value.role == "deep copy" or replaced:
            run.escape(field)
            return UNKNOWN
        return field
    defined = member(value, name)
    if type(defined) is Function:
        bound = replace(defined, receiver=value) if defined.kind != "staticmethod" else defined
        return run.call(bound, Arguments(), node) if defined.kind == "property" else bound
    if defined is None and not _is_pydantics(name):
        states.note_use(run, value.state, run.access(name, "reads", node))
        if model is None or not model.closed:
            run.escape(value)
    elif name in ("__dict__", "model_extra"):
        run.escape(value)
    return UNKNOWN


def store(run: "Run", value: ModelValue, name: str, new: Value, node: ast.AST) -> None:
    run.escape(new)
    if name.startswith("_"):
        return
    if member(value, name) is not None:  # a property with a setter
        run.escape(value)
    elif value.role == "data":
        if value.state.origin != "parameter":
            held.edit(run, Held(name, editable=False), node)
    else:
        entries = Entries((Entry(name, new, run.frame.site(node)),))
        written = states.with_writes(run, value.state, "writes", entries, typed=True)
        if value.role != "own":
            run.change(value, replace(value, state=written))
            return
        # The write counts at once, whatever is returned. Reading it back is no second mistake.
        run.record("may write", name)
        if not run.is_quiet:
            run.record("write", run.access(name, "writes", node))
        if name not in value.state.surely_seen:
            seen = replace(value.state, seen=written.seen, surely_seen=written.surely_seen)
            run.change(value, replace(value, state=seen))


def method(
    run: "Run", value: ModelValue, name: str, given: Arguments, node: ast.Call
) -> Value | None:
    """A call of one of pydantic's own methods; ``None`` for any other."""
    if member(value, name) is not None:
        return None
    if name in ("model_copy", "copy"):
        if node in run.dropped and value.state.origin == "action":
            states.note_discarded(run, name, node)
        return copy(run, value, given.get(None, "update"), given.get(None, "deep"), node)
    if name in _READ_ALL:
        run.record("may read")
        return UNKNOWN
    if _is_pydantics(name):
        run.escape(value)
        return UNKNOWN
    return None


def copy(
    run: "Run", value: ModelValue, update: Value | None, deep: Value | None, node: ast.AST
) -> Value:
    if value.role == "data":
        run.escape(value)
        return UNKNOWN
    state = value.state
    if update is not None and not is_none(update):
        state = states.with_writes(run, state, "writes", states.entries_at(run, update, node))
        run.escape(containers.as_entries(run, update), intact=True)
    shallow = value.role != "deep copy" and (deep is None or truth(deep) is False)
    return ModelValue(state, "copy" if shallow else "deep copy")
