"""Finds the uses of an action's name outside its graphs, and of the function that gives it."""

import ast
from collections.abc import Iterator, Sequence

from typedburr.analysis.walking import last_name
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.classes import is_api_name
from typedburr_lint.symbols.grouping import Meaning
from typedburr_lint.symbols.mentions import Role
from typedburr_lint.symbols.scopes import Function, Scopes
from typedburr_lint.symbols.sightings import (
    Sighting,
    Verdict,
    argument_of,
    callee_of,
    unpacked_as,
)

_PARAMETERS = ("halt_after", "halt_before", "entrypoint", "default_entrypoint", "next_action")
_NAMING_FIELDS = frozenset({"action", "path"})
"""Those of an event or a request."""
_CALLEES = ("with_entrypoint", "with_transitions", "get_action")


class ActionSearch:
    def __init__(self, meaning: Meaning, modules: Sequence[Scopes]) -> None:
        self._name, self._modules = meaning.word.text, modules
        spelt = {each.spelling for each in meaning.group.having(Role.REGISTRATION)}
        self._functions = [
            (scopes, node)
            for scopes in modules
            for node in scopes.nodes
            if isinstance(node, Function) and spelling.place_of(scopes.site(node)) in spelt
        ]
        """Those that the action takes its name from."""

    def sightings(self) -> Iterator[Sighting]:
        for scopes in self._modules:
            for node in scopes.nodes:
                if isinstance(node, ast.Constant) and node.value == self._name:
                    place = spelling.spelling(scopes.site(node), self._name)
                    yield from [Sighting(place, self._of_string(scopes, node))] if place else ()
            for node, verdict in self._function_uses(scopes):
                site = scopes.site(node)
                place = spelling.spelling(site, self._name) or spelling.place_of(site)
                yield Sighting(place, verdict)

    def is_hidden_by(self, name: str) -> bool:
        """Whether ``name`` means something already where the function goes by its bare name."""
        uses = [(s, n) for s in self._modules for n, _ in self._function_uses(s)]
        return any(
            scopes.bindings(name, node)[1]
            for scopes, node in (*self._functions, *uses)
            if not (isinstance(node, ast.Attribute) or getattr(node, "asname", None))
        )

    def _function_uses(self, scopes: Scopes) -> Iterator[tuple[ast.AST, Verdict]]:
        for node in scopes.nodes if self._functions else ():
            name = node.name if isinstance(node, ast.alias) else last_name(node)
            if name != self._name:
                continue
            for home, function in self._functions:
                if verdict := _refers_to(scopes, node, home, function):
                    yield node, verdict

    def _of_string(self, scopes: Scopes, node: ast.Constant) -> Verdict:
        call, keyword = argument_of(scopes, node)
        if keyword in _PARAMETERS or keyword.endswith("__PRIOR_STEP"):
            return Verdict.SAME_KIND
        if callee_of(call) in _CALLEES:
            return Verdict.SAME_KIND
        for outer in scopes.around(node):
            match outer:
                case ast.Compare(left, _, others):
                    verdicts = (_as_an_actions_name(scopes, each) for each in (left, *others))
                    return next(filter(None, verdicts), Verdict.UNRELATED)
                case ast.Match(subject):
                    return _as_an_actions_name(scopes, subject) or Verdict.UNRELATED
                case ast.MatchClass(cls, _, names) if not _NAMING_FIELDS.isdisjoint(names):
                    is_ours = is_api_name(scopes.symbol(cls), cls)
                    return Verdict.SAME_KIND if is_ours else Verdict.UNRELATED
                case ast.Assign([ast.Name("__all__")]):
                    exported = scopes.classes.definitions.look_up(_home(scopes), (self._name,))
                    is_ours = any(exported == (_home(s), (self._name,)) for s, _ in self._functions)
                    return Verdict.SAME if is_ours else Verdict.UNRELATED
                case ast.List() | ast.Tuple() | ast.Set() | ast.pattern() | ast.match_case():
                    continue
            break
        return Verdict.UNRELATED


def _home(scopes: Scopes) -> str:
    return scopes.module.source.module


def _refers_to(scopes: Scopes, node: ast.AST, home: Scopes, function: Function) -> Verdict | None:
    scope, _ = home.bindings(function.name, function)
    if scope is home.module.tree:
        symbol = scopes.symbol(node)
        module = symbol and scopes.classes.definitions.module_of(symbol)
        is_same = module and module.source.path == home.module.source.path
        return Verdict.SAME if is_same and symbol and symbol.path == (function.name,) else None
    if isinstance(node, ast.Attribute) and isinstance(scope, ast.ClassDef):
        found = scopes.type_of(node.value)
        cls = found.cls if found else scopes.class_named(node.value)
        if cls is None:
            return Verdict.UNRESOLVED
        return (
            Verdict.SAME if scope in (each.node for each in scopes.classes.lineage(cls)) else None
        )
    is_local = isinstance(node, ast.Name) and scopes.bindings(node.id, node)[0] is scope
    return Verdict.SAME if is_local else None


def _as_an_actions_name(scopes: Scopes, node: ast.AST) -> Verdict | None:
    """What to make of a string that is compared with ``node``, going by how that is spelt."""
    match node:
        case ast.Attribute(owner, "name"):
            maker = owner.func if isinstance(owner, ast.Call) else owner
            if "action" in last_name(maker).lower() or unpacked_as(scopes, owner) == 0:
                return Verdict.SAME_KIND
        case ast.Attribute(_, "next_action"):
            return Verdict.SAME_KIND
        case ast.Attribute(owner, field) if field in _NAMING_FIELDS:
            if any(word in ast.unparse(owner).lower() for word in ("event", "request")):
                return Verdict.SAME_KIND
            return Verdict.UNRESOLVED if field == "action" else None
        case ast.Subscript(_, ast.Constant("__PRIOR_STEP")):
            return Verdict.SAME_KIND
        case ast.Call(_, [ast.Constant("__PRIOR_STEP"), *_]):
            return Verdict.SAME_KIND
        case ast.Subscript(owner, ast.Constant(int())):
            return _as_an_actions_name(scopes, owner)
        case ast.Name(name):
            for bound in scopes.bindings(name, node)[1]:
                match scopes.parent(bound):
                    case ast.Assign(_, ast.Attribute() | ast.Call() as value):
                        return _as_an_actions_name(scopes, value)
            return Verdict.UNRESOLVED if name.endswith("action_name") else None
    return None
