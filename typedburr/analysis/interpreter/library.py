"""Calls of builtins, of the standard library, and of our own API."""

import ast
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from typedburr.analysis.api import API_NAMES
from typedburr.analysis.interpreter import (
    attributes,
    builders,
    calls,
    containers,
    dicts,
    held,
    lists,
    model_style,
    states,
)
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Arguments,
    Builder,
    Const,
    Entries,
    External,
    Function,
    Held,
    Instance,
    Items,
    Made,
    ModelValue,
    StateValue,
    Value,
    strings,
)

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.run import Run

Handler = Callable[["Run", Arguments, ast.AST], Value]

_KEPT_AS_MADE = ("pydantic.Field", "enum.auto")
_IN_PLACE = (
    *("heapq." + name for name in "heapify heappop heappush heappushpop heapreplace".split()),
    *("bisect." + name for name in ("insort", "insort_left", "insort_right")),
    *("random.shuffle", "operator.setitem", "operator.delitem"),
)
_ONLY_LOOK = frozenset(
    [
        *(f"builtins.{n}" for n in "all any bool float format hash id int isinstance".split()),
        *(f"builtins.{n}" for n in "len print repr str sum type".split()),
        *("json.dumps", "pprint.pprint", "pprint.pformat"),
    ]
)


def call(run: "Run", callee: External, given: Arguments, node: ast.AST) -> Value:
    name = callee.name
    if name in _HANDLERS and given.all_positional and not given.perhaps:
        return _HANDLERS[name](run, given, node)
    if (callee.in_api and name.removeprefix("api.") in API_NAMES) or name in _KEPT_AS_MADE:
        made = Made(name.rpartition(".")[2], calls.frozen(run, given), run.frame.site(node))
        made.depth = 1 + max([value.depth for value in given.values()], default=0)
        run.record("made", made)
        return made if made.depth < 4 * containers.MAX_DEPTH else UNKNOWN
    intact = name in _ONLY_LOOK or name.startswith("logging.")
    if not intact and name.partition(".")[0] in sys.stdlib_module_names:
        for value in given.values():  # it keeps a dict's keys, but may hand on what is inside
            if type(value) is Entries:
                run.escape(dicts.method(run, value, "copy", Arguments(), node))
        given = _without_dicts(given)
    return calls.unknown(run, given, intact=intact)


def _without_dicts(given: Arguments) -> Arguments:
    return Arguments(tuple(value for value in given.values() if type(value) is not Entries))


def _first(given: Arguments) -> Value:
    return given.positional[0] if given.positional else UNKNOWN


def _sequence(kind: str, *, ordered: bool = True) -> Handler:
    def construct(run: "Run", given: Arguments, node: ast.AST) -> Value:
        calls.unknown(run, Arguments(keywords=given.keywords))
        items = containers.iterate(run, _first(given)) if given.positional else Items(kind)
        if not ordered:
            items = replace(items, items=(), perhaps=items.items + items.perhaps)
        return lists.copied(replace(items, kind=kind))

    return construct


def _tuples(run: "Run", columns: list[Items]) -> Value:
    def row(cells: Iterable[Value]) -> Items:
        return lists.holding(run, "tuple", cells)

    if columns and all(column.is_exact for column in columns):
        rows = zip(*(column.items for column in columns), strict=False)
        return lists.holding(run, "list", map(row, rows))
    any_row = row(lists.any_item(run, column) for column in columns)
    return lists.with_item(run, Items("list"), any_row, repeated=True)


def _zip(run: "Run", given: Arguments, node: ast.AST) -> Value:
    return _tuples(run, [containers.iterate(run, value) for value in given.positional])


def _enumerate(run: "Run", given: Arguments, node: ast.AST) -> Value:
    items = containers.iterate(run, _first(given))
    numbers = replace(items, items=(UNKNOWN,) * len(items.items), perhaps=())
    return _tuples(run, [numbers if items.is_exact else Items("list", rest=UNKNOWN), items])


def _next(run: "Run", given: Arguments, node: ast.AST) -> Value:
    calls.unknown(run, given._replace(positional=given.positional[1:]))
    if len(given.positional) > 1 and type(_first(given)) is not Items:
        return calls.unknown(run, given)
    return lists.any_item(run, containers.iterate(run, _first(given)))


def _one_of(run: "Run", given: Arguments, node: ast.AST) -> Value:
    if len(given.positional) != 1:
        return calls.unknown(run, given)
    calls.unknown(run, Arguments(keywords=given.keywords))
    return lists.look_up(run, containers.iterate(run, _first(given)), UNKNOWN)


def _from_keys(run: "Run", given: Arguments, node: ast.AST) -> Value:
    keys, result = containers.iterate(run, _first(given)), Entries()
    if not keys.is_exact:
        return calls.unknown(run, given)
    for key in keys.items:
        result = dicts.with_entry(run, result, key, UNKNOWN, node)
    run.escape(given.get(1, "") or UNKNOWN)
    return result


def _partial(run: "Run", given: Arguments, node: ast.AST) -> Value:
    calls.schedule(run, given, 0, node)
    return calls.unknown(run, given)


def _exit(run: "Run", given: Arguments, node: ast.AST) -> Value:
    run.fail()
    return UNKNOWN


def _copy(*, deep: bool) -> Handler:
    def copy(run: "Run", given: Arguments, node: ast.AST) -> Value:
        value = run.current(_first(given))
        if type(value) is ModelValue:
            return model_style.copy(run, value, None, Const(deep, run.frame.site(node)), node)
        if type(value) is Held:
            return UNKNOWN if deep else held.shallow_copy(run, value)
        if type(value) is Entries:
            entries = tuple(entry._replace(value=UNKNOWN) for entry in value.entries)
            run.escape(value, intact=True)
            return dicts.from_entries(entries, complete=value.rest is None)
        if type(value) is StateValue and not deep:
            return value
        return calls.unknown(run, given, intact=deep)

    return copy


def _in_place(run: "Run", given: Arguments, node: ast.AST) -> Value:
    if type(target := _first(given)) is Held:
        held.edit(run, target, node)
    return calls.unknown(run, given)


def _by_name(verb: str) -> Handler:
    def access(run: "Run", given: Arguments, node: ast.AST) -> Value:
        names = strings(run.force(given.positional[1])) if len(given.positional) > 1 else None
        owner = _first(given)
        if names is None or len(names) > 1 or not isinstance(owner, (ModelValue, Held)):
            return calls.unknown(run, given)
        name = str(names[0].value)
        if verb == "store":
            attributes.store(run, owner, name, given.get(2, "") or UNKNOWN, node)
            return UNKNOWN
        guarded = verb == "test" or len(given.positional) > 2
        run.guarded += guarded
        skipped, run.skips_model_check = run.skips_model_check, run.skips_model_check or guarded
        value = attributes.load(run, owner, name, node)
        run.guarded -= guarded
        run.skips_model_check = skipped
        return UNKNOWN if verb == "test" else value

    return access


def _super(run: "Run", given: Arguments, node: ast.AST) -> Value:
    frame = run.frame
    while frame.parent is not None and frame.parent.owner is None:
        frame = frame.parent
    if frame.parent is None or type(frame.receiver) is not Instance:
        return UNKNOWN
    return replace(frame.receiver, after=frame.parent.owner)


def _in_thread(run: "Run", given: Arguments, node: ast.AST) -> Value:
    if not given.positional:
        return UNKNOWN
    rest = given._replace(positional=given.positional[1:], sites=given.sites[1:])
    return run.call(given.positional[0], rest, node)


def _str(run: "Run", given: Arguments, node: ast.AST) -> Value:
    value = _first(given)
    if type(value) is Const and type(value.value) is str and value.enum is None:
        return value
    return calls.unknown(run, given, intact=True)


def _as_kind(kind: str) -> Handler:
    def decorate(run: "Run", given: Arguments, node: ast.AST) -> Value:
        function = _first(given)
        return replace(function, kind=kind) if type(function) is Function else UNKNOWN

    return decorate


# Other modules are reached through lambdas, as they may still be loading when this one does.
_HANDLERS: dict[str, Handler] = {
    "api.State": lambda run, given, node: states.construct(run, given, node),
    "api.ApplicationBuilder": lambda run, given, node: Builder(is_application=True),
    "api.GraphBuilder": lambda run, given, node: Builder(is_application=False),
    "api.RunnableGraph": lambda run, given, node: builders.runnable_graph(run, given, node),
    "builtins.dict": lambda run, given, node: dicts.construct(run, given),
    "builtins.dict.fromkeys": _from_keys,
    "collections.OrderedDict": lambda run, given, node: dicts.construct(run, given),
    "builtins.list": _sequence("list"),
    "builtins.iter": _sequence("list"),
    "builtins.tuple": _sequence("tuple"),
    "builtins.set": _sequence("set"),
    "builtins.frozenset": _sequence("tuple"),
    "builtins.sorted": _sequence("list", ordered=False),
    "builtins.reversed": _sequence("list", ordered=False),
    "builtins.zip": _zip,
    "builtins.enumerate": _enumerate,
    "builtins.next": _next,
    "builtins.str": _str,
    "builtins.super": _super,
    "builtins.getattr": _by_name("load"),
    "builtins.hasattr": _by_name("test"),
    "builtins.setattr": _by_name("store"),
    "builtins.delattr": _by_name("store"),
    "builtins.property": _as_kind("property"),
    "builtins.staticmethod": _as_kind("staticmethod"),
    "builtins.classmethod": _as_kind("classmethod"),
    "functools.cached_property": _as_kind("property"),
    "functools.partial": _partial,
    "asyncio.to_thread": _in_thread,
    "asyncio.run": lambda run, given, node: _first(given),
    "typing.cast": lambda run, given, node: given.get(1, "val") or UNKNOWN,
    "copy.copy": _copy(deep=False),
    "copy.deepcopy": _copy(deep=True),
    **dict.fromkeys(("builtins.max", "builtins.min", "random.choice"), _one_of),
    **dict.fromkeys(("sys.exit", "os._exit", "typing.assert_never"), _exit),
    **dict.fromkeys(_IN_PLACE, _in_place),
}
