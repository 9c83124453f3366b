"""Whether a key can go into ``writes``, where it has to exist after every step."""

import ast

from typedburr.analysis.facts import Access, ActionFacts, Site
from typedburr.analysis.rules.base import texts
from typedburr.wording import quoted
from typedburr_lint.fixes.context import Context
from typedburr_lint.fixes.syntax import Function, Syntax

_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.For, ast.AsyncFor, ast.While, ast.Try)


def risk(key: str, action: ActionFacts, syntax: Syntax, context: Context) -> str | None:
    """Why the step may fail once ``key`` is in its writes. ``syntax`` is the action's module's."""
    effects = action.effects
    accesses = [write for write in effects.writes if write.key == key]
    accesses += [wipe.access for wipe in effects.wipes if key not in wipe.kept]
    if key in (effects.always_writes or ()) or key in texts(action.declaration.requires):
        return None
    if syntax.is_for_burr and any(each.verb == "deletes" for each in accesses):
        return "Burr refuses a deleted key there, so migrate first"
    if any(_is_always_made(each, syntax, context) for each in accesses):
        return None
    graphs = [each for each in context.graphs(action) if each[0].layout.graph.is_application]
    if graphs:
        is_safe = all(graph.presence.always(name, key) for graph, name in graphs)
    else:  # Burr runs the action as it stands; typedburr refuses it, so nothing that works breaks
        field = action.model.fields.get(key) if action.model else None
        is_safe = not syntax.is_for_burr or bool(field and field.has_default)
    return None if is_safe else f"{quoted(key)} then needs a first value"


def _is_always_made(access: Access, syntax: Syntax, context: Context) -> bool:
    """For deletions, and for writes beside unknown ones, of which ``always_writes`` is silent."""
    sites = filter(None, (access.site, access.inner))
    return all(
        _is_on_the_only_path(each, context.syntax(each.source, syntax.module)) for each in sites
    )


def _is_on_the_only_path(site: Site, syntax: Syntax | None) -> bool:
    for outer in syntax.around(site.node) if syntax else ():
        if isinstance(outer, _BRANCHES):
            return False
        if isinstance(outer, Function | ast.Lambda):
            returns = [node for node in ast.walk(outer) if isinstance(node, ast.Return)]
            return len(returns) < 2 and not any(isinstance(r.value, _BRANCHES) for r in returns)
    return False
