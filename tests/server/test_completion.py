import pytest

from support.editor import CURSOR

FIELDS = ["question", "draft", "rounds"]
ACTIONS = ["listen", "write", "deliver", "@tag:slow"]
IN_WRITE = (
    '    return state.update(draft=last_draft(state) + state["question"]).increment(rounds=1)'
)
WRITE = '@action(reads=["question", "draft"], writes=["draft", "rounds"], tags=["slow"])'
IN_SEND = '    state.draft = f"{state.draft}!"'
EDGE = '("listen", "write"),'
RUN = 'last, _, state = app.run(halt_after=["write", "deliver"], inputs={"text": "Why?"})'


def offered(editor, name, old, typed):
    """At once after opening the file, so that no earlier version of it can help."""
    marked = editor.text(name).replace(old, typed, 1)
    editor.open(name, marked.replace(CURSOR, ""))
    return [each.label for each in editor.completions(name, marked)]


@pytest.mark.parametrize(
    ("old", "typed", "expected"),
    [
        (WRITE, '@action(reads=["¦"], writes=[])', FIELDS),
        (WRITE, '@action(reads=["draft", "q¦', FIELDS),
        (WRITE, "@action([], ['¦", FIELDS),
        (WRITE, '@action(\n    reads=[],\n    writes=["¦\n)', FIELDS),
        (WRITE, '@action(reads=[], writes=[], requires=("¦', FIELDS),
        (IN_WRITE, '    text = state["¦', FIELDS),
        (IN_WRITE, '    if state.get("¦', FIELDS),
        (IN_WRITE, '    for each in state["¦"]', FIELDS),
        (IN_WRITE, "    print(f\"{state['¦", FIELDS),
        (IN_WRITE, "    return state.update(¦", ["draft", "rounds", "question"]),
        (IN_WRITE, "    return state.update(draft='', r¦)", ["draft", "rounds", "question"]),
        (
            IN_WRITE,
            "    return state.update(draft='').increment(¦",
            ["draft", "rounds", "question"],
        ),
        (IN_WRITE, '    return state.wipe(delete=["¦', ["draft", "rounds", "question"]),
        (WRITE, '@action(reads=[], writes=[], tags=["¦', []),
        (IN_WRITE, '    headers = {}\n    headers["¦', []),
        (IN_WRITE, "    headers.update(¦", []),
        (IN_WRITE, '    return state.update(draft="¦', []),
        (IN_WRITE, '    state["question"]["¦', []),
        (IN_WRITE, '    # state["¦', []),
        (IN_WRITE, '    print("¦', []),
    ],
)
def test_keys_in_an_action(desk, old, typed, expected):
    assert offered(desk, "steps.py", old, typed) == expected


@pytest.mark.parametrize(
    ("old", "typed", "expected"),
    [
        (EDGE, '("¦', ACTIONS),
        (EDGE, '("listen", "w¦"),', ACTIONS),
        (EDGE, '(["listen", "¦', ACTIONS),
        (EDGE, '("listen", "write", when(¦', FIELDS),
        (EDGE, '("listen", "write", when(rounds=1, d¦)),', FIELDS),
        (EDGE, '("listen", "write", expr("len(¦', FIELDS),
        (EDGE, '("listen", "write", expr("draft.¦', []),
        (EDGE, '("listen", "write", when(draft="¦', []),
        ('.with_entrypoint("listen")', '.with_entrypoint("¦', ACTIONS),
        (RUN, 'app.run(halt_after=["¦', ACTIONS),
        (RUN, 'for step in app.iterate(halt_before=["write", "¦', ACTIONS),
        (RUN, 'app.run(inputs={"¦', ["channel", "text"]),
        (RUN, "app.run(inputs=dict(¦", ["channel", "text"]),
        (RUN, 'app.run(inputs={"text": "¦', []),
        (RUN, 'app.state["¦', FIELDS),
        (RUN, '_, _, end = app.run()\n    end["¦', FIELDS),
        (RUN, '_, end, _ = app.run()\n    end["¦', []),
    ],
)
def test_names_in_a_graph_and_a_running_call(desk, old, typed, expected):
    assert offered(desk, "app.py", old, typed) == expected


def test_operators_follow_a_key_in_when(desk):
    assert "rounds__gte" in offered(desk, "app.py", EDGE, '("listen", "write", when(rounds__¦')


def test_a_key_comes_with_its_type_and_says_if_it_is_not_declared(desk):
    items = desk.completions("steps.py", 'state["¦question"]')
    assert {each.label: each.detail for each in items} == {
        "question": "str",
        "draft": "str | None",
        "rounds": "int (not in reads)",
    }


def test_a_choice_replaces_the_whole_word(desk):
    [*_, rounds] = desk.completions("steps.py", 'state["que¦stion"]')
    assert '+ state["rounds"])' in desk.edited("steps.py", [rounds.text_edit])
    [draft, *_] = desk.completions("steps.py", "increment(r¦ounds=1)")
    assert "increment(draft=1)" in desk.edited("steps.py", [draft.text_edit])


def test_a_state_is_known_by_its_parameter_whatever_that_is_called(desk):
    typed = '@action(["draft"], [])\ndef show(ticket: State[Ticket]):\n    ticket["¦'
    assert offered(desk, "steps.py", WRITE, f"{typed}\n{WRITE}")[0] == "draft"


def test_keys_in_a_helper_that_names_its_model(edit):
    model = "from typing import TypedDict\nclass Cart(TypedDict):\n    total: int\n"
    helper = (
        "from cart import Cart\nfrom typedburr import State\ndef f(cart: State[Cart]):\n    pass"
    )
    editor = edit({"cart.py": model, "helper.py": helper})
    assert offered(editor, "helper.py", "pass", "return cart.update(¦") == ["total"]


def test_a_second_unfinished_line_does_no_harm(desk):
    desk.open("steps.py")
    desk.diagnostics("steps.py")
    desk.replace("steps.py", IN_SEND, "    state.draft = (")
    desk.replace("steps.py", IN_WRITE, '    text = state["')
    assert [each.label for each in desk.completions("steps.py", 'text = state["¦')] == FIELDS


def test_keys_in_a_class(desk):
    head = "from typedburr import SingleStepAction\nclass Show(SingleStepAction):\n"
    body = "\n    def run_and_update(self, state: State[Ticket]):\n        return {}, state\n"
    for typed in ('    reads = ["¦', '    @property\n    def reads(self):\n        return ["¦'):
        assert offered(desk, "steps.py", WRITE, head + typed + body + WRITE) == FIELDS
        desk.close("steps.py")


def test_without_a_model_the_keys_are_those_of_the_actions_application(edit):
    action = "from typedburr import *\n@action([], [{0!r}])\ndef {0}(state): return state\n"
    editor = edit(
        {
            **{f"{name}.py": action.format(name) for name in ("ask", "tell", "foreign")},
            "app.py": """
                from typedburr import *
                from ask import ask
                from tell import tell
                ApplicationBuilder().with_actions(ask, tell).with_state(user="").build()
            """,
        }
    )
    assert editor.hover("tell.py", "'¦tell'")
    assert sorted(offered(editor, "ask.py", "@action([],", '@action(["¦"],')) == [
        "ask",
        "tell",
        "user",
    ]


def test_a_graph_that_is_not_built_yet_has_its_actions(edit):
    editor = edit({})
    typed = (
        "from typedburr import *\nfrom elsewhere import ask, tell\n"
        "builder = (ApplicationBuilder()\n    .with_actions(ask.bind(a=1), say=tell)\n"
        '    .with_transitions(("¦'
    )
    editor.open("app.py", typed.replace(CURSOR, ""))
    assert sorted(each.label for each in editor.completions("app.py", typed)) == ["ask", "say"]


def test_code_that_is_not_ours_gets_nothing(edit):
    assert offered(edit({"other.py": "pass"}), "other.py", "pass", 'state["¦') == []


def test_a_helper_without_annotations_gets_the_projects_keys(desk):
    desk.hover("models.py", "¦question")  # which waits until the project has been read
    desk.open("helpers.py", 'from typedburr import State\ndef last(state):\n    return state["')
    offers = desk.completions("helpers.py", 'state["¦')
    assert [each.label for each in offers] == sorted(FIELDS)


WAITING = """\
from typedburr import ApplicationBuilder, GraphBuilder, action, subgraph

@action(reads=[], writes=[])
def draft(state, topic): return state

@action(reads=[], writes=[], waits=True)
def review(state, approved): return state

@action(reads=[], writes=[], waits=True)
def sign(state, signer): return state

child = subgraph(GraphBuilder().with_actions(sign).build(), "sign")
app = ApplicationBuilder().with_actions(draft, review, child=child).with_entrypoint("draft").build()
pass
"""


@pytest.mark.parametrize(
    ("typed", "expected"),
    [('app.run(inputs={"¦', ["topic"]), ('app.answer(id, {"¦', ["approved", "signer"])],
)
def test_an_answer_and_inputs_each_have_their_own_names(edit, typed, expected):
    assert offered(edit({"app.py": WAITING}), "app.py", "pass", typed) == expected
