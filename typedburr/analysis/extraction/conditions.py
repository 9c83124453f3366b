"""The facts of a condition."""

import ast
from collections.abc import Iterator
from functools import partial

from typedburr.analysis import clauses
from typedburr.analysis import conditions as grammar
from typedburr.analysis.extraction.declarations import listed_names
from typedburr.analysis.extraction.trials import answer_of
from typedburr.analysis.facts import (
    DEFAULT,
    EACH,
    AttributeUse,
    Clause,
    Comparison,
    Name,
    Site,
    Test,
)
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Const,
    Entry,
    External,
    Function,
    Instance,
    Items,
    Lazy,
    LibraryCall,
)
from typedburr.analysis.interpreter.framework.states import literal
from typedburr.analysis.walking import names_in, walk


def test_of(interp: Interpreter, value: Value, written: Site) -> Test:
    """``written`` is where an edge has it."""
    test = _facts(interp, value)
    is_result = type(value) is Lazy and value.arguments is not None  # two calls may look alike
    if test.identity or test.opaque or is_result or not isinstance(written.node, ast.Name):
        return test
    # Whatever it asks, the condition in a variable is the same as itself.
    return test._replace(identity=(written.node.id, id(interp.force(value))))


def _facts(interp: Interpreter, value: Value) -> Test:
    known = interp.force(value)
    if known == External("api.default", in_api=True):
        return DEFAULT
    if type(known) is not LibraryCall:
        return Test(opaque=type(known) is not Instance)
    test: Test = interp.project.once(("test", known), lambda: _of_call(interp, known))
    return test


def _of_call(interp: Interpreter, library_call: LibraryCall) -> Test:
    arguments = library_call.arguments
    match library_call.name:
        case "when":
            return _when(interp, library_call)
        case "expr" | "safe_expr":
            return _expression(interp.force(arguments.get(0, "expr") or UNKNOWN), library_call)
        case "lmda" | "Condition":
            return _function(interp, library_call)
        case "on_error":
            return _on_error(interp, library_call)
        case "&" | "|" | "~":
            return _combination(interp, library_call)
    return Test(opaque=True)


def function_and_keys(interp: Interpreter, library_call: LibraryCall) -> tuple[Value, Value]:
    """The arguments of ``lmda`` or of ``Condition``."""
    given, is_lmda = library_call.arguments.get, library_call.name == "lmda"
    keys = given(1, "state_keys") if is_lmda else given(0, "keys")
    return interp.force(given(0 if is_lmda else 1, "resolver") or UNKNOWN), keys or UNKNOWN


def _function(interp: Interpreter, library_call: LibraryCall) -> Test:
    function, listed = function_and_keys(interp, library_call)
    keys, complete = listed_names(interp, listed)
    if not complete:
        return Test(keys)
    ask = partial(answer_of, function) if type(function) is Function else None
    clause = Clause("other", tuple(key.text for key in keys), object(), ask=ask)
    return Test(keys, clause=clause, of_data=tuple(_of_data(function)))


def _of_data(function: Value) -> Iterator[Name]:
    if type(function) is Function and type(function.node) is ast.Lambda and function.parameters:
        for node in walk(function.node.body):
            match node:
                case ast.Attribute(ast.Attribute(ast.Name(state), "data"), name):
                    if state == function.parameters[0].arg:
                        yield Name(name, function.frame.site(node))


def is_condition(interp: Interpreter, value: Value) -> bool:
    return not _facts(interp, value).opaque and type(interp.force(value)) is not Instance


def _on_error(interp: Interpreter, library_call: LibraryCall) -> Test:
    arguments = library_call.arguments
    kinds = [interp.force(each) for each in arguments.values()]
    exact = arguments.all_positional and not arguments.perhaps and not arguments.keywords
    known = exact and all(isinstance(kind, (External, Class)) for kind in kinds)
    identity = ("on_error", frozenset(kinds)) if known else None
    clause = Clause("other", operand=identity or object()) if kinds or not exact else clauses.ALWAYS
    return Test(identity=identity, on_error=True, clause=clause)


def _combination(interp: Interpreter, library_call: LibraryCall) -> Test:
    parts = [_facts(interp, operand) for operand in library_call.arguments.positional]
    identities = tuple(part.identity for part in parts)
    switches = [part.switch for part in parts if part.switch is not None]
    switch = None
    if library_call.name == "|" and len(switches) == 2 and switches[0].key == switches[1].key:
        operands = dict.fromkeys(switches[0].operands + switches[1].operands)
        switch = Comparison(switches[0].key, "in", tuple(operands))
    return Test(
        tuple(dict.fromkeys(key for part in parts for key in part.keys)),
        # One token for each, since nested tuples would be hashed to their full depth every time.
        None
        if None in identities
        else interp.project.once((library_call.name, identities), object),
        tuple(dict.fromkeys(each for part in parts for each in part.comparisons)),
        switch,
        any(part.on_error for part in parts),
        any(part.opaque for part in parts),
        _combined(library_call.name, [part.clause for part in parts]),
        tuple(dict.fromkeys(each for part in parts for each in part.attributes)),
    )


def _combined(symbol: str, parts: list[Clause | None]) -> Clause | None:
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    if symbol == "~":
        return clauses.negation(known[0])
    return clauses.combination("and" if symbol == "&" else "or", known)


def _when(interp: Interpreter, library_call: LibraryCall) -> Test:
    entries = library_call.arguments.keywords
    keys = tuple(Name(grammar.split_keyword(str(each.key))[0], each.site) for each in entries)
    found = [_comparison(interp, entry) for entry in entries]
    comparisons = tuple(filter(None, found))
    if not (library_call.arguments.all_keywords and all(entry.certain for entry in entries)):
        return Test(keys, None, comparisons)
    parts = [
        clauses.of_comparison(key.text, each.operator, [one.value for one in each.operands])
        if each
        else Clause("other", (key.text,), object())
        for key, each in zip(keys, found, strict=True)
    ]
    clause = clauses.combination("and", parts)
    if len(comparisons) < len(keys):
        return Test(keys, None, comparisons, clause=clause)
    identity = frozenset(
        (key, operator, tuple((type(each.value), each.value, each.enum) for each in operands))
        for key, operator, operands, _ in comparisons
    )
    is_switch = len(comparisons) == 1 and comparisons[0].operator in ("eq", "is", "in")
    return Test(keys, identity, comparisons, comparisons[0] if is_switch else None, clause=clause)


def _comparison(interp: Interpreter, keyword: Entry) -> Comparison | None:
    """``None`` unless the operand is made of literals."""
    key, operator = grammar.split_keyword(str(keyword.key))
    operand = interp.force(keyword.value)
    operands: tuple[Value, ...] = (operand,)
    if operator in ("in", "notin"):
        if type(operand) is not Items or not operand.is_exact:
            return None
        operands = operand.items
    literals = list(filter(None, (literal(interp.force(each)) for each in operands)))
    here = tuple(each._replace(site=each.site.within(keyword.site)) for each in literals)
    return Comparison(key, operator, here) if len(here) == len(operands) else None


def _expression(text: Value, library_call: LibraryCall) -> Test:
    if type(text) is not Const or type(text.value) is not str:
        return Test()
    try:
        parsed = grammar.parse_expression(text.value)
    except grammar.RefusedExpression:  # Burr takes any expression
        return Test(identity=("expr", text.value.strip()))
    site = library_call.arguments.sites[0] if library_call.arguments.sites else library_call.site
    tree = parsed.tree
    bound = [node.id for node in names_in(tree) if type(node.ctx) is ast.Store]
    keys = set(parsed.keys).difference(bound)
    variables = {name for name in bound if bound.count(name) == 1 and name not in parsed.keys}
    nodes = walk(_with_items(text.value, variables) if variables else tree)
    links = (
        ast.Compare(left, [operator], [right])
        for node in nodes
        if type(node) is ast.Compare
        for left, operator, right in zip(
            [node.left, *node.comparators], node.ops, node.comparators, strict=False
        )
    )
    comparisons = tuple(filter(None, (clauses.comparison_in(each, keys, site) for each in links)))
    chains = (clauses.path_of(node) for node in nodes if type(node) is ast.Attribute)
    whole = clauses.comparison_in(tree, keys, site) if type(tree) is ast.Compare else None
    return Test(
        tuple(Name(key, site) for key in parsed.keys),
        ("expr", ast.dump(tree)),
        comparisons,
        whole if whole and whole.operator in ("eq", "in") and not whole.path else None,
        clause=clauses.of_expression(tree, parsed.keys, site),
        attributes=tuple(
            AttributeUse(Name(key, site), path) for key, path in chains if key in keys
        ),
    )


def _with_items(text: str, variables: set[str]) -> ast.expr:
    """The expression, with each comprehension's variable spelt as an item of what it goes over."""
    tree = grammar.parse_expression(text).tree
    sources = {
        node.target.id: node.iter
        for node in walk(tree)
        if type(node) is ast.comprehension and type(node.target) is ast.Name
    }
    for node in walk(tree):
        match node:
            case ast.Attribute(ast.Name(name)) if name in variables and name in sources:
                if variables.isdisjoint(each.id for each in names_in(sources[name])):
                    node.value = ast.Attribute(sources[name], EACH)
    return tree
