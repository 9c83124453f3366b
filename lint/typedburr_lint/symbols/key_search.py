"""Finds the uses of a key that are no access to a State that the analysis has followed.

Most are uses of the model's field: in its constructor, its methods and its validators.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from typedburr.analysis.api import DERIVING
from typedburr.analysis.walking import last_name
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.classes import Typed, UserClass, is_api_name
from typedburr_lint.symbols.grouping import Meaning
from typedburr_lint.symbols.mentions import Place, Role
from typedburr_lint.symbols.scopes import Function, Scopes
from typedburr_lint.symbols.sightings import (
    STATE_NAME,
    Sighting,
    Verdict,
    argument_of,
    callee_of,
    looked_up_in,
    unpacked_as,
)

_NAMES_FIELDS = re.compile(r".*(?:validator|serializer)|validates")
_TAKES_FIELDS = re.compile(r"model_\w+|copy|dict|json|parse_obj")
_TAKES_KEYS = ("when", "with_state", "Result", "Input", "lmda", "run_action")
_LISTS_KEYS = ("reads", "writes", "requires", "default_state")
_MAY_SPELL_A_KEY = ast.Constant, ast.keyword, ast.Attribute, ast.AnnAssign
_WHOLE_STATE = ("get_all", "serialize", "model_dump")


class KeySearch:
    def __init__(self, meaning: Meaning, modules: Sequence[Scopes]) -> None:
        self._key, self._modules = meaning.word.text, modules
        self._spelt = {each.spelling for each in meaning.group.mentions}
        self._fields = {each.place for each in meaning.group.having(Role.FIELD)}
        """Where the field is declared, also in the bases that a model overrides it in."""
        for scopes in modules:
            for cls in self._classes_in(scopes):
                declared = self._declarations(scopes, cls)
                if not self._fields.isdisjoint(declared):
                    self._fields.update(declared)
        self._spread: set[ast.AST] = set()
        """The variables whose dicts supply the key, as in ``state.update(**result)``."""
        self._is_in_result = False
        for scopes in modules:
            self._note_dicts(scopes)

    def _classes_in(self, scopes: Scopes) -> Iterator[UserClass]:
        return (UserClass(scopes.module, n) for n in scopes.nodes if isinstance(n, ast.ClassDef))

    def _declarations(self, scopes: Scopes, cls: UserClass) -> set[Place]:
        sites = (each.own_fields().get(self._key) for each in scopes.classes.lineage(cls))
        return set(filter(None, (spelling.spelling(site, self._key) for site in sites if site)))

    def _is_model(self, scopes: Scopes, cls: UserClass | None) -> bool:
        return cls is not None and not self._fields.isdisjoint(self._declarations(scopes, cls))

    def _is_instance(self, scopes: Scopes, found: Typed | None) -> bool:
        return found is not None and found.wrapper != "items" and self._is_model(scopes, found.cls)

    def _note_dicts(self, scopes: Scopes) -> None:
        for node, place in self._occurrences(scopes):
            holder = scopes.parent(node)
            if place in self._spelt and isinstance(holder, (ast.Dict, ast.Call, ast.Subscript)):
                callee = callee_of(holder) if isinstance(holder, ast.Call) else "dict"
                is_read = isinstance(holder, ast.Subscript) and isinstance(holder.ctx, ast.Load)
                statement = scopes.parent(holder)
                if callee == "dict" and not is_read and not isinstance(statement, ast.keyword):
                    variable = _assigned(holder, statement)
                    if isinstance(variable, ast.Name):
                        self._spread.update(scopes.bindings(variable.id, variable)[1])
                    self._is_in_result |= not isinstance(statement, ast.Call)
                self._is_in_result |= callee == "Result"

    def _occurrences(self, scopes: Scopes) -> Iterator[tuple[ast.AST, Place]]:
        for node in scopes.nodes:
            is_candidate = isinstance(node, _MAY_SPELL_A_KEY)
            if is_candidate and (place := spelling.spelling(scopes.site(node), self._key)):
                yield node, place

    def members(self) -> set[str]:
        """The names that the models with this field have, fields or not."""
        return {
            getattr(node, "name", None) or last_name(getattr(node, "target", None))
            for scopes in self._modules
            for cls in self._classes_in(scopes)
            if self._is_model(scopes, cls)
            for each in scopes.classes.lineage(cls)
            for node in each.node.body
        }

    def sightings(self) -> Iterator[Sighting]:
        for scopes in self._modules:
            for node, place in self._occurrences(scopes):
                if verdict := self._verdict(scopes, node, place):
                    yield Sighting(place, verdict)
            for node in scopes.nodes:
                yield from self._in_other_forms(scopes, node)

    def _in_other_forms(self, scopes: Scopes, node: ast.AST) -> Iterator[Sighting]:
        site = scopes.site(node)
        match node:
            case ast.Call(callee, [text]) if last_name(callee) == "expr":
                places = spelling.in_expression(scopes.site(text), self._key)
                for place in places if _is_ours(scopes, callee) else ():
                    verdict = Verdict.SAME_KIND if place else Verdict.UNRESOLVED
                    yield Sighting(place or spelling.place_of(scopes.site(text)), verdict)
            case ast.MatchClass(cls, kwd_attrs=names) if self._key in names:
                if self._is_model(scopes, scopes.class_named(cls)):
                    yield Sighting(spelling.place_of(site), Verdict.UNRESOLVED)
            case ast.Constant(str(text)) if re.search(rf"{{{re.escape(self._key)}\b", text):
                if any(_formats_a_state(scopes, each) for each in scopes.walk(scopes.module.tree)):
                    yield Sighting(spelling.place_of(site), Verdict.UNRESOLVED)

    def _verdict(self, scopes: Scopes, node: ast.AST, place: Place) -> Verdict | None:
        """``None`` for what is surely something else."""
        if isinstance(node, ast.AnnAssign):
            return Verdict.SAME if place in self._fields else None
        if isinstance(node, ast.Attribute):
            return self._of_attribute(scopes, node.value)
        if (owner := looked_up_in(scopes, node)) is not None:
            return self._of_item(scopes, owner)
        call, keyword = argument_of(scopes, node)
        if call is not None:
            return self._of_argument(scopes, node, call, keyword)
        match scopes.parent(node):
            case ast.MatchMapping() as pattern:
                subjects = (n.subject for n in scopes.around(pattern) if isinstance(n, ast.Match))
                return self._of_item(scopes, next(subjects))
            case ast.Dict(keys) as display if node in keys:
                annotation = getattr(scopes.parent(display), "annotation", None)
                cls = scopes.classes.named(scopes.module, annotation or display)
                if self._is_model(scopes, cls):
                    return Verdict.SAME  # a TypedDict
        return Verdict.UNRELATED

    def _of_attribute(self, scopes: Scopes, owner: ast.expr) -> Verdict | None:
        if found := scopes.type_of(owner):
            return Verdict.SAME if not found.wrapper and self._is_instance(scopes, found) else None
        match owner:
            case ast.Attribute(state, "data") if _looks_like_a_state(scopes, state):
                return Verdict.UNRESOLVED
            case ast.Name() if self._fields and _looks_like_a_state(scopes, owner):
                return Verdict.UNRESOLVED
        return Verdict.UNRELATED if self._fields and scopes.symbol(owner) is None else None

    def _of_item(self, scopes: Scopes, owner: ast.expr) -> Verdict | None:
        is_copy = isinstance(owner, ast.Call) and callee_of(owner) in _WHOLE_STATE
        if is_copy and isinstance(owner, ast.Call) and isinstance(owner.func, ast.Attribute):
            owner = owner.func.value
        if isinstance(owner, ast.Attribute) and owner.attr == "model_fields":
            owner = ast.Call(owner.value, [], [])
        bound = scopes.bindings(owner.id, owner)[1] if isinstance(owner, ast.Name) else []
        if found := scopes.type_of(owner):
            return Verdict.SAME if self._is_instance(scopes, found) else None
        if not self._spread.isdisjoint(bound) or self._is_in_validator(scopes, owner):
            return Verdict.SAME
        if unpacked_as(scopes, owner) == 2 or (is_copy and _looks_like_a_state(scopes, owner)):
            return Verdict.SAME_KIND
        if any(_is_one_of_several_states(scopes, each) for each in bound):
            return Verdict.SAME_KIND
        is_result = "result" in last_name(owner) or unpacked_as(scopes, owner) == 1
        if _looks_like_a_state(scopes, owner) or (is_result and self._is_in_result):
            return Verdict.UNRESOLVED
        return Verdict.UNRELATED

    def _is_in_validator(self, scopes: Scopes, owner: ast.expr) -> bool:
        """Whether it is ``info.data``, or the values that a validator of the model is given."""
        function = next((n for n in scopes.around(owner) if isinstance(n, Function)), None)
        cls = function and scopes.parent(function)
        if function is None or not isinstance(cls, ast.ClassDef):
            return False
        kinds = {last_name(getattr(each, "func", each)) for each in function.decorator_list}
        is_given = isinstance(owner, ast.Name) and not kinds.isdisjoint(("model_validator",))
        is_data = last_name(owner) == "data" and any(map(_NAMES_FIELDS.fullmatch, kinds))
        return (is_given or is_data) and self._is_model(scopes, UserClass(scopes.module, cls))

    def _of_argument(
        self, scopes: Scopes, node: ast.AST, call: ast.Call, keyword: str
    ) -> Verdict | None:
        callee, owner = callee_of(call), getattr(call.func, "value", None)
        is_name = isinstance(node, ast.keyword) or isinstance(scopes.parent(node), ast.Dict)
        if cls := scopes.class_named(call.func):
            is_field = is_name and (isinstance(node, ast.keyword) or not keyword)
            return Verdict.SAME if is_field and self._is_model(scopes, cls) else None
        if _NAMES_FIELDS.fullmatch(callee) and not keyword:
            holder = next((n for n in scopes.around(call) if isinstance(n, ast.ClassDef)), None)
            is_ours = holder and self._is_model(scopes, UserClass(scopes.module, holder))
            return Verdict.SAME if is_ours else None
        if owner is not None and _TAKES_FIELDS.fullmatch(callee):
            found = scopes.type_of(owner)
            if self._is_model(scopes, found.cls if found else scopes.class_named(owner)):
                return Verdict.SAME
        if callee in ("getattr", "hasattr", "setattr", "replace") and call.args:
            is_field = isinstance(node, ast.keyword) or node in call.args[1:2]
            return self._of_attribute(scopes, call.args[0]) if is_field else None
        is_key = is_name and (isinstance(node, ast.keyword) or not keyword)
        if owner is not None and callee in DERIVING and (is_key or callee in ("wipe", "subset")):
            return self._of_item(scopes, owner)
        if keyword in _LISTS_KEYS and not isinstance(node, ast.keyword):
            return Verdict.SAME_KIND
        if callee in _TAKES_KEYS and (is_key or not keyword):
            is_ours = callee == "with_state" or _is_ours(scopes, call.func)
            return Verdict.SAME_KIND if is_ours else Verdict.UNRELATED
        return None if isinstance(node, ast.keyword) and callee != "dict" else Verdict.UNRELATED


def _assigned(holder: ast.AST, statement: ast.AST) -> ast.AST | None:
    """The variable that gets a dict, or whose item is set."""
    if isinstance(holder, ast.Subscript):
        return holder.value
    if isinstance(statement, ast.Assign):
        return statement.targets[0]
    return statement.target if isinstance(statement, ast.AnnAssign) else None


def _is_ours(scopes: Scopes, callee: ast.expr) -> bool:
    return is_api_name(scopes.symbol(callee), callee)


def _formats_a_state(scopes: Scopes, node: ast.AST) -> bool:
    """As ``template.format(**state)`` does."""
    if not (isinstance(node, ast.Call) and callee_of(node) in ("format", "format_map")):
        return False
    spread = [each.value for each in node.keywords if each.arg is None]
    given = node.args if callee_of(node) == "format_map" else spread
    return any(_looks_like_a_state(scopes, each) for each in given)


def _is_one_of_several_states(scopes: Scopes, bound: ast.AST) -> bool:
    """As in ``max(states, key=lambda each: ...)`` or ``for each in states``."""
    holder = scopes.parent(scopes.parent(bound) if isinstance(bound, ast.arg) else bound)
    call = argument_of(scopes, holder)[0] if isinstance(holder, ast.Lambda) else None
    sources = call.args if call else [getattr(holder, "iter", None)]
    names = (last_name(each) for each in sources)
    return any(name.endswith("s") and STATE_NAME.fullmatch(name[:-1]) for name in names)


def _looks_like_a_state(scopes: Scopes, node: ast.AST) -> bool:
    """By its name or its making, unless it is plainly a dict."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        derived = node.func.attr in DERIVING or node.func.attr in _WHOLE_STATE
        return derived and _looks_like_a_state(scopes, node.func.value)
    for bound in scopes.bindings(node.id, node)[1] if isinstance(node, ast.Name) else ():
        holder = bound if isinstance(bound, ast.arg) else scopes.parent(bound)
        annotation = getattr(holder, "annotation", None)
        kind = last_name(getattr(annotation, "value", annotation)).lower()
        if kind == "state":
            return True
        if kind == "dict" or isinstance(getattr(holder, "value", None), (ast.Dict, ast.DictComp)):
            return False
    return bool(STATE_NAME.fullmatch(last_name(node))) or unpacked_as(scopes, node) == 2
