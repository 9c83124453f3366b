"""The state as a model: what a model-style action gets, its copies, and ``state.data``."""

import ast
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.modelling import Behaviour
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Const,
    Entries,
    Entry,
    Function,
    is_none,
)
from typedburr.analysis.interpreter.framework import models, state_parts, states
from typedburr.analysis.interpreter.framework.events import (
    MayRead,
    MayWrite,
    NeedsModel,
    Write,
    access_to,
)
from typedburr.analysis.interpreter.framework.values import ModelValue, StatePart
from typedburr.analysis.interpreter.python import branching, containers, dicts

_BASE_MODEL_NAMES = frozenset(
    "construct copy dict from_orm json parse_file parse_obj parse_raw schema schema_json "
    "update_forward_refs validate".split()
)
_READ_ALL = ("model_dump", "model_dump_json", "dict", "json")


def _is_pydantics(name: str) -> bool:
    return name.startswith(("_", "model_")) or name in _BASE_MODEL_NAMES


def _member(interp: Interpreter, value: ModelValue, name: str) -> Value | None:
    """What the model's class defines under ``name``, unless that is a field."""
    model, cls = models.model_of(interp, value.state.model), value.state.model
    if cls is None or (model is not None and name in model.fields):
        return None
    return cls.look_up(name)


def load(interp: Interpreter, value: ModelValue, name: str, node: ast.AST) -> Value:
    model = None if _is_mapping(value) else models.model_of(interp, value.state.model)
    if model is not None and name in model.fields:
        key = Const(name, interp.frame.site(node))
        if value.role == "data" and value.state.origin == "action" and not interp.path.catching:
            interp.record(NeedsModel(access_to(interp, name, "reads", node)))
        field = states.read(interp, value.state, key, node, editable=value.role != "data")
        replaced = value.role == "copy" and name in value.state.seen
        if (value.role == "deep copy" or replaced) and type(field) is StatePart:
            interp.escape(field)
            return UNKNOWN
        return field
    defined = _member(interp, value, name)
    if type(defined) is Function:
        bound = replace(defined, receiver=value) if defined.kind != "staticmethod" else defined
        return interp.call(bound, Arguments(), node) if defined.kind == "property" else bound
    if defined is None and not _is_pydantics(name):
        if value.state.model is None or model is not None:
            access = access_to(interp, name, "reads", node)
            states.note_use(interp, value.state, access, interp.frame.site(node))
        if model is None or not model.closed:
            interp.escape(value)
    elif name in ("__dict__", "model_extra"):
        interp.escape(value)
    return UNKNOWN


def store(interp: Interpreter, value: ModelValue, name: str, new: Value, node: ast.AST) -> None:
    interp.escape(new)
    if name.startswith("_"):
        return
    if _member(interp, value, name) is not None:  # a property with a setter
        interp.escape(value)
    elif value.role == "data":
        if value.state.origin != "parameter":
            state_parts.edit(interp, StatePart(name, editable=False), node)
    else:
        entries = Entries((Entry(name, new, interp.frame.site(node)),))
        written = states.with_writes(interp, value.state, "writes", entries, typed=True)
        if value.role != "own":
            interp.change(value, replace(value, state=written))
            return
        # The write counts at once, whatever is returned. Reading it back is no second mistake.
        interp.record(MayWrite(name))
        if not interp.path.is_quiet:
            interp.record(Write(access_to(interp, name, "writes", node)))
        if name not in value.state.surely_seen or written.contents is not None:
            seen = replace(
                value.state,
                seen=written.seen,
                surely_seen=written.surely_seen,
                contents=written.contents,
            )
            interp.change(value, replace(value, state=seen))


def method(
    interp: Interpreter, value: ModelValue, name: str, arguments: Arguments, node: ast.Call
) -> Value | None:
    """A call of one of pydantic's own methods; ``None`` for any other."""
    if _member(interp, value, name) is not None:
        return None
    if name in ("model_copy", "copy"):
        if node in interp.dropped and value.state.origin == "action":
            states.note_discarded(interp, name, node)
        return copy(interp, value, arguments.get(None, "update"), arguments.get(None, "deep"), node)
    if name in _READ_ALL:
        interp.record(MayRead())
        return UNKNOWN
    if _is_pydantics(name):
        interp.escape(value)
        return UNKNOWN
    if name == "get" and _is_mapping(value):
        return states.method(interp, value.state, name, arguments, node)
    return None


def copy(
    interp: Interpreter, value: ModelValue, update: Value | None, deep: Value | None, node: ast.AST
) -> Value:
    if value.role == "data":
        interp.escape(value)
        return UNKNOWN
    state = value.state
    if update is not None and not is_none(update):
        state = states.with_writes(interp, state, "writes", dicts.entries_at(interp, update, node))
        interp.escape(containers.as_entries(interp, update), intact=True)
    shallow = value.role != "deep copy" and (deep is None or branching.truth(deep) is False)
    return ModelValue(state, "copy" if shallow else "deep copy")


def _is_mapping(value: ModelValue) -> bool:
    """The ``data`` of a State with no model, or with a ``TypedDict``, is a mapping."""
    model = value.state.model
    return value.role == "data" and (model is None or model.is_typed_dict)


def _item(interp: Interpreter, value: ModelValue, key: Value, node: ast.AST) -> Value | None:
    return states.read(interp, value.state, key, node) if _is_mapping(value) else None


def _set_item(interp: Interpreter, value: ModelValue, key: Value, node: ast.AST) -> None:
    if _is_mapping(value):
        states.store(interp, value.state, key, node)
    else:
        interp.escape(value)


def _contains(interp: Interpreter, value: ModelValue, key: Value, node: ast.AST) -> bool | None:
    return states.contains(interp, value.state, key, node) if _is_mapping(value) else None


def _match(interp: Interpreter, value: ModelValue, pattern: ast.pattern) -> None:
    if _is_mapping(value):
        states.match(interp, value.state, pattern)


def _copy(interp: Interpreter, value: ModelValue, deep: bool, node: ast.AST) -> Value:
    return copy(interp, value, None, Const(deep, interp.frame.site(node)), node)


def _escape(interp: Interpreter, value: ModelValue, intact: bool) -> None:
    states.escape(interp, value.state, intact)
    if not intact and value.role != "data":
        interp.record(MayWrite())


BEHAVIOUR = Behaviour(
    attribute=load,
    set_attribute=store,
    item=_item,
    set_item=_set_item,
    contains=_contains,
    method=method,
    match=_match,
    copy=_copy,
    escape=_escape,
)
