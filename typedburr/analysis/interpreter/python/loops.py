"""Loops and comprehensions: unrolled over a few known items, or else followed until stable."""

import ast
from collections.abc import Callable
from functools import partial

from typedburr.analysis.interpreter.core.base_value import Value
from typedburr.analysis.interpreter.core.frames import Frame, Store
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.path_state import Loop
from typedburr.analysis.interpreter.core.recorder import NotFollowed
from typedburr.analysis.interpreter.core.values import Entries, Items, new_identity
from typedburr.analysis.interpreter.python import (
    assignments,
    branching,
    containers,
    correlation,
    dicts,
    lists,
)
from typedburr.analysis.walking import last_name, names_in, walk

_MOST_UNROLLED = 64
_MOST_PASSES = 4

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def execute_for(interp: Interpreter, node: ast.For | ast.AsyncFor) -> None:
    runs = interp.stack.in_trial and _is_sure_to_run(node)
    _note_last_attempt(interp, node)
    breaks = _for_each(
        interp, node.iter, node.target, lambda _: interp.execute(node.body), runs=runs
    )
    interp.execute(node.orelse)
    interp.path.go_on_from(interp.path.here(), *breaks)


def _counts(loop: ast.For | ast.AsyncFor) -> bool:
    return last_name(getattr(loop.iter, "func", None)) == "range"


def _is_sure_to_run(loop: ast.For | ast.AsyncFor) -> bool:
    """No one makes no attempts, or provides for a stream with nothing in it."""
    return _counts(loop) or any(type(each) is ast.Yield for each in walk(loop))


def _note_last_attempt(interp: Interpreter, loop: ast.For | ast.AsyncFor | ast.While) -> None:
    """``if attempt == last: raise`` means that the loop never just runs out."""
    if interp.stack.in_trial and (isinstance(loop, ast.While) or _counts(loop)):
        counters = names_in(loop.test if isinstance(loop, ast.While) else loop.target)
        for each in (each for each in walk(loop) if type(each) is ast.If):
            is_counted = {name.id for name in names_in(each.test)} & {name.id for name in counters}
            if is_counted and any(type(inner) is ast.Raise for inner in each.body + each.orelse):
                interp.record(NotFollowed(interp.reported_site(), "its last attempt may raise"))


def execute_while(interp: Interpreter, node: ast.While) -> None:
    _note_last_attempt(interp, node)
    ends: list[Store] = []

    def one_pass() -> None:
        ends.clear()
        outcome = branching.decide(interp, node.test)
        if outcome is not True and interp.path.alive:
            ends.append(interp.path.store.copy())
        interp.path.alive = interp.path.alive and outcome is not False
        interp.execute(node.body)

    interp.path.tests.are_independent = False  # its test may be sure to hold the first time
    breaks = _until_stable(interp, one_pass)
    interp.path.go_on_from(*ends)
    interp.execute(node.orelse)
    interp.path.go_on_from(interp.path.here(), *breaks)


def execute_jump(interp: Interpreter, node: ast.Break | ast.Continue) -> None:
    if interp.path.loops:
        loop = interp.path.loops[-1]
        (loop.breaks if isinstance(node, ast.Break) else loop.continues).append(
            interp.path.store.copy()
        )
    interp.path.alive = False


def _for_each(
    interp: Interpreter,
    source: ast.expr,
    target: ast.expr,
    body: Callable[[bool], None],
    *,
    runs: bool = False,
) -> list[Store]:
    """Follow ``body`` for each item, telling it whether it stands for exactly one."""
    items = containers.iterate(interp, interp.evaluate(source))

    def one_pass(item: Value, exact: bool) -> None:
        assignments.assign(interp, target, item)
        body(exact)

    if not interp.path.alive:
        return []
    if items.is_exact and len(items.items) <= _MOST_UNROLLED and not interp.budget.is_empty:
        breaks: list[Store] = []
        for item in items.items:
            if interp.path.alive:
                breaks += _pass(interp, partial(one_pass, item, True))
        return breaks
    correlation.note_loop(interp, source)
    any_item = lists.any_item(interp, items)
    first_breaks = []
    is_tried = interp.stack.in_trial and not interp.budget.is_empty
    if is_tried and (runs or items.items or correlation.was_tested(interp, source)):
        first_breaks = _pass(interp, partial(one_pass, any_item, False))  # it is not empty
        if not interp.path.alive:
            return first_breaks
    return first_breaks + _until_stable(interp, lambda: one_pass(any_item, False))


def _pass(interp: Interpreter, body: Callable[[], None]) -> list[Store]:
    """One time through a loop's body. Gives the stores at its ``break`` statements."""
    interp.budget.spend(1)
    interp.path.loops.append(Loop([], []))
    body()
    breaks, continues = interp.path.loops.pop()
    interp.path.go_on_from(interp.path.here(), *continues)
    return breaks


def _until_stable(interp: Interpreter, body: Callable[[], None]) -> list[Store]:
    """Leaves the interpreter at the head of the loop, after any number of passes.

    What the last pass saw is kept: an earlier one may take a key for unset that a later one
    sets. But the reads that the first pass starts with are sure to be made.
    """
    head, born = interp.path.store, new_identity()
    frame = interp.frame.outside_comprehensions()
    mark, outcomes = interp.recorder.mark(), len(frame.outcomes)
    passes = 1 if interp.budget.is_empty else _MOST_PASSES
    if passes == 1:
        interp.path.forget_data()
    for number in range(passes):
        interp.recorder.rewind(mark)
        del frame.outcomes[outcomes:]
        interp.stack.results.clear()
        interp.path.go_on_from(head.copy())
        breaks = _pass(interp, body)
        if number == 0:
            first_reads = interp.recorder.provisional_before_fork(mark)
        end = interp.path.here()
        interp.path.go_on_from(head)
        changed = [] if end is None else interp.path.merge(head, end)
        changed = [key for key in changed if type(key) is not int or key < born]
        if not changed:
            break
        if number >= passes - 2:
            interp.path.forget_data()
            if interp.path.forget_accumulated(changed) and number == passes - 1:
                interp.recorder.drop(mark, lambda event: event.is_provisional)
    if number > 0 or changed:
        interp.recorder.insert(mark, first_reads)
    return breaks


def comprehension(interp: Interpreter, node: Comprehension) -> Value:
    outer = interp.frame
    frame = interp.frame = Frame(interp.path, outer.module, "comprehension", outer)
    if outer.kind == "class":
        frame.kind = "function"
    is_dict = isinstance(node, ast.DictComp)
    result: Value = Entries() if is_dict else Items("list", site=outer.site(node))
    exact_so_far = [True]

    def collect() -> None:
        now = interp.current(result)
        if isinstance(node, ast.DictComp) and type(now) is Entries:
            interp.change(now, _with_entry(interp, now, node))
        elif not isinstance(node, ast.DictComp) and type(now) is Items:
            item = interp.evaluate(node.elt)
            repeated = not all(exact_so_far) or type(node.elt) is ast.Starred
            interp.change(now, lists.with_item(interp, now, item, repeated=repeated))

    def clause(index: int) -> None:
        if index == len(node.generators):
            return collect()
        generator = node.generators[index]

        def body(exact: bool) -> None:
            for test in generator.ifs:
                outcome = branching.decide(interp, test)
                if outcome is not True and interp.path.alive:
                    interp.path.loops[-1].continues.append(branching.split(interp, test))
                interp.path.alive = interp.path.alive and outcome is not False
            exact_so_far.append(exact)
            if interp.path.alive:
                clause(index + 1)
            exact_so_far.pop()

        _for_each(interp, generator.iter, generator.target, body)

    were_independent, derivations = interp.path.tests.are_independent, interp.path.derivations
    clause(0)
    if interp.path.derivations == derivations:  # its paths all end with the same States
        interp.path.tests.are_independent = were_independent
    interp.leave(frame, outer)
    return interp.current(result)


def _with_entry(interp: Interpreter, entries: Entries, node: ast.DictComp) -> Entries:
    key = interp.evaluate(node.key)
    value: ast.expr | None = node.value
    if value is None:  # Python 3.15's {**each for each in dicts}
        return dicts.merged(interp, entries, key)
    return dicts.with_entry(interp, entries, key, interp.evaluate(value), node.key)
