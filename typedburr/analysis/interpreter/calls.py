"""Calls: their arguments, and following them into the user's own functions."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.facts import Site
from typedburr.analysis.interpreter import annotations, containers, definitions, library, states
from typedburr.analysis.interpreter.attributes import DEEPEST_LAZY
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.frames import Frame
from typedburr.analysis.interpreter.values import (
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
    parts_of,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

MAX_HELPER_DEPTH = 50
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
        if value is not UNKNOWN and type(value) is not Const:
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


def _matters(run: "Run", callee: Lazy | Function, given: Arguments) -> bool:
    if type(callee) is Function:
        if _is_closure(run, callee) or callee.kind == "property" or run.initialising:
            return True
        if callee.receiver is not None and _is_followed(run, callee.receiver):
            return True
    return any(_is_followed(run, value) for value in given.values())


def _is_followed(run: "Run", value: Value) -> bool:
    value = run.current(value)
    if type(value) is Entries or type(value) is Items:
        changeable = type(value) is Entries and bool(value.entries)
        return changeable or any(_is_followed(run, part) for part in parts_of(value))
    return isinstance(value, _FOLLOWED) or (type(value) is Function and _is_closure(run, value))


def _is_closure(run: "Run", function: Function) -> bool:
    """Whether it can reach the variables of this run's functions."""
    scope = function.frame if function.frame.kind != "class" else function.frame.enclosing()
    return scope is not None and scope.run is run and scope.kind != "module"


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
    if (reaches_state or _is_closure(run, function)) and function not in run.stack:
        anything = Arguments(all_positional=False, all_keywords=False)
        run.guarded += 1
        run.escape(run.perhaps(lambda: _follow(run, function, anything, function.node)))
        run.guarded -= 1


def _follow(run: "Run", function: Function, given: Arguments, node: ast.AST) -> Value:
    times = sum(each.node is function.node for each in run.stack)
    if times > 1 or len(run.stack) > MAX_HELPER_DEPTH or run.fuel <= 0 or not run.alive:
        unknown(run, given)
        run.record("may write")
        return NOTHING if times > 1 else UNKNOWN
    variables = bind_parameters(run, function, given)
    if variables is None:
        return unknown(run, given)

    outer = run.helper_call, run.in_typed_helper
    closure = _is_closure(run, function)
    if run.helper_call is None and not closure:
        run.helper_call = run.frame.site(node)
        run.results.clear()
    if not closure:
        run.in_typed_helper = annotations.checks_own_keys(run, function)
    reusable = not closure and not any(isinstance(v, Mutable) for v in variables.values())
    key = (function.node, run.guarded > 0, *variables.values())
    result = run.results.get(key) if reusable else None
    if result is None:
        result = _result(run, enter(run, function, variables))
        if reusable and run.alive and not isinstance(result, Mutable):
            run.results[key] = result
    run.helper_call, run.in_typed_helper = outer
    if function.wrapped:
        run.record("may write")
    return result


def enter(run: "Run", function: Function, variables: dict[str, Value]) -> Frame:
    """Follow the body of ``function`` to its ends, and go on from where they meet."""
    caller, loops, node = run.frame, run.loops, function.node
    frame = run.frame = Frame(run, function.frame.module, "function", function.frame)
    frame.receiver = function.receiver
    run.loops = []
    run.stack.append(function)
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
    run.stack.pop()
    run.loops = loops
    run.leave(frame, caller)
    return frame


def _result(run: "Run", frame: Frame) -> Value:
    if frame.yields is None:
        if len(frame.outcomes) == 1:
            return frame.outcomes[0]
        result = NOTHING
        for outcome in frame.outcomes:
            result = run.join(result, outcome)
        return result
    run.alive = True  # a generator fails or loops for ever only when it is iterated over
    items = Items("list", rest=UNKNOWN)
    for value in dict.fromkeys(frame.yields):
        items = containers.with_item(run, items, value)
    return items


def bind_parameters(run: "Run", function: Function, given: Arguments) -> dict[str, Value] | None:
    """The function's variables at its start; ``None`` if the arguments do not fit."""
    signature = function.node.args
    positional = [*([function.receiver] if function.receiver else ()), *given.positional]
    keywords = {entry.key: entry for entry in given.keywords}
    exact = given.all_positional and given.all_keywords and not given.perhaps
    ordered = [*signature.posonlyargs, *signature.args]
    defaults = [*[None] * (len(ordered) - len(signature.defaults)), *signature.defaults]
    variables = {each.arg: value for each, value in zip(ordered, positional, strict=False)}
    for each, default in zip(
        [*ordered, *signature.kwonlyargs], [*defaults, *signature.kw_defaults], strict=True
    ):
        if each.arg in variables:
            continue
        entry = keywords.pop(each.arg, None)
        if entry is None and exact and default is None:
            return None
        if entry is not None:
            variables[each.arg] = entry.value if entry.certain else run.join(entry.value, UNKNOWN)
        elif exact and default is not None and not function.wrapped:
            variables[each.arg] = _default(run, function, default)
        else:
            variables[each.arg] = UNKNOWN
    extra = Items("tuple", tuple(positional[len(ordered) :]), depth=containers.MAX_DEPTH - 1)
    for value, _ in given.perhaps:
        run.escape(value)
    if signature.vararg:
        variables[signature.vararg.arg] = extra if exact else replace(extra, rest=UNKNOWN)
    if signature.kwarg:
        rest = containers.from_entries(tuple(keywords.values()), complete=given.all_keywords)
        variables[signature.kwarg.arg] = rest
    unused = (extra.items and not signature.vararg) or (keywords and not signature.kwarg)
    return None if unused else variables


def _default(run: "Run", function: Function, node: ast.expr) -> Value:
    """A mutable default is shared by all calls, so only constants and names are followed."""
    if isinstance(node, ast.Constant):
        return Const(node.value, function.frame.site(node))
    if isinstance(node, (ast.Name, ast.Attribute, ast.Tuple)) and not _is_closure(run, function):
        return run.apart(function.frame).evaluate(node)
    return UNKNOWN
