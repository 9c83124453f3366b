"""In the texts here, « and » are around each name that the rename has to change, and no other."""

# ruff: noqa: E501

import random
import re
import shutil
import subprocess
import sys
import textwrap
from contextlib import suppress

import pytest
from pygls.exceptions import JsonRpcException

from support.editor import CURSOR
from support.markers import CASES, lint
from typedburr.analysis.settings import DEFAULT_RULES
from typedburr.cli import main
from typedburr_lint import Linter

HEAD = """\
from dataclasses import dataclass, replace
from typing import *
from pydantic import *
from typedburr import *
from typedburr.parallelism import *
from typedburr.testing import run_action
"""
MODEL = """
class Chat(BaseModel):
    «¦reply»: str = ""
    turns: int = 0

@action([], ["«reply»"])
def answer(state: State[Chat]):
    return state.update(«reply»="")
"""
APP = """
app = ApplicationBuilder().with_state(Chat()).with_actions(answer).with_entrypoint("answer").build()
"""
UNTYPED = """
@action([], ["«¦reply»"])
def answer(state):
    return state.update(«reply»="")

app = ApplicationBuilder().with_actions(answer).with_entrypoint("answer").build()
"""
GRAPH = """
@action([], [])
def «¦ask»(state):
    return state

@action([], [])
def tell(state):
    return state

app = (
    ApplicationBuilder().with_actions(«ask», tell).with_transitions(("«ask»", "tell"))
    .with_entrypoint("«ask»").build()
)
"""


def renamed(edit, files, new_name="new"):
    texts = {name: HEAD + re.sub("[«»]", "", text) for name, text in files.items()}
    editor = edit({name: text.replace(CURSOR, "") for name, text in texts.items()})
    [(name, marked)] = [each for each in texts.items() if CURSOR in each[1]]
    return editor.rename(name, marked, new_name)


def assert_renames(edit, files):
    expected = {
        name: HEAD + re.sub("«.*?»", "new", text) for name, text in files.items() if "«" in text
    }
    assert renamed(edit, files) == expected


KEYS = {
    "constants": MODEL + 'KEY = "«reply»"\n@action([KEY], [])\ndef show(s): return {"x": s[KEY]}, s' + APP.replace("(answer)", "(answer, show)"),
    "an enum of keys": """
        from enum import StrEnum
        class Key(StrEnum):
            REPLY = "«reply»"
        @action([Key.REPLY], ["«¦reply»"])
        def show(state): return state.update(«reply»=state[Key.REPLY])
    """,
    "a dict that is spread": """
        @action([], ["«¦reply»"])
        def answer(state):
            result = {"«reply»": ""}
            print(result["«reply»"], {"reply": 1})
            return result, state.update(**result)
    """,
    "wipe, subset, in and get": """
        @action(["«¦reply»"], ["«reply»"])
        def answer(state):
            print("«reply»" in state, state.subset("«reply»"), state.get("«reply»", "reply"))
            return state.wipe(delete=["«reply»"]) if state else state.wipe(keep=["«reply»"])
    """,
    "a class": """
        class Answer(Action):
            reads = ["«¦reply»"]
            @property
            def writes(self): return ["«reply»"]
            def run(self, state): return {"reply": state["«reply»"]}
            def update(self, result, state): return state.update(«reply»=result["reply"])
    """,
    "a class whose result is spread": """
        class Answer(Action):
            reads, writes = [], ["«¦reply»"]
            def run(self, state): return {"«reply»": ""}
            def update(self, result, state): return state.update(**result)
    """,
    "conditions": MODEL + """
ApplicationBuilder().with_state(Chat()).with_actions(answer).with_transitions(
    ("answer", "answer", when(«reply»="reply") | ~when(«reply»__in=["reply"])),
    ("answer", "answer", when(**{"«reply»__ne": ""})),
    ("answer", "answer", expr("'é' in «reply» and «reply» != 'reply' and turns.reply")),
    ("answer", "answer", lmda(lambda s: s["«reply»"], ["«reply»"])),
).build()
""",
    "the model's own code": """
        class Chat(BaseModel):
            «¦reply»: str = ""
            @field_validator("«reply»")
            @classmethod
            def short(cls, reply): return reply
            @model_validator(mode="after")
            def filled(self):
                assert self.«reply», "reply"
                return self
        class Long(Chat):
            «reply»: str = "long"
        @action.pydantic([], ["«reply»"])
        def answer(state: Chat): return state.model_copy(update={"«reply»": ""})
    """,
    "instances of the model": MODEL + """
def show(chat: Chat, chats: list[Chat], reply):
    made = Chat(«reply»=reply)
    print(chat.«reply», made.«reply», [each.«reply» for each in chats], getattr(chat, "«reply»"))
    print(Chat.model_validate({"«reply»": ""}), chat.model_dump(exclude={"«reply»"}))
""",
    "another class's field": MODEL + """
class Mail(BaseModel):
    reply: str = ""
def show(mail: Mail, row, reply="reply"):
    print(mail.reply, Mail(reply=reply), row["reply"], dict(reply=1), "no reply")  # reply
""",
    "after a run": MODEL + APP + """
_, _, state = app.run(halt_after=["answer"])
print(state["«reply»"], app.state["«reply»"], app.state.data.«reply», app.state.get_all()["«reply»"])
app.update_state(app.state.update(«reply»=""))
for _, _, later in app.iterate():
    print(later["«reply»"])
""",
    "the initial state": UNTYPED.replace(".with_entry", '.with_state(«reply»="reply").with_entry'),
    "Result and Input": UNTYPED.replace("(answer)", '(answer, a=Input("«reply»"), b=Result("«reply»"))')
    + 'app.run(inputs={"«reply»": ""})',
    "an input of the same name": """
        @action([], ["«¦reply»"])
        def listen(state, reply): return state.update(«reply»=reply)
        app = ApplicationBuilder().with_actions(listen).with_entrypoint("listen").build()
        app.run(inputs={"reply": ""})
    """,
    "f-strings": MODEL + '''
@action(["«reply»"], [])
def show(state: State[Chat]):
    print(f"é {state['«reply»']!r:>{9}} reply {state.data.«reply»} {state['«reply»']}")
    print(f"""é
        reply: {state["«reply»"]}
        {state.data.«reply»} {state["«reply»"]}""")
    print("reply "
          f"{state['«reply»']} "
          f"{state['«reply»']=}")
    return state
''',
    "a hook and a stored state": UNTYPED.replace('.with_entrypoint("answer")', '.initialize_from(store, True, {"«reply»": ""}, "answer")') + """
class Logger(PostRunStepHook):
    def post_run_step(self, *, state: State, action, **rest):
        print(state["«reply»"], state.get("«reply»"), rest.get("reply"))
run_action(answer, {"«reply»": ""})
""",
    "events, requests, records and outcomes": MODEL + APP + """
from typedburr.events import StepFinished
for event in app.events():
    print(event.state["«reply»"], event.state.data.«reply», event.item["reply"])
    match event:
        case StepFinished(state=seen): print(seen["«reply»"])
[asked] = app.requests
print(asked.state["«reply»"], store.load(None, "id")["state"]["«reply»"], json.load(file)["state"]["reply"])
assert run_action(answer, Chat()).state["«reply»"]
class Audit:
    def post_run_step(self, *, state, **rest): print(state["«reply»"])
""",
    "copies of a State": MODEL + APP + """
copy, dumped = dict(app.state), app.state.data.model_dump()
assert copy["«reply»"] == dumped["«reply»"] and app.state.get_all() == {"«reply»": "reply"}
print([value for key, value in app.state.items() if key != "«reply»" and value != "reply"])
""",
    "a dict of first values": MODEL + """
FIRST = {"«reply»": ""}
OTHER = {"reply": ""}
Chat.model_validate(FIRST), print(OTHER)
ApplicationBuilder().initialize_from(store, True, Chat(), "answer", override_state_values={"«reply»": ""})
""",
    "instances that are kept": MODEL + """
class Service:
    def __init__(self, chat: Chat): self.last = chat
    def show(self, chats: dict[str, Chat]):
        return self.last.«reply», chats["a"].«reply», max(chats.values(), key=lambda each: each.«reply»)
""",
    "an application that is a parameter": MODEL + APP + 'def show(given: Application): return given.state["«reply»"]',
    "a result that is spread": UNTYPED.replace('return state.update(«reply»="")', 'made = {"«reply»": ""}\n    return made, state.update(**made)') + """
_, result, _ = app.run(halt_after=["answer"])
print(result["«reply»"])
""",
    "the result of Result": UNTYPED.replace("(answer)", '(answer, end=Result("«reply»"))') + """
_, result, _ = app.run(halt_after=["end"])
print(result["«reply»"])
""",
    "a factory of actions": """
        def copier(source, target):
            @action([source], [target])
            def copy(state): return state.update(**{target: state[source]})
            return copy
        ApplicationBuilder().with_actions(a=copier("x", "«reply»"), b=copier("«reply»", "y")).with_state(«¦reply»=1).build()
    """,
    "actions that a helper makes": """
        def clear(state): return state.wipe(delete=["«reply»"])
        def steps(key): return {"a": Result(key), "b": action([], [key])(clear)}
        ApplicationBuilder().with_actions(**steps("«reply»")).with_state(«¦reply»=1).build()
    """,
    "a condition on a field that only an action's model has": MODEL + """
@action([], [])
def idle(state: State[Chat]): return state
ApplicationBuilder().with_actions(idle).with_transitions(("idle", "idle", when(«reply»=""))).build()
""",
    "a helper that is given the key": UNTYPED + """
def pick(state, key): return state[key]
@action(["«reply»", "other"], [])
def show(state):
    print(pick(state, "«reply»"), [state[each] for each in ("«reply»", "other")])
    return state
""",
    "a second application's key": UNTYPED + """
@action([], ["reply"])
def other(state): return state.update(reply="")
ApplicationBuilder().with_actions(other).with_state(reply="").build()
""",
    "a test of the action": UNTYPED + """
def test_answer():
    assert answer(State({"«reply»": ""}))["«reply»"] == ""
""",
    "a TypedDict": MODEL.replace("BaseModel", "TypedDict").replace(' = ""\n', "\n") + 'first: Chat = {"«reply»": ""}',
    "a dataclass": MODEL.replace("class Chat(BaseModel)", "@dataclass\nclass Chat") + 'replace(Chat(«reply»=""), «reply»="").«reply»',
    "a sub-graph's map, on the parent's side": MODEL + """
@action(["reply"], [])
def inner(state): return state
child = subgraph(GraphBuilder().with_actions(inner).build(), entrypoint="inner", reads={"«reply»": "reply"}, writes=[])
ApplicationBuilder().with_state(Chat()).with_actions(answer, child=child).build()
""",
    "a sub-graph's map, on the child's side": MODEL + """
child = subgraph(GraphBuilder().with_actions(answer).build(), entrypoint="answer", model=Chat, reads=[], writes={"reply": "«reply»"})
ApplicationBuilder().with_state(reply="").with_actions(child=child).build()
""",
    "a sub-graph's list, on both sides": MODEL + """
child = subgraph(GraphBuilder().with_actions(answer).build(), entrypoint="answer", reads=[], writes=["«reply»"])
ApplicationBuilder().with_state(«reply»="").with_actions(child=child).build()
""",
    "a parallel action's children": UNTYPED + """
class Many(MapStates):
    reads, writes = [], ["all"]
    def action(self, state, inputs): return answer
    def states(self, state, context, inputs): yield state
    def reduce(self, state, states): return state.update(all=[each["«reply»"] for each in sorted(states, key=lambda child: child["«reply»"])])
ApplicationBuilder().with_actions(many=Many()).build()
""",
    "an action that no graph is known to have": UNTYPED + """
@action(["«reply»"], [])
def plugged_in(state): return state
""",
    "a condition's function": UNTYPED + """
def is_ready(given): return given["«reply»"]
ApplicationBuilder().with_actions(answer).with_transitions(("answer", "answer", lmda(is_ready, ["«reply»"]))).build()
""",
    "a State that is logged": UNTYPED.replace("    return", "    import logging\n    logging.info(state)\n    return") + """
ApplicationBuilder().with_actions(answer, *plugins()).build()
""",
}  # fmt: skip
ACTIONS = {
    "halts and comparisons": GRAPH + """
last, _, state = app.run(halt_before=["«ask»"], halt_after=["tell"], inputs={})
print(last.name == "«ask»", app.get_next_action().name in ("«ask»", "x"), state["__PRIOR_STEP"] == "«ask»")
print("ask", {"kind": "ask"}, input() == "ask")
""",
    "events": GRAPH + """
from typedburr.events import Item, StepFinished
for event in app.events():
    print(event.action == "«ask»", event.path[0][0] == "«ask»", event.item == "ask")
    match event:
        case Item(path=[("«ask»", _)]) | StepFinished(action="«ask»"): pass
name = app.get_next_action().name
print(name == "«ask»", store.find(next_action="«ask»"))
""",
    "tables and constants": GRAPH + """
LABELS = {"«ask»": "ask"}
LAST = ["«ask»"]
MODES = {"ask": 1}
print([LABELS.get(event.action) for event in app.events()], MODES[input()])
def go(given, first="«ask»"): given.run(halt_after=LAST), given.stream_result([first])
""",
    "what has run": GRAPH + """
names = [each.name for each, _, _ in app.iterate()]
assert names == ["«ask»", "tell"] == [each.position for each in store.history(None, "id")]
assert store.load(None, "id")["position"] == app.requests[0].action == "«ask»"
""",
    "a web request's action": GRAPH + """
class Body(BaseModel):
    action: str
def post(request: Body, file): return request.action == "ask" or json.load(file)["action"] == "ask"
""",
    "calls of the function": GRAPH + """
«ask»(State({}))
app.run(halt_after=[«ask»]), app.run(halt_after=[«ask», "tell"])
def other(ask): return ask
__all__ = ["«ask»"]
""",
    "a name that is given": GRAPH.replace("«¦ask»", "ask").replace("(«ask», tell)", "(tell, «¦ask»=ask)"),
    "with_name": GRAPH.replace("«¦ask»", "first").replace("(«ask»,", '(first.with_name("«¦ask»"),'),
    "a second application's action": GRAPH + """
ApplicationBuilder().with_actions(ask=tell).with_entrypoint("ask").build().run(halt_after=["ask"])
""",
    "a sub-graph's entrypoint": GRAPH + """
subgraph(GraphBuilder().with_actions(«ask»).build(), entrypoint="«ask»", halt_after=["«ask»"], reads=[], writes=[])
""",
    "a migration's old name": GRAPH + 'Migration(actions={"ask": "tell", "question": "ask"})',
    "where a migration leads": GRAPH.replace("ApplicationBuilder()", """ApplicationBuilder().with_migrations(
    Migration(actions={"hello": "ask"}), Migration(actions={"ask": "tell", "question": "«ask»"}))"""),
    "a migration into a sub-graph": """
@action([], [])
def «¦ask»(state): return state
child = subgraph(GraphBuilder().with_actions(«ask»).build(), "«ask»", reads=[], writes=[])
builder = ApplicationBuilder().with_actions(child=child).with_entrypoint("child")
builder.with_migrations(Migration(actions={"question": "«ask»"})).build()
""",
}  # fmt: skip


@pytest.mark.parametrize("kind", KEYS)
def test_a_key_is_renamed_exactly(edit, kind):
    assert_renames(edit, {"app.py": textwrap.dedent(KEYS[kind])})


@pytest.mark.parametrize("kind", ACTIONS)
def test_an_action_is_renamed_exactly(edit, kind):
    assert_renames(edit, {"app.py": ACTIONS[kind]})


def test_an_action_that_gets_its_name_by_way_of_another_module(edit):
    parts = """
@action([], [])
def ask(state): return state
def graph_of(**actions): return GraphBuilder().with_actions(**actions).build()
"""
    app = """
from parts import ask, graph_of
ApplicationBuilder().with_graph(graph_of(«ask»=ask)).with_entrypoint("«¦ask»").build()
"""
    assert_renames(edit, {"parts.py": parts, "app.py": app})


def test_a_table_of_actions_is_followed_into_the_module_that_uses_it(edit):
    shows = "import labels\nfrom app import app\nfor each in app.events(): labels.ALL[each.action]"
    assert_renames(edit, {"app.py": GRAPH, "labels.py": 'ALL = {"«ask»": ""}', "shows.py": shows})


def test_imports_follow_an_actions_function(edit):
    uses = "import app\nfrom app import «ask» as first\nprint(app.«ask», first, 'ask')"
    assert_renames(edit, {"app.py": GRAPH, "uses.py": uses, "other.py": "def ask(): ask()"})


@pytest.mark.parametrize(("name", "marked"), [("models.py", "¦draft: str"), ("app.py", '"¦write"')])
def test_the_project_runs_as_before(desk, tmp_path, name, marked):
    def output():
        return subprocess.check_output([sys.executable, "-B", "app.py"], cwd=tmp_path, text=True)

    before = output()
    for path, text in desk.rename(name, marked, "größe").items():
        (tmp_path / path).write_text(text, encoding="utf-8")
    assert output() == before
    assert lint(tmp_path) == []
    assert '{"status": "draft", "step": "write"}, Mail(draft=False).draft' in desk.text("steps.py")


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_closed_file_with_other_line_ends_and_another_encoding(desk, tmp_path, encoding):
    text = f'# coding: {encoding}\r\nfrom app import app\r\nprint("é", app.state["rounds"])\r\n'
    (tmp_path / "show.py").write_bytes(text.encode(encoding))
    desk.texts["show.py"] = text  # as the editor will read it
    assert desk.rename("models.py", "¦rounds", "new")["show.py"] == text.replace("rounds", "new")


def test_a_file_that_the_linter_excludes_is_renamed_too(desk, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.typedburr]\nexclude = ["show.py"]')
    text = 'from app import app\nprint(app.state["rounds"])'
    (tmp_path / "show.py").write_text(text)
    assert desk.rename("models.py", "¦rounds", "new")["show.py"] == text.replace("rounds", "new")


def test_another_project_that_imports_the_package_has_to_know_where_it_is(edit, tmp_path):
    user = "from bot.chat import Chat\nChat(reply='')"
    files = {f"{name}/pyproject.toml": "" for name in ("core", "web")}
    files |= {"core/bot/__init__.py": "", "web/main.py": user}
    editor = edit({**files, "core/bot/chat.py": HEAD + re.sub("[«¦»]", "", MODEL)})
    with pytest.raises(JsonRpcException, match=r"web/main.py:1 \(this import is not found"):
        editor.rename("core/bot/chat.py", "¦reply: str", "new")
    (tmp_path / "web/pyproject.toml").write_text('[tool.typedburr]\nsrc = ["../core"]')
    renamed = editor.rename("core/bot/chat.py", "¦reply: str", "new")
    assert renamed["web/main.py"] == user.replace("reply", "new")


def test_generated_views_do_not_hide_a_use(desk, tmp_path):
    assert main(["stubs", str(tmp_path / "models.py")]) == 0
    text = 'from models_views import TicketView\ndef f(t: TicketView): t["rounds"], t.data.rounds'
    (tmp_path / "show.py").write_text(text)
    assert desk.rename("models.py", "¦rounds", "new")["show.py"] == text.replace("rounds", "new")
    assert "typedburr stubs" in desk.client.messages[-1].message


@pytest.mark.parametrize("case", ["graphs_children", "graphs_imports", "actions_helpers"])
def test_no_rename_brings_out_a_new_finding(edit, tmp_path, case):
    paths = sorted(shutil.copytree(CASES / case, tmp_path, dirs_exist_ok=True).rglob("*.py"))
    editor, renames = edit({}), 0

    def findings(texts):
        linter = Linter()
        for name, text in texts.items():
            linter.edit(tmp_path / name, text.encode())
        return {(d.path, d.line, d.rule) for p in paths for d in linter.check(p, DEFAULT_RULES)}

    before = findings({})
    quoted = {m[0]: (p, m) for p in paths for m in re.finditer(r'"\w+"', p.read_text("utf-8"))}
    for path, match in random.Random(0).sample(list(quoted.values()), min(12, len(quoted))):
        marked = match.string[: match.start() + 1] + CURSOR
        with suppress(JsonRpcException):
            if texts := editor.rename(path.relative_to(tmp_path).as_posix(), marked, "new"):
                renames += 1
                assert findings(texts) <= before, match[0]
    assert renames


def test_the_migration_is_shown(desk):
    desk.rename("app.py", '"¦deliver"', "post")
    assert 'Migration(actions={"deliver": "post"})' in desk.client.messages[-1].message
    desk.rename("models.py", "¦rounds", "tries")
    migration = re.search(r"Migration\(state=(.*)\)\)", desk.client.messages[-1].message)[1]
    assert eval(migration)({"rounds": 2, "draft": ""}) == {"tries": 2, "draft": ""}


UNRESOLVED = {
    "a computed declaration": UNTYPED.replace("(answer)", "(answer, other)").replace(
        "app =", "@action(input().split(), [])  # here\ndef other(state): return state\napp ="
    ),
    "a computed declaration in no graph": """
@action(input().split(), ["¦reply"])  # here
def alone(state): return state.update(reply=state[input()])
""",
    "a key that an input names": UNTYPED.replace("(state):", "(state, key):\n    state.update(**{key: 1})  # here"),
    "a computed key": MODEL + APP + "app.state[input()]  # here",
    "a key in pieces": UNTYPED + 'app.state["re" + "ply"]  # here',
    "an escape": UNTYPED + 'app.state["r\\x65ply"]  # here',
    "a template": UNTYPED + 'TEXT = "{reply}"  # here\nTEXT.format(**app.state)',
    "a State of unknown origin": UNTYPED + 'def show(run): print(run.state["reply"])  # here',
    "a graph that may have another one in it": UNTYPED + """
ApplicationBuilder().with_graph(find_graph()).with_state(reply="").build()  # here
""",
    "a computed transition": GRAPH.replace('"tell"))', "input()))  # here"),
    "an unknown halt": GRAPH + "app.run(halt_after=[input()])  # here",
    "what may be an action's name": GRAPH + 'print(load().action == "ask")  # here',
    "an untyped request's action": GRAPH + 'def post(request): return request.action == "ask"  # here',
    "a patched function": GRAPH + 'mock.patch("app.ask")  # here',
    "what is named after the model": MODEL + "def test_it(chat): assert chat.reply  # here",
    "what is named as States are": UNTYPED + 'print([each["reply"] for each in us_states])  # here',
    "a template with an attribute": MODEL + 'print("{0.reply}".format(Chat()))  # here',
    "a computed halt": GRAPH + 'app.run(halt_after=["a" + "sk"])  # here',
}  # fmt: skip


@pytest.mark.parametrize("kind", UNRESOLVED)
def test_an_unresolved_use_is_named_and_nothing_is_renamed(edit, kind):
    line = (HEAD + UNRESOLVED[kind]).partition("# here")[0].count("\n") + 1
    with pytest.raises(JsonRpcException, match=rf"was not renamed.* app\.py:{line} "):
        renamed(edit, {"app.py": UNRESOLVED[kind]})


def test_a_file_with_the_name_and_a_syntax_error_stops_it(edit):
    with pytest.raises(JsonRpcException, match=r"broken.py \(it has a syntax error\)"):
        renamed(edit, {"app.py": MODEL, "broken.py": "state['reply'"})


@pytest.mark.parametrize("name", ["turns", "two words", "class", "_hidden", "size__gt", ""])
def test_a_name_that_a_key_cannot_have_is_refused(edit, name):
    with pytest.raises(JsonRpcException, match="cannot be renamed to"):
        renamed(edit, {"app.py": MODEL}, name)


@pytest.mark.parametrize("name", ["tell", "app"])
def test_a_name_that_an_action_cannot_have_is_refused(edit, name):
    with pytest.raises(JsonRpcException, match="cannot be renamed to"):
        renamed(edit, {"app.py": GRAPH}, name)


def test_other_names_are_left_to_pythons_own_server(desk):
    assert desk.rename("steps.py", "def ¦last_draft", "new") is None
    assert desk.rename("steps.py", "def ¦send", "new") is None
