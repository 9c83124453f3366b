"""The grammar of ``when`` keywords and ``expr`` texts."""

import ast
import types
from collections.abc import Iterator
from dataclasses import dataclass

POSITION_KEYS = ("__PRIOR_STEP", "__SEQUENCE_ID")

OPERATORS = {
    "eq": "=",
    "ne": "!=",
    "lt": "<",
    "lte": "<=",
    "gt": ">",
    "gte": ">=",
    "in": " in ",
    "notin": " not in ",
    "contains": " contains ",
    "is": " is ",
    "isnot": " is not ",
}
"""Each suffix that ``when`` takes, and how a condition's name shows it."""

BUILTINS = frozenset(
    "abs all any bool dict divmod enumerate float frozenset int isinstance len list max min "
    "range reversed round set sorted str sum tuple zip".split()
)
METHODS = frozenset(
    "casefold count endswith find get index isalnum isalpha isdecimal isdigit islower isnumeric "
    "isspace istitle isupper items join keys lower lstrip partition removeprefix removesuffix "
    "replace rfind rindex rpartition rsplit rstrip split splitlines startswith strip title upper "
    "values".split()
)
MAX_EXPRESSION_LENGTH = 10_000
BUILTIN_PREFIX = "__"
"""What a builtin's name starts with in a parsed tree, so that a key may share the name."""

_INTERNALS = frozenset(
    name
    for kind in (
        types.GeneratorType,
        types.CoroutineType,
        types.AsyncGeneratorType,
        types.FrameType,
        types.CodeType,
        types.TracebackType,
    )
    for name in dir(kind)
    if name.partition("_")[0] in ("gi", "cr", "ag", "f", "co", "tb")
) | {"format", "format_map", "mro"}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_PLAIN = (
    *(ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Subscript, ast.Slice),
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.keyword),
    *(ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.Load),
)

_Scoped = tuple[ast.AST, frozenset[str]]


class RefusedExpression(ValueError):
    """The text is outside the grammar; the message says where."""


@dataclass(frozen=True)
class Expression:
    tree: ast.expr
    keys: tuple[str, ...]
    """The state keys that it names, in order of appearance."""


def split_keyword(keyword: str) -> tuple[str, str]:
    """The key and the operator in one of ``when``'s keywords."""
    key, _, suffix = keyword.rpartition("__")
    return (key, suffix) if key and suffix in OPERATORS else (str.__str__(keyword), "eq")


def parse_expression(text: str) -> Expression:
    """Parse the text of an ``expr``, or raise ``RefusedExpression``."""
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise RefusedExpression(f"it is longer than {MAX_EXPRESSION_LENGTH} characters")
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise RefusedExpression(f"it is not a Python expression ({error})") from None
    keys: list[ast.Name] = []
    pending: list[_Scoped] = [(tree, frozenset())]
    while pending:
        node, bound = pending.pop()
        if not isinstance(node, ast.Name):
            pending.extend(_children(node, bound))
        elif node.id.startswith("__") and node.id not in POSITION_KEYS:
            raise RefusedExpression(f"the name {node.id} is not allowed")
        elif node.id not in bound:
            keys.append(node)
    keys.sort(key=lambda name: (name.lineno, name.col_offset))
    return Expression(tree, tuple(dict.fromkeys(name.id for name in keys)))


def _children(node: ast.AST, bound: frozenset[str]) -> Iterator[_Scoped]:
    if isinstance(node, ast.Call):
        yield from ((child, bound) for child in _call_operands(node))
    elif isinstance(node, ast.Attribute):
        if node.attr.startswith("_") or node.attr in _INTERNALS:
            raise RefusedExpression(f"the attribute {node.attr} is not allowed")
        yield node.value, bound
    elif isinstance(node, _COMPREHENSIONS):
        for clause in node.generators:
            yield clause.iter, bound
            bound |= set(_targets(clause))
            yield from ((test, bound) for test in clause.ifs)
        results = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        # Python 3.15's {**each for each in dicts} has no value.
        yield from ((result, bound) for result in results if result)
    elif isinstance(node, _PLAIN):
        yield from ((child, bound) for child in ast.iter_child_nodes(node))
    else:
        raise RefusedExpression(f"{ast.unparse(node)} is not allowed")


def _targets(clause: ast.comprehension) -> Iterator[str]:
    for node in ast.walk(clause.target):
        if isinstance(node, ast.Name) and not node.id.startswith("__") and not clause.is_async:
            yield node.id
        elif not isinstance(node, (ast.Tuple, ast.List, ast.Store)):
            raise RefusedExpression(f"the clause{ast.unparse(clause)} is not allowed")


def _call_operands(call: ast.Call) -> Iterator[ast.AST]:
    """What is left to check of a call, once the builtins in it have been marked."""
    callee = call.func
    functions: list[ast.AST] = [word.value for word in call.keywords if word.arg == "key"]
    operands: list[ast.AST] = [word.value for word in call.keywords if word.arg != "key"]
    if isinstance(callee, ast.Attribute) and callee.attr in METHODS:
        operands += [callee, *call.args]
    elif isinstance(callee, ast.Name) and callee.id == "isinstance" and len(call.args) == 2:
        subject, classes = call.args
        operands.append(subject)
        functions += [callee, *(classes.elts if isinstance(classes, ast.Tuple) else [classes])]
    elif isinstance(callee, ast.Name) and callee.id in BUILTINS:
        operands += call.args
        functions.append(callee)
    else:
        raise RefusedExpression(f"calling {ast.unparse(callee)} is not allowed")
    for function in functions:
        if not (isinstance(function, ast.Name) and function.id in BUILTINS):
            raise RefusedExpression(f"{ast.unparse(function)} is not one of the allowed builtins")
        function.id = BUILTIN_PREFIX + function.id
    yield from operands
