"""One module's syntax, with each node's parent and what each name is bound to."""

import ast
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from typedburr.analysis.definitions import Symbol
from typedburr.analysis.facts import Site
from typedburr.analysis.import_statements import imported_by
from typedburr.analysis.project import Module
from typedburr.analysis.walking import first_line, last_name
from typedburr_lint.symbols.classes import Classes, Typed, UserClass, dotted
from typedburr_lint.symbols.spelling import Definition

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_COPYING = ("model_copy", "copy", "deepcopy", "replace")
_MAKING = ("model_validate", "model_validate_json", "model_construct", "parse_obj")
_PICKING = ("max", "min", "sorted")
DEEPEST = 12


class Source(NamedTuple):
    """An expression that a variable gets its value from."""

    node: ast.AST
    is_item: bool = False
    """Whether it gets each item in turn."""
    part: object = None
    """Its place among the variables that the value is unpacked to."""
    attribute: str = ""
    """The one that a pattern takes, as in ``case StepFinished(state=s)``."""


class Scopes:
    def __init__(self, module: Module, word: str) -> None:
        self.module, self.classes = module, Classes(module)
        self._parents: dict[ast.AST, ast.AST] = {}
        self._variables: dict[ast.AST, dict[str, list[ast.AST]]] = {}
        lines = [number for number, line in enumerate(module.lines, start=1) if word in line]

        def is_near(node: ast.AST) -> bool:
            if not isinstance(node, ast.stmt) or isinstance(node, ast.ClassDef):
                return True
            first = first_line(node) if isinstance(node, Function) else node.lineno
            return bisect_left(lines, first) < bisect_right(lines, node.end_lineno or first)

        self.nodes = self.walk(module.tree, is_near)
        """The statements, and the parts of those that have ``word`` in their text."""

    def walk(self, top: ast.AST, enters: Callable[[ast.AST], bool] = bool) -> list[ast.AST]:
        """Only the nodes that a walk has met have a ``parent``."""
        found = [top]
        for node in found:  # it grows on the way
            for child in ast.iter_child_nodes(node) if node is top or enters(node) else ():
                self._parents[child] = node
                found.append(child)
        return found

    def site(self, node: ast.AST) -> Site:
        return Site(self.module.source, node)

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents.get(node, self.module.tree)

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def _scopes(self, node: ast.AST) -> Iterator[ast.AST]:
        """From the inside out. Decorators, defaults and annotations are outside their function."""
        inner, is_first = node, True
        for outer in self.around(node):
            is_inside = isinstance(outer, (ast.Module, _Comprehension))
            if isinstance(outer, (Function, ast.Lambda, ast.ClassDef)):
                in_body = inner in (outer.body if isinstance(outer.body, list) else [outer.body])
                is_inside = in_body or (inner is self.parent(node) and isinstance(node, ast.arg))
                is_inside = is_inside and (is_first or not isinstance(outer, ast.ClassDef))
            if is_inside:
                is_first = False
                yield outer
            inner = outer

    def bindings(self, name: str, at: ast.AST) -> tuple[ast.AST, list[ast.AST]]:
        """The scope whose variable ``name`` is at this node, and the nodes that bind it there."""
        for scope in self._scopes(at):
            if found := self._variables_of(scope).get(name):
                return scope, found
        return self.module.tree, []

    def _variables_of(self, scope: ast.AST) -> dict[str, list[ast.AST]]:
        if scope not in self._variables:
            nodes = self.walk(scope, lambda node: not isinstance(node, Definition))[1:]
            outer = {
                name
                for node in (nodes if scope is not self.module.tree else ())
                if isinstance(node, (ast.Global, ast.Nonlocal))
                for name in node.names
            }
            variables = self._variables[scope] = defaultdict[str, list[ast.AST]](list)
            for node in nodes:
                name = _bound_name(node)
                if name and name not in outer and next(self._scopes(node)) is scope:
                    variables[name].append(node)
        return self._variables[scope]

    def sources(self, variable: ast.AST) -> list[Source]:
        """For a name, or an attribute of ``self``."""
        targets: list[ast.AST] = []
        match variable:
            case ast.Name(name):
                targets = self.bindings(name, variable)[1]
            case ast.Attribute(ast.Name("self")):
                cls = next((n for n in self.around(variable) if isinstance(n, ast.ClassDef)), None)
                stores = (n for n in self.walk(cls or variable) if _is_stored(n))
                targets = [each for each in stores if dotted(each) == dotted(variable)]
        return list(filter(None, map(self._source, targets)))

    def _source(self, target: ast.AST) -> Source | None:
        match self.parent(target):
            case ast.Assign(value=value) | ast.NamedExpr(value=value):
                return Source(value)
            case ast.AnnAssign(value=ast.expr() as value):
                return Source(value)
            case ast.For(iter=items) | ast.AsyncFor(iter=items) | ast.comprehension(iter=items):
                return Source(items, is_item=True)
            case ast.Tuple(targets) | ast.List(targets) as outer:
                whole, part = self._source(outer), [t is target for t in targets].index(True)
                match whole:
                    case Source(ast.Tuple(values), False, None) if len(values) == len(targets):
                        return Source(values[part])
                    case Source(part=None):
                        return whole._replace(part=part)
            case ast.MatchClass(_, _, names, patterns) as pattern if target in patterns:
                subject = next(n.subject for n in self.around(pattern) if isinstance(n, ast.Match))
                return Source(subject, attribute=dict(zip(patterns, names, strict=True))[target])
            case ast.arguments() if isinstance(self.parent(self.parent(target)), ast.Lambda):
                match next((n for n in self.around(target) if isinstance(n, ast.Call)), None):
                    case ast.Call(ast.Name(callee), [items]) if callee in _PICKING:
                        return Source(items, is_item=True)
        return None

    def symbol(self, node: ast.AST) -> Symbol | None:
        """The global that a dotted name or an import's alias means."""
        if isinstance(node, ast.alias):
            return self._imported(node, ())
        path = dotted(node)
        if path is None:
            return None
        scope, bound = self.bindings(path[0], node)
        if scope is self.module.tree:
            return self.classes.symbol(self.module, node)
        return self._imported(bound[0], path[1:]) if isinstance(bound[0], ast.alias) else None

    def defined(self, node: ast.AST) -> tuple["Scopes", ast.stmt | None]:
        """The module and the statement that define the global which ``node`` means."""
        symbol, definitions = self.symbol(node), self.classes.definitions
        if symbol is None or (home := definitions.module_of(symbol)) is None:
            return self, None
        name = "".join(symbol.path[:1])
        scopes: Scopes = home.project.once((home, "scopes", name), lambda: Scopes(home, name))
        return scopes, definitions.definition(symbol)

    def _imported(self, alias: ast.alias, attributes: tuple[str, ...]) -> Symbol | None:
        statement = self.parent(alias)
        assert isinstance(statement, (ast.Import, ast.ImportFrom))
        imported = next(each for each in imported_by(statement, self.module) if each.alias is alias)
        module, path = Symbol.imported_as(imported).then(attributes)
        return self.classes.definitions.look_up(module, path) if path else None

    def class_named(self, node: ast.AST) -> UserClass | None:
        """The class that an expression is, also as ``cls``."""
        found = self.type_of(node) if last_name(node) == "cls" else None
        if found is not None:
            return found.cls
        symbol = self.symbol(node)
        home = symbol and self.classes.definitions.module_of(symbol)
        definition = symbol and self.classes.definitions.definition(symbol)
        if home and isinstance(definition, ast.ClassDef):
            return UserClass(home, definition)
        return self.classes.named(self.module, node)

    def type_of(self, node: ast.AST, depth: int = 0) -> Typed | None:
        """What annotations and constructors say of an expression."""
        match node:
            case _ if depth > DEEPEST:
                return None
            case ast.Name(name):
                declared = map(self._declared, self.bindings(name, node)[1])
                return next(filter(None, declared), None) or self._assigned(node, depth + 1)
            case ast.Await(inner) | ast.NamedExpr(value=inner):
                return self.type_of(inner, depth + 1)
            case ast.Subscript(inner):
                return _unwrapped(self.type_of(inner, depth + 1), "items")
            case ast.Attribute(owner, name):
                found = self._attribute(self.type_of(owner, depth + 1), name) or self._global(node)
                return found or self._assigned(node, depth + 1)
            case ast.Call(callee):
                return self._returned(node, callee, depth + 1)
        return None

    def _declared(self, node: ast.AST) -> Typed | None:
        match node, self.parent(node):
            case ast.arg(annotation=ast.expr() as annotation), _:
                return self.classes.annotated(self.module, annotation)
            case ast.arg("self" | "cls"), _:
                cls = next((n for n in self.around(node) if isinstance(n, ast.ClassDef)), None)
                return Typed(UserClass(self.module, cls)) if cls else None
            case ast.alias(), _:
                return self._global(node)
            case _, ast.AnnAssign(annotation=annotation):
                return self.classes.annotated(self.module, annotation)
        return None

    def _assigned(self, variable: ast.AST, depth: int) -> Typed | None:
        for node, is_item, part, attribute in self.sources(variable):
            found = self.type_of(node, depth) if part is None and not attribute else None
            if found := _unwrapped(found, "items") if is_item else found:
                return found
        return None

    def _attribute(self, owner: Typed | None, name: str) -> Typed | None:
        if owner is None:
            return None
        if (owner.wrapper, name) == ("Application", "state"):
            return owner._replace(wrapper="State")
        if owner.wrapper:
            return _unwrapped(owner, "State") if name == "data" else None
        for cls in self.classes.lineage(owner.cls):
            if field := cls.own_fields().get(name):
                return self.classes.annotated(cls.module, field.node.annotation)
        return None

    def _global(self, node: ast.AST, *, is_called: bool = False) -> Typed | None:
        """By the statement that defines it, in whichever module."""
        symbol, definitions = self.symbol(node), self.classes.definitions
        home = symbol and definitions.module_of(symbol)
        match symbol and definitions.definition(symbol):
            case ast.FunctionDef(returns=given) | ast.AsyncFunctionDef(returns=given) if is_called:
                return self.classes.annotated(home, given) if home else None
            case ast.AnnAssign(annotation=given) | ast.Assign(value=ast.Call(given)) if (
                not is_called
            ):
                return self.classes.annotated(home, given) if home else None
        return None

    def _returned(self, call: ast.Call, callee: ast.expr, depth: int) -> Typed | None:
        owner = callee.value if isinstance(callee, ast.Attribute) else None
        if last_name(callee) in _COPYING or last_name(callee) == "values":
            sources = filter(None, [owner, *call.args[:1]])
            return next(filter(None, (self.type_of(each, depth) for each in sources)), None)
        cls = self.class_named(owner if owner and last_name(callee) in _MAKING else callee)
        return Typed(cls) if cls else self._global(callee, is_called=True)


def _unwrapped(given: Typed | None, wrapper: str) -> Typed | None:
    return Typed(given.cls) if given and given.wrapper == wrapper else None


def _is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            return node.name
        case ast.MatchAs() | ast.MatchStar():
            return node.name
    return None
