"""The State in the mapping style: reads, writes, and the States that its methods give."""

import ast
from dataclasses import replace

from typedburr.analysis.api import DERIVING, WRITE_VERBS
from typedburr.analysis.facts import (
    UNKNOWN_SHAPE,
    Access,
    Content,
    Gap,
    KeyUse,
    Literal,
    Name,
    Site,
    TypedUse,
    Wipe,
)
from typedburr.analysis.interpreter.core.base_value import NOT_NONE, NOTHING, UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.modelling import Behaviour
from typedburr.analysis.interpreter.core.path_state import NOTED
from typedburr.analysis.interpreter.core.values import (
    MOST_TRACKED,
    Arguments,
    Const,
    Entries,
    Entry,
    Items,
    is_none,
    strings,
)
from typedburr.analysis.interpreter.framework import models, parameter_values, state_parts
from typedburr.analysis.interpreter.framework.events import (
    ContentsLost,
    Discarded,
    KeyUsed,
    MayRead,
    MayWrite,
    Read,
    StateLookedUp,
    TrailLost,
    access_to,
)
from typedburr.analysis.interpreter.framework.key_contents import KeyContents
from typedburr.analysis.interpreter.framework.values import ModelValue, StatePart, StateValue
from typedburr.analysis.interpreter.python import containers, dicts
from typedburr.analysis.walking import last_name


def literal(value: Value) -> Literal | None:
    if type(value) is not Const:
        return None
    return Literal(value.value, value.site, value.enum.qualified_name if value.enum else None)


def note_use(
    interp: Interpreter,
    state: StateValue,
    access: Access,
    spelt: Site,
    value: Value = UNKNOWN,
    *,
    typed: bool = False,
) -> None:
    """Have the key, which is ``spelt`` there, and any literal for it checked against the model."""
    model, helper = models.model_of(interp, state.model), interp.stack.helper
    site, origin = access.inner or access.site, spelt.origin or spelt
    event = KeyUsed(KeyUse(access.key, access.verb, site, origin, model, None, state.application))
    interp.record(event)
    if helper is not None and parameter_values.checks_own_keys(interp, helper):
        return
    if model is not None or state.origin == "action":
        written = literal(value)
        if written is not None and (access.inner or written.site.line < access.site.line):
            written = written._replace(site=access.site)  # it is spelt out elsewhere
        event.checked = TypedUse(access, model, written, typed and access.inner is None)


def _note_computed_key(
    interp: Interpreter, state: StateValue, verb: str, node: ast.AST | None
) -> None:
    site, model = interp.frame.site(node or interp.statement), models.model_of(interp, state.model)
    interp.record(KeyUsed(KeyUse(None, verb, site, None, model, None, state.application)))
    if state.origin == "action":
        interp.record(
            TrailLost(Gap(interp.reported_site(node), f"it {verb} a key that is computed"))
        )


def read(
    interp: Interpreter,
    state: StateValue,
    key: Value,
    node: ast.AST,
    *,
    guarded: bool = False,
    editable: bool = False,
    default: Value | None = None,
) -> Value:
    """Read ``key``. If it is missing, a ``guarded`` read gives ``default`` and does not fail."""
    keys = strings(interp.force(key))
    own = state.origin == "action"
    if keys is None:
        interp.record(MayRead())
        _note_computed_key(interp, state, "reads", node)
        return UNKNOWN if state.origin == "parameter" else StatePart("", editable)
    # A key that only some paths set is unseen on the others, if these can really be taken.
    seen = state.surely_seen if interp.path.tests.are_independent else state.seen
    for each in keys:
        name = str(each.value)
        access = access_to(interp, name, "reads", node)
        note_use(interp, state, access, each.site)
        if state.taken_from is not None and state.model is None:
            is_guarded = bool(guarded or interp.path.catching or interp.path.is_quiet)
            interp.record(
                StateLookedUp(
                    state.taken_from,
                    Name(name, access.site),
                    is_guarded,
                    access.inner or access.site,
                )
            )
        if own:
            interp.record(MayRead(name))
        if own and not (name in seen or state.sets_unknown or interp.path.is_quiet):
            interp.record(Read(access))
            required = len(keys) == 1 and not (guarded or interp.path.catching)
            if required and name not in interp.path.store[NOTED] and not _is_written(state, name):
                interp.path.store[NOTED] |= {name}
    if state.origin == "parameter" or state.may_be_other:
        return UNKNOWN
    if own and state.contents is not None and len(keys) == 1:
        missing = (default or Const(None, interp.frame.site(node))) if guarded else None
        if (known := _known_value(interp, state.contents, name, node, missing)) is not None:
            return models.as_field(interp, state.model, name, known)
    model = models.model_of(interp, state.model)
    shapes = {model.shape(str(each.value)) if model else UNKNOWN_SHAPE for each in keys}
    return state_parts.value_of(name, editable, shapes.pop() if len(shapes) == 1 else UNKNOWN_SHAPE)


def _known_value(
    interp: Interpreter, contents: KeyContents, key: str, node: ast.AST, missing: Value | None
) -> Value | None:
    """What a trial knows ``key`` to hold. Without a value for ``missing``, that ends the path."""
    options = contents.held(key)
    if len(options) > 1 and not options.isdisjoint([None, Content.MISSING]):
        interp.record(ContentsLost())  # a test of it may rule some of the cases out
    only = options.pop() if len(options) == 1 else Content.UNKNOWN
    if only is Content.MISSING:
        if missing is None:
            interp.path.fail()
        return missing or UNKNOWN
    if only is Content.SET:
        return NOT_NONE
    return None if type(only) is Content else Const(only, interp.frame.site(node))


def _is_written(state: StateValue, key: str) -> bool:
    return any(type(write) is Access and write.key == key for write in state.writes)


def store(interp: Interpreter, state: StateValue, key: Value, node: ast.AST) -> None:
    """``state[key] = ...``, which no State allows."""
    keys = strings(interp.force(key))
    if state.origin != "parameter" and not state.may_be_other:
        state_parts.edit(
            interp, StatePart(str(keys[0].value) if keys else "", editable=False), node
        )
    interp.record(MayWrite(str(keys[0].value) if keys else None))


def contains(interp: Interpreter, state: StateValue, key: Value, node: ast.AST) -> bool | None:
    value = read(interp, state, key, node, guarded=True, default=NOTHING)
    return (
        False if value is NOTHING else True if value is NOT_NONE or type(value) is Const else None
    )


def match(interp: Interpreter, state: StateValue, pattern: ast.pattern) -> None:
    """A mapping pattern looks its first key up for sure."""
    if isinstance(pattern, ast.MatchMapping) and pattern.keys:
        read(interp, state, interp.evaluate(pattern.keys[0]), pattern.keys[0], guarded=True)


def with_writes(
    interp: Interpreter, state: StateValue, verb: str, entries: Entries, *, typed: bool = False
) -> StateValue:
    """``state`` after each key of ``entries`` was written."""
    interp.path.derivations += 1
    writes = []
    for key, value, site, *_ in entries.entries:
        if type(key) is str:
            access = access_to(interp, key, verb, site.node)
            direct = typed and isinstance(site.node, (ast.keyword, ast.Attribute))
            direct = direct and getattr(site.node, "arg", key) is not None
            note_use(interp, state, access, site, value, typed=direct)
            if len(state.writes) < MOST_TRACKED or key not in state.seen:
                writes.append(access)
    unknown = entries.rest is not None
    if unknown:
        _note_computed_key(interp, state, verb, None)
    sets = verb in ("writes", "returns")
    counts = state.origin != "parameter" and not interp.path.is_quiet
    certain = [str(entry.key) for entry in entries.entries if entry.certain]
    return replace(
        state,
        seen=state.seen.union([write.key for write in writes]) if sets else state.seen,
        surely_seen=state.surely_seen.union(certain) if sets else state.surely_seen,
        writes=state.writes.union(writes) if counts else state.writes,
        sets_unknown=state.sets_unknown or (unknown and sets),
        writes_unknown=state.writes_unknown or unknown or interp.path.is_quiet,
        contents=state.contents and state.contents.written(verb, entries),
        taken_from=None,
    )


def construct(interp: Interpreter, arguments: Arguments, node: ast.AST) -> StateValue:
    """``State({...})``. If an action returns it, its keys count as writes."""
    values = arguments.get(0, "initial_values")
    entries = Entries() if values is None else dicts.entries_at(interp, values, node)
    typed = not is_none(arguments.get(1, "typing_system"))
    state = StateValue("other", writes_unknown=typed, contents=KeyContents())
    return with_writes(interp, state, "returns", entries)


def note_discarded(interp: Interpreter, name: str, node: ast.AST) -> None:
    if not interp.path.is_quiet:
        interp.record(Discarded(access_to(interp, "", name, node)))


def method(
    interp: Interpreter, state: StateValue, name: str, arguments: Arguments, node: ast.Call
) -> Value:
    if node in interp.dropped and name in DERIVING:
        if not state.may_be_other and state.origin != "parameter":
            note_discarded(interp, name, node)
    if name in WRITE_VERBS and not arguments.positional:
        entries = dicts.from_entries(arguments.keywords, complete=arguments.all_keywords)
        for value in arguments.values():
            interp.escape(value, intact=True)
        return with_writes(interp, state, WRITE_VERBS[name], entries, typed=True)
    if name in ("get", "__getitem__", "__contains__"):
        key = arguments.get(0, "key") or UNKNOWN
        default = arguments.get(1, "default") if name == "get" else UNKNOWN
        return read(interp, state, key, node, guarded=name != "__getitem__", default=default)
    if name == "wipe":
        return _wipe(interp, state, arguments, node)
    if name == "subset":
        return _subset(interp, state, arguments, node)
    if name == "merge":
        return _merge(interp, state, interp.force(arguments.get(0, "other") or UNKNOWN), node)
    interp.record(MayRead())
    if name in DERIVING:
        return state.after_unknown_code()
    if name in ("values", "items") and state.origin != "parameter":
        return state_parts.method(interp, StatePart("", editable=False), name, arguments, node)
    return state if name == "keys" else UNKNOWN


def _keys(interp: Interpreter, value: Value, node: ast.AST) -> Entries:
    """A list of keys, as the entries of a dict."""
    items = containers.iterate(interp, value)
    entries: list[Entry] = []
    complete = items.rest is None
    for item in items.items + items.perhaps:
        options = strings(interp.force(item))
        complete = complete and options is not None
        entries += [Entry(option.value, UNKNOWN, option.site) for option in options or ()]
    return dicts.entries_at(interp, dicts.from_entries(tuple(entries), complete=complete), node)


def _wipe(
    interp: Interpreter, state: StateValue, arguments: Arguments, node: ast.AST
) -> StateValue:
    delete, keep = arguments.get(0, "delete"), arguments.get(1, "keep")
    if delete is not None and not is_none(delete):
        keys = _keys(interp, delete, node)
        state = with_writes(interp, state, "deletes", keys)
        if state.origin == "action":
            return state
        # Another State is judged by the keys that it ends up with.
        gone = {entry.key for entry in keys.entries}
        left = [w for w in state.writes if type(w) is Access and w.key not in gone]
        return replace(state, writes=frozenset(() if keys.rest else left), writes_unknown=True)
    kept = _keys(interp, keep or UNKNOWN, node)
    for entry in kept.entries:
        note_use(
            interp, state, access_to(interp, str(entry.key), "keeps", entry.site.node), entry.site
        )
    if kept.rest is not None or state.origin != "action" or interp.path.is_quiet:
        writes = state.writes if state.origin == "action" else frozenset()
        return replace(state.without_contents(), writes=writes, writes_unknown=True)
    wipe = Wipe(frozenset(str(e.key) for e in kept.entries), access_to(interp, "", "deletes", node))
    contents = state.contents and state.contents.wiped(wipe.kept)
    return replace(state, writes=state.writes | {wipe}, contents=contents)


def _subset(
    interp: Interpreter, state: StateValue, arguments: Arguments, node: ast.AST
) -> StateValue:
    known = arguments.all_positional and not arguments.perhaps
    keys = _keys(interp, Items("list", arguments.positional, rest=None if known else UNKNOWN), node)
    for entry in keys.entries:
        read(interp, state, Const(entry.key, entry.site), entry.site.node, guarded=True)
    if keys.rest is not None:
        interp.record(MayRead())
    kept = {entry.key for entry in keys.entries}
    writes = frozenset(w for w in state.writes if type(w) is Access and w.key in kept)
    return replace(state.without_contents(), writes=writes, writes_unknown=True)


def _merge(interp: Interpreter, state: StateValue, other: Value, node: ast.AST) -> StateValue:
    if type(other) is not StateValue:
        return with_writes(interp, state, "writes", dicts.entries_at(interp, other, node))
    if other.origin == "action" and state.origin != "action":
        interp.record(MayRead())
    known = other.origin == state.origin == "action" or (other.origin == "other" and other.writes)
    writes = {
        w._replace(verb="writes") if type(w) is Access and w.verb == "returns" else w
        for w in other.writes
    }
    return replace(
        state,
        seen=state.seen | other.seen,
        surely_seen=state.surely_seen | other.surely_seen,
        writes=state.writes | writes,
        taken_from=None,
        sets_unknown=state.sets_unknown or other.sets_unknown or not known,
        writes_unknown=state.writes_unknown or other.writes_unknown or not known,
        contents=state.contents
        and state.contents.merged(other.contents if other.origin == "other" else None),
    )


def result_dropped(
    interp: Interpreter, result: Value, arguments: Arguments, mark: int, node: ast.Call
) -> None:
    """Note a helper's State that is dropped, if nothing else has seen its changes."""
    if type(result) is not StateValue or result.may_be_other:
        return
    before = [each for each in arguments.values() if type(each) is StateValue]
    if [each.origin for each in (*before, result)] == ["action", "action"]:
        handed_on = MayRead() in interp.recorder.of_type(MayRead, since=mark)
        if result.writes - before[0].writes and not handed_on:
            note_discarded(interp, last_name(node.func) or "the helper", node)


def _attribute(interp: Interpreter, state: StateValue, name: str, node: ast.AST) -> Value | None:
    return ModelValue(state, "data") if name == "data" else None


def escape(interp: Interpreter, state: StateValue, intact: bool) -> None:
    interp.record(MayRead())
    if state.origin == "action" and not intact:
        interp.record(
            TrailLost(Gap(interp.reported_site(), "its state goes to code that is not followed"))
        )


BEHAVIOUR = Behaviour(
    attribute=_attribute,
    item=read,
    set_item=store,
    contains=contains,
    method=method,
    match=match,
    copy=lambda interp, state, deep, node: None if deep else state,
    escape=escape,
)
