"""An annotation as a type that means the same in any module."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from typedburr.analysis.definitions import Definitions, Symbol
from typedburr.analysis.walking import last_name


@dataclass(frozen=True)
class Named:
    symbol: Symbol
    arguments: tuple["Type", ...] = ()

    @property
    def name(self) -> str:
        """The dotted name, the same for a type and for its backport."""
        return str(self.symbol).replace("typing_extensions.", "typing.", 1)


@dataclass(frozen=True)
class Union:
    members: tuple["Type", ...]


Type = Named | Union | tuple["Type", ...] | str
"""A tuple is a callable's parameters, and a string is the code of a constant."""


def named(module: str, name: str, *arguments: Type) -> Named:
    return Named(Symbol(module, (name,)), arguments)


ANY = named("typing", "Any")
NONE = "None"

_WRAPPERS = ("typing.Annotated", "typing.Final")
_DECLARES_A_TYPE = frozenset(
    "Enum IntEnum NamedTuple NewType ParamSpec StrEnum TypeAliasType TypeVar TypeVarTuple "
    "TypedDict namedtuple".split()
)
_CONSTRAINED = {
    f"con{kind}": kind for kind in "bytes float frozenset int list set str".split()
}  # pydantic's conint(...) and its kin


def union(types: Iterable[Type]) -> Type:
    flat = (each for given in types for each in members_of(given))
    members = tuple(dict.fromkeys(flat))
    return members[0] if len(members) == 1 else Union(members)


def members_of(given: Type) -> tuple[Type, ...]:
    return given.members if isinstance(given, Union) else (given,)


def names_in(given: Type) -> Iterator[Symbol]:
    if isinstance(given, Named):
        yield given.symbol
        yield from names_in(given.arguments)
    elif not isinstance(given, str):
        for each in given.members if isinstance(given, Union) else given:
            yield from names_in(each)


def substituted(given: Type, types: Mapping[Symbol, Type]) -> Type:
    if isinstance(given, Named):
        arguments = tuple(substituted(each, types) for each in given.arguments)
        return types.get(given.symbol, Named(given.symbol, arguments))
    if isinstance(given, Union):
        return union(substituted(each, types) for each in given.members)
    return given if isinstance(given, str) else tuple(substituted(each, types) for each in given)


def callee(node: ast.AST | None) -> str:
    """The last name of what ``node`` calls; empty if it is no call."""
    return last_name(node.func) if isinstance(node, ast.Call) else ""


@dataclass(frozen=True)
class Reader:
    """Reads the annotations of one place in a module. What it cannot read is ``Any``."""

    definitions: Definitions
    module: str
    local: Mapping[str, Symbol] = field(default_factory=dict)
    """Nested classes and type parameters, which come before the module's names."""

    def inside(self, node: ast.stmt) -> "Reader":
        """With the parameters of ``class Name[T]`` or ``type Name[T]``."""
        return replace(self, local={each.path[0]: each for each in own_parameters(node)})

    def read(self, node: ast.expr) -> Type:
        match node:
            case ast.Constant(str(text)):
                try:
                    return self.read(ast.parse(f"({text}\n)", mode="eval").body)
                except (SyntaxError, ValueError):
                    return ANY
            case ast.Constant(value) if value is None or value is ...:
                return ast.unparse(node)
            case ast.BinOp(op=ast.BitOr()):
                return union(map(self.read, _alternatives(node)))
            case ast.List(items):
                return tuple(map(self.read, items))
            case ast.Subscript(origin, index):
                return self._applied(self.read(origin), index)
            case ast.Call():
                return self.constrained(node)
            case ast.Name() | ast.Attribute():
                return self._named(node)
        return ANY

    def _named(self, node: ast.expr) -> Type:
        first, *rest = ast.unparse(node).split(".")
        if first in self.local:
            return Named(self.local[first].then(rest))
        symbol = self.definitions.look_up(self.module, (first, *rest))
        if symbol is None:
            return ANY
        value = getattr(self.definitions.definition(symbol), "value", None)
        if isinstance(value, ast.Call) and callee(value) not in _DECLARES_A_TYPE:
            return Reader(self.definitions, symbol.module).constrained(value)  # checkers refuse it
        return Named(symbol)

    def constrained(self, call: ast.Call) -> Type:
        kind = _CONSTRAINED.get(callee(call))
        return ANY if kind is None else named("builtins", kind, *map(self.read, call.args[:1]))

    def _applied(self, origin: Type, index: ast.expr) -> Type:
        nodes = index.elts if isinstance(index, ast.Tuple) else [index]
        if not isinstance(origin, Named) or origin == ANY:
            return ANY
        if not nodes:
            return Named(origin.symbol, ("()",))
        if origin.name in _WRAPPERS:
            return self.read(nodes[0])
        if origin.name == "typing.Literal":
            return named("typing", "Literal", *map(self._choice, nodes))
        arguments = tuple(map(self.read, nodes))
        if origin.name in ("typing.Union", "typing.Optional"):
            return union(arguments if origin.name == "typing.Union" else (*arguments, NONE))
        return Named(origin.symbol, arguments)

    def _choice(self, node: ast.expr) -> Type:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return text_of(node.value)
        return (
            ast.unparse(node) if isinstance(node, (ast.Constant, ast.UnaryOp)) else self.read(node)
        )


def own_parameters(node: ast.stmt) -> list[Symbol]:
    """The parameters in Python 3.12's syntax, which are in no module."""
    return [Symbol("", (each.name,)) for each in getattr(node, "type_params", ())]


def text_of(value: str) -> str:
    """The code for a string, in double quotes where that needs no escape."""
    return repr(value) if '"' in value else f'"{repr(value)[1:-1]}"'


def _alternatives(node: ast.expr) -> list[ast.expr]:
    found = []
    while isinstance(node, ast.BinOp):  # a loop, as these chain without limit
        found.append(node.right)
        node = node.left
    return [node, *reversed(found)]
