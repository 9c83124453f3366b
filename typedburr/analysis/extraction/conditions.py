"""The facts of a condition."""

import ast

from typedburr.analysis import conditions as grammar
from typedburr.analysis.extraction.actions import listed_names
from typedburr.analysis.facts import DEFAULT, Comparison, Literal, Name, Site, Test
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    UNKNOWN,
    Const,
    Entry,
    External,
    Instance,
    Items,
    Lazy,
    LibraryCall,
    Value,
)
from typedburr.analysis.interpreter.framework.states import literal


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
        case "lmda":
            return Test(listed_names(interp, arguments.get(1, "state_keys") or UNKNOWN)[0])
        case "Condition":
            return Test(listed_names(interp, arguments.get(0, "keys") or UNKNOWN)[0])
        case "on_error":
            return _on_error(interp, library_call)
        case "&" | "|" | "~":
            return _combination(interp, library_call)
    return Test(opaque=True)


def _on_error(interp: Interpreter, library_call: LibraryCall) -> Test:
    arguments = library_call.arguments
    kinds = [interp.force(each) for each in arguments.values()]
    exact = arguments.all_positional and not arguments.perhaps and not arguments.keywords
    known = exact and all(isinstance(kind, (External, Class)) for kind in kinds)
    return Test(identity=("on_error", frozenset(kinds)) if known else None, on_error=True)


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
    )


def _when(interp: Interpreter, library_call: LibraryCall) -> Test:
    entries = library_call.arguments.keywords
    keys = tuple(Name(grammar.split_keyword(str(each.key))[0], each.site) for each in entries)
    comparisons = tuple(filter(None, (_comparison(interp, entry) for entry in entries)))
    exact = library_call.arguments.all_keywords and all(entry.certain for entry in entries)
    if not exact or len(comparisons) < len(keys):
        return Test(keys, None, comparisons)
    identity = frozenset(
        (key, operator, tuple((type(each.value), each.value, each.enum) for each in operands))
        for key, operator, operands in comparisons
    )
    is_switch = len(comparisons) == 1 and comparisons[0].operator in ("eq", "is", "in")
    return Test(keys, identity, comparisons, comparisons[0] if is_switch else None)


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
    keys = tuple(Name(key, site) for key in parsed.keys)
    return Test(keys, ("expr", ast.dump(parsed.tree)), switch=_switch(parsed.tree, site))


def _switch(tree: ast.expr, site: Site) -> Comparison | None:
    """What ``key == "a"`` or ``key in ["a", "b"]`` asks."""
    match tree:
        case ast.Compare(ast.Name(key), [ast.Eq()], operands):
            pass
        case ast.Compare(ast.Name(key), [ast.In()], [ast.List(operands) | ast.Tuple(operands)]):
            pass
        case _:
            return None
    literals = [Literal(each.value, site) for each in operands if isinstance(each, ast.Constant)]
    return Comparison(key, "in", tuple(literals)) if len(literals) == len(operands) else None
