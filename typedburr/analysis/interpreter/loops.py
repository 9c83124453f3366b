"""Loops and comprehensions: unrolled over a few known items, or else followed until stable."""

import ast
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

from typedburr.analysis.interpreter import (
    assignments,
    branching,
    containers,
    correlation,
    dicts,
    lists,
)
from typedburr.analysis.interpreter.frames import Frame, Store
from typedburr.analysis.interpreter.values import (
    Entries,
    Items,
    Value,
    new_identity,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_MOST_UNROLLED = 64
_MOST_PASSES = 4

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def execute_for(run: "Run", node: ast.For | ast.AsyncFor) -> None:
    breaks = _for_each(run, node.iter, node.target, lambda _: run.execute(node.body))
    run.execute(node.orelse)
    run.go_on_from(run.here(), *breaks)


def execute_while(run: "Run", node: ast.While) -> None:
    ends: list[Store] = []

    def one_pass() -> None:
        ends.clear()
        outcome = branching.decide(run, node.test)
        if outcome is not True and run.alive:
            ends.append(run.store.copy())
        run.alive = run.alive and outcome is not False
        run.execute(node.body)

    run.paths_are_free = False  # its test may be sure to hold the first time
    breaks = _until_stable(run, one_pass)
    run.go_on_from(*ends)
    run.execute(node.orelse)
    run.go_on_from(run.here(), *breaks)


def execute_jump(run: "Run", node: ast.Break | ast.Continue) -> None:
    if run.loops:
        run.loops[-1][isinstance(node, ast.Continue)].append(run.store.copy())
    run.alive = False


def _for_each(
    run: "Run", source: ast.expr, target: ast.expr, body: Callable[[bool], None]
) -> list[Store]:
    """Follow ``body`` for each item, telling it whether it stands for exactly one."""
    items = containers.iterate(run, run.evaluate(source))

    def one_pass(item: Value, exact: bool) -> None:
        assignments.assign(run, target, item)
        body(exact)

    if not run.alive:
        return []
    if items.is_exact and len(items.items) <= _MOST_UNROLLED and not run.fuel.is_empty:
        breaks: list[Store] = []
        for item in items.items:
            if run.alive:
                breaks += _pass(run, partial(one_pass, item, True))
        return breaks
    correlation.note_loop(run, source)
    any_item = lists.any_item(run, items)
    return _until_stable(run, lambda: one_pass(any_item, False))


def _pass(run: "Run", body: Callable[[], None]) -> list[Store]:
    """One time through a loop's body. Gives the stores at its ``break`` statements."""
    run.fuel.spend(1)
    run.loops.append(([], []))
    body()
    breaks, continues = run.loops.pop()
    run.go_on_from(run.here(), *continues)
    return breaks


def _until_stable(run: "Run", body: Callable[[], None]) -> list[Store]:
    """Leaves the run at the head of the loop, after any number of passes.

    What the last pass saw is kept: an earlier one may take a key for unset that a later one
    sets. But the reads that the first pass starts with are sure to be made.
    """
    head, born = run.store, new_identity()
    frame = run.frame.outside_comprehensions()
    events, outcomes = len(run.events), len(frame.outcomes)
    passes = 1 if run.fuel.is_empty else _MOST_PASSES
    if passes == 1:
        run.forget_data()
    for number in range(passes):
        del run.events[events:], frame.outcomes[outcomes:]
        run.results.clear()
        run.go_on_from(head.copy())
        breaks = _pass(run, body)
        if number == 0:
            unforked = takewhile(lambda event: event[0] != "fork", run.events[events:])
            first_reads = [event for event in unforked if event[0] == "read"]
        end = run.here()
        run.go_on_from(head)
        changed = [] if end is None else run.merge(head, end)
        changed = [key for key in changed if type(key) is not int or key < born]
        if not changed:
            break
        if number >= passes - 2:
            run.forget_data()
            if run.forget_states(changed) and number == passes - 1:
                run.events[events:] = [each for each in run.events[events:] if each[0] != "read"]
    if number > 0 or changed:
        run.events[events:events] = first_reads
    return breaks


def comprehension(run: "Run", node: Comprehension) -> Value:
    outer = run.frame
    frame = run.frame = Frame(run, outer.module, "comprehension", outer)
    if outer.kind == "class":
        frame.kind = "function"
    is_dict = isinstance(node, ast.DictComp)
    result: Value = Entries() if is_dict else Items("list", site=outer.site(node))
    exact_so_far = [True]

    def collect() -> None:
        now = run.current(result)
        if isinstance(node, ast.DictComp) and type(now) is Entries:
            key, value = run.evaluate(node.key), run.evaluate(node.value)
            run.change(now, dicts.with_entry(run, now, key, value, node.key))
        elif not isinstance(node, ast.DictComp) and type(now) is Items:
            item = run.evaluate(node.elt)
            run.change(now, lists.with_item(run, now, item, repeated=not all(exact_so_far)))

    def clause(index: int) -> None:
        if index == len(node.generators):
            return collect()
        generator = node.generators[index]

        def body(exact: bool) -> None:
            for test in generator.ifs:
                outcome = branching.decide(run, test)
                if outcome is not True and run.alive:
                    run.loops[-1][1].append(branching.split(run, test))
                run.alive = run.alive and outcome is not False
            exact_so_far.append(exact)
            if run.alive:
                clause(index + 1)
            exact_so_far.pop()

        _for_each(run, generator.iter, generator.target, body)

    were_free, updates = run.paths_are_free, run.updates
    clause(0)
    if run.updates == updates:  # its paths all end with the same States
        run.paths_are_free = were_free
    run.leave(frame, outer)
    return run.current(result)
