"""Calls of builtins, of the standard library, and of the libraries that are modelled."""

import ast
import sys
from collections.abc import Iterable
from dataclasses import replace

from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.modelling import Handler
from typedburr.analysis.interpreter.core.recorder import LibraryCalled
from typedburr.analysis.interpreter.core.values import (
    CALL,
    Arguments,
    Const,
    Declared,
    Entries,
    External,
    Function,
    Instance,
    Items,
    Lazy,
    LibraryCall,
    Reached,
    may_be_none,
    strings,
)
from typedburr.analysis.interpreter.python import (
    branching,
    callbacks,
    containers,
    dicts,
    imports,
    lists,
)
from typedburr.analysis.project import absolute_name

_ONLY_LOOK = frozenset(
    [
        *(f"builtins.{n}" for n in "all any float format hash id int".split()),
        *(f"builtins.{n}" for n in "len print repr str sum type".split()),
        *("json.dumps", "pprint.pprint", "pprint.pformat"),
    ]
)


def call(interp: Interpreter, callee: External, arguments: Arguments, node: ast.AST) -> Value:
    name = callee.name
    handler = _HANDLERS.get(name) or interp.models.functions.get(name)
    if handler is not None and arguments.all_positional and not arguments.perhaps:
        return handler(interp, arguments, node)
    if name in interp.models.recorded_calls or name == "enum.auto":
        library_call = LibraryCall(
            name.rpartition(".")[2], interp.frozen(arguments), interp.frame.site(node)
        )
        library_call.depth = 1 + max([value.depth for value in arguments.values()], default=0)
        interp.record(LibraryCalled(library_call))
        return library_call if library_call.depth < 4 * containers.MAX_DEPTH else UNKNOWN
    intact = name in _ONLY_LOOK or name.startswith("logging.")
    if not intact and name.partition(".")[0] in sys.stdlib_module_names:
        for value in arguments.values():  # it keeps a dict's keys, but may hand on what is inside
            if type(value) is Entries:
                interp.escape(dicts.method(interp, value, "copy", Arguments(), node))
        arguments = _without_dicts(arguments)
    return interp.unknown_call(arguments, intact=intact)


def _without_dicts(arguments: Arguments) -> Arguments:
    return Arguments(tuple(value for value in arguments.values() if type(value) is not Entries))


def _first(arguments: Arguments) -> Value:
    return arguments.positional[0] if arguments.positional else UNKNOWN


def _sequence(kind: str, *, ordered: bool = True) -> Handler:
    def construct(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
        interp.unknown_call(Arguments(keywords=arguments.keywords))
        items = (
            containers.iterate(interp, _first(arguments)) if arguments.positional else Items(kind)
        )
        if not ordered:
            items = replace(items, items=(), perhaps=items.items + items.perhaps)
        return lists.copied(replace(items, kind=kind))

    return construct


def _tuples(interp: Interpreter, columns: list[Items]) -> Value:
    def row(cells: Iterable[Value]) -> Items:
        return lists.holding(interp, "tuple", cells)

    if columns and all(column.is_exact for column in columns):
        rows = zip(*(column.items for column in columns), strict=False)
        return lists.holding(interp, "list", map(row, rows))
    any_row = row(lists.any_item(interp, column) for column in columns)
    return lists.with_item(interp, Items("list"), any_row, repeated=True)


def _zip(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    return _tuples(interp, [containers.iterate(interp, value) for value in arguments.positional])


def _pairwise(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    items = containers.iterate(interp, _first(arguments))
    return _tuples(interp, [items, replace(items, items=items.items[1:])])


def _enumerate(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    items = containers.iterate(interp, _first(arguments))
    numbers = replace(items, items=(UNKNOWN,) * len(items.items), perhaps=())
    return _tuples(interp, [numbers if items.is_exact else Items("list", rest=UNKNOWN), items])


def _next(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    interp.unknown_call(arguments._replace(positional=arguments.positional[1:]))
    if len(arguments.positional) > 1 and type(_first(arguments)) is not Items:
        return interp.unknown_call(arguments)
    item = lists.any_item(interp, containers.iterate(interp, _first(arguments)))
    default = arguments.get(1, "")
    return interp.join(item, default) if default and interp.stack.in_trial else item


def _one_of(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    if len(arguments.positional) != 1:
        return interp.unknown_call(arguments)
    interp.unknown_call(Arguments(keywords=arguments.keywords))
    return lists.look_up(interp, containers.iterate(interp, _first(arguments)), UNKNOWN)


def _from_keys(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    keys, result = containers.iterate(interp, _first(arguments)), Entries()
    if not keys.is_exact:
        return interp.unknown_call(arguments)
    for key in keys.items:
        result = dicts.with_entry(interp, result, key, UNKNOWN, node)
    interp.escape(arguments.get(1, "") or UNKNOWN)
    return result


def _default_dict(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    interp.unknown_call(arguments)
    is_own = isinstance(_first(arguments), (Function, Lazy)) and len(arguments.values()) == 1
    if is_own and not interp.stack.in_action:
        return Entries(rest=Reached(_first(arguments), (CALL,)))
    return UNKNOWN


def _partial(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    if type(function := _first(arguments)) is External and function.in_api:
        return LibraryCall("partial", interp.frozen(arguments), interp.frame.site(node))
    callbacks.schedule(interp, arguments, 0, node)
    interp.unknown_call(arguments)
    is_own = isinstance(function, (Function, Lazy)) and not interp.stack.in_action
    return Reached(function) if is_own else UNKNOWN


def _exit(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    interp.path.fail()
    return UNKNOWN


def _copy(*, deep: bool) -> Handler:
    def copy(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
        value = interp.current(_first(arguments))
        if (modelled := interp.behaviour(value).copy) and (
            result := modelled(interp, value, deep, node)
        ):
            return result
        if type(value) is Entries:
            entries = tuple(entry._replace(value=UNKNOWN) for entry in value.entries)
            interp.escape(value, intact=True)
            return dicts.from_entries(entries, complete=value.rest is None)
        return interp.unknown_call(arguments, intact=deep)

    return copy


def _super(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    frame = interp.frame
    while frame.parent is not None and frame.parent.owner is None:
        frame = frame.parent
    if frame.parent is None or type(frame.receiver) is not Instance:
        return UNKNOWN
    return replace(frame.receiver, after=frame.parent.owner)


def _in_thread(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    if not arguments.positional:
        return UNKNOWN
    rest = arguments._replace(positional=arguments.positional[1:], sites=arguments.sites[1:])
    return interp.call(arguments.positional[0], rest, node)


def _str(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    value = _first(arguments)
    if type(value) is Const and type(value.value) is str and value.enum is None:
        return value
    return interp.unknown_call(arguments, intact=True)


def _is_instance(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    value, kind = _first(arguments), arguments.get(1, "")
    is_plain = isinstance(kind, (Class, Lazy)) or (
        type(kind) is External and "object" not in kind.name and "None" not in kind.name
    )
    if type(value) is Const and may_be_none(value) and is_plain:
        return Const(False, interp.frame.site(node))
    match node:  # it may be of a subclass of what its annotation says
        case ast.Call(_, [ast.Name(name), _]) if isinstance(value, Declared):
            if isinstance(kind, (Class, Lazy, Items)) and not interp.stack.in_action:
                interp.bind(name, UNKNOWN)
    return interp.unknown_call(arguments, intact=True)


def _bool(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    outcome = branching.truth(_first(arguments))
    if outcome is None:
        return interp.unknown_call(arguments, intact=True)
    return Const(outcome, interp.frame.site(node))


def _range(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    """Numbers that are spelt out show that it is not empty."""
    bounds = [each.value for each in arguments.positional if type(each) is Const]
    numbers = [each for each in bounds if type(each) is int]
    if len(numbers) == len(arguments.positional) in (1, 2) and numbers[-1] > [0, *numbers][-2]:
        return Items("tuple", (UNKNOWN,), rest=UNKNOWN)
    return UNKNOWN


def _import_module(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
    names = strings(interp.force(arguments.get(0, "name") or UNKNOWN))
    if names is None or len(names) > 1:
        return UNKNOWN
    text = str(names[0].value)
    if level := len(text) - len(text.lstrip(".")):
        package = arguments.get(1, "package")
        if type(package) is Const and type(package.value) is str:
            text = absolute_name(text[level:], level, package.value, True)
        elif package == External("builtins.__package__"):
            text = interp.frame.module.absolute(text[level:], level)
        else:
            return UNKNOWN
    return imports.module_named(interp, text, text)


def _as_kind(kind: str) -> Handler:
    def decorate(interp: Interpreter, arguments: Arguments, node: ast.AST) -> Value:
        function = _first(arguments)
        return replace(function, kind=kind) if type(function) is Function else UNKNOWN

    return decorate


_HANDLERS: dict[str, Handler] = {
    "builtins.dict": lambda interp, arguments, node: dicts.construct(interp, arguments),
    "builtins.dict.fromkeys": _from_keys,
    "collections.OrderedDict": lambda interp, arguments, node: dicts.construct(interp, arguments),
    "collections.defaultdict": _default_dict,
    "builtins.list": _sequence("list"),
    "builtins.iter": _sequence("list"),
    "builtins.tuple": _sequence("tuple"),
    "builtins.set": _sequence("set"),
    "builtins.frozenset": _sequence("tuple"),
    "builtins.sorted": _sequence("list", ordered=False),
    "builtins.reversed": _sequence("list", ordered=False),
    "builtins.zip": _zip,
    "itertools.pairwise": _pairwise,
    "builtins.enumerate": _enumerate,
    "builtins.next": _next,
    "builtins.str": _str,
    "builtins.bool": _bool,
    "builtins.isinstance": _is_instance,
    "builtins.range": _range,
    "importlib.import_module": _import_module,
    "builtins.super": _super,
    "builtins.property": _as_kind("property"),
    "builtins.staticmethod": _as_kind("staticmethod"),
    "builtins.classmethod": _as_kind("classmethod"),
    "functools.cached_property": _as_kind("property"),
    "functools.partial": _partial,
    "asyncio.to_thread": _in_thread,
    "asyncio.run": lambda interp, arguments, node: _first(arguments),
    "typing.cast": lambda interp, arguments, node: arguments.get(1, "val") or UNKNOWN,
    "copy.copy": _copy(deep=False),
    "copy.deepcopy": _copy(deep=True),
    **dict.fromkeys(("builtins.max", "builtins.min", "random.choice"), _one_of),
    **dict.fromkeys(("sys.exit", "os._exit", "typing.assert_never"), _exit),
}
