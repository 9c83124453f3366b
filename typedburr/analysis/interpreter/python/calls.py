"""Calls: their arguments, and following them into the user's own functions."""

import ast
from dataclasses import replace
from functools import partial, reduce
from itertools import chain

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter.core.base_value import NOTHING, UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.frames import LAST_YIELD, Frame
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.path_state import MAYBE_DEAD
from typedburr.analysis.interpreter.core.recorder import NotFollowed
from typedburr.analysis.interpreter.core.values import (
    CALL,
    DEEPEST_LAZY,
    Applied,
    Arguments,
    Const,
    Declared,
    Entries,
    Entry,
    External,
    Function,
    Instance,
    Items,
    Lazy,
    Mutable,
    OneOf,
    Reached,
    either_rest,
    is_none,
    reached,
)
from typedburr.analysis.interpreter.python import (
    containers,
    dicts,
    instances,
    library,
    lists,
    parameters,
)


def arguments_of(interp: Interpreter, node: ast.Call) -> Arguments:
    positional: list[Value] = []
    sites: list[Site] = []
    perhaps: list[tuple[Value, Site]] = []
    keywords: list[Entry] = []
    all_positional = all_keywords = True
    among = None
    for argument in node.args:
        site = interp.frame.site(argument)
        if type(argument) is ast.Starred:
            items = containers.iterate(interp, interp.evaluate(argument.value))
            sure, unsure = items.items, items.perhaps
        else:
            items, sure, unsure = None, (interp.evaluate(argument),), ()
        if perhaps or not all_positional:
            sure, unsure = (), sure + unsure
        positional += sure
        sites += [site] * len(sure)
        perhaps += [(value, site) for value in unsure]
        if items is not None and items.rest is not None:
            all_positional = False
            interp.escape(items.rest)
    for keyword in node.keywords:
        value = interp.evaluate(keyword.value)
        if keyword.arg is not None:
            keywords.append(Entry(keyword.arg, value, interp.frame.site(keyword)))
            continue
        entries = dicts.entries_at(interp, value, keyword)
        keywords += entries.entries
        if entries.rest is not None:
            among = either_rest(among, entries.rest) if all_keywords or among else None
            all_keywords = False
            interp.escape(entries.rest, intact=True)
    return Arguments(
        tuple(positional),
        tuple(keywords),
        tuple(sites),
        tuple(perhaps),
        all_positional,
        all_keywords,
        among.entries if among else None,
    )


def call(
    interp: Interpreter, callee: Value, arguments: Arguments, node: ast.AST, *, follow: bool = False
) -> Value:
    """The user's functions are followed if they are handed something that we keep track of.

    Any other call of one is put off, and ``follow`` is set when its result turns out to matter.
    """
    if type(callee) is External:
        return library.call(interp, callee, arguments, node)
    if type(callee) is Lazy and callee.arguments is None and _may_end_a_path(interp, node):
        callee = interp.force(callee)
    if type(callee) is Lazy or type(callee) is Function:
        if not (follow or _matters(interp, callee, arguments)):
            return _put_off(interp, callee, arguments, node)
        callee = interp.force(callee)
    if type(callee) is Applied:
        callee = callee.origin
    if type(callee) is External:
        return library.call(interp, callee, arguments, node)
    if type(callee) is Function:
        result = _follow(interp, callee, arguments, node)
        is_needed = follow and not interp.stack.functions  # it was put off until now
        return _annotated(callee, interp.force(result) if is_needed else result)
    if (modelled := interp.behaviour(callee).call) is not None:
        return modelled(interp, callee, arguments, node)
    if isinstance(callee, Class):
        return instances.instantiate(interp, callee, arguments, node)
    if type(callee) is Instance and type(method := callee.cls.look_up("__call__")) is Function:
        return call(interp, replace(method, receiver=callee), arguments, node, follow=follow)
    interp.unknown_call(arguments)
    return reached(callee, CALL) if type(callee) is Reached else UNKNOWN


def _may_end_a_path(interp: Interpreter, node: ast.AST) -> bool:
    """Whether this is a statement of an action, which may be there to raise an exception."""
    return interp.stack.in_action and node in interp.dropped


def _matters(interp: Interpreter, callee: Lazy | Function, arguments: Arguments) -> bool:
    if type(callee) is Function:
        if interp.is_closure(callee) or callee.kind == "property" or interp.stack.initialising:
            return True
        if _only_raises(callee):
            return True
        if callee.receiver is not None and interp.tracks(callee.receiver):
            return True
    values = arguments.values()
    if interp.stack.in_trial and any(map(is_none, values)):
        return True  # it may be there to test for that
    if any(map(interp.tracks, values)):
        return True
    may_be_tracked = partial(interp.models.may_be_tracked, interp, callee)
    return not interp.stack.in_action and any(map(may_be_tracked, values))


def _only_raises(function: Function) -> bool:
    """A method that only raises does not count: a subclass may replace it."""
    body = function.node.body
    return function.receiver is None and type(body) is list and type(body[-1]) is ast.Raise


def _put_off(interp: Interpreter, callee: Value, arguments: Arguments, node: ast.AST) -> Value:
    depth = 1 + max(value.depth for value in (callee, *arguments.values()))
    lazy = Lazy(interp.frame.module, node, callee, None, interp.frozen(arguments), depth)
    interp.unknown_call(arguments)
    interp.path.store.pop(lazy, None)  # a new result, if this is a later pass of a loop
    if not interp.stack.in_action:
        interp.path.created.add(lazy)
    return lazy if depth <= DEEPEST_LAZY else UNKNOWN


def _follow(interp: Interpreter, function: Function, arguments: Arguments, node: ast.AST) -> Value:
    stack = interp.stack
    if (
        len(stack.functions) == 1 and not interp.path.loops
    ):  # one costly helper should not hide the next
        interp.budget.top_up()
    if stack.recurs(function):
        _skip(interp, function, arguments, node, "calls itself")
        return NOTHING
    if not (
        interp.path.alive
        and interp.budget.allows_call(len(stack.functions), in_action=stack.in_action)
    ):
        _skip(interp, function, arguments, node, "is past the limit on nested calls and on work")
        if interp.is_closure(function):
            interp.path.forget_data()
            interp.path.forget_accumulated(list(interp.path.store))
        return UNKNOWN
    variables = parameters.bind(interp, function, arguments)
    if variables is None:
        return interp.unknown_call(arguments)
    if interp.is_closure(function):
        result = _result(interp, function, variables)
    else:
        result = _helper_result(interp, function, variables, node)
    if function.wrapped:
        _note_unseen(interp, function, arguments, node, "has a decorator that is not followed")
        if result.is_tracked or type(result) is Lazy:  # the decorator may be a cache
            interp.path.touched.add(result)
    return result


def _annotated(function: Function, result: Value) -> Value:
    """``result``, or what the function's annotation says of it where little else is known."""
    returns = getattr(function.node, "returns", None)
    if returns and isinstance(result, (OneOf, Reached)):
        return replace(result, declared=Declared(function.frame, returns))
    is_unknown = result is UNKNOWN or type(result) is Declared
    return Declared(function.frame, returns) if returns and is_unknown else result


def _skip(
    interp: Interpreter, function: Function, arguments: Arguments, node: ast.AST, why: str
) -> None:
    _note_unseen(interp, function, arguments, node, why)
    interp.unknown_call(arguments)
    if function.receiver is not None:
        interp.escape(function.receiver)


def _note_unseen(
    interp: Interpreter, function: Function, arguments: Arguments, node: ast.AST, why: str
) -> None:
    """A helper that is handed only parts of the state cannot write to the state."""
    handed = (
        part
        for each in (*arguments.values(), function.receiver or UNKNOWN)
        for part in interp.within(each)
    )
    if interp.is_closure(function) or any(part.accumulates for part in handed):
        interp.record(NotFollowed(interp.reported_site(node), f"{function.name}() {why}"))


def _helper_result(
    interp: Interpreter, function: Function, variables: dict[str, Value], node: ast.AST
) -> Value:
    """A helper that is called again with the same arguments is not followed again."""
    outer = interp.stack.helper_call, interp.stack.helper
    if interp.stack.helper_call is None:
        interp.stack.helper_call = interp.frame.site(node)
        interp.stack.results.clear()
    interp.stack.helper = function
    arguments = [interp.current(value) for value in variables.values()]
    identities = [value.identity for value in arguments if isinstance(value, Mutable)]
    key = (function.node, interp.path.catching > 0, interp.path.is_quiet, *arguments, *identities)
    result = interp.stack.results.get(key)
    if result is None:
        result = _result(interp, function, variables)
        unchanged = all(interp.current(value) is value for value in arguments)
        # A container's parts may have changed, and a new object is made anew by each call.
        plain = not any(isinstance(value, (Items, Entries)) for value in arguments)
        is_new = isinstance(result, Mutable) and result.identity not in identities
        if interp.path.alive and unchanged and plain and not is_new:
            interp.stack.results[key] = result
    interp.stack.helper_call, interp.stack.helper = outer
    return result


def enter(interp: Interpreter, function: Function, variables: dict[str, Value]) -> Frame:
    """Follow the body of ``function`` to its ends, and go on from where they meet."""
    caller, loops, node = interp.frame, interp.path.loops, function.node
    frame = interp.frame = Frame(interp.path, function.frame.module, "function", function.frame)
    frame.receiver = function.receiver
    interp.path.loops, maybe_dead, statement = [], interp.path.store[MAYBE_DEAD], interp.statement
    interp.stack.functions.append(function)
    for name, value in variables.items():
        interp.bind(name, value)
    if isinstance(node, ast.Lambda):
        interp.statement = node.body
        last = interp.evaluate(node.body)
    else:
        interp.execute(node.body)
        last = Const(None, frame.site(node))
    if interp.path.alive:
        frame.outcomes.append(last)
    interp.path.go_on_from(interp.path.here(), *frame.exits)
    interp.path.store[MAYBE_DEAD] = maybe_dead
    for callback in frame.callbacks:
        interp.escape(callback)
    frame.last_yield = interp.path.store.get((frame, LAST_YIELD), UNKNOWN)
    interp.stack.functions.pop()
    interp.path.loops, interp.statement = loops, statement
    interp.leave(frame, caller)
    return frame


def _result(interp: Interpreter, function: Function, variables: dict[str, Value]) -> Value:
    frame = enter(interp, function, variables)
    if not frame.yields:
        return reduce(interp.join, frame.outcomes, NOTHING)
    interp.path.alive = True  # a generator fails or loops for ever only when it is iterated over
    items = Items("list", rest=UNKNOWN)
    for value in dict.fromkeys(chain(*frame.yields.values())):
        items = lists.with_item(interp, items, value)
    return items
