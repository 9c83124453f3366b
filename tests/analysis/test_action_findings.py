"""What the action rules say, and the parts of them that the case projects cannot show."""

import textwrap

import pytest

from typedburr.analysis.check import check_module
from typedburr.analysis.facts import Source
from typedburr.analysis.project import Project
from typedburr.analysis.settings import DEFAULT_RULES

PRELUDE = "from pydantic import BaseModel\nfrom typedburr import State, action\n"


def findings(text, rules=DEFAULT_RULES, **modules):
    sources = {name: Source(name, f"{name}.py", each) for name, each in modules.items()}
    source = Source("app", "app.py", PRELUDE + textwrap.dedent(text))
    return check_module(Project(sources.get).add(source), rules)


def test_a_finding_in_a_helper_is_at_the_call_and_names_the_access():
    helpers = "def outer(s):\n    return inner(s)\n\ndef inner(s):\n    return s['docs']\n"
    (found,) = findings(
        """\
        from helpers import outer
        @action(reads=["query"], writes=[])
        def answer(state):
            outer(state)
            return state
        """,
        helpers=helpers,
    )
    assert (found.site.source.module, found.site.line) == ("app", 6)
    assert found.message == (
        'Action "answer" reads "docs", which is not in reads=["query"] (at helpers.py:5); '
        "add it to reads"
    )


def test_a_typo_gets_the_near_match():
    text = """\
        @action(reads=[], writes=["reply"])
        def answer(state):
            return state.update(replly="a")
        """
    (found,) = findings(text, ["undeclared-write"])
    assert found.message.endswith('which is not in writes=["reply"]; did you mean "reply"?')


def test_a_helper_is_judged_by_the_contract_of_each_caller():
    found = findings("""\
        def size(state):
            return len(state["docs"])
        @action(reads=["docs"], writes=["n"])
        def declared(state):
            return state.update(n=size(state))
        @action(reads=[], writes=["n"])
        def undeclared(state):
            return state.update(n=size(state))
        """)
    assert [each.action for each in found] == ["undeclared"]


@pytest.mark.parametrize(
    ("use", "unused"),
    [
        ("pass", ["a", "b"]),
        ("state['a']", ["b"]),
        ("'a' in state or state.get('b')", []),
        ("state = state.increment(a=1)", ["a", "b"]),
        ("second(state)", ["a"]),
        ("unknown(lambda: state['a'])", ["b"]),
        ("state[unknown]", []),
        ("unknown(state)", []),
        ("unknown([{'nested': state}])", []),
        ("unknown(**state)", []),
        ("state.get_all()", []),
        ("f'{state}'", []),
    ],
)
def test_a_read_is_unused_only_if_nothing_can_have_used_it(use, unused):
    text = f"""\
        def second(state):
            return state["b"]
        @action(reads=["a", "b"], writes=[])
        def act(state, unknown):
            {use}
            return state
        """
    assert [each.key for each in findings(text, ["unused-read"])] == unused


def test_the_model_style_uses_what_its_properties_read():
    text = """\
        class Model(BaseModel):
            a: int
            b: int
            @property
            def double(self):
                return 2 * self.a
        @action.pydantic(reads=["a", "b"], writes=[])
        def act(state: Model):
            print(state.double)
            return state
        """
    assert [each.key for each in findings(text, ["unused-read"])] == ["b"]


def test_a_closure_that_is_too_costly_to_follow_causes_no_false_alarm():
    loops = "".join(f"{' ' * (12 + depth)}for _ in (1, 2, 3, 4):\n" for depth in range(10))
    text = f"""\
        @action(reads=[], writes=["draft"])
        def act(state):
            def start():
                nonlocal state
                state = state.update(draft=1)
{loops}{" " * 22}pass
            for _ in (1, 2):
                start()
            return state.update(draft=state["draft"], extra=1)
        """
    assert [(each.rule, each.key) for each in findings(text)] == [("undeclared-write", "extra")]
