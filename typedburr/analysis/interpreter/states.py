"""The State in the mapping style: reads, writes, and the States that its methods give."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.api import DERIVING as DERIVING
from typedburr.analysis.api import WRITE_VERBS
from typedburr.analysis.facts import UNKNOWN_SHAPE, Access, Literal, Model, TypedUse, Wipe
from typedburr.analysis.interpreter import containers, dicts, held
from typedburr.analysis.interpreter.frames import ALWAYS_READ
from typedburr.analysis.interpreter.joins import anything_written
from typedburr.analysis.interpreter.values import (
    MOST_TRACKED,
    UNKNOWN,
    Arguments,
    Const,
    Entries,
    Entry,
    Held,
    Items,
    ModelValue,
    StateValue,
    Value,
    is_none,
    strings,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run


def as_mapping(value: Value) -> StateValue | None:
    """The State that ``value`` is, or is the untyped ``data`` of."""
    if type(value) is ModelValue and value.role == "data" and value.state.model is None:
        return value.state
    return value if type(value) is StateValue else None


def model_of(state: StateValue) -> Model | None:
    return None if state.model is None else state.model.as_model()


def literal(value: Value) -> Literal | None:
    if type(value) is not Const:
        return None
    return Literal(value.value, value.site, value.enum.qualified_name if value.enum else None)


def note_use(
    run: "Run", state: StateValue, access: Access, value: Value = UNKNOWN, *, typed: bool = False
) -> None:
    """Have the key, and any literal for it, checked against the model."""
    model = model_of(state)
    if not run.skips_model_check and (model is not None or state.origin == "action"):
        given = literal(value)
        if given is not None and (access.inner or given.site.line < access.site.line):
            given = given._replace(site=access.site)  # it is written elsewhere
        run.record("use", TypedUse(access, model, given, typed and access.inner is None))


def read(
    run: "Run",
    state: StateValue,
    key: Value,
    node: ast.AST,
    *,
    guarded: bool = False,
    editable: bool = False,
) -> Value:
    """Read ``key``. A ``guarded`` read does not fail if the key is missing."""
    keys = strings(run.force(key))
    own = state.origin == "action"
    if keys is None:
        run.record("may read")
        return UNKNOWN if state.origin == "parameter" else Held("", editable)
    # A key that only some paths set is unseen on the others, if these can really be taken.
    seen = state.surely_seen if run.paths_are_free else state.seen
    for each in keys:
        name = str(each.value)
        access = run.access(name, "reads", node)
        note_use(run, state, access)
        if own:
            run.record("may read", name)
        if own and not (name in seen or state.sets_unknown or run.is_quiet):
            run.record("read", access)
            required = len(keys) == 1 and not (guarded or run.guarded)
            if required and name not in run.store[ALWAYS_READ] and not _is_written(state, name):
                run.store[ALWAYS_READ] |= {name}
    if state.origin == "parameter" or state.doubtful:
        return UNKNOWN
    model = model_of(state)
    shapes = {model.shape(str(each.value)) if model else UNKNOWN_SHAPE for each in keys}
    return held.value_of(name, editable, shapes.pop() if len(shapes) == 1 else UNKNOWN_SHAPE)


def _is_written(state: StateValue, key: str) -> bool:
    return any(type(write) is Access and write.key == key for write in state.writes)


def store(run: "Run", state: StateValue, key: Value, node: ast.AST) -> None:
    """``state[key] = ...``, which no State allows."""
    keys = strings(run.force(key))
    if state.origin != "parameter" and not state.doubtful:
        held.edit(run, Held(str(keys[0].value) if keys else "", editable=False), node)
    run.record("may write", str(keys[0].value) if keys else None)


def match(run: "Run", subject: Value, pattern: ast.pattern) -> None:
    """A mapping pattern looks its first key up for sure; other patterns may read anything."""
    state = as_mapping(subject)
    if state is not None and isinstance(pattern, ast.MatchMapping) and pattern.keys:
        read(run, state, run.evaluate(pattern.keys[0]), pattern.keys[0], guarded=True)
    run.escape(subject)


def with_writes(
    run: "Run", state: StateValue, verb: str, entries: Entries, *, typed: bool = False
) -> StateValue:
    """``state`` after each key of ``entries`` was written."""
    run.updates += 1
    writes = []
    for key, value, site, _ in entries.entries:
        if type(key) is str:
            access = run.access(key, verb, site.node)
            direct = typed and isinstance(site.node, (ast.keyword, ast.Attribute))
            direct = direct and getattr(site.node, "arg", key) is not None
            note_use(run, state, access, value, typed=direct)
            if len(state.writes) < MOST_TRACKED or key not in state.seen:
                writes.append(access)
    unknown = entries.rest is not None
    sets = verb in ("writes", "returns")
    counts = state.origin != "parameter" and not run.is_quiet
    certain = [str(entry.key) for entry in entries.entries if entry.certain]
    return replace(
        state,
        seen=state.seen.union([write.key for write in writes]) if sets else state.seen,
        surely_seen=state.surely_seen.union(certain) if sets else state.surely_seen,
        writes=state.writes.union(writes) if counts else state.writes,
        sets_unknown=state.sets_unknown or (unknown and sets),
        writes_unknown=state.writes_unknown or unknown or run.is_quiet,
    )


def entries_at(run: "Run", value: Value, node: ast.AST) -> Entries:
    """The entries of a dict that is written elsewhere, as used at ``node``."""
    entries, site = containers.as_entries(run, value), run.frame.site(node)
    lines = range(site.line, site.last_line + 1)
    moved = [
        entry
        if entry.site.source is site.source and entry.site.line in lines
        else entry._replace(site=site)
        for entry in entries.entries
    ]
    return replace(entries, entries=tuple(moved))


def construct(run: "Run", given: Arguments, node: ast.AST) -> StateValue:
    """``State({...})``. If an action returns it, its keys count as writes."""
    values = given.get(0, "initial_values")
    entries = Entries() if values is None else entries_at(run, values, node)
    typed = not is_none(given.get(1, "typing_system"))
    return with_writes(run, StateValue("other", writes_unknown=typed), "returns", entries)


def note_discarded(run: "Run", name: str, node: ast.AST) -> None:
    if not run.is_quiet:
        run.record("discarded", run.access("", name, node))


def method(run: "Run", state: StateValue, name: str, given: Arguments, node: ast.Call) -> Value:
    if node in run.dropped and name in DERIVING:
        if not state.doubtful and state.origin != "parameter":
            note_discarded(run, name, node)
    if name in WRITE_VERBS and not given.positional:
        entries = dicts.from_entries(given.keywords, complete=given.all_keywords)
        for value in given.values():
            run.escape(value, intact=True)
        return with_writes(run, state, WRITE_VERBS[name], entries, typed=True)
    if name in ("get", "__getitem__", "__contains__"):
        key = given.get(0, "key") or UNKNOWN
        return read(run, state, key, node, guarded=name != "__getitem__")
    if name == "wipe":
        return _wipe(run, state, given, node)
    if name == "subset":
        return _subset(run, state, given, node)
    if name == "merge":
        return _merge(run, state, run.force(given.get(0, "other") or UNKNOWN), node)
    run.record("may read")
    if name in DERIVING:
        return anything_written(state)
    if name in ("values", "items") and state.origin != "parameter":
        return held.method(run, Held("", editable=False), name, given, node)
    return state if name == "keys" else UNKNOWN


def _keys(run: "Run", value: Value, node: ast.AST) -> Entries:
    """A list of keys, as the entries of a dict."""
    items = containers.iterate(run, value)
    entries: list[Entry] = []
    complete = items.rest is None
    for item in items.items + items.perhaps:
        options = strings(run.force(item))
        complete = complete and options is not None
        entries += [Entry(option.value, UNKNOWN, option.site) for option in options or ()]
    return entries_at(run, dicts.from_entries(tuple(entries), complete=complete), node)


def _wipe(run: "Run", state: StateValue, given: Arguments, node: ast.AST) -> StateValue:
    delete, keep = given.get(0, "delete"), given.get(1, "keep")
    if delete is not None and not is_none(delete):
        keys = _keys(run, delete, node)
        state = with_writes(run, state, "deletes", keys)
        if state.origin == "action":
            return state
        # Another State is judged by the keys that it ends up with.
        gone = {entry.key for entry in keys.entries}
        left = [w for w in state.writes if type(w) is Access and w.key not in gone]
        return replace(state, writes=frozenset(() if keys.rest else left), writes_unknown=True)
    kept = _keys(run, keep or UNKNOWN, node)
    for entry in kept.entries:
        note_use(run, state, run.access(str(entry.key), "keeps", entry.site.node))
    if kept.rest is not None or state.origin != "action" or run.is_quiet:
        writes = state.writes if state.origin == "action" else frozenset()
        return replace(state, writes=writes, writes_unknown=True)
    wipe = Wipe(frozenset(str(e.key) for e in kept.entries), run.access("", "deletes", node))
    return replace(state, writes=state.writes | {wipe})


def _subset(run: "Run", state: StateValue, given: Arguments, node: ast.AST) -> StateValue:
    known = given.all_positional and not given.perhaps
    keys = _keys(run, Items("list", given.positional, rest=None if known else UNKNOWN), node)
    for entry in keys.entries:
        read(run, state, Const(entry.key, entry.site), entry.site.node, guarded=True)
    if keys.rest is not None:
        run.record("may read")
    kept = {entry.key for entry in keys.entries}
    writes = frozenset(w for w in state.writes if type(w) is Access and w.key in kept)
    return replace(state, writes=writes, writes_unknown=True)


def _merge(run: "Run", state: StateValue, other: Value, node: ast.AST) -> StateValue:
    if type(other) is not StateValue:
        return with_writes(run, state, "writes", entries_at(run, other, node))
    if other.origin == "action" and state.origin != "action":
        run.record("may read")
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
        sets_unknown=state.sets_unknown or other.sets_unknown or not known,
        writes_unknown=state.writes_unknown or other.writes_unknown or not known,
    )
