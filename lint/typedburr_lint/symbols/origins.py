"""What an expression holds, told from where it comes from and from what it is called.

The analysis does not follow a State into a hook, an event, a request or a stored record.
"""

import ast
import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from typedburr.analysis.api import DERIVING
from typedburr.analysis.walking import last_name
from typedburr_lint.symbols.classes import UserClass, is_api_name
from typedburr_lint.symbols.scopes import DEEPEST, Function, Scopes, Source

STATE_NAME = re.compile(r"_?(?!session_)(?:[a-z]+_)*state")
"""What people call a variable that holds a State. Streamlit's ``session_state`` is none."""


class Kind(Enum):
    """A list of actions, names or holders counts as one of them."""

    STATE = auto()
    """Also its ``data``, or a dict that is a copy of either."""
    STATES = auto()
    KEY = auto()
    ITEM = auto()
    """A key and its value."""
    STEP = auto()
    """The action, the result and the State that a running method gives."""
    RESULT = auto()
    ACTION = auto()
    ACTION_NAME = auto()
    HOLDER = auto()
    """An application, an event, a request, a stored record or a test's outcome."""


class Origin(NamedTuple):
    kind: Kind
    is_sure: bool = True
    """If not, it is only called as such things are."""
    model: UserClass | None = None


_HOOK = re.compile(r"(?:pre|post)_(?:run|start|end|stream|failed|update|application)_\w+")
_OF_A_HOOK = {"state": Kind.STATE, "action": Kind.ACTION_NAME}
_HOLDER_TYPES = frozenset(
    "Application Event Item Outcome PersistedStateData Record Request StepFailed StepFinished "
    "StepStarted Waiting".split()
)
_KEEPING = frozenset("deepcopy dict list reversed set sorted tuple".split())
_CALLS = {
    **dict.fromkeys("run arun step astep iterate aiterate".split(), Kind.STEP),
    **dict.fromkeys("build abuild run_action arun_action".split(), Kind.HOLDER),
}
_PARTS = {Kind.STEP: (Kind.ACTION, Kind.RESULT, Kind.STATE), Kind.ITEM: (Kind.KEY, None)}
_OF_A_STATE = {
    **dict.fromkeys([*DERIVING, "get_all", "serialize", "model_dump", "copy", "data"], Kind.STATE),
    **dict.fromkeys(["keys", "model_fields_set"], Kind.KEY),
    "items": Kind.ITEM,
}
_OF_A_HOLDER = {
    **dict.fromkeys(["action", "entrypoint", "path", "position"], Kind.ACTION_NAME),
    **dict.fromkeys(["events", "aevents", "request", "requests"], Kind.HOLDER),
    "result": Kind.RESULT,
    "state": Kind.STATE,
}
_OF_ANYTHING = {
    **dict.fromkeys(["next_action", "action_name", "__PRIOR_STEP"], Origin(Kind.ACTION_NAME)),
    **dict.fromkeys(["action", "entrypoint"], Origin(Kind.ACTION_NAME, is_sure=False)),
    **dict.fromkeys(["events", "aevents", "requests"], Origin(Kind.HOLDER, is_sure=False)),
}


def origin_of(scopes: Scopes, node: ast.AST, depth: int = 0) -> Origin | None:
    def of(inner: ast.AST) -> Origin | None:
        return origin_of(scopes, inner, depth + 1)

    if depth > DEEPEST:
        return None
    if typed := scopes.type_of(node):
        if typed.wrapper == "Application":  # its events may be those of a child, with another model
            return Origin(Kind.HOLDER)
        return Origin(Kind.STATES if typed.wrapper == "items" else Kind.STATE, model=typed.cls)
    match node:
        case ast.Await(inner) | ast.NamedExpr(value=inner):
            return of(inner)
        case ast.Name() | ast.Attribute(ast.Name("self")):
            return _of_variable(scopes, node, depth + 1)
        case ast.Attribute(owner, "model_fields") if cls := scopes.class_named(owner):
            return Origin(Kind.STATE, model=cls)
        case ast.Attribute(owner, "name") if "action" in last_name(_uncalled(owner)).lower():
            return Origin(Kind.ACTION_NAME)
        case ast.Attribute(owner, name) if _is_declared_by(scopes, owner, name):
            return None
        case ast.Attribute(owner, name):
            return _member(of(owner), name) or _of_global(scopes, node, depth) or _by_name(name)
        case ast.Subscript(owner, ast.Constant(str(name))) | ast.Call(
            ast.Attribute(owner, "get"), [ast.Constant(str(name)), *_]
        ):
            holder = of(owner)
            is_record = holder and holder.kind is Kind.HOLDER and name in ("state", "position")
            return _member(holder, name) if is_record or name == "__PRIOR_STEP" else None
        case ast.Subscript(owner, index):
            return _taken(of(owner), Source(owner, part=getattr(index, "value", None)))
        case ast.Call(callee, [inner, *_]) if last_name(callee) in _KEEPING:
            return of(inner)
        case ast.Call(ast.Attribute(_, "load" | "history"), given, named) if len(given + named) > 1:
            return Origin(Kind.HOLDER)
        case ast.Call(ast.Attribute(owner, name)) if name in (*_OF_A_STATE, "events", "aevents"):
            return _member(of(owner), name)
        case ast.Call(callee):
            kind = _CALLS.get(last_name(callee))
            return _of_global(scopes, callee, depth, is_called=True) or (kind and Origin(kind))
        case ast.Dict(keys, values):
            return _first(of(value) for key, value in zip(keys, values, strict=True) if not key)
        case ast.ListComp(item) | ast.SetComp(item) | ast.GeneratorExp(item) | ast.List([item]):
            found = of(item)
            return found._replace(kind=Kind.STATES) if found and found.kind is Kind.STATE else found
    return None


def _of_variable(scopes: Scopes, node: ast.AST, depth: int) -> Origin | None:
    bound = scopes.bindings(node.id, node)[1] if isinstance(node, ast.Name) else []
    for each in bound:
        holder = each if isinstance(each, ast.arg) else scopes.parent(each)
        annotation = getattr(holder, "annotation", None)
        cls = getattr(annotation, "value", annotation)
        if last_name(cls) == "State":
            return Origin(Kind.STATE)
        if cls and last_name(cls) in _HOLDER_TYPES and is_api_name(scopes.symbol(cls), cls):
            return Origin(Kind.HOLDER)
        function = scopes.parent(scopes.parent(each))
        if isinstance(each, ast.arg) and isinstance(function, Function):
            if _HOOK.fullmatch(function.name) and each.arg in _OF_A_HOOK:
                return Origin(_OF_A_HOOK[each.arg])
            if (function.name, each.arg) == ("reduce", "states"):
                return Origin(Kind.STATES)
        if last_name(cls).lower() == "dict":
            return None
    sources = scopes.sources(node)
    found = _first(_taken(origin_of(scopes, each.node, depth), each) for each in sources)
    if found or any(isinstance(each.node, (ast.Dict, ast.DictComp)) for each in sources):
        return found
    imported = None if sources else _of_global(scopes, node, depth)
    return imported or _by_name(last_name(node))


def _of_global(scopes: Scopes, node: ast.AST, depth: int, is_called: bool = False) -> Origin | None:
    """By its value, or by what it returns, in whichever module it is defined."""
    home, definition = scopes.defined(node)
    values: list[ast.expr | None] = []
    if isinstance(definition, Function) and is_called:
        values = [each.value for each in home.walk(definition) if isinstance(each, ast.Return)]
    elif isinstance(definition, (ast.Assign, ast.AnnAssign)) and not is_called:
        values = [definition.value]
    return _first(origin_of(home, each, depth + 1) for each in values if each)


def _is_declared_by(scopes: Scopes, owner: ast.expr, name: str) -> bool:
    """Whether it is a text of one of the user's classes, as the ``action`` of a web form is."""
    typed = scopes.type_of(owner) if _OF_A_HOLDER.get(name) is Kind.ACTION_NAME else None
    return typed is not None and not typed.wrapper


def _by_name(name: str) -> Origin | None:
    if STATE_NAME.fullmatch(name.removesuffix("s")):
        return Origin(Kind.STATES if name.endswith("s") else Kind.STATE, False)
    if name.endswith(("event", "request", "record")):
        return Origin(Kind.HOLDER, False)
    return Origin(Kind.ACTION_NAME, False) if name.endswith("action_name") else None


def _member(owner: Origin | None, name: str) -> Origin | None:
    if owner is not None:
        members = {
            Kind.STATE: _OF_A_STATE,
            Kind.HOLDER: _OF_A_HOLDER,
            Kind.ACTION: {"name": Kind.ACTION_NAME},
        }
        if kind := members.get(owner.kind, {}).get(name):
            return owner._replace(kind=kind)
    return _OF_ANYTHING.get(name)


def _taken(whole: Origin | None, source: Source) -> Origin | None:
    """What ``source`` takes of its expression, which is ``whole``."""
    if whole is not None and source.attribute:
        return _member(whole._replace(kind=Kind.HOLDER), source.attribute)
    if whole is None or not (source.is_item or source.part is not None):
        return whole
    if whole.kind in _PARTS and isinstance(source.part, int):
        kind = dict(enumerate(_PARTS[whole.kind])).get(source.part)
        return kind and whole._replace(kind=kind)
    if whole.kind is Kind.STATE:
        return whole._replace(kind=Kind.KEY) if source.is_item else None
    return whole._replace(kind=Kind.STATE) if whole.kind is Kind.STATES else whole


def _first(origins: Iterable[Origin | None]) -> Origin | None:
    return next(filter(None, origins), None)


def _uncalled(node: ast.expr) -> ast.expr:
    return node.func if isinstance(node, ast.Call) else node
