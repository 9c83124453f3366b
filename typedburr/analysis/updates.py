"""The keys that code gives an application between its steps, by ``update_state``."""

import ast

from typedburr.analysis.api import UPDATING_METHODS, WRITE_VERBS
from typedburr.analysis.walking import last_name, walk

ANY_KEY = "*"


def updates_in(tree: ast.Module) -> dict[ast.AST, set[str]]:
    """The keys that each ``app.update_state`` is given, by that attribute."""
    found: dict[ast.AST, set[str]] = {}
    for node in walk(tree):  # a call comes before its parts
        match node:
            case ast.Call(ast.Attribute(attr=name) as method) if name in UPDATING_METHODS:
                given = [*node.args, *(each.value for each in node.keywords)]
                # LangGraph's method of this name takes two arguments.
                found[method] = _keys_set(given[0]) if len(given) == 1 else set()
            case ast.Attribute(attr=name) if name in UPDATING_METHODS:
                found.setdefault(node, {ANY_KEY})
    return found


def keys_given_by(tree: ast.Module) -> set[str]:
    """Where a call's keys are not known, any that the module spells out or writes by ``**``.

    Otherwise one test that sets up a State would turn the proof off for its whole project.
    """
    keys = set[str]().union(*updates_in(tree).values())
    if ANY_KEY in keys:
        keys.remove(ANY_KEY)
        for node in walk(tree):
            match node:
                case ast.Constant(str(text)) if text.isidentifier():
                    keys.add(text)
                case ast.Call(callee, _, keywords):
                    others = ANY_KEY if last_name(callee) in WRITE_VERBS else ""
                    keys.update(filter(None, (each.arg or others for each in keywords)))
    return keys


def _keys_set(state: ast.expr) -> set[str]:
    """They are known only of a chain such as ``app.state.update(a=1).append(b=2)``."""
    keys: set[str] = set()
    while True:
        match state:
            case ast.Call(ast.Attribute(state, verb), [], keywords) if verb in WRITE_VERBS:
                keys.update(each.arg or ANY_KEY for each in keywords)
            case ast.Attribute(attr="state"):
                return {ANY_KEY} if any(key.startswith("__") for key in keys) else keys
            case _:
                return {ANY_KEY}
