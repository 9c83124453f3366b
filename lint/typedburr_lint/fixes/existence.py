"""Whether a key can go into ``writes``, where it has to exist after every step."""

import ast

from typedburr.analysis.facts import Access, ActionFacts, Site
from typedburr_lint.fixes.context import Context
from typedburr_lint.fixes.syntax import Function, Syntax

_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.For, ast.AsyncFor, ast.While, ast.Try)


def will_exist(key: str, action: ActionFacts, syntax: Syntax, context: Context) -> bool:
    """``syntax`` is that of the action's module."""
    effects = action.effects
    if key in (effects.always_writes or ()):
        return True
    accesses = [write for write in effects.writes if write.key == key]
    accesses += [wipe.access for wipe in effects.wipes if key not in wipe.kept]
    if any(_is_always_made(each, syntax, context) for each in accesses):
        return True
    graphs = [each for each in context.graphs(action) if each[0].layout.graph.is_application]
    if graphs:
        return all(graph.presence.always(name, key) for graph, name in graphs)
    if action.model and key in action.model.fields and action.model.fields[key].has_default:
        return True
    # Burr runs the action as it stands. typedburr refuses it, so nothing that works can break.
    return not syntax.imports_burr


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
