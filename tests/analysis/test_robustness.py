"""The analysis neither crashes nor hangs, whatever code it is given.

The tests take a sample of the installed code. To go through all of it:

    python tests/analysis/test_robustness.py [FOLDER ...]
"""

import ast
import random
import sys
import sysconfig
import time
import tokenize
import traceback
from pathlib import Path

import pytest

from typedburr.analysis.check import check_module
from typedburr.analysis.facts import Source
from typedburr.analysis.project import Module, Project, parse
from typedburr.analysis.rules import RULES
from typedburr.analysis.settings import DEFAULT_RULES

STYLES = ("mapping", "model")
DECORATORS = {
    "mapping": '_action(reads=["a"], writes=["b"])',
    "model": '_action.pydantic(reads=["a"], writes=["b"], state_input_type=_Model)',
}
CANARY = """
@_action(reads=[], writes=[])
def _canary(state):
    return state.update(_canary=1)
"""


def installed_files(folders=()):
    """By default the standard library and this environment's packages."""
    folders = folders or [sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")]
    tops = [top for each in folders for top in Path(each).iterdir() if top.name != "site-packages"]
    return sorted(path for top in tops for path in [top, *top.rglob("*")] if path.suffix == ".py")


def as_actions(path, style):
    """The module with each function made an action, and their number; ``None`` if unparsable."""
    try:
        with tokenize.open(path) as file:
            source = Source("sample", str(path), file.read())
        tree = parse(source)
    except (SyntaxError, UnicodeError, OSError):
        return None
    nodes = list(ast.walk(tree))
    functions = [n for n in nodes if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef))]
    for function in functions:
        function.decorator_list.insert(0, ast.parse(DECORATORS[style], mode="eval").body)
    # Every attribute is a field, so that the model style has something to follow.
    fields = sorted({"a"} | {node.attr for node in nodes if isinstance(node, ast.Attribute)})
    prelude = "import pydantic as _pydantic\nfrom typedburr import action as _action\n"
    prelude += "class _Model(_pydantic.BaseModel):\n" + "".join(f" {f}: object\n" for f in fields)
    tree.body[:0] = ast.parse(prelude + CANARY).body
    return Module(Project(lambda name: None), source, tree), len(functions)


def gets_through(module):
    """Whether the one breach that is known to be in the module is found."""
    return any(finding.key == "_canary" for finding in check_module(module, RULES))


def sweep(folders):
    """Print each failure and the slowest files. Gives the number of failures."""
    failures, functions, timings = 0, 0, []
    for path in installed_files(folders):
        for style in STYLES:
            if (made := as_actions(path, style)) is None:
                continue
            started = time.process_time()
            try:
                assert gets_through(made[0])
            except Exception:
                failures += 1
                print(path, style, traceback.format_exc(limit=-4), flush=True)
            functions += made[1]
            timings.append((time.process_time() - started, str(path), style))
    for seconds, path, style in sorted(timings, reverse=True)[:20]:
        print(f"{seconds:.2f} s  {path} ({style})")
    print(f"{len(timings) // 2} files, {functions // 2} functions, {failures} failures", end=", ")
    print(f"{sum(timing[0] for timing in timings):.0f} s of analysis for both styles")
    return failures


@pytest.mark.parametrize("style", STYLES)
def test_gets_through_a_sample_of_installed_code(style):
    paths = [path for path in installed_files() if 2_000 < path.stat().st_size < 60_000]
    made = {path: as_actions(path, style) for path in random.Random(style).sample(paths, 30)}
    modules = {path: each[0] for path, each in made.items() if each is not None}
    assert len(modules) > 20
    assert [path for path, module in modules.items() if not gets_through(module)] == []


def breaches(text, **modules):
    """The rule and the key of each finding in ``text``, which may import ``modules``."""
    sources = {name: Source(name, f"{name}.py", each) for name, each in modules.items()}
    source = Source("app", "app.py", "from typedburr import State, action\n" + text)
    findings = check_module(Project(sources.get).add(source), DEFAULT_RULES)
    return sorted({(finding.rule, finding.key) for finding in findings})


def an_action(*lines, writes=()):
    body = "".join(f"    {line}\n" for line in lines)
    return f"@action(reads=['a'], writes={list(writes)})\ndef act(state, x):\n{body}"


READ = [("undeclared-read", "hidden")]
WRITE = [("undeclared-write", "hidden")]
READ_AND_RETURN = ("state['hidden']", "return state")


def test_import_cycles():
    first = "from second import b, KEY\ndef a(s): return b(s)"
    second = "from first import a, KEY\nfrom first import *\ndef b(s): return s['hidden'], a(s)"
    text = "from first import a, KEY\n" + an_action("state[KEY]", "a(state)", "return state")
    assert breaches(text, first=first, second=second) == READ


def test_a_long_chain_of_imports():
    modules = {f"m{i}": f"from m{i + 1} import KEY" for i in range(1000)}
    text = "from m0 import KEY\n" + an_action("state[KEY]", *READ_AND_RETURN)
    assert breaches(text, **modules, m1000="KEY = 'a'") == READ


def test_endless_recursion():
    helpers = "def f(s): return g(g(s))\ndef g(s): return f(s) if s['hidden'] else f(f(s))\n"
    assert breaches(helpers + an_action("return f(state)")) == READ


def test_an_action_that_calls_its_own_factory():
    text = """
def make(s):
    @action([], [])
    def inner(state):
        make(state)
        return state.update(hidden=1)
"""
    assert breaches(text) == WRITE


def test_a_chain_of_a_thousand_methods():
    chain = ".update(a=1)" * 500 + ".append(hidden=1)" + ".update(a=2)" * 499
    assert breaches(an_action(f"return state{chain}", writes=["a"])) == WRITE


@pytest.mark.parametrize("annotation", ["", ": State"])
def test_a_chain_of_thirty_helpers(annotation):
    helpers = "".join(f"def f{i}(s{annotation}): return f{i + 1}(s)\n" for i in range(30))
    helpers += "def f30(s): return s.update(hidden=s['hidden'])\n"
    assert breaches(helpers + an_action("return f0(state)")) == READ + WRITE


def test_a_chain_of_a_thousand_helpers_is_cut_short_and_silences_nothing_else():
    helpers = "".join(f"def f{i}(s): return f{i + 1}(s)\n" for i in range(1000))
    helpers += "def f1000(s): return s.update(a=1)\n"
    action = an_action("state['hidden']", "return f0(state)", writes=["a"])
    assert breaches(helpers + action) == READ


def test_a_chain_of_a_thousand_actions():
    chain = "".join(f"@action([], [])\ndef f{i}(s): return f{i + 1}(s)\n" for i in range(1000))
    last = "def f1000(s): return s.update(hidden=1)\n"
    assert breaches(chain + last + an_action(*READ_AND_RETURN)) == READ + WRITE


def test_a_chain_of_a_thousand_results():
    helpers = "".join(f"def f{i}(): return f{i + 1}()\n" for i in range(1000))
    assert breaches(helpers + an_action("return state.update(**f0(), hidden=1)")) == WRITE


def test_a_long_elif_chain():
    arms = [f"elif x == {i}: state = state.update(a={i})" for i in range(500)]
    lines = ["if x is None: pass", *arms, "else: state = state.update(hidden=1)", "return state"]
    assert breaches(an_action(*lines, writes=["a"])) == WRITE


@pytest.mark.parametrize("operator", ["+", "|", "and", "<", "if x else"])
def test_a_long_operator_chain(operator):
    chain = f" {operator} ".join(["state['a']"] * 800 + ["state['hidden']"])
    assert breaches(an_action(chain, "return state")) == READ


def test_hundreds_of_branches_in_sequence():
    keys = [f"k{i}" for i in range(500)]
    branches = [f"if x[{key!r}]: result[{key!r}] = v{key} = 1" for key in [*keys, "hidden"]]
    lines = ["result = {}", *branches, "return state.update(**result)"]
    assert breaches(an_action(*lines, writes=keys)) == WRITE


@pytest.mark.parametrize("head", ["for i in x:", "for i in (1, 2, 3, 4):", "while x:"])
def test_deeply_nested_loops(head):
    lines = [" " * depth + line for depth in range(19) for line in ("n = [state]", head)]
    lines += [" " * 19 + "state = state.update(hidden=n)", "return state"]
    assert breaches(an_action(*lines)) == WRITE


@pytest.mark.parametrize("call", ["f{0}(f{0}(s))", "f{0}(s) if s['a'] else f{0}(s.update(a=1))"])
def test_diamonds_of_helpers(call):
    helpers = "".join(f"def f{i}(s): return {call.format(i + 1)}\n" for i in range(60))
    helpers += "def f60(s): return s.update(a=1)\ndef last(s): return s['hidden']\n"
    lines = ["new = f0(state)", "last(state)", "return new"]
    assert breaches(helpers + an_action(*lines, writes=["a"])) == READ


def test_diamonds_of_helpers_in_the_model_style():
    text = "import pydantic\nclass M(pydantic.BaseModel):\n    a: int\n    hidden: int\n"
    text += "".join(f"def f{i}(s): f{i + 1}(s); f{i + 1}(s)\n" for i in range(60))
    text += "def f60(s): s.a += 1\ndef last(s): s.hidden = 1\n"
    text += "@action.pydantic([], ['a'])\ndef act(s: M): f0(s); last(s); return s\n"
    assert breaches(text) == WRITE


@pytest.mark.parametrize(
    "line",
    [
        "a = [a, a]",
        "a = (a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a)",
        "a = a + a",
        "a = [*a, *a]",
        "a.append(a)",
        "a.append(a); print(a)",
        "a = (lambda *items: items)(a, a)",
        "d = {'x': d, 'y': d}",
        "d['x'] = d; d['y'] = a; a.append(d)",
        "a = list(zip(a, a))",
        "d = dict(x=d, y=d)",
        "a = x.f(a, a)",
        "a = [a for _ in a]",
        "s = s + s",
    ],
)
@pytest.mark.parametrize("head", ["if True:", "if x:", "while x:"])
def test_containers_that_nest_themselves(head, line):
    lines = ["a, d, s = [state['a']], {}, 'a'", *[f"{head} {line}"] * 40, "x(a, d, s)"]
    assert breaches(an_action(*lines, "state['hidden']", "return state, [a, d]")) == READ


@pytest.mark.parametrize(
    "before",
    [
        "@action([], [])\ndef deep(state):\n    return {}\n",
        "def deep(state):\n    return {}\n",
        "class Deep:\n    value = {}\n",
        "value = {}\n",
    ],
)
def test_code_that_is_nested_too_deeply_silences_nothing_else(before):
    assert breaches(before.format("- " * 900 + "1") + an_action(*READ_AND_RETURN)) == READ


@pytest.mark.parametrize("add", ["builder.with_transitions({})", "edges.append({})"])
def test_thousands_of_edges_each_behind_its_own_test(add):
    targets = ["lost", *["act"] * 2000, "gone"]
    lines = [
        "from typedburr import ApplicationBuilder, when",
        "def build(settings):",
        "    builder, edges = ApplicationBuilder().with_state(a=0).with_actions(act), []",
        *(
            f"    if settings.wants{n}: " + add.format(f"('act', {target!r}, when(a={n}))")
            for n, target in enumerate(targets)
        ),
        "    return builder.with_transitions(*edges).with_entrypoint('act').build()",
    ]
    text = "from typedburr import action\n" + an_action("return state") + "\n".join(lines)
    module = Project({}.get).add(Source("app", "app.py", text))
    found = [(each.rule, each.site.line) for each in check_module(module, DEFAULT_RULES)]
    assert found == [("unknown-action", 8), ("unknown-action", 8 + 2001)]


@pytest.mark.skipif(sys.version_info < (3, 13), reason="newer syntax")
def test_type_parameters_and_nested_quotes():
    text = "type Alias[T = int] = list[T]\ntype Own = State\ndef get[T](s: Own) -> T:\n"
    text += '    return f"{s["hidden"]}"\nclass Box[T]: ...\n'
    assert breaches(text + an_action("get(state)", "return state")) == READ


@pytest.mark.parametrize(
    "body",
    [
        "out = OUT  # shorter\n    del out['hidden']",
        "out = OUT; out.pop('hidden')",
        "out: dict = (\n        OUT\n    )\n    out.clear()",
        "out, other = OUT, {}\n    del out['hidden']",
        "(out := OUT).copy()\n    del out['hidden']",
        "for out in (OUT, {}):\n        out.pop('hidden', None)",
        "del (\n        OUT  # the table\n    )['hidden']",
        "drop(OUT)",
        "drop(table=OUT)",
    ],
)
def test_a_global_that_a_function_changes_is_unknown(body):
    text = "OUT = {'hidden': 1}\ndef drop(table): del table['hidden']\n"
    action = an_action("return state.update(**OUT)")
    assert breaches(f"{text}def quieten():\n    {body}\n{action}") == []
    assert breaches(f"{text}def look():\n    out = OUT\n    print(out, end=OUT)\n{action}") == WRITE


class NewStatement(ast.stmt):
    _fields = ("target", "value")


class NewExpression(ast.expr):
    _fields = ("value",)


@pytest.mark.parametrize("newer", ["dict", "list", "statement", "expression"])
def test_syntax_of_a_later_python_is_unknown(newer):
    lines = ["found = {d: d for d in x}", "state['hidden']", "return state.update(**found)"]
    source = Source("app", "app.py", "from typedburr import action\n" + an_action(*lines))
    tree = parse(source)
    body = tree.body[1].body
    assignment, value = body[0], body[0].value
    if newer == "dict":  # {**d for d in x}
        value.value = None
    elif newer == "list":  # [*d for d in x]
        item = ast.copy_location(ast.Starred(value.key, ast.Load()), value)
        assignment.value = ast.copy_location(ast.ListComp(item, value.generators), value)
    elif newer == "statement":
        body[0] = ast.copy_location(NewStatement(assignment.targets[0], value), assignment)
    else:
        assignment.value = ast.copy_location(NewExpression(value), value)
    findings = check_module(Module(Project({}.get), source, tree), DEFAULT_RULES)
    assert [(each.rule, each.key) for each in findings] == READ


if __name__ == "__main__":
    sys.exit(bool(sweep(sys.argv[1:])))


@pytest.mark.skipif(sys.version_info < (3, 15), reason="newer syntax")
def test_unpacking_in_a_comprehension_is_followed_in_an_expression_too():
    condition = "expr('{**each for each in pages}')"
    builder = (
        f"ApplicationBuilder().with_actions(act).with_transitions(('act', 'act', {condition}))"
    )
    text = "from typedburr import *\n" + an_action("return state") + f"{builder}.build()"
    module = Project({}.get).add(Source("app", "app.py", text))
    assert [each.key for each in check_module(module, ["unknown-key"])] == ["pages"]
