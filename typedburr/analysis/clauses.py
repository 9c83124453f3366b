"""What conditions ask, in one form for ``when``, ``expr`` and their combinations."""

import ast
from collections.abc import Collection, Sequence

from typedburr.analysis.conditions import BUILTIN_PREFIX
from typedburr.analysis.facts import ITEM, Clause, Comparison, Literal, Site
from typedburr.analysis.walking import names_in

ALWAYS = Clause("and")

_LARGEST = 200
_OPPOSITES = {"ne": "eq", "isnot": "eq", "gte": "lt", "gt": "lte", "notin": "in"}
_MIRRORED = {"lt": "gt", "lte": "gte", "gt": "lt", "gte": "lte", "in": "contains"}
_OPERATORS: dict[type, str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "lte",
    ast.Gt: "gt",
    ast.GtE: "gte",
    ast.In: "in",
    ast.NotIn: "notin",
    ast.Is: "is",
    ast.IsNot: "isnot",
}


def negation(clause: Clause) -> Clause:
    if clause.operator == "not":
        return clause.parts[0]
    return Clause("not", clause.keys, parts=(clause,), size=clause.size + 1)


def combination(operator: str, parts: Sequence[Clause]) -> Clause:
    """``operator`` is "and" or "or". One too large to be looked into is just itself."""
    if len(parts) == 1:
        return parts[0]
    keys = tuple(dict.fromkeys(key for part in parts for key in part.keys))
    size = 1 + sum(part.size for part in parts)
    if size > _LARGEST:
        return Clause("other", keys, object())
    return Clause(operator, keys, parts=tuple(parts), size=size)


def of_comparison(key: str, operator: str, operands: Sequence[object]) -> Clause:
    """``operator`` is a suffix of ``when``."""
    if operator in _OPPOSITES:
        return negation(of_comparison(key, _OPPOSITES[operator], operands))
    if operator == "in":
        return combination("or", [Clause("eq", (key,), each) for each in operands])
    if operator == "contains":
        return Clause("other", (key,), (operator, operands[0]), unwraps=(key,))
    return Clause("eq" if operator == "is" else operator, (key,), operands[0])


def of_expression(node: ast.expr, keys: Collection[str], site: Site) -> Clause:
    match node:
        case ast.BoolOp(operator, operands):
            parts = [of_expression(each, keys, site) for each in operands]
            return combination("and" if isinstance(operator, ast.And) else "or", parts)
        case ast.UnaryOp(ast.Not(), operand):
            return negation(of_expression(operand, keys, site))
        case ast.Name(key):
            return Clause("truthy", (key,))
        case ast.Compare() if (found := comparison_in(node, keys, site)) and not found.path:
            return of_comparison(found.key, found.operator, [each.value for each in found.operands])
    named = tuple(dict.fromkeys(each.id for each in names_in(node) if each.id in keys))
    clause = Clause("other", named, ast.dump(node), unwraps=_unwrapped(node))
    if type(node) is not ast.Compare or len(node.ops) > 1:
        return clause
    asked = _OPERATORS[type(node.ops[0])]
    question = ast.dump(node.left), _OPPOSITES.get(asked, asked), ast.dump(node.comparators[0])
    clause = clause._replace(operand=question)
    return negation(clause) if asked in _OPPOSITES else clause


def _unwrapped(node: ast.expr) -> tuple[str, ...]:
    """The key that an expression starts by looking into."""
    match node:
        case ast.Attribute(ast.Name(key)) | ast.Subscript(ast.Name(key)):
            return (key,)
        case ast.Call(ast.Name(function), [ast.Name(key)]) if function == BUILTIN_PREFIX + "len":
            return (key,)
        case ast.Compare(inner) | ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner):
            return _unwrapped(inner)
        case _:
            return ()


def comparison_in(node: ast.Compare, keys: Collection[str], site: Site) -> Comparison | None:
    """``None`` unless a key, or a part of its value, is compared with literals."""
    if len(node.ops) > 1:
        return None
    left, operator, right = node.left, _OPERATORS[type(node.ops[0])], node.comparators[0]
    if isinstance(left, ast.Constant) and operator != "notin":
        left, operator, right = right, _MIRRORED.get(operator, operator), left
    operands = getattr(right, "elts", [None]) if operator in ("in", "notin") else [right]
    literals = [Literal(each.value, site) for each in operands if isinstance(each, ast.Constant)]
    key, path = path_of(left)
    is_slice = isinstance(getattr(left, "slice", None), ast.Slice)  # of a word, no whole word
    is_plain = key in keys and len(literals) == len(operands) and not is_slice
    return Comparison(key, operator, tuple(literals), path) if is_plain else None


def path_of(node: ast.expr) -> tuple[str, tuple[str, ...]]:
    """The name that a chain of attributes and subscripts starts at, and its links."""
    links: list[str] = []
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        if isinstance(node, ast.Attribute) or not isinstance(node.slice, ast.Slice):
            links.append(node.attr if isinstance(node, ast.Attribute) else ITEM)
        node = node.value
    return getattr(node, "id", ""), tuple(reversed(links))
