"""Correcting a near miss where it is written."""

import ast
import re
from collections.abc import Iterator
from keyword import iskeyword

from typedburr.analysis.conditions import split_keyword
from typedburr.analysis.facts import Finding
from typedburr.analysis.reports.spans import position
from typedburr.wording import quoted
from typedburr_lint.fixes.context import Context
from typedburr_lint.fixes.edits import Fix, Rename
from typedburr_lint.fixes.syntax import Syntax, is_string


def near_miss(finding: Finding, syntax: Syntax, context: Context) -> Fix | None:
    """Put the finding's suggestion in the place of its key, or of its action's name."""
    assert finding.site is not None
    node, new = finding.site.node, finding.suggestion
    old = finding.key or (str(node.value) if is_string(node) else None)
    if old is None or new is None:
        return None
    places = [part for part in _parts(node) if _has(part, old, finding)]
    if len(places) != 1:
        return None
    [place] = places
    if not is_string(place) and (not new.isidentifier() or iskeyword(new)):
        return None
    whole = _spelling(place).replace(old, new, 1)
    if _is_taken(whole, place, syntax, context):
        return None
    return renaming(syntax, place, old, new)


def renaming(syntax: Syntax, node: ast.AST, old: str, new: str) -> Fix:
    at = syntax.start(node)
    if isinstance(node, ast.Attribute) and node.end_lineno and node.end_col_offset:
        at = position(syntax.module, node.end_lineno, node.end_col_offset - len(old.encode()))
    title = f"change {quoted(old)} to {quoted(new)}"
    return Fix(title, syntax.path, (Rename(at, old, new),), safe=False)


def _parts(node: ast.AST) -> Iterator[ast.AST]:
    """Where the code of one access can have its key."""
    match node:
        case ast.Subscript(slice=key) | ast.Compare(left=key):
            yield key
        case ast.Call(func=ast.Attribute(attr="get"), args=[key, *_]):
            yield key
        case ast.Call(args=arguments):
            yield from filter(is_string, arguments)
        case ast.Assign(targets=[target]) | ast.AugAssign(target=target):
            yield target
        case _:
            yield node


def _spelling(node: ast.AST) -> str:
    if is_string(node):
        return str(node.value)
    return getattr(node, "arg", None) or getattr(node, "attr", "")


def _has(node: ast.AST, name: str, finding: Finding) -> bool:
    spelling = _spelling(node)
    if spelling == name or finding.edge is None:
        return spelling == name
    if isinstance(node, ast.keyword):  # when(key__gt=...)
        return split_keyword(spelling)[0] == name
    return spelling.count(name) == 1 and name in re.findall(r"\w+", spelling)  # expr("key > 1")


def _is_taken(name: str, node: ast.AST, syntax: Syntax, context: Context) -> bool:
    """Whether a call would get one keyword twice, or a dict one key."""
    parent = syntax.parents.get(node)
    siblings = getattr(parent, "keywords" if isinstance(node, ast.keyword) else "keys", ())
    if node not in siblings:
        return False
    taken = (parent, name) in context.claimed or name in map(_spelling, siblings)
    context.claimed.add((parent, name))
    return taken
