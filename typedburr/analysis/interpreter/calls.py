"""Calls: their arguments, and following them into the user's own functions."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from typing import TYPE_CHECKING

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter import (
    annotations,
    containers,
    definitions,
    dicts,
    library,
    lists,
    parameters,
    states,
)
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import DOUBTED, LAST_YIELD, Frame
from typedburr.analysis.interpreter.values import (
    ANY_ARGUMENTS,
    DEEPEST_LAZY,
    NOTHING,
    UNKNOWN,
    ActionValue,
    Applied,
    Arguments,
    Builder,
    Built,
    Const,
    Entries,
    Entry,
    External,
    Function,
    Held,
    Instance,
    Items,
    Lazy,
    Made,
    ModelValue,
    Mutable,
    StateValue,
    Value,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

_CALLS_PER_THREAD = 16
_FOLLOWED = (StateValue, ModelValue, Held, Builder, Built)


def arguments_of(run: "Run", node: ast.Call) -> Arguments:
    positional: list[Value] = []
    sites: list[Site] = []
    perhaps: list[tuple[Value, Site]] = []
    keywords: list[Entry] = []
    all_positional = all_keywords = True
    for argument in node.args:
        site = run.frame.site(argument)
        if type(argument) is ast.Starred:
            items = containers.iterate(run, run.evaluate(argument.value))
            sure, unsure = items.items, items.perhaps
        else:
            items, sure, unsure = None, (run.evaluate(argument),), ()
        if perhaps or not all_positional:
            sure, unsure = (), sure + unsure
        positional += sure
        sites += [site] * len(sure)
        perhaps += [(value, site) for value in unsure]
        if items is not None and items.rest is not None:
            all_positional = False
            run.escape(items.rest)
    for keyword in node.keywords:
        value = run.evaluate(keyword.value)
        if keyword.arg is not None:
            keywords.append(Entry(keyword.arg, value, run.frame.site(keyword)))
            continue
        entries = states.entries_at(run, value, keyword)
        keywords += entries.entries
        if entries.rest is not None:
            all_keywords = False
            run.escape(entries.rest, intact=True)
    return Arguments(
        tuple(positional),
        tuple(keywords),
        tuple(sites),
        tuple(perhaps),
        all_positional,
        all_keywords,
    )


def unknown(run: "Run", given: Arguments, *, intact: bool = False) -> Value:
    """A call of code that we cannot see."""
    for value in given.values():
        run.escape(value, intact=intact)
    return UNKNOWN


def call(
    run: "Run", callee: Value, given: Arguments, node: ast.AST, *, follow: bool = False
) -> Value:
    """The user's functions are followed if they are handed something that we keep track of.

    Any other call of one is put off, and ``follow`` is set when its result turns out to matter.
    """
    if type(callee) is External:
        return library.call(run, callee, given, node)
    if type(callee) is Lazy and callee.arguments is None and _may_end_a_path(run, node):
        callee = run.force(callee)
    if type(callee) is Lazy or type(callee) is Function:
        if not (follow or _matters(run, callee, given)):
            return _put_off(run, callee, given, node)
        callee = run.force(callee)
    if type(callee) is Applied:
        callee = callee.origin
    if type(callee) is External:
        return library.call(run, callee, given, node)
    if type(callee) is ActionValue and callee.decorator.maker != "pydantic_action":
        bound = tuple(Entry(name, UNKNOWN, run.frame.site(node)) for name in callee.bound)
        callee, given = callee.function, given._replace(keywords=bound + given.keywords)
    elif type(callee) is ActionValue:
        callee = callee.function
    if type(callee) is Function:
        return _follow(run, callee, given, node)
    if type(callee) is Made and len(given.positional) == 1:
        return definitions.decorate(run, callee, run.force(given.positional[0]))
    if isinstance(callee, Class):
        return _instantiate(run, callee, given)
    if type(callee) is Instance and type(method := callee.cls.look_up("__call__")) is Function:
        return call(run, replace(method, receiver=callee), given, node, follow=follow)
    return unknown(run, given)


def _may_end_a_path(run: "Run", node: ast.AST) -> bool:
    """Whether this is a statement of an action, which may be there to raise an exception."""
    return run.in_action and node in run.dropped


def _matters(run: "Run", callee: Lazy | Function, given: Arguments) -> bool:
    if type(callee) is Function:
        if run.is_closure(callee) or callee.kind == "property" or run.initialising:
            return True
        if _only_raises(callee):
            return True
        if callee.receiver is not None and _is_followed(run, callee.receiver):
            return True
    return any(_is_followed(run, value) for value in given.values())


def _only_raises(function: Function) -> bool:
    """A method that only raises does not count: a subclass may replace it."""
    body = function.node.body
    return function.receiver is None and type(body) is list and type(body[-1]) is ast.Raise


def _is_followed(run: "Run", value: Value) -> bool:
    return any(
        isinstance(part, _FOLLOWED)
        or (type(part) is Entries and part.entries)
        or (type(part) is Function and run.is_closure(part))
        for part in run.within(value)
    )


def _put_off(run: "Run", callee: Value, given: Arguments, node: ast.AST) -> Value:
    depth = 1 + max(value.depth for value in (callee, *given.values()))
    lazy = Lazy(run.frame.module, node, callee, None, frozen(run, given), depth)
    unknown(run, given)
    run.store.pop(lazy, None)  # a new result, if this is a later pass of a loop
    return lazy if depth <= DEEPEST_LAZY else UNKNOWN


def frozen(run: "Run", given: Arguments) -> Arguments:
    """The arguments with the contents that they have now."""
    return given._replace(
        positional=tuple(map(run.snapshot, given.positional)),
        keywords=tuple([e._replace(value=run.snapshot(e.value)) for e in given.keywords]),
    )


def _instantiate(run: "Run", cls: Class, given: Arguments) -> Value:
    if cls.members is not None:
        wanted = given.get(0, "value")
        found = [
            m for m in cls.members.values() if type(wanted) is Const and m.value == wanted.value
        ]
        return found[0] if found else UNKNOWN
    if "typing.TypedDict" in cls.library_bases:
        return dicts.construct(run, given)
    run.record("instance", cls)
    # Only the names of the keywords are needed later, and they keep the value small.
    names = tuple(entry._replace(value=_plain(entry.value)) for entry in given.keywords)
    unknown(run, given, intact=cls.as_model() is not None)
    return Instance(cls, Arguments(keywords=names, all_keywords=given.all_keywords))


def _plain(value: Value) -> Value:
    return value if type(value) is Const else UNKNOWN


def call_back(run: "Run", function: Function) -> None:
    """Unknown code has been handed ``function``, and may call it."""
    reaches_state = function.receiver is not None and _is_followed(run, function.receiver)
    if (reaches_state or run.is_closure(function)) and function not in run.stack:
        _call_perhaps(run, function, ANY_ARGUMENTS, function.node)


def schedule(run: "Run", given: Arguments, position: int, node: ast.AST) -> None:
    """The argument at ``position`` may be called with those after it, and with others."""
    passed_on = ANY_ARGUMENTS._replace(
        positional=given.positional[position + 1 :], keywords=given.keywords
    )
    if position < len(given.positional) and any(_is_followed(run, v) for v in passed_on.values()):
        if type(function := run.force(given.positional[position])) is Function:
            _call_perhaps(run, function, passed_on, node)


def _call_perhaps(run: "Run", function: Function, given: Arguments, node: ast.AST) -> None:
    run.guarded += 1
    run.escape(run.perhaps(lambda: _follow(run, function, given, node)))
    run.guarded -= 1


def _follow(run: "Run", function: Function, given: Arguments, node: ast.AST) -> Value:
    if len(run.stack) == 1 and not run.loops:  # one costly helper should not hide the next
        run.fuel.top_up()
    recurs = run.active[function.node] > 1
    if recurs or not (run.alive and run.fuel.allows_call(len(run.stack), in_action=run.in_action)):
        unknown(run, given)
        if function.receiver is not None:
            run.escape(function.receiver)
        if run.is_closure(function) and not recurs:
            run.forget_data()
            run.forget_states(list(run.store))
        run.record("may write")
        return NOTHING if recurs else UNKNOWN
    variables = parameters.bind(run, function, given)
    if variables is None:
        return unknown(run, given)
    if run.is_closure(function):
        result = _result(run, function, variables)
    else:
        result = _helper_result(run, function, variables, node)
    if function.wrapped:
        run.record("may write")
    return result


def _helper_result(
    run: "Run", function: Function, variables: dict[str, Value], node: ast.AST
) -> Value:
    """A helper that is called again with the same arguments is not followed again."""
    outer = run.helper_call, run.skips_model_check
    if run.helper_call is None:
        run.helper_call = run.frame.site(node)
        run.results.clear()
    run.skips_model_check = annotations.checks_own_keys(run, function)
    arguments = [run.current(value) for value in variables.values()]
    identities = [value.identity for value in arguments if isinstance(value, Mutable)]
    key = (function.node, run.guarded > 0, run.is_quiet, *arguments, *identities)
    result = run.results.get(key)
    if result is None:
        result = _result(run, function, variables)
        unchanged = all(run.current(value) is value for value in arguments)
        # A container's parts may have changed, and a new object is made anew by each call.
        plain = not any(isinstance(value, (Items, Entries)) for value in arguments)
        is_new = isinstance(result, Mutable) and result.identity not in identities
        if run.alive and unchanged and plain and not is_new:
            run.results[key] = result
    run.helper_call, run.skips_model_check = outer
    return result


def enter(run: "Run", function: Function, variables: dict[str, Value]) -> Frame:
    """Follow the body of ``function`` to its ends, and go on from where they meet."""
    caller, loops, node = run.frame, run.loops, function.node
    frame = run.frame = Frame(run, function.frame.module, "function", function.frame)
    frame.receiver = function.receiver
    run.loops, doubted = [], run.store[DOUBTED]
    run.stack.append(function)
    run.active[node] += 1
    for name, value in variables.items():
        run.bind(name, value)
    if isinstance(node, ast.Lambda):
        last = run.evaluate(node.body)
    else:
        run.execute(node.body)
        last = Const(None, frame.site(node))
    if run.alive:
        frame.outcomes.append(last)
    run.go_on_from(run.here(), *frame.exits)
    run.store[DOUBTED] = doubted
    for callback in frame.callbacks:
        run.escape(callback)
    frame.last_yield = run.store.get((frame, LAST_YIELD), UNKNOWN)
    run.stack.pop()
    run.active[node] -= 1
    run.loops = loops
    run.leave(frame, caller)
    return frame


def _result(run: "Run", function: Function, variables: dict[str, Value]) -> Value:
    if run.stack and len(run.stack) % _CALLS_PER_THREAD == 0:
        frame = _on_new_stack(partial(enter, run, function, variables))
    else:
        frame = enter(run, function, variables)
    if not frame.yields:
        return reduce(run.join, frame.outcomes, NOTHING)
    run.alive = True  # a generator fails or loops for ever only when it is iterated over
    items = Items("list", rest=UNKNOWN)
    for value in dict.fromkeys(chain(*frame.yields.values())):
        items = lists.with_item(run, items, value)
    return items


def _on_new_stack(follow: Callable[[], Frame]) -> Frame:
    """Each thread may recurse up to Python's limit, which a library should not raise."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(follow).result()
