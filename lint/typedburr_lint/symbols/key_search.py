"""Finds the uses of a key that are no access to a State that the analysis has followed.

Most are uses of the model's field: in its constructor, its methods and its validators.
"""

import ast
import re
from collections.abc import Iterator

from typedburr.analysis.api import DERIVING
from typedburr.analysis.walking import last_name
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.classes import UserClass, is_api_name
from typedburr_lint.symbols.grouping import Meaning
from typedburr_lint.symbols.mentions import Place, Role
from typedburr_lint.symbols.origins import Kind, Origin, origin_of
from typedburr_lint.symbols.scopes import Function, Scopes
from typedburr_lint.symbols.sightings import (
    ModulesWith,
    Sighting,
    Verdict,
    argument_of,
    callee_of,
    compared_with,
    looked_up_in,
    uses_of_constant,
)

_NAMES_FIELDS = re.compile(r".*(?:validator|serializer)|validates")
_TAKES_FIELDS = re.compile(r"model_\w+|copy|dict|json|parse_obj")
_TAKES_KEYS = ("when", "with_state", "Result", "Input", "lmda", "run_action")
_LISTS_KEYS = ("reads", "writes", "requires", "default_state", "override_state_values")
_PLACEHOLDER = r"(?:{(?:\w*\.)*|%%\()%s\b"
_MAY_SPELL_A_KEY = ast.Constant, ast.keyword, ast.Attribute, ast.AnnAssign


class KeySearch:
    def __init__(self, meaning: Meaning, with_word: ModulesWith) -> None:
        self._key, self._with_word = meaning.word.text, with_word
        self._modules = modules = with_word(self._key)
        self._spelt = {each.spelling for each in meaning.group.mentions}
        self._fields = {each.place for each in meaning.group.having(Role.FIELD)}
        """Where the field is declared, also in the bases that a model overrides it in."""
        for scopes in modules:
            for cls in self._classes_in(scopes):
                declared = self._declarations(scopes, cls)
                if not self._fields.isdisjoint(declared):
                    self._fields.update(declared)
        self._instance_names = {
            re.sub(r"\B([A-Z])", r"_\1", cls.node.name).lower()
            for scopes in modules
            for cls in self._classes_in(scopes)
            if self._is_model(scopes, cls)
        }
        """As ``chat`` for a ``Chat``."""
        self._spread: set[ast.AST] = set()
        """The variables whose dicts supply the key, as in ``state.update(**result)``."""
        self._is_in_result = False
        self._is_in_other_dicts = False
        for scopes in modules:
            self._note_dicts(scopes)

    def _classes_in(self, scopes: Scopes) -> Iterator[UserClass]:
        return (UserClass(scopes.module, n) for n in scopes.nodes if isinstance(n, ast.ClassDef))

    def _declarations(self, scopes: Scopes, cls: UserClass) -> set[Place]:
        sites = (each.own_fields().get(self._key) for each in scopes.classes.lineage(cls))
        return set(filter(None, (spelling.spelling(site, self._key) for site in sites if site)))

    def _is_model(self, scopes: Scopes, cls: UserClass | None) -> bool:
        return cls is not None and not self._fields.isdisjoint(self._declarations(scopes, cls))

    def _of_state(self, scopes: Scopes, origin: Origin) -> Verdict | None:
        if origin.model is not None:
            return Verdict.SAME if self._is_model(scopes, origin.model) else None
        return Verdict.SAME_KIND if origin.is_sure else Verdict.UNRESOLVED

    def _note_dicts(self, scopes: Scopes) -> None:
        for node, place in self._occurrences(scopes):
            holder = scopes.parent(node)
            callee = callee_of(holder) if isinstance(holder, ast.Call) else ""
            is_stored = isinstance(holder, ast.Subscript) and isinstance(holder.ctx, ast.Store)
            is_put_in_dict = _is_dict_key(scopes, node) or callee == "dict" or is_stored
            if place not in self._spelt:
                self._is_in_other_dicts |= is_put_in_dict
            elif is_put_in_dict:
                variable = _assigned(holder, scopes.parent(holder))
                dicts: list[ast.AST] = [holder]
                if isinstance(variable, ast.Name):
                    scope, bound = scopes.bindings(variable.id, variable)
                    self._spread.update(bound)
                    dicts += [n for n in scopes.walk(scope) if last_name(n) == variable.id]
                self._is_in_result |= any(_is_returned(scopes, each) for each in dicts)
            else:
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
            case ast.Constant(str(text)) if re.search(_PLACEHOLDER % re.escape(self._key), text):
                is_filled = any(
                    _formats_a_state(scopes, n) for n in scopes.walk(scopes.module.tree)
                )
                verdict = Verdict.UNRESOLVED if is_filled else Verdict.UNRELATED
                yield Sighting(spelling.place_of(site), verdict)

    def _verdict(self, scopes: Scopes, node: ast.AST, place: Place) -> Verdict | None:
        """``None`` for what is surely something else."""
        if isinstance(node, ast.AnnAssign):
            return Verdict.SAME if place in self._fields else None
        if isinstance(node, ast.Attribute):
            return self._of_attribute(scopes, node.value)
        if (verdict := self._of_use(scopes, node)) is not Verdict.UNRELATED:
            return verdict
        uses = uses_of_constant(scopes, node, self._with_word)
        verdicts = (self._of_use(*each, is_dict=_is_dict_key(scopes, node)) for each in uses)
        return next((each for each in verdicts if each and each is not verdict), verdict)

    def _of_use(self, scopes: Scopes, node: ast.AST, *, is_dict: bool = False) -> Verdict | None:
        """``node`` is the key, or a variable that has it. ``is_dict`` if that is a dict."""
        is_dict = is_dict or _is_dict_key(scopes, node)
        if (owner := looked_up_in(scopes, node)) is not None:
            return self._of_item(scopes, owner)
        call, keyword = argument_of(scopes, node)
        if call is not None:
            return self._of_argument(scopes, node, call, keyword, is_dict)
        for other in compared_with(scopes, node):
            origin = origin_of(scopes, other)
            if origin and (origin.kind is Kind.KEY or (origin.kind is Kind.STATE and is_dict)):
                return self._of_state(scopes, origin)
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
            return Verdict.SAME if not found.wrapper and self._is_model(scopes, found.cls) else None
        origin = origin_of(scopes, owner)
        # Starlette's app.state is no model, and neither is a State itself: its data is.
        if origin and origin.kind is Kind.STATE and last_name(owner) != "state":
            return self._of_state(scopes, origin) if self._fields else None
        is_named_so = last_name(owner) in self._instance_names
        if is_named_so or (self._fields and origin and isinstance(owner, ast.Name)):
            return Verdict.UNRESOLVED
        return Verdict.UNRELATED if self._fields and scopes.symbol(owner) is None else None

    def _of_item(self, scopes: Scopes, owner: ast.expr) -> Verdict | None:
        origin = origin_of(scopes, owner)
        bound = scopes.bindings(owner.id, owner)[1] if isinstance(owner, ast.Name) else []
        if not self._spread.isdisjoint(bound) or self._is_in_validator(scopes, owner):
            return Verdict.SAME
        if origin and origin.kind in (Kind.STATE, Kind.KEY):
            return self._of_state(scopes, origin)
        is_result = origin is not None and origin.kind is Kind.RESULT
        if not (self._is_in_result and (is_result or "result" in last_name(owner))):
            return Verdict.UNRELATED
        is_sure = origin is not None and is_result and origin.is_sure
        return Verdict.SAME_KIND if is_sure and not self._is_in_other_dicts else Verdict.UNRESOLVED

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
        self, scopes: Scopes, node: ast.AST, call: ast.Call, keyword: str, is_dict: bool
    ) -> Verdict | None:
        callee, owner = callee_of(call), getattr(call.func, "value", None)
        is_name = isinstance(node, ast.keyword) or is_dict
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


def _is_returned(scopes: Scopes, node: ast.AST) -> bool:
    outer = (each for each in scopes.around(node) if not isinstance(each, ast.Tuple))
    return isinstance(next(outer, None), (ast.Return, ast.Yield))


def _is_ours(scopes: Scopes, callee: ast.expr) -> bool:
    return is_api_name(scopes.symbol(callee), callee)


def _is_dict_key(scopes: Scopes, node: ast.AST) -> bool:
    return node in getattr(scopes.parent(node), "keys", ())


def _formats_a_state(scopes: Scopes, node: ast.AST) -> bool:
    """As ``template.format(**state)`` does."""
    match node:
        case ast.Call(ast.Attribute(_, "format" | "format_map"), arguments, keywords):
            given = [*arguments, *(each.value for each in keywords)]
        case ast.BinOp(_, ast.Mod(), right):
            given = [right]
        case _:
            return False
    origins = (origin_of(scopes, each) for each in given)
    return any(each and each.kind is Kind.STATE for each in origins)
