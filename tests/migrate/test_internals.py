"""Code that leans on Burr's internals is listed, since it would fail or do nothing."""

import sys
from contextlib import closing

import burr.core.persistence
import pytest

import typedburr.persistence
from support.markers import write
from typedburr.cli import main
from typedburr.tracking import LocalTrackingClient
from typedburr_lint.migrate import migrate
from typedburr_lint.migrate.internals import INTERNALS

HEAD = "from burr.core import Application, ApplicationBuilder, State\n"


def listed(code):
    return [each.message for each in migrate(f"{HEAD}{code}\n".encode()).leftovers]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("app._state = new", "update_state()"),
        ("self.chat_app._tracker.cleanup()", "with_tracker()"),
        ("st.session_state['app']._partition_key", "with_identifiers()"),
        ("bot = ApplicationBuilder().with_actions(a).build()\nbot._adapter_set", "with_hooks()"),
        ("bot = await builder.abuild()\nbot._uid = 1", "with_identifiers()"),
        ("bot = build_application()\nbot._step()", "step()"),
        ("def f(bot: 'Optional[Application[Chat]]'): bot._state = 1", "update_state()"),
        ("bot.run(halt_after=['a'])\nsetattr(bot, '_state', 1)", "update_state()"),
        ("b = ApplicationBuilder().with_state(a=1)\nb.lifecycle_adapters.append(h)", "methods"),
        ("builder._tracker = mine", "with_tracker()"),
        ("state._state['a'] = 1", "get_all()"),
        ("class Mine(Application):\n    def go(self): return self._state", ".state"),
        ("class Mine(Application):\n    def get_next_action(self): ...", "cannot steer"),
        ("app.get_next_action = lambda: chosen", "cannot steer"),
        ("mock.patch.object(Application, 'get_next_action')", "cannot steer"),
        ("app.graph.get_next_node = mine", "cannot steer"),
        ("class Ask(Action):\n    def validate_inputs(self, inputs): ...", "annotate the inputs"),
        ("store = SQLitePersister('a.db')\nstore.connection.execute(query)", "history()"),
        ("class Mine(PostgresPersister):\n    def create_table(self): ...", "initialize()"),
        ("class Mine(LocalTrackingClient):\n    def _append_write_line(self, m): ...", "a hook"),
        ("class Mine(SubGraphTask):\n    def _create_app_builder(self): ...", "as arguments"),
    ],
)
def test_a_use_of_an_internal_is_listed_with_what_to_do(code, advice):
    [message] = listed(code)
    assert advice in message


@pytest.mark.parametrize(
    "code",
    [
        "app.get_next_action()",
        "app.state, app.uid, app._mine",
        "user._state.adding",
        "class Mine:\n    def get_next_action(self): return self._state, self._tracker",
        "class Mine(Application):\n    def get_next(self): return self._mine",
        "builder = StateGraph()\nbuilder.start",
        "app = ApplicationBuilder().build()\napp.sequence_id, app.graph.entrypoint",
        "result = app.run(halt_after=[])\nresult._state",
        "def f(apps: list[Application]): apps._state",
        "planner.get_next_action = mine",
        "class Mine(BaseStatePersister):\n    def create_table(self): self.connection.commit()",
        "class Ask(Action):\n    def run(self, state): return self.connection, self._state",
    ],
)
def test_other_objects_and_public_names_are_not(code):
    assert listed(code) == []


def test_a_file_that_only_imports_the_application_is_listed_too(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    use = "app._state = 1\n"
    bot = f"{HEAD}app = ApplicationBuilder().build()\n"
    write(tmp_path, {"bot.py": bot, "server.py": f"from bot import app\n{use}", "web.py": use})
    for _ in ("before bot.py is ported", "after"):
        assert main(["migrate", "."]) == 1
        assert [line[:14] for line in capsys.readouterr().out.splitlines()] == ["server.py:2:1:"]


def test_a_lazy_import_is_not_passed_over_in_silence():
    code = b"lazy import json\nlazy from burr.core import State\n"
    if sys.version_info < (3, 15):
        with pytest.raises(SyntaxError, match="too new"):
            migrate(code)
    else:
        assert [each.line for each in migrate(code).leftovers] == [2]


def objects_of(api, store):
    builder = api.ApplicationBuilder().with_actions(a=api.Result()).with_transitions(("a", "a"))
    app = builder.initialize_from(store, False, {}, "a").build()
    return {"application": app, "builder": builder, "graph": app.graph, "state": app.state}


def test_the_table_has_burrs_names_and_each_public_one_that_we_lack():
    theirs = objects_of(burr.core, burr.core.persistence.InMemoryPersister())
    ours = objects_of(typedburr, typedburr.persistence.InMemoryPersister())
    for kind in ours:
        names = INTERNALS[kind]
        assert {name for name in names if not hasattr(theirs[kind], name)} == set()
        lacking = {name for name in dir(theirs[kind]) if not hasattr(ours[kind], name)}
        assert {n for n in lacking if n[0] != "_"} >= {n for n in names if n[0] != "_"}


def test_the_table_has_no_method_that_an_action_a_persister_or_a_tracker_has(tmp_path):
    with (
        typedburr.persistence.SQLitePersister(":memory:") as persister,
        closing(LocalTrackingClient("project", tmp_path)) as tracker,
    ):
        ours = {"action": typedburr.Result(), "persister": persister, "tracker": tracker}
        assert [
            name for kind in ours for name in INTERNALS[kind] if hasattr(ours[kind], name)
        ] == []
