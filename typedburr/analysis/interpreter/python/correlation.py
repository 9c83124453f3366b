"""How one test bears on another. Paths are joined where they meet, which forgets that.

Two tests of the same thing go the same way, so what the first left open must not be taken as
possible under the second. Tests of different inputs can go every way.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import Store
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.path_state import Narrowing
from typedburr.analysis.interpreter.core.values import Const, Entries, External, Mutable
from typedburr.analysis.interpreter.python import scopes
from typedburr.analysis.walking import names_in, walk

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


def meet(interp: Interpreter, tests: Collection[ast.expr], *ends: Store | None) -> None:
    """Go on from ``ends``, remembering what depends on which way ``tests`` went."""
    live = [end for end in ends if end is not None]
    differing = {key for pair in pairwise(live) for key in interp.path.differing(*pair)}
    interp.path.go_on_from(*live)
    for test in tests:
        # If every way goes on with the State as it was, the test ruled none of its writes out.
        for key, before, after in interp.path.tests.narrowings.pop(test, ()):
            if len(live) == len(ends) and interp.path.store.get(key) is after:
                interp.path.store[key] = before
    depends_on(interp, tests, differing)


def depends_on(interp: Interpreter, tests: Iterable[ast.expr], keys: Iterable[object]) -> None:
    """The store's ``keys`` vary with ``tests``, and so also with each other."""
    keys = set(keys)
    uncertain = {
        key for key in keys if _surely(interp, interp.path.store.get(key, UNKNOWN)) is not None
    }
    if not uncertain:
        return
    for test in tests:
        for question in _questions(test):
            interp.path.tests.dependents.setdefault(question, set()).update(uncertain)
    for key in keys:
        if type(key) is tuple:
            interp.path.tests.dependents.setdefault((key[1],), set()).update(uncertain - {key})


def _surely(interp: Interpreter, value: object) -> Value | None:
    """``value`` without what may hold on some paths only; ``None`` if there is no such part."""
    return interp.current(value).on_every_path() if isinstance(value, Value) else None


def note_test(interp: Interpreter, test: ast.expr) -> None:
    """Both ways of ``test`` are about to be followed."""
    interp.fork(free=interp.path.tests.are_independent and _is_free(interp, test))
    for question in _questions(test) if interp.path.tests.dependents else ():
        for key in interp.path.tests.dependents.get(question, ()):
            value = _surely(interp, interp.path.store.get(key, UNKNOWN))
            if type(value) is Entries:
                interp.change(value, value)
            elif value is not None:
                if value.accumulates:
                    narrowing = Narrowing(key, interp.path.store[key], value)
                    interp.path.tests.narrowings.setdefault(test, []).append(narrowing)
                interp.path.store[key] = value


def forget_what_varies(interp: Interpreter) -> None:
    """Keep of the function's variables only what holds on every path that leads here."""
    for key in ((interp.frame, name) for name in interp.frame.names):
        value = _surely(interp, interp.path.store.get(key, UNKNOWN))
        if isinstance(value, Mutable):
            interp.change(value, value)
        elif value is not None:
            interp.path.store[key] = value


def was_tested(interp: Interpreter, source: ast.expr) -> bool:
    """Whether an earlier test has looked at ``source``, and so may have found it not empty."""
    return any(ast.dump(source) in ast.dump(test) for test in interp.path.tests.maybe_dead)


def note_loop(interp: Interpreter, source: ast.expr) -> None:
    """A loop of unknown length. Only an input by itself is taken to be possibly empty."""
    if interp.path.tests.are_independent:
        interp.path.tests.are_independent = type(source) is ast.Name and _is_free(interp, source)


def _is_free(interp: Interpreter, test: ast.expr) -> bool:
    """Whether ``test`` depends on nothing but inputs that no other test has looked at."""
    free = False
    for node in names_in(test):
        value = scopes.look_up(interp, node.id)
        if value.is_free_input:
            free = interp.path.tests.inputs.setdefault(value, node) is node
            if not free:
                return False
        elif type(value) is not Const and value != External("builtins.len"):
            return False
    return free
