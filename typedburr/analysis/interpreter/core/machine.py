"""One interpreter: it follows a module's top level, one function, or one lazy value."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import ClassVar

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.budget import Budget
from typedburr.analysis.interpreter.core.call_stack import CallStack
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.joins import ESCAPED, Joiner, contents
from typedburr.analysis.interpreter.core.modelling import NO_BEHAVIOUR, Behaviour, Models
from typedburr.analysis.interpreter.core.path_state import PathState
from typedburr.analysis.interpreter.core.recorder import (
    FORK,
    Event,
    NotFollowed,
    PlaceFilled,
    Recorder,
)
from typedburr.analysis.interpreter.core.values import (
    MOST_TRACKED,
    Arguments,
    Const,
    Declared,
    Entries,
    Function,
    Instance,
    Items,
    Lazy,
    Mutable,
    OneOf,
    Place,
    Reached,
    parts_of,
)
from typedburr.analysis.project import Module
from typedburr.analysis.walking import names_in

_DEEPEST_WORKING_OUT = 24
_LARGEST_SNAPSHOT = 20_000
_NO_RESULT = UNKNOWN, False

NO_PLACE = ast.Pass(lineno=1, end_lineno=1, col_offset=0, end_col_offset=0)
"""The node for what is written nowhere."""
TOO_DEEP = "its code is nested too deeply"


class Interpreter(ABC):
    """What the handlers of Python's syntax share. ``assembly`` supplies those handlers."""

    models: ClassVar[Models]

    def __init__(self, module: Module, kind: str = "function", parent: Frame | None = None) -> None:
        self.project = module.project
        self.join = Joiner(self.force, self.escape)
        self.path = PathState(self.join, self.spend)
        self.stack = CallStack()
        self.recorder = Recorder()
        self.budget = Budget(module)
        self.root = self.frame = Frame(self.path, module, kind, parent)
        self.statement: ast.AST | None = None
        """The statement that is being followed, or was last."""
        self.dropped: set[ast.AST] = set()
        """The calls whose results are not used."""
        self._working_out = 0

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, body: Iterable[ast.stmt]) -> None: ...

    @abstractmethod
    def call(
        self, callee: Value, arguments: Arguments, node: ast.AST, *, follow: bool = False
    ) -> Value:
        """Unless ``follow`` is set, a call that is handed nothing of interest is put off."""

    @abstractmethod
    def call_back(self, function: Function) -> None:
        """Unknown code has been handed ``function``, and may call it."""

    @abstractmethod
    def attribute(self, owner: Value, name: str, node: ast.AST) -> Value:
        """``owner.name``, even if that means reading another module."""

    def behaviour(self, value: Value) -> Behaviour:
        return self.models.behaviours.get(type(value), NO_BEHAVIOUR)

    def spend(self, work: int) -> None:
        """The checked function's own code is free, outside its loops: it is visited once."""
        if len(self.stack.functions) > 1 or self.path.loops:
            self.budget.spend(work)

    def record(self, event: Event) -> None:
        self.recorder.events.append(event)

    def reported_site(self, node: ast.AST | None = None) -> Site:
        """Where ``node`` is reported, by default the statement: in a helper, at the call of it."""
        return self.stack.helper_call or self.frame.site(node or self.statement or NO_PLACE)

    def apart(self, frame: Frame) -> "Interpreter":
        """A new interpreter, for code that is written in ``frame``."""
        return type(self)(frame.module, "function", frame)

    @classmethod
    def of_module(cls, module: Module) -> "Interpreter":
        """The interpreter that holds a module's globals, whether it has started or not."""
        interp: Interpreter = module.project.once(
            (module, "top level"), lambda: cls(module, "module")
        )
        return interp

    @classmethod
    def top_level(cls, module: Module) -> "Interpreter":
        """The same after the module's body. In an import cycle it is under way, as in Python."""
        interp = cls.of_module(module)
        if interp.statement is None:
            for statement in module.tree.body:
                interp.statement = statement
                try:
                    interp.execute([statement])
                except RecursionError:
                    interp.skip(statement)
        return interp

    def skip(self, statement: ast.stmt) -> None:
        """Go on after a top-level statement that is nested too deeply to be followed."""
        path = self.path
        self.frame, self.stack = self.root, CallStack()
        path.alive, path.loops, path.try_blocks = True, [], []
        path.catching = path.expecting_errors = 0
        self.record(NotFollowed(self.root.site(statement), TOO_DEEP))
        for node in names_in(statement):
            if type(node.ctx) is ast.Store:
                self.bind(node.id, UNKNOWN)
            else:
                self.escape(path.store.get((self.root, node.id), UNKNOWN))

    # Variables

    def bind(self, name: str, value: Value) -> None:
        frame: Frame | None = self.frame
        if name in self.frame.outer_names:
            frame = self.frame.enclosing()
            while frame is not None and name not in frame.names:
                frame = frame.enclosing()
        if frame is not self.frame and name in self.frame.module.globals.rebound:
            self.fill(Place(self.frame.module, name), value)
        if frame is None or frame.memory is not self.path:
            self.escape(value)
            return
        frame.names.add(name)
        if len(frame.names) > MOST_TRACKED and frame.kind == "function":
            plain = value is UNKNOWN or type(value) is Const or value.is_borrowed
            if plain and (frame, name) not in self.path.store:
                self.escape(value)
                return
        self.path.store[frame, name] = value

    def fill(self, place: Place, value: Value) -> None:
        """Note what is put where other functions can get it."""
        if not self.stack.in_action:
            self.record(PlaceFilled(place, value, self.statement))

    def filled(self, place: Place) -> Value:
        """What is in such a place."""
        return UNKNOWN if self.stack.in_action else OneOf(frozenset([place]))

    def leave(self, frame: Frame, back_to: Frame) -> None:
        self.frame = back_to
        if not frame.captured:
            for name in frame.names:
                self.path.store.pop((frame, name), None)

    def is_closure(self, function: Function) -> bool:
        """Whether it can reach the variables of this interpreter's functions."""
        scope = function.frame if function.frame.kind != "class" else function.frame.enclosing()
        return scope is not None and scope.memory is self.path and scope.kind != "module"

    def tracks(self, value: Value) -> bool:
        """Whether a function that is handed ``value`` is worth following."""
        return any(
            part.is_tracked
            or (type(part) is Entries and part.entries)
            or (type(part) is Function and self.is_closure(part))
            for part in self.within(value)
        )

    # Objects

    def current(self, value: Value) -> Value:
        """``value`` with the contents that it has now."""
        return contents(value, self.path.store) if isinstance(value, Mutable) else value

    def force(self, value: Value) -> Value:
        """``value`` worked out, with the contents that it has now."""
        if type(value) is Lazy:
            lazy = value
            value, is_fresh = self.project.once(lazy, lambda: self._work_out(lazy), _NO_RESULT)
            if isinstance(value, Mutable):
                value = replace(value, identity=lazy)
            elif self.stack.in_action and isinstance(value, (OneOf, Reached)):
                value = value.declared or UNKNOWN
            elif type(value) is Instance and lazy in self.path.touched:
                self.path.touched.add(value)
            elif is_fresh:
                (self.path.created if self.path.is_fresh(lazy) else self.path.touched).add(value)
        return self.current(value)

    def _work_out(self, lazy: Lazy) -> tuple[Value, bool]:
        if self._working_out >= _DEEPEST_WORKING_OUT:
            return _NO_RESULT
        interp = type(self)(lazy.module)
        return interp.result_of(lazy, self._working_out + 1)

    def result_of(self, lazy: Lazy, depth: int) -> tuple[Value, bool]:
        """Make the call or the look-up that was put off, while ``depth`` others wait for it.

        With the value comes whether it is a new object that nothing has used.
        """
        self._working_out = depth
        base = self.force(lazy.base)
        if lazy.arguments is None:
            value = self.attribute(base, lazy.attribute or "", lazy.node)
        else:
            value = self.call(base, lazy.arguments, lazy.node, follow=True)
        value = self.snapshot(self.force(value))
        is_fresh = value.is_tracked and self.path.is_fresh(value)
        return value.made_anew() if is_fresh else value, is_fresh

    def snapshot(self, value: Value, room: int = _LARGEST_SNAPSHOT) -> Value:
        """``value`` with the contents that it and all its parts have now.

        Its parts share the ``room``, which ends the walk of a container that holds itself.
        """
        value = self.current(value)
        if type(value) is Lazy and value in self.path.store:
            value = self.force(value)
            if type(value) is not Instance:
                return value
        if type(value) is Instance and value in self.path.touched:
            return replace(value, arguments=value.arguments._replace(all_keywords=False))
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

    def frozen(self, arguments: Arguments) -> Arguments:
        """The arguments with the contents that they have now."""
        return arguments._replace(
            positional=tuple(map(self.snapshot, arguments.positional)),
            keywords=tuple([e._replace(value=self.snapshot(e.value)) for e in arguments.keywords]),
        )

    def change(self, old: Mutable, new: Value) -> Value:
        """Give the object ``old`` the contents of ``new``."""
        for alias in self.join.aliases.pop(old.identity, ()):
            self.path.put(alias, alias.after_unknown_code())
        return self.path.put(old, new)

    def unknown_call(self, arguments: Arguments, *, intact: bool = False) -> Value:
        """A call of code that we cannot see."""
        for value in arguments.values():
            self.escape(value, intact=intact)
        return UNKNOWN

    def escape(self, value: Value, *, intact: bool = False) -> None:
        """Unknown code gets ``value``. If ``intact``, that code changes no list or dict."""
        if value is not UNKNOWN and type(value) is not Const:
            for part in self.within(value):
                self._escape_part(part, intact)

    def _escape_part(self, value: Value, intact: bool) -> None:
        if (escape := self.behaviour(value).escape) is not None:
            escape(self, value, intact)
        elif type(value) is Function:
            self.call_back(value)
        if intact:
            return
        if isinstance(value, (Instance, Lazy, Declared)):
            self.path.touched.add(value)
        if type(value) is Lazy and value in self.path.originals:
            self.escape(self.force(value))
        elif type(value) is Lazy:
            self.path.store[value] = ESCAPED
        elif isinstance(value, Mutable) and (after := value.after_unknown_code()) != value:
            self.change(value, after)

    # Paths

    def fork(self, *, free: bool = False) -> None:
        """Paths part here. Unless ``free``, not every way may go with every other fork's."""
        self.path.tests.are_independent &= free
        self.record(FORK)

    def perhaps(self, action: Callable[[], Value]) -> Value:
        """Follow ``action`` as something that happens on some paths only."""
        self.fork()
        skipped = self.path.store.copy() if self.path.alive else None
        value = action()
        self.path.go_on_from(self.path.here(), skipped)
        return value
