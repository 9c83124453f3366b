"""What ``--fix`` and ``--unsafe-fixes`` change, and what they leave alone."""

import ast
import random
import re
import runpy
import shutil
import textwrap

import pytest

from support.fix_cases import HEAD, versions
from support.markers import CASES, write
from typedburr.errors import MissingWriteError


def reading(declaration, keys="ab"):
    reads = ", ".join(f"state[{key!r}]" for key in keys)
    return f"@action({declaration})\ndef step(state):\n    print({reads})\n    return state\n"


@pytest.mark.parametrize(
    "declaration",
    [
        "reads=[«→'a', 'b'»], writes=[]",
        'reads=["a"«→, "b"»], writes=[]',
        "writes=[], reads=['a'«→, 'b'»]",
        '["a"«→, "b"»], []',
        '[ "a"«→, "b"» ], writes=[]',
        '["a",«→ "b",»], []',
        "(«→'a', 'b'»), ()",
        '("a",«→ "b"»), ()',
        '(("a",«→ "b"»)), ()',
        '{"a"«→, "b"»}, []',
        '["x","a"«→,"b"»], []',
        '[("a")«→, "b"»], []',
        '[\n    "a",\n«→    "b",\n»], []',
        '[\n    "a"«→,\n    "b"»\n], []',
        '[\n\t"a",  # first\n«→\t"b",\n»], []',
        '[\n    "a"«→,»  # first\n«→    "b"\n»], []',
        '[  # keys\n    # about a\n    "a",\n    # "c",\n«→    "b",\n»], []',
        '["x",\n        "a"«→,\n        "b"»], []',
        '[\n    "x", "a",  # both\n«→    "b",\n»], []',
        "\n    reads=[  # none yet\n«→        'a',\n        'b',\n»    ],\n    writes=[],\n",
        '\n    reads=(\n        "a",\n«→        "b",\n»    ),\n    writes=[],\n',
    ],
)
def test_a_key_is_added_in_the_lists_own_layout(check, declaration):
    assert check(reading(declaration)) == []


@pytest.mark.parametrize(
    "declaration",
    [
        '[«"x", →»"a"]',
        '["a"«, "x"→»]',
        '[«"x", "y", →»"a"«, "z", "x"→»]',
        '("a",« "x"→»)',
        '[\n    "a",\n«    "x",\n→»]',
        '[\n«    "x",\n→»    "a",\n]',
        '[\n    "a",  # stays\n    «"x",  →»# so does this\n]',
        '[\n    "a"«,\n    "x"→»\n]',
        '[«KEY, →»"a"]',
    ],
)
def test_an_unused_key_is_taken_out_and_comments_stay(check, declaration):
    case = 'KEY = "x"\n' + reading(f"{declaration}, []", "a")
    assert check(case, "--unsafe-fixes", "--extend-select=unused-read") == []


@pytest.mark.parametrize("writes", ['[«"x"→»]', '(«"x",→»)', '«{"x"}→[]»', '[«\n    "x",\n→»]'])
def test_the_last_key_leaves_an_empty_declaration(check, writes):
    assert check(reading(f'["a", "b"], {writes}'), "--unsafe-fixes") == []


def test_any_layout_keeps_its_comments_and_ends_with_the_right_keys(run_lint, tmp_path):
    chance, steps, expected = random.Random(4), [], []
    gaps = ["", " ", "\n    ", "  # note\n  ", "\n\n    # note\n    ", " \\\n"]
    for _ in range(150):
        declared, used = (chance.sample("abcdef", chance.randrange(5)) for _ in range(2))
        opening, closing = chance.choice(["[]", "()", "{}" if declared else "[]"])
        items = [f"{chance.choice(gaps)}{key!r}{chance.choice(gaps)}" for key in declared]
        comma = "," * bool(declared and (opening == "(" or chance.random() < 0.5))
        display = f"{opening}{','.join(items)}{comma}{chance.choice(gaps)}{closing}"
        steps.append(reading(f"{display}, []", used))
        expected.append(sorted(used))
    write(tmp_path, {"steps.py": (before := HEAD + "\n".join(steps))})
    assert run_lint("--fix", "--unsafe-fixes", "--select=ALL").status == 0
    after = (tmp_path / "steps.py").read_text()
    calls = [node.decorator_list[0] for node in ast.parse(after).body[3:]]
    assert [sorted(ast.literal_eval(call.args[0])) for call in calls] == expected
    assert after.count("# note") == before.count("# note")


METHOD = """
    def run_and_update(self, state):
        return {}, state.update(b=state["a"])
"""
SAFE = {
    "attributes": 'class Step(Action):\n    reads = [«→"a"»]\n    writes: tuple = («→"b",»)\n'
    + METHOD,
    "bare tuple": 'class Step(Action):\n    reads = "x", "y"«→, "a"»\n    writes = ["b"]\n'
    + METHOD,
    "properties": """class Step(Action):
    @property
    def reads(self):
        '''What it sees.'''
        return [«→"a"»]

    @property
    def writes(self):
        return [«→"b"»]  # for now
"""
    + METHOD,
    "constructor": """class Step(Action):
    def __init__(self):
        self.reads = [«→"a"»]
        self.writes = [«→"b"»]
"""
    + METHOD,
    "subclasses of one base": "class Base(Action):"
    + METHOD
    + 'class One(Base):\n    reads = [«→"a"»]\n    writes = ["b"]\n'
    + 'class Two(Base):\n    reads = [«→"a"»]\n    writes = ["b"]\n',
    "called directly": """
        def plain(state):
            return state.update(b=state["a"])
        step = action(reads=[«→"a"»], writes=[«→"b"»])(plain)
    """,
    "model style": """
        @action.pydantic(reads=[«→"reply"»], writes=["history"«→, "turns"»])
        def step(state: Chat) -> Chat:
            state.history.append(state.reply)
            state.turns = 1
            return state
    """,
    "a field that is edited needs no read": """
        @action.pydantic(reads=[], writes=[«→"history"»])
        def step(state: Chat) -> Chat:
            state.history.append("x")
            return state
    """,
    "every kind of write": """
        @action(reads=[], writes=[«→"a", "b", "c", "d"»])
        def step(state):
            return state.update(a=1).append(b=1).increment(c=1).wipe(delete=["d"])
    """,
    "beside a named key": 'KEY = "a"\n' + reading("[KEY«→, 'b'»], []"),
    "a key that needs escapes": r"""
        @action(reads=['a'«→, 'it\'s "so"\\\n'»], writes=[])
        def step(state):
            print(state["it's \"so\"\\\n"])
            return state
    """,
    "a real key that resembles another": """
        @action(reads=["user_name"«→, "user_age"»], writes=[])
        def step(state):
            print(state["user_name"], state["user_age"])
            return state
        @action(reads=[], writes=["user_age"])
        def other(state):
            return state.update(user_age=1)
    """,
    "a wipe under a model": """
        @action(reads=[], writes=[«→"history", "turns"»])
        def step(state: State[Chat]):
            return state.wipe(keep=["reply"])
    """,
    "a long chain": '@action(reads=[], writes=[«→"a"»])\ndef step(state):\n    print("")\n'
    + f"    return state{'.update(a=1)' * 300}\n",
}


@pytest.mark.parametrize("name", SAFE)
def test_missing_keys_are_declared(check, name):
    assert check(SAFE[name]) == []


def test_a_helpers_key_is_declared_by_the_action(check):
    case = """
        from helpers import last
        @action(reads=[«→"history"»], writes=["reply"])
        def step(state):
            return state.update(reply=last(state))
    """
    assert check(case, helpers='def last(state):\n    return state["history"][-1]\n') == []


WIPING = """
    @action(reads=[], writes=["draft"])
    def write(state):
        return state.update(draft="")

    @action(reads=[], writes=[«→{keys}»])
    def reset(state):
        return state.wipe(keep=["user"])

    @action(reads=[], writes=["done"])
    def finish(state):
        return state.update(done=True)
"""
WIPING_APP = """
    from steps import finish, reset, write
    app = (
        ApplicationBuilder()
        .with_state({state})
        .with_actions(write, reset, finish)
        .with_transitions(("write", "reset"), ("reset", "finish"))
        .with_entrypoint("write")
        .build()
    )
    final = app.run(halt_after=["finish"])[2]
"""


@pytest.mark.parametrize(
    ("state", "keys"), [("user=1, old=2", '"draft", "old"'), ("user=1", '"draft"')]
)
def test_a_wipe_declares_what_its_graph_shows_it_removes_and_then_runs(
    check, tmp_path, state, keys
):
    app = WIPING_APP.format(state=state)
    assert check(WIPING.format(keys=keys), app=app) == []
    whole = versions(WIPING.format(keys=keys) + app.replace("from steps", "# "))[1]
    final = runpy.run_path(write(tmp_path, {"whole.py": whole}) / "whole.py")["final"]
    assert final.get_all() == {"user": 1, "done": True}


def test_a_wipe_is_not_reported_for_a_key_that_may_not_be_there(check):
    steps = WIPING.format(keys="").replace('draft="")', 'draft="") if input() else state')
    assert check(steps, app=WIPING_APP.format(state="user=1")) == []


def test_a_file_that_was_not_asked_for_is_not_changed(check):
    app = WIPING_APP.format(state="user=1")
    assert check(WIPING.format(keys=""), "app.py", app=app) == ["undeclared-write"]


def test_a_key_is_held_to_the_model_of_an_application_in_another_file(check):
    app = """
        from steps import step
        ApplicationBuilder().with_state(Chat()).with_actions(step).with_entrypoint("step").build()
    """
    assert check(reading("[«→'reply'»], []", ["reply", "mood"]), app=app) == ["undeclared-read"]


@pytest.mark.parametrize("name", ["Step", "Step as Base"])
def test_a_list_that_a_class_in_another_file_inherits_is_not_edited(check, name):
    base = 'class Step(Action):\n    reads = ["a"]\n    writes = []' + METHOD
    heir = f"from steps import {name}\nclass Idle({name.split()[-1]}):" + METHOD.replace("b=", "**")
    assert check(base, heir=heir) == ["undeclared-write"]


SOMETIMES = """
    @action(reads=["n"], writes=[«→"note"»])
    def step(state):
        if state["n"]:
            return state.{change}
        return state
"""
SOMETIMES_APP = """
    @action(reads=[], writes=["note"])
    def after(state):
        return state.update(note="")
    app = (
        ApplicationBuilder().with_state({state}).with_actions(step, after)
        .with_transitions(("step", "after"), ("after", "step")).with_entrypoint("step").build()
    )
    app.step()
"""
CHANGES = ['update(note="")', 'wipe(delete=["note"])', 'wipe(keep=["n"])']


def unfixed(case):
    return re.sub("«(.*?)→.*?»", r"\1", case, flags=re.DOTALL)


@pytest.mark.parametrize("change", CHANGES)
def test_a_key_of_some_paths_is_declared_once_it_has_a_first_value(check, tmp_path, change):
    step = SOMETIMES.format(change=change)
    lacking = step + SOMETIMES_APP.format(state="n=0")
    assert check(unfixed(lacking)) == ["undeclared-write"]
    assert check(lacking, "--unsafe-fixes") == []
    with pytest.raises(MissingWriteError):
        runpy.run_path(tmp_path / "steps.py")
    assert check(step + SOMETIMES_APP.format(state="n=0, note=None")) == []
    assert runpy.run_path(tmp_path / "steps.py")["app"].state == {"n": 0, "note": None}


def test_with_no_application_in_sight_a_key_of_some_paths_is_declared(check):
    assert check(SOMETIMES.format(change=CHANGES[0])) == []


@pytest.mark.parametrize(
    "step",
    [
        SOMETIMES.format(change=CHANGES[0]),
        SOMETIMES.format(change=CHANGES[1]).replace('if state["n"]:\n            ', ""),
    ],
)
def test_what_runs_on_burr_and_would_then_fail_there_is_not_fixed(run_lint, tmp_path, step):
    write(tmp_path, {"steps.py": f"    from burr.core import action{unfixed(step)}"})
    assert run_lint("--fix").rules == ["undeclared-write"]
    assert run_lint("--fix", "--unsafe-fixes").rules == []


@pytest.mark.parametrize("change", [*CHANGES, "update(**vars()).update(note=1)"])
def test_a_key_of_every_path_needs_no_first_value(check, change):
    step = SOMETIMES.format(change=change).replace("return state\n", "\n")
    step = step.replace("return", "print()\n        return")
    assert check(step + SOMETIMES_APP.format(state="n=0")) == []


NEVER = {
    "a constant": 'READS = ["a"]\n' + reading("READS, []"),
    "a sum": 'READS = ["a"]\n' + reading('READS + ["x"], []'),
    "a star": 'READS = ["a"]\n' + reading("[*READS], []"),
    "a call": reading('list(("a",)), []'),
    "keywords from a dict": reading('**{"reads": ["a"], "writes": []}'),
    "a shared decorator": 'declared = action(["a"], [])\n'
    + reading("").replace("action()", "declared"),
    "an inherited list": 'class Base(Action):\n    reads = []\n    writes = ["b"]\n'
    + "class Step(Base):"
    + METHOD,
    "a list that a subclass inherits": 'class Step(Action):\n    reads = []\n    writes = ["b"]'
    + METHOD
    + "class Other(Step): ...\nStep()\n",
    "a typo in a constant": 'READS = ["histroy"]\n'
    + reading("READS, []", "").replace("(state)", "(state: State[Chat])"),
    "no field": reading("[], []", ["mood"]).replace("(state)", "(state: State[Chat])"),
    "a typo of another action's key": reading('["prompt"], []', ["prompt"])
    + reading("[], []", ["promt"]),
    "a typo in what a wipe keeps": """
        @action(reads=["history"], writes=[])
        def step(state):
            return state.wipe(keep=["histroy"])
    """,
    "a rename that would repeat a keyword": """
        @action(reads=[], writes=["reply"])
        def step(state):
            return state.update(reply=1, replly=2)
    """,
    "a write that a mutation was meant to be": """
        @action(reads=["history"], writes=["history"])
        def step(state):
            state["history"].append(1)
            return state
    """,
    "a typo in a dict that is also the result": """
        @action(reads=[], writes=["reply"])
        def step(state):
            result = {"replly": 1}
            return result, state.update(**result)
    """,
    "a typo in a helper": """
        def helper(state):
            return state.update(replly=1)
        @action(reads=[], writes=["reply"])
        def step(state):
            return helper(state)
    """,
    "an update that would still be lost": """
        @action(reads=[], writes=["a", "b"])
        def step(state):
            new = state.update(a=1)
            state.update(b=2)
            return new
    """,
    "an update of an outer variable": """
        @action(reads=[], writes=["a"])
        def step(state):
            def inner():
                state.update(a=1)
                return state
            return inner()
    """,
}


@pytest.mark.parametrize("name", NEVER)
def test_what_has_no_sure_fix_is_left_and_reported(check, name):
    assert check(NEVER[name], "--unsafe-fixes") != []


def test_a_suppressed_or_ignored_finding_is_not_fixed(check):
    case = """
        @action(reads=[«→"b"»], writes=[])
        def step(state):
            print(state["a"])  # typedburr: ignore[undeclared-read]
            return state.update(c=state["b"])
    """
    assert check(case, "--unsafe-fixes", "--ignore=undeclared-write") == []


UNSAFE = {
    "typos of declared keys": """
        @action(reads=["prompt"], writes=["reply"])
        def step(state):
            print(state['«promt→prompt»'], state.get("«prmopt→prompt»"), "«Prompt→prompt»" in state)
            return state.update(«replly→reply» = 1)
    """,
    "a typo in the declaration": """
        @action(reads=["«histroy→history»"], writes=["«trns→turns»"])
        def step(state: State[Chat]):
            return state.update(turns=len(state["history"]))
    """,
    "the same typo in both": """
        @action(reads=["«histroy→history»"], writes=["«histroy→history»"])
        def step(state: State[Chat]):
            return state.update(«histroy→history»=state["«histroy→history»"])
    """,
    "a typo beside the right key": """
        @action(reads=["history"«, "histroy"→»], writes=[])
        def step(state: State[Chat]):
            return state
    """,
    "a declaration that disagrees with the other actions": """
        @action(reads=[], writes=["«replly→reply»"])
        def step(state):
            return state.update(reply=1)
    """
    + textwrap.indent(reading('["reply"], []', ["reply"]), " " * 8)[4:],
    "attributes": """
        @action.pydantic(reads=["history"], writes=["reply"])
        def step(state: Chat):
            state.«replly→reply» = "é" + state.«histroy→history»[0]
            return state
    """,
    "a different key that resembles a declared one": """
        @action(reads=["user_name"«→, "user_age"»], writes=[])
        def step(state):
            print(state["user_name"], state["user_age"])
            return state
    """,
    "names in a graph": """
        @action(reads=[], writes=[], tags=["talk"])
        def greet(state, name=""):
            return state
        app = (
            ApplicationBuilder()
            .with_state(Chat())
            .with_actions(greet, again=greet.bind(«nmae→name»=""))
            .with_transitions(
                ("greet", "«agian→again»", when(«trns→turns»__gt=1)),
                (["«gret→greet»"], "greet", expr("len(«histroy→history») > 1")),
            )
            .with_entrypoint("«Greet→greet»")
            .build()
        )
        app.run(halt_after=["@tag:«tlak→talk»"], inputs={"«nme→name»": ""})
    """,
    "an unused write": reading('["a", "b"], [«"c"→»]'),
    "dropped updates": """
        def counted(state):
            return state.increment(turns=1)
        @action(reads=[], writes=["a"«→, "b", "turns"»])
        def step(state):
            «→state = »state.update(a=1).append(b=2)  # note
            if input(): «→state = »counted(state); print("")
            return state
    """,
    "unused comments": """
        x = 1«  # typedburr: ignore→»
        y = 1  «# typedburr: ignore[unknown-key] it is fine  →»# noqa: E501
        «# typedburr: ignore[unknown-key]
        →»@action(reads=[], writes=[])
        def step(state):
            print(state["a"])  # typedburr: ignore[«unknown-key, →»undeclared-read] as a test
            return state
    """,
}


@pytest.mark.parametrize("name", UNSAFE)
def test_unsafe_fixes_are_made_only_on_request(check, name):
    comments = "--extend-select=unused-ignore"
    assert check(unfixed(UNSAFE[name]), comments) != []
    assert check(UNSAFE[name], "--unsafe-fixes", comments) == []


def test_fixing_all_the_cases_settles_and_breaks_no_file(run_lint, tmp_path):
    shutil.copytree(CASES, tmp_path / "cases")
    done = run_lint("--fix", "--unsafe-fixes")
    assert "fixed," in done.errors and "error" not in done.errors
    for path in tmp_path.rglob("*.py"):
        compile(path.read_bytes(), path, "exec")
    assert run_lint("--diff", "--unsafe-fixes").output == b""
