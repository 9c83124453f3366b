"""Finds the uses of an action's name outside its graphs, and of the function that gives it."""

import ast
from collections.abc import Iterator
from itertools import chain, starmap

from typedburr.analysis.walking import last_name
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.classes import is_api_name
from typedburr_lint.symbols.grouping import Meaning
from typedburr_lint.symbols.mentions import Role
from typedburr_lint.symbols.origins import Kind, origin_of
from typedburr_lint.symbols.scopes import Function, Scopes
from typedburr_lint.symbols.sightings import (
    ModulesWith,
    Sighting,
    Verdict,
    argument_of,
    callee_of,
    compared_with,
    uses_of_constant,
)

_PARAMETERS = ("halt_after", "halt_before", "entrypoint", "default_entrypoint", "next_action")
_NAMING_FIELDS = frozenset({"action", "path"})
"""Those of an event or a request."""
_CALLEES = frozenset(
    "astream_iterate astream_result get_action initialize_from stream_iterate stream_result "
    "with_entrypoint with_transitions".split()
)


class ActionSearch:
    def __init__(self, meaning: Meaning, with_word: ModulesWith) -> None:
        self._name, self._with_word = meaning.word.text, with_word
        self._modules = with_word(self._name)
        spelt = {each.spelling for each in meaning.group.having(Role.REGISTRATION)}
        self._functions = [
            (scopes, node)
            for scopes in self._modules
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
                elif self._functions and _is_patched(scopes, node, self._name):
                    yield Sighting(spelling.place_of(scopes.site(node)), Verdict.UNRESOLVED)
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
        uses = chain([(scopes, node)], uses_of_constant(scopes, node, self._with_word))
        if verdict := next(filter(None, starmap(_of_use, uses)), None):
            return verdict
        for outer in scopes.around(node):
            match outer:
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


def _of_use(scopes: Scopes, node: ast.AST) -> Verdict | None:
    """``node`` is the string, or a variable that has it."""
    call, keyword = argument_of(scopes, node)
    if keyword in _PARAMETERS or keyword.endswith("__PRIOR_STEP"):
        return Verdict.SAME_KIND
    is_listed_in_dict = isinstance(scopes.parent(node), ast.Dict)
    if callee_of(call) in _CALLEES and not (keyword or is_listed_in_dict):
        return Verdict.SAME_KIND
    for other in compared_with(scopes, node):
        if (origin := origin_of(scopes, other)) and origin.kind is Kind.ACTION_NAME:
            return Verdict.SAME_KIND if origin.is_sure else Verdict.UNRESOLVED
    return None


def _is_patched(scopes: Scopes, node: ast.AST, name: str) -> bool:
    """As in ``mock.patch("bot.steps.name")``."""
    is_path = isinstance(node, ast.Constant) and str(node.value).endswith(f".{name}")
    return is_path and callee_of(argument_of(scopes, node)[0]) in ("patch", "setattr")
