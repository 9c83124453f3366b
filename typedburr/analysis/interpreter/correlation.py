"""How one test bears on another. Paths are joined where they meet, which forgets that.

Two tests of the same thing go the same way, so what the first left open must not be taken as
possible under the second. Tests of different inputs can go every way.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import frames, held
from typedburr.analysis.interpreter.frames import Store
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Choice,
    Const,
    Entries,
    External,
    FreeInput,
    Held,
    StateValue,
    Value,
)
from typedburr.analysis.walking import names_in, walk

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

Question = tuple[object, ...]
"""What a test asks, whichever answer it hopes for."""


def _questions(test: ast.expr) -> Iterator[Question]:
    pending = [test]
    while pending:
        match pending.pop():
            case ast.BoolOp(values=operands):
                pending += operands
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                pending.append(operand)
            case ast.Compare(left=left, comparators=[ast.Constant(value=None)]):
                pending.append(left)
            case other:
                yield tuple(_words(other))


def _words(test: ast.expr) -> Iterator[object]:
    for node in walk(test):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.Constant):
            yield node.value


def meet(run: "Run", tests: Collection[ast.expr], *ends: Store | None) -> None:
    """Go on from ``ends``, remembering what depends on which way ``tests`` went."""
    live = [end for end in ends if end is not None]
    differing = {key for pair in pairwise(live) for key in run.differing(*pair)}
    run.go_on_from(*live)
    for test in tests:
        # If every way goes on with the State as it was, the test ruled none of its writes out.
        for key, whole, sure in run.set_aside.pop(test, ()):
            if len(live) == len(ends) and run.store.get(key) is sure:
                run.store[key] = whole
    depends_on(run, tests, differing)


def depends_on(run: "Run", tests: Iterable[ast.expr], keys: Iterable[object]) -> None:
    """The store's ``keys`` vary with ``tests``, and so also with each other."""
    keys = set(keys)
    doubts = {key for key in keys if _surely(run, run.store.get(key, UNKNOWN)) is not None}
    if not doubts:
        return
    for test in tests:
        for question in _questions(test):
            run.dependents.setdefault(question, set()).update(doubts)
    for key in keys:
        if type(key) is tuple:
            run.dependents.setdefault((key[1],), set()).update(doubts - {key})


def _surely(run: "Run", value: Value) -> Value | None:
    """``value`` without what may hold on some paths only; ``None`` if there is no such part."""
    value = run.current(value)
    if type(value) is Entries and not all(entry.certain for entry in value.entries):
        return replace(value, entries=tuple(e for e in value.entries if e.certain), rest=UNKNOWN)
    if type(value) is StateValue and not value.unsure.isdisjoint(value.writes):
        return replace(value, writes=value.writes - value.unsure, writes_unknown=True)
    if type(value) is Held:
        return held.opaque(value)
    return UNKNOWN if type(value) is Choice else None


def note_test(run: "Run", test: ast.expr) -> None:
    """Both ways of ``test`` are about to be followed."""
    run.fork(free=run.paths_are_free and _is_free(run, test))
    for question in _questions(test) if run.dependents else ():
        for key in run.dependents.get(question, ()):
            value = _surely(run, run.store.get(key, UNKNOWN))
            if type(value) is Entries:
                run.change(value, value)
            elif value is not None:
                if type(value) is StateValue:
                    run.set_aside.setdefault(test, []).append((key, run.store[key], value))
                run.store[key] = value


def note_loop(run: "Run", source: ast.expr) -> None:
    """A loop of unknown length. Only an input by itself is taken to be possibly empty."""
    run.paths_are_free = run.paths_are_free and type(source) is ast.Name and _is_free(run, source)


def _is_free(run: "Run", test: ast.expr) -> bool:
    """Whether ``test`` depends on nothing but inputs that no other test has looked at."""
    free = False
    for node in names_in(test):
        value = frames.look_up(run, node.id)
        untouched = type(value) is StateValue and not (value.writes or value.writes_unknown)
        if untouched or type(value) is FreeInput:
            free = run.tested.setdefault(value, node) is node
            if not free:
                return False
        elif type(value) is not Const and value != External("builtins.len"):
            return False
    return free
