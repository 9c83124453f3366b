"""Which way a test goes, where that can be told."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import correlation, doubts, states
from typedburr.analysis.interpreter.frames import DOUBTED, Store
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Choice,
    Const,
    Entries,
    Held,
    Items,
    Value,
)
from typedburr.analysis.walking import names_in

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run


def truth(value: Value) -> bool | None:
    if type(value) is Const and not value.settable and value.enum is None:
        return bool(value.value)
    return None


def decide(run: "Run", test: ast.expr) -> bool | None:
    """Evaluate ``test``. ``None`` means that both ways are to be followed."""
    outcome = truth(run.evaluate(test))
    if outcome is None:
        narrow(run, test)
    return outcome


def split(run: "Run", test: ast.expr, outcome: bool = True) -> Store:
    """Go on where an undecided ``test`` has ``outcome``. Gives the store for the other way."""
    other = run.store.copy()
    for doubted in run.doubts.get(test, ()):
        (run.store if doubted is outcome else other)[DOUBTED] |= {(test, doubted)}
    return other


def narrow(run: "Run", test: ast.expr) -> None:
    """Forget what a test that we cannot decide may have ruled out about its variables.

    ``if key in wanted: state[key]`` does not read every key that the variable may hold.
    """
    correlation.note_test(run, test)
    run.doubts[test] = doubts.doubted_outcomes(run, test)
    # A constant stands for one of several in a loop or a helper. A doubted branch is silent anyway.
    varies = (run.loops or len(run.stack) > 1) and run.doubts[test] != {True, False}
    frame = run.frame
    if type(test) is ast.Name and type(run.store.get((frame, test.id))) is not Choice:
        return
    for node in names_in(test):
        home = frame
        while node.id not in home.names and home.kind == "comprehension" and home.parent:
            home = home.parent
        value = run.current(run.store.get((home, node.id), UNKNOWN))
        if type(value) is Choice or (type(value) is Const and varies and not value.settable):
            run.store[home, node.id] = UNKNOWN
        elif type(value) is Entries and not all(entry.certain for entry in value.entries):
            sure = tuple(entry for entry in value.entries if entry.certain)
            run.change(value, replace(value, entries=sure, rest=UNKNOWN))
        elif type(value) is Held and value.shape.kind == "union":
            run.store[home, node.id] = Held(value.key, value.editable)


def compare(run: "Run", node: ast.Compare) -> Value:
    left = run.evaluate(node.left)
    outcome = None
    for operator, operand in zip(node.ops, node.comparators, strict=True):
        right = run.evaluate(operand)
        if isinstance(operator, (ast.In, ast.NotIn)):
            outcome = _contains(run, run.current(right), left, node)
        elif isinstance(operator, (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)):
            outcome = _equal(left, right)
        else:
            outcome = _ordered(operator, left, right)
        if outcome is not None and isinstance(operator, (ast.NotIn, ast.NotEq, ast.IsNot)):
            outcome = not outcome
        left = right
    if outcome is None or len(node.ops) > 1:
        return UNKNOWN
    return Const(outcome, run.frame.site(node))


def _equal(a: Value, b: Value) -> bool | None:
    if type(a) is Const and type(b) is Const and not (a.settable or b.settable):
        return a.value == b.value if a.enum is b.enum else None
    return None


def _ordered(operator: ast.cmpop, a: Value, b: Value) -> bool | None:
    if type(a) is Const and type(b) is Const and not (a.settable or b.settable):
        x, y = a.value, b.value
        if isinstance(x, (int, float)) and isinstance(y, (int, float)):
            outcomes = {ast.Lt: x < y, ast.LtE: x <= y, ast.Gt: x > y, ast.GtE: x >= y}
            return outcomes[type(operator)]
    return None


def _contains(run: "Run", container: Value, item: Value, node: ast.AST) -> bool | None:
    if (state := states.as_mapping(container)) is not None:
        states.read(run, state, item, node, guarded=True)
    elif type(container) is Items and type(item) is Const:
        found = {_equal(item, each) for each in container.items}
        if True in found or (None not in found and container.is_exact):
            return True in found
    elif type(container) is Entries and type(item) is Const and not item.settable:
        entry = next((each for each in container.entries if each.key == item.value), None)
        if entry is None:
            return False if container.rest is None else None
        return entry.certain or None
    return None


def matches(subject: Value, pattern: ast.pattern, run: "Run") -> bool | None:
    if isinstance(pattern, ast.MatchAs):
        return pattern.pattern is None or matches(subject, pattern.pattern, run)
    if isinstance(pattern, ast.MatchValue):
        return _equal(subject, run.evaluate(pattern.value))
    if isinstance(pattern, ast.MatchSingleton):
        return _equal(subject, Const(pattern.value, run.frame.site(pattern)))
    if isinstance(pattern, ast.MatchOr):
        outcomes = {matches(subject, each, run) for each in pattern.patterns}
        return True if True in outcomes else None if None in outcomes else False
    return None


def boolean(run: "Run", node: ast.BoolOp) -> Value:
    stops_on = isinstance(node.op, ast.Or)
    outcomes: list[Value] = []
    stopped = []
    for operand in node.values[:-1]:
        value = run.evaluate(operand)
        outcome = truth(value)
        if outcome is stops_on:
            outcomes.append(value)
            break
        if outcome is None and run.alive:
            outcomes.append(value)
            narrow(run, operand)
            stopped.append(split(run, operand, not stops_on))
    else:
        outcomes.append(run.evaluate(node.values[-1]))
    joined = run.join.all(map(run.current, outcomes)) if len(outcomes) > 1 else outcomes[0]
    run.go_on_from(run.here(), *stopped)
    return joined


def conditional(run: "Run", node: ast.expr) -> Value:
    tests: list[ast.expr] = []
    arms: list[tuple[Value, Store | None]] = []
    while isinstance(node, ast.IfExp):  # a loop, as these chain without limit
        outcome = decide(run, node.test)
        if outcome is None and run.alive:
            tests.append(node.test)
            skipped = split(run, node.test)
            arms.append((run.current(run.evaluate(node.body)), run.here()))
            run.go_on_from(skipped)
        node = node.body if outcome else node.orelse
    arms.append((run.current(run.evaluate(node)), run.here()))
    correlation.meet(run, tests, *[end for _, end in arms])
    return run.join.all(value for value, end in arms if end is not None)
