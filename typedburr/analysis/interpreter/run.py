"""One run of the interpreter: its variables, the paths it is on, and what it has seen."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import compress, pairwise
from operator import is_not
from typing import Any

from typedburr.analysis.facts import Access, Site
from typedburr.analysis.interpreter import attributes, calls, expressions, statements
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import ALWAYS_READ, DOUBTED, Frame, Store
from typedburr.analysis.interpreter.fuel import Fuel
from typedburr.analysis.interpreter.joins import (
    Joiner,
    anything_written,
    is_changeable,
    opened,
    with_identity,
)
from typedburr.analysis.interpreter.values import (
    MOST_TRACKED,
    NOTHING,
    UNKNOWN,
    Arguments,
    Choice,
    Const,
    Entries,
    Function,
    Held,
    Instance,
    Items,
    Lazy,
    ModelValue,
    Mutable,
    StateValue,
    Value,
    parts_of,
)
from typedburr.analysis.project import Module
from typedburr.analysis.walking import names_in

_ESCAPED = Value()
"""In a store: the result of a call that was put off, which unknown code has had since."""
_DEEPEST_WORKING_OUT = 24
_LARGEST_SNAPSHOT = 20_000
_COMPARISONS_PER_FUEL = 50


class Run:
    def __init__(self, module: Module, kind: str = "function", parent: Frame | None = None) -> None:
        self.project = module.project
        self.root = Frame(self, module, kind, parent)
        self.frame: Frame = self.root
        self.store: Store = {ALWAYS_READ: frozenset(), DOUBTED: frozenset()}
        self.alive = True
        """False from a ``return``, ``raise``, ``break`` or ``continue`` until paths meet again."""
        self.events: list[tuple[str, Any]] = []
        """What was seen, each under the name of its kind. A loop drops those of a trial pass."""
        self.fuel = Fuel(module)
        self.join = Joiner(self.force, self.escape)

        self.entered: ast.AST | None = None
        """The function that this run checks, if it checks one."""
        self.stack: list[Function] = []
        self.active: dict[ast.AST, int] = defaultdict(int)
        """How often each function is on the stack."""
        self.in_action = False
        """Whether ``entered`` is given the state of an action."""
        self.dropped: set[ast.AST] = set()
        """The calls whose results are not used."""
        self.helper_call: Site | None = None
        """The call that left the code being checked, while a helper runs."""
        self.skips_model_check = False
        """True in a helper that checks its own keys, or a guarded ``getattr`` or ``hasattr``."""
        self.results: dict[object, Value] = {}
        """The results of helpers under the current ``helper_call``."""
        self.loops: list[tuple[list[Store], list[Store]]] = []
        """For each loop, the stores at its ``break`` and ``continue`` statements."""
        self.handlers: list[tuple[Store, Store]] = []
        """For each ``try``, the join of the stores that an exception may leave, and the last."""
        self.guarded = 0
        """How many blocks are open that may catch a ``KeyError``."""
        self.expects_breach = 0
        """How many are open in which a breach is expected, and so not reported."""
        self.failures: list[frozenset[str]] = []
        """``ALWAYS_READ`` at each ``raise``."""
        self.initialising: Class | None = None
        """The class whose ``__init__`` this run follows, to learn its attributes."""
        self.touched: set[Value] = set()
        """Instances, and results that may be one, whose attributes may have been set."""
        self.assigned: set[str] = set()
        """The names of the attributes that were set on the user's objects and classes."""
        self.updates = 0
        """How many times a State has been written to."""
        self.paths_are_free = True
        """Whether the tests so far can go either way, each regardless of the others."""
        self.tested: dict[Value, ast.AST] = {}
        """The inputs that those tests have looked at, and where."""
        self.dependents: dict[object, set[object]] = {}
        """For what a test asked, the keys of the store that depend on the answer."""
        self.set_aside: dict[ast.AST, list[tuple[object, Value, Value]]] = {}
        """For a repeated test: variables, their States, and what of those is sure under it."""
        self.doubts: dict[ast.AST, set[bool]] = {}
        """For each undecided test, the outcomes that its helper's caller may have ruled out."""
        self._originals: dict[object, Value] = {}
        self._working_out = 0

    def evaluate(self, node: ast.expr) -> Value:
        return expressions.HANDLERS.get(type(node), expressions.other)(self, node)

    def execute(self, body: Iterable[ast.stmt]) -> None:
        for node in body:
            if not self.alive:
                return
            self.spend(1)
            statements.HANDLERS.get(type(node), statements.other)(self, node)
            if self.handlers:
                statements.note_possible_failure(self)

    def spend(self, work: int) -> None:
        """The checked function's own code is free, outside its loops: it is visited once."""
        if len(self.stack) > 1 or self.loops:
            self.fuel.spend(work)

    def call(self, callee: Value, arguments: Arguments, node: ast.AST) -> Value:
        return calls.call(self, callee, arguments, node)

    def apart(self, frame: Frame) -> "Run":
        """A new run, for code that is written in ``frame``."""
        return Run(frame.module, "function", frame)

    @staticmethod
    def top_level(module: Module) -> "Run":
        """The run of a module's body. In an import cycle it is still under way, as in Python."""
        if module.run is None:
            module.run = run = Run(module, "module")
            for statement in module.tree.body:
                try:
                    run.execute([statement])
                except RecursionError:
                    run._skip(statement)
        return module.run

    def _skip(self, statement: ast.stmt) -> None:
        """Go on after a top-level statement that is nested too deeply to be followed."""
        self.frame, self.alive, self.helper_call = self.root, True, None
        self.stack, self.loops, self.handlers = [], [], []
        self.guarded = self.expects_breach = 0
        for node in names_in(statement):
            if type(node.ctx) is ast.Store:
                self.bind(node.id, UNKNOWN)
            else:
                self.escape(self.store.get((self.root, node.id), UNKNOWN))

    def bind(self, name: str, value: Value) -> None:
        frame: Frame | None = self.frame
        if name in self.frame.outer_names:
            frame = self.frame.enclosing()
            while frame is not None and name not in frame.names:
                frame = frame.enclosing()
        if frame is None or frame.run is not self:
            self.escape(value)
            return
        frame.names.add(name)
        if len(frame.names) > MOST_TRACKED and frame.kind == "function":
            plain = value is UNKNOWN or isinstance(value, (Const, Held))
            if plain and (frame, name) not in self.store:
                self.escape(value)
                return
        self.store[frame, name] = value

    def leave(self, frame: Frame, back_to: Frame) -> None:
        self.frame = back_to
        if not frame.captured:
            for name in frame.names:
                self.store.pop((frame, name), None)

    def is_closure(self, function: Function) -> bool:
        """Whether it can reach the variables of this run's functions."""
        scope = function.frame if function.frame.kind != "class" else function.frame.enclosing()
        return scope is not None and scope.run is self and scope.kind != "module"

    @property
    def is_quiet(self) -> bool:
        """Whether a breach here may be meant, or may never be reached."""
        return bool(self.expects_breach or self.store[DOUBTED])

    def record(self, kind: str, event: object = None) -> None:
        self.events.append((kind, event))

    def access(self, key: str, verb: str, node: ast.AST) -> Access:
        site = self.frame.site(node)
        if self.helper_call is None:
            return Access(key, verb, site)
        return Access(key, verb, self.helper_call, site)

    # Objects

    def current(self, value: Value, store: Store | None = None) -> Value:
        """``value`` with the contents that it has now."""
        if not isinstance(value, Mutable):
            return value
        now: Value = (self.store if store is None else store).get(value.identity, value)
        return opened(value) if now is _ESCAPED else now

    def force(self, value: Value) -> Value:
        """``value`` worked out, with the contents that it has now."""
        if type(value) is Lazy:
            lazy = value
            value = self.project.once(lazy, lambda: self._work_out(lazy), UNKNOWN)
            if isinstance(value, Mutable):
                value = replace(value, identity=lazy)
            elif type(value) is Instance and lazy in self.touched:
                self.touched.add(value)
        return self.current(value)

    def _work_out(self, lazy: Lazy) -> Value:
        if self._working_out >= _DEEPEST_WORKING_OUT:
            return UNKNOWN
        run = Run(lazy.module)
        run._working_out = self._working_out + 1
        base = run.force(lazy.base)
        if lazy.arguments is None:
            value = attributes.resolve(run, base, lazy.attribute or "", lazy.node)
        else:
            value = calls.call(run, base, lazy.arguments, lazy.node, follow=True)
        return run.snapshot(run.force(value))

    def snapshot(self, value: Value, room: int = _LARGEST_SNAPSHOT) -> Value:
        """``value`` with the contents that it and all its parts have now.

        Its parts share the ``room``, which ends the walk of a container that holds itself.
        """
        value = self.current(value)
        if type(value) is Lazy and value in self.store:
            return self.force(value)
        if not isinstance(value, (Items, Entries)) or value.depth == 1:
            return value
        if not room:
            return UNKNOWN
        nested = sum(isinstance(part, (Items, Entries)) for part in parts_of(value))
        inner = partial(self.snapshot, room=room // (nested + 1))
        if isinstance(value, Entries):
            entries = tuple(entry._replace(value=inner(entry.value)) for entry in value.entries)
            return replace(value, entries=entries)
        items, perhaps = tuple(map(inner, value.items)), tuple(map(inner, value.perhaps))
        return replace(value, items=items, perhaps=perhaps)

    def within(self, value: Value) -> list[Value]:
        """``value`` and all that it holds at any depth, with the contents that they have now."""
        found = [self.current(value)]
        seen = {id(found[0])}
        for container in found:
            for part in map(self.current, parts_of(container)):
                if id(part) not in seen:
                    seen.add(id(part))
                    found.append(part)
        return found

    def change(self, old: Mutable, new: Value) -> Value:
        """Give the object ``old`` the contents of ``new``."""
        for alias in self.join.aliases.pop(old.identity, ()):
            self._put(alias, opened(alias))
        return self._put(old, new)

    def _put(self, old: Mutable, new: Value) -> Value:
        if old.identity not in self.store:
            self._originals[old.identity] = old
        if isinstance(new, Mutable):
            new = with_identity(new, old.identity)
        self.store[old.identity] = new
        return new

    def escape(self, value: Value, *, intact: bool = False) -> None:
        """Unknown code gets ``value``. If ``intact``, that code changes no list or dict."""
        if value is not UNKNOWN and type(value) is not Const:
            for part in self.within(value):
                self._escape_part(part, intact)

    def _escape_part(self, value: Value, intact: bool) -> None:
        if isinstance(value, (StateValue, ModelValue)):
            self.record("may read")
        elif type(value) is Function:
            calls.call_back(self, value)
        if intact:
            return
        if isinstance(value, (Instance, Lazy)):
            self.touched.add(value)
        if type(value) is Lazy and value in self._originals:
            self.escape(self.force(value))
        elif type(value) is Lazy:
            self.store[value] = _ESCAPED
        elif type(value) is Held and value.editable:
            self.record("may write", value.key)
        elif type(value) is ModelValue and value.role != "data":
            self.record("may write")
        if isinstance(value, Mutable) and (after := opened(value)) != value:
            self.change(value, after)

    def forget_data(self) -> None:
        """Keep of the constants and containers only what no further code could make untrue."""
        for key, value in list(self.store.items()):
            if type(value) is Const or type(value) is Choice:
                self.store[key] = UNKNOWN
            elif isinstance(value, Mutable) and type(value) is not ModelValue:
                now = self.current(value)
                if (after := opened(now)) != now:
                    self._put(value, after)

    def forget_states(self, keys: list[object]) -> bool:
        """The same for the States under ``keys``. Says whether there are any."""
        keys = [key for key in keys if isinstance(self.store[key], (StateValue, ModelValue))]
        for key in keys:
            value = self.store[key]
            self.store[key] = (
                anything_written(value) if type(value) is StateValue else opened(value)
            )
        return bool(keys)

    # Paths

    def fork(self, *, free: bool = False) -> None:
        """Paths part here. Unless ``free``, not every way may go with every other fork's."""
        self.paths_are_free = self.paths_are_free and free
        self.record("fork")

    def fail(self) -> None:
        """End the path with an exception."""
        self.failures.append(self.store[ALWAYS_READ])
        self.alive = False

    def here(self) -> Store | None:
        """The store of the path that has been followed so far, unless it has ended."""
        return self.store if self.alive else None

    def go_on_from(self, *stores: Store | None) -> None:
        """Continue from where these paths meet. It takes the first store over."""
        live = [store for store in stores if store is not None]
        self.alive = bool(live)
        if live:
            self.store = live[0]
            for previous, store in pairwise(live):
                self.merge(self.store, store, previous)

    def differing(self, a: Store, b: Store) -> list[object]:
        """The keys at which joining ``b`` into ``a`` has anything to do."""
        keys = list(compress(b, map(is_not, b.values(), map(a.get, b))))
        return keys + [key for key in a.keys() - b.keys() if key in self._originals]

    def merge(self, into: Store, other: Store, merged: Store | None = None) -> list[object]:
        """Join ``other`` into the store ``into``, and say which of its entries changed.

        What it shares with a store that was ``merged`` before needs no joining again.
        """
        keys = self.differing(merged or into, other)
        self.spend(len(keys) + len(other) // _COMPARISONS_PER_FUEL)
        joined = [(key, self._join_entry(key, into, other)) for key in keys]
        changed = []
        for key, value in joined:
            before = into.get(key, self._originals.get(key, NOTHING))
            if before is not NOTHING and self.current(before, into) != value:
                changed.append(key)
        into.update(joined)
        return changed

    def _join_entry(self, key: object, a: Store, b: Store) -> Any:
        if key is ALWAYS_READ or key is DOUBTED:
            return a[key] & b[key]
        original = self._originals.get(key, NOTHING)
        first, second = a.get(key, original), b.get(key, original)
        if first is _ESCAPED or second is _ESCAPED:
            return _ESCAPED
        if type(key) is not tuple:
            value = self.join(first, second)
            return with_identity(value, key) if isinstance(value, Mutable) else value
        if isinstance(first, Mutable) and isinstance(second, Mutable):
            if first.identity == second.identity:
                return first
        value = self.join(self.current(first, a), self.current(second, b))
        if (first is NOTHING or second is NOTHING) and is_changeable(value):
            return self.join.alias(value, [value])  # on the other path it may not even exist
        return value

    def perhaps(self, action: Callable[[], Value]) -> Value:
        """Follow ``action`` as something that happens on some paths only."""
        self.fork()
        skipped = self.store.copy() if self.alive else None
        value = action()
        self.go_on_from(self.here(), skipped)
        return value
