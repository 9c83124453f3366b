"""The facts of a condition."""

from typedburr.analysis import conditions as grammar
from typedburr.analysis.extraction.actions import listed_names
from typedburr.analysis.facts import DEFAULT, Comparison, Name, Test
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.states import literal
from typedburr.analysis.interpreter.values import UNKNOWN, Const, External, Items, Made, Value


def test_of(run: Run, value: Value) -> Test:
    value = run.force(value)
    if value == External("api.default", in_api=True):
        return DEFAULT
    if type(value) is not Made:
        return Test()
    test: Test = run.project.once(("test", value), lambda: _test_of(run, value))
    return test


def _test_of(run: Run, made: Made) -> Test:
    given = made.arguments
    if made.maker == "when":
        return _when(run, made)
    if made.maker in ("expr", "safe_expr"):
        return _expression(run.force(given.get(0, "expr") or UNKNOWN), made)
    if made.maker in ("lmda", "Condition"):
        keys = given.get(1, "state_keys") if made.maker == "lmda" else given.get(0, "keys")
        return Test(listed_names(run, keys or UNKNOWN)[0])
    if made.maker not in ("&", "|", "~"):
        return Test(on_error=made.maker == "on_error")
    parts = [test_of(run, operand) for operand in given.positional]
    identities = tuple(part.identity for part in parts)
    switches = [part.switch for part in parts if part.switch is not None]
    switch = None
    if made.maker == "|" and len(switches) == 2 and switches[0].key == switches[1].key:
        switch = Comparison(switches[0].key, "in", switches[0].operands + switches[1].operands)
    return Test(
        tuple(dict.fromkeys(key for part in parts for key in part.keys)),
        None if None in identities else (made.maker, hash(identities)),
        tuple(dict.fromkeys(each for part in parts for each in part.comparisons)),
        switch,
        any(part.on_error for part in parts),
    )


def _when(run: Run, made: Made) -> Test:
    keys, comparisons = [], []
    for keyword, operand, site, _ in made.arguments.keywords:
        key, operator = grammar.split_keyword(str(keyword))
        keys.append(Name(key, site))
        operand = run.force(operand)
        operands: tuple[Value, ...] = (operand,)
        if operator in ("in", "notin"):
            operands = operand.items if type(operand) is Items and operand.is_exact else (UNKNOWN,)
        literals = [literal(run.force(each)) for each in operands]
        if None not in literals:
            here = [
                each
                if each.site.source is site.source and each.site.line >= site.line
                else each._replace(site=site)
                for each in filter(None, literals)
            ]
            comparisons.append(Comparison(key, operator, tuple(here)))
    entries = made.arguments.keywords
    exact = made.arguments.all_keywords and all(entry.certain for entry in entries)
    if not exact or len(comparisons) < len(keys):
        return Test(tuple(keys), None, tuple(comparisons))
    identity = frozenset(
        (each.key, each.operator, tuple((type(o.value), o.value, o.enum) for o in each.operands))
        for each in comparisons
    )
    is_switch = len(comparisons) == 1 and comparisons[0].operator in ("eq", "is", "in")
    return Test(tuple(keys), identity, tuple(comparisons), comparisons[0] if is_switch else None)


def _expression(text: Value, made: Made) -> Test:
    if type(text) is not Const or type(text.value) is not str:
        return Test()
    try:
        parsed = grammar.parse_expression(text.value)
    except grammar.RefusedExpression:
        return Test()
    site = made.arguments.sites[0] if made.arguments.sites else made.site
    return Test(tuple(Name(key, site) for key in parsed.keys), ("expr", text.value.strip()))
