"""The facts of a condition."""

import ast

from typedburr.analysis import conditions as grammar
from typedburr.analysis.extraction.actions import listed_names
from typedburr.analysis.facts import DEFAULT, Comparison, Literal, Name, Site, Test
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.states import literal
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    Const,
    Entry,
    External,
    Instance,
    Items,
    Lazy,
    Made,
    Value,
)


def test_of(run: Run, value: Value, written: Site) -> Test:
    """``written`` is where an edge has it."""
    test = _facts(run, value)
    is_result = type(value) is Lazy and value.arguments is not None  # two calls may look alike
    if test.identity or test.opaque or is_result or not isinstance(written.node, ast.Name):
        return test
    # Whatever it asks, the condition in a variable is the same as itself.
    return test._replace(identity=(written.node.id, id(run.force(value))))


def _facts(run: Run, value: Value) -> Test:
    known = run.force(value)
    if known == External("api.default", in_api=True):
        return DEFAULT
    if type(known) is not Made:
        return Test(opaque=type(known) is not Instance)
    test: Test = run.project.once(("test", known), lambda: _made(run, known))
    return test


def _made(run: Run, made: Made) -> Test:
    given = made.arguments
    match made.maker:
        case "when":
            return _when(run, made)
        case "expr" | "safe_expr":
            return _expression(run.force(given.get(0, "expr") or UNKNOWN), made)
        case "lmda":
            return Test(listed_names(run, given.get(1, "state_keys") or UNKNOWN)[0])
        case "Condition":
            return Test(listed_names(run, given.get(0, "keys") or UNKNOWN)[0])
        case "on_error":
            return _on_error(run, made)
        case "&" | "|" | "~":
            return _combination(run, made)
    return Test(opaque=True)


def _on_error(run: Run, made: Made) -> Test:
    given = made.arguments
    kinds = [run.force(each) for each in given.values()]
    exact = given.all_positional and not given.perhaps and not given.keywords
    known = exact and all(isinstance(kind, (External, Class)) for kind in kinds)
    return Test(identity=("on_error", frozenset(kinds)) if known else None, on_error=True)


def _combination(run: Run, made: Made) -> Test:
    parts = [_facts(run, operand) for operand in made.arguments.positional]
    identities = tuple(part.identity for part in parts)
    switches = [part.switch for part in parts if part.switch is not None]
    switch = None
    if made.maker == "|" and len(switches) == 2 and switches[0].key == switches[1].key:
        operands = dict.fromkeys(switches[0].operands + switches[1].operands)
        switch = Comparison(switches[0].key, "in", tuple(operands))
    return Test(
        tuple(dict.fromkeys(key for part in parts for key in part.keys)),
        # One token for each, since nested tuples would be hashed to their full depth every time.
        None if None in identities else run.project.once((made.maker, identities), object),
        tuple(dict.fromkeys(each for part in parts for each in part.comparisons)),
        switch,
        any(part.on_error for part in parts),
        any(part.opaque for part in parts),
    )


def _when(run: Run, made: Made) -> Test:
    entries = made.arguments.keywords
    keys = tuple(Name(grammar.split_keyword(str(each.key))[0], each.site) for each in entries)
    comparisons = tuple(filter(None, (_comparison(run, entry) for entry in entries)))
    exact = made.arguments.all_keywords and all(entry.certain for entry in entries)
    if not exact or len(comparisons) < len(keys):
        return Test(keys, None, comparisons)
    identity = frozenset(
        (key, operator, tuple((type(each.value), each.value, each.enum) for each in operands))
        for key, operator, operands in comparisons
    )
    is_switch = len(comparisons) == 1 and comparisons[0].operator in ("eq", "is", "in")
    return Test(keys, identity, comparisons, comparisons[0] if is_switch else None)


def _comparison(run: Run, keyword: Entry) -> Comparison | None:
    """``None`` unless the operand is made of literals."""
    key, operator = grammar.split_keyword(str(keyword.key))
    operand = run.force(keyword.value)
    operands: tuple[Value, ...] = (operand,)
    if operator in ("in", "notin"):
        if type(operand) is not Items or not operand.is_exact:
            return None
        operands = operand.items
    literals = list(filter(None, (literal(run.force(each)) for each in operands)))
    here = tuple(each._replace(site=each.site.within(keyword.site)) for each in literals)
    return Comparison(key, operator, here) if len(here) == len(operands) else None


def _expression(text: Value, made: Made) -> Test:
    if type(text) is not Const or type(text.value) is not str:
        return Test()
    try:
        parsed = grammar.parse_expression(text.value)
    except grammar.RefusedExpression:  # Burr takes any expression
        return Test(identity=("expr", text.value.strip()))
    site = made.arguments.sites[0] if made.arguments.sites else made.site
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
