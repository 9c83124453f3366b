"""One run of the interpreter: its variables, the paths it is on, and what it has seen."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress
from operator import is_not
from typing import Any

from typedburr.analysis.facts import Access, Site
from typedburr.analysis.interpreter import attributes, calls, expressions, statements
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import ALWAYS_READ, Frame, Store
from typedburr.analysis.interpreter.joins import Joiner, opened
from typedburr.analysis.interpreter.values import (
    NOTHING,
    UNKNOWN,
    Arguments,
    Entries,
    Function,
    Held,
    Items,
    Lazy,
    ModelValue,
    Mutable,
    StateValue,
    Value,
    parts_of,
)
from typedburr.analysis.project import Module

_ESCAPED = Value()
_FUEL = 20_000


class Run:
    def __init__(self, module: Module, kind: str = "function", parent: Frame | None = None) -> None:
        self.project = module.project
        self.root = self.frame = Frame(self, module, kind, parent)
        self.store: Store = {ALWAYS_READ: frozenset()}
        self.alive = True
        """False from a ``return``, ``raise``, ``break`` or ``continue`` until paths meet again."""
        self.events: list[tuple[str, Any]] = []
        """What was seen, each under the name of its kind. A loop drops those of a trial pass."""
        self.fuel = _FUEL
        """Spent on code that is visited more than once. Without any, less is followed."""
        self.join = Joiner(self.force, self.escape)

        self.entered: ast.AST | None = None
        """The function that this run checks, if it checks one."""
        self.stack: list[Function] = []
        self.helper_call: Site | None = None
        """The call that left the code being checked, while a helper runs."""
        self.in_typed_helper = False
        self.results: dict[object, Value] = {}
        """The results of helpers under the current ``helper_call``."""
        self.loops: list[tuple[list[Store], list[Store]]] = []
        """For each loop, the stores at its ``break`` and ``continue`` statements."""
        self.handlers: list[Store] = []
        """For each ``try``, the join of the stores from which an exception may come."""
        self.guarded = 0
        """How many blocks are open that may catch a ``KeyError``."""
        self.expects_breach = 0
        """How many are open that catch one of our errors by name."""
        self.failures: list[frozenset[str]] = []
        """``ALWAYS_READ`` at each ``raise``."""
        self.initialising: Class | None = None
        """The class whose ``__init__`` this run follows, to learn its attributes."""
        self._originals: dict[object, Value] = {}

    def evaluate(self, node: ast.expr) -> Value:
        return expressions.HANDLERS.get(type(node), expressions.other)(self, node)

    def execute(self, body: Iterable[ast.stmt]) -> None:
        for node in body:
            if not self.alive:
                return
            self.fuel -= self.helper_call is not None or bool(self.loops)
            statements.HANDLERS.get(type(node), statements.other)(self, node)
            if self.handlers:
                statements.note_possible_failure(self)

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
            try:
                run.execute(module.tree.body)
            except RecursionError:
                module.run = None
                raise
        return module.run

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
        self.store[frame, name] = value

    def leave(self, frame: Frame, back_to: Frame) -> None:
        self.frame = back_to
        if not frame.captured:
            for name in frame.names:
                self.store.pop((frame, name), None)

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
        return self.current(value)

    def _work_out(self, lazy: Lazy) -> Value:
        run = Run(lazy.module)
        base = run.force(lazy.base)
        if lazy.arguments is None:
            value = attributes.resolve(run, base, lazy.attribute or "", lazy.node)
        else:
            value = calls.call(run, base, lazy.arguments, lazy.node, follow=True)
        return run.snapshot(run.force(value))

    def snapshot(self, value: Value) -> Value:
        """``value`` with the contents that it and all its parts have now."""
        value = self.current(value)
        if type(value) is Items and value.depth > 1:
            items, perhaps = (tuple(map(self.snapshot, p)) for p in (value.items, value.perhaps))
            return replace(value, items=items, perhaps=perhaps)
        if type(value) is Entries and value.depth > 1:
            entries = tuple(e._replace(value=self.snapshot(e.value)) for e in value.entries)
            return replace(value, entries=entries)
        if type(value) is Lazy and value in self.store:
            return self.force(value)
        return value

    def change(self, old: Mutable, new: Value) -> Value:
        """Give the object ``old`` the contents of ``new``."""
        if old.identity not in self.store:
            self._originals[old.identity] = old
        if isinstance(new, Mutable) and new.identity != old.identity:
            new = replace(new, identity=old.identity)
        self.store[old.identity] = new
        return new

    def escape(self, value: Value, *, intact: bool = False) -> None:
        """Unknown code gets ``value``. If ``intact``, that code changes no list or dict."""
        kind = type(value)
        if kind is Lazy:
            if not intact and value not in self._originals:
                self.store[value] = _ESCAPED
            elif not intact:
                self.escape(self.force(value))
        elif kind is StateValue:
            self.record("may read")
        elif type(value) is Held:
            if value.editable and not intact:
                self.record("may write", value.key)
        elif type(value) is Function:
            calls.call_back(self, value)
        elif isinstance(value, Mutable):
            self._escape_object(value, intact)

    def _escape_object(self, value: Mutable, intact: bool) -> None:
        now = self.current(value)
        if type(now) is ModelValue:
            self.record("may read")
            if now.role != "data" and not intact:
                self.record("may write")
        if not intact and (after := opened(now)) != now and isinstance(now, Mutable):
            self.change(now, after)
        for part in parts_of(now):
            self.escape(part, intact=intact)

    # Paths

    def here(self) -> Store | None:
        """The store of the path that has been followed so far, unless it has ended."""
        return self.store if self.alive else None

    def go_on_from(self, *stores: Store | None) -> None:
        """Continue from where these paths meet. It takes the first store over."""
        live = [store for store in stores if store is not None]
        self.alive = bool(live)
        if live:
            self.store = live[0]
            for store in live[1:]:
                self.merge(self.store, store)

    def merge(self, into: Store, other: Store) -> list[object]:
        """Join ``other`` into the store ``into``, and say which of its entries changed."""
        differing = list(compress(other, map(is_not, other.values(), map(into.get, other))))
        differing += [key for key in into.keys() - other.keys() if key in self._originals]
        joined = [(key, self._join_entry(key, into, other)) for key in differing]
        changed = []
        for key, value in joined:
            before = into.get(key, self._originals.get(key, NOTHING))
            if before is not NOTHING and self.current(before, into) != value:
                changed.append(key)
        into.update(joined)
        return changed

    def _join_entry(self, key: object, a: Store, b: Store) -> Any:
        if key is ALWAYS_READ:
            return a[key] & b[key]
        original = self._originals.get(key, NOTHING)
        first, second = a.get(key, original), b.get(key, original)
        if first is _ESCAPED or second is _ESCAPED:
            return _ESCAPED
        if type(key) is not tuple:
            value = self.join(first, second)
            return replace(value, identity=key) if isinstance(value, Mutable) else value
        if isinstance(first, Mutable) and isinstance(second, Mutable):
            if first.identity == second.identity:
                return first
        return self.join(self.current(first, a), self.current(second, b))

    def perhaps(self, action: Callable[[], Value]) -> Value:
        """Follow ``action`` as something that happens on some paths only."""
        skipped = self.store.copy() if self.alive else None
        value = action()
        self.go_on_from(self.here(), skipped)
        return value
