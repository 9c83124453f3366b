import shutil

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from support.editor import Editor
from support.markers import CASES, lint, write

STEP = """\
from typedburr import action

@action(reads=[], writes=[])
def step(state):
    print("é😀\x0c\u2028", state["größe"])
    return state
"""
MISTAKE = [("undeclared-read", 'state["größe"]')]


def wait_for(editor, name, rules):
    """For findings that change while the file's own text does not."""
    uri = editor.uri(name)
    editor.until(lambda: [each.code for each in editor.published[uri].diagnostics] == rules)


@pytest.mark.parametrize("case", ["acceptance", "graphs_imports", "actions_helpers"])
def test_the_findings_are_the_linters(edit, tmp_path, case):
    shutil.copytree(CASES / case, tmp_path, dirs_exist_ok=True)
    editor = edit({})
    shown = {
        (path, each.range.start.line + 1, each.code, each.message)
        for path in tmp_path.rglob("*.py")
        for each in editor.diagnostics(path.relative_to(tmp_path).as_posix())
    }
    assert shown
    assert shown == {(each.path, each.line, each.rule, each.message) for each in lint(tmp_path)}


def test_findings_follow_unsaved_text_and_go_when_the_file_is_closed(desk):
    assert desk.findings("steps.py") == []
    desk.replace("steps.py", 'state["question"]', 'state["rounds"]')
    assert desk.findings("steps.py") == [("undeclared-read", 'state["rounds"]')]
    desk.close("steps.py")
    wait_for(desk, "steps.py", [])


def test_an_edit_is_seen_by_the_open_files_that_depend_on_it(desk):
    assert desk.findings("app.py") == []
    desk.open("steps.py")
    desk.replace("steps.py", "text: str,", "text: str = '', /,")
    desk.replace("steps.py", "text: str = '', /,", "body: str = '',")
    wait_for(desk, "app.py", ["unknown-input"])
    desk.close("steps.py")
    wait_for(desk, "app.py", [])


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_positions_hold_after_any_characters_and_line_ends(edit, start, line_end):
    editor = edit({})
    editor.open("step.py", start + STEP.replace("\n", line_end))
    assert editor.findings("step.py") == MISTAKE
    editor.replace("step.py", 'größe"])', 'ö😀"])')
    assert editor.findings("step.py") == [("undeclared-read", 'state["ö😀"]')]


def test_columns_are_counted_in_the_units_that_the_editor_prefers(tmp_path):
    with Editor(write(tmp_path, {"step.py": STEP}), encoding="utf-8") as editor:
        assert editor.capabilities.position_encoding == "utf-8"
        assert editor.findings("step.py") == MISTAKE


def test_an_edit_elsewhere_can_make_an_open_file_one_with_actions(edit):
    steps = "from api import action\n@action([], [])\ndef ask(state): return {}, state.update(a=1)"
    editor = edit({"api.py": "action = None", "steps.py": steps})
    assert editor.findings("steps.py") == editor.findings("api.py") == []
    editor.replace("api.py", "action = None", "from typedburr import action")
    editor.until(lambda: editor.published[editor.uri("steps.py")].diagnostics)
    assert [rule for rule, _ in editor.findings("steps.py")] == ["undeclared-write"]


def test_a_coding_line_does_not_garble_the_editors_text(edit):
    editor = edit({})
    editor.open("step.py", f"# coding: latin-1\n{STEP}")
    assert editor.findings("step.py") == MISTAKE


def test_a_document_that_is_no_file_yet_is_checked(edit):
    editor = edit({})
    editor.open("untitled:Untitled-1", STEP)
    assert editor.findings("untitled:Untitled-1") == MISTAKE


def test_the_project_is_never_imported(edit, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    editor = edit({"trap.py": trap, "step.py": f"import trap\n{STEP}{trap}"})
    assert editor.findings("step.py") == MISTAKE
    assert editor.references("step.py", '"¦größe"')
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("broken", ["def step(state:", "def \0step(state):", "(" * 500])
def test_a_syntax_error_is_shown_and_passes(edit, broken):
    editor = edit({"step.py": STEP})
    editor.open("step.py")
    editor.replace("step.py", "def step(state):", broken)
    assert [each.code for each in editor.diagnostics("step.py")] == ["syntax-error"]
    assert editor.hover("step.py", '"¦größe"') is None
    editor.replace("step.py", broken, "def step(state):")
    assert editor.findings("step.py") == MISTAKE


def test_a_file_that_is_deleted_and_comes_back(desk, tmp_path):
    desk.open("steps.py")
    desk.replace("steps.py", '["question", ', '["question", "nothing", ')
    assert desk.findings("steps.py") == [("unknown-key", '"nothing"')]
    (tmp_path / "models.py").rename(tmp_path / "away.txt")
    desk.changed_on_disk("models.py")
    wait_for(desk, "steps.py", [])
    (tmp_path / "away.txt").rename(tmp_path / "models.py")
    desk.changed_on_disk("models.py")
    wait_for(desk, "steps.py", ["unknown-key"])


def test_changed_settings_apply_at_once_and_wrong_ones_are_named(edit, tmp_path):
    editor = edit({"step.py": STEP})
    assert editor.findings("step.py") == MISTAKE
    for settings, rules in [
        ('ignore = ["undeclared-read"]', []),
        ('ignore = ["undeclared-raed"]', ["undeclared-read"]),
        ('exclude = ["step.py"]', []),
        ("[", ["undeclared-read"]),
    ]:
        write(tmp_path, {"pyproject.toml": f"[tool.typedburr]\n{settings}\n"})
        editor.changed_on_disk("pyproject.toml")
        wait_for(editor, "step.py", rules)
    assert "undeclared-raed" in editor.client.messages[0].message


def test_each_workspace_folder_has_its_own_settings_and_modules(edit, tmp_path):
    step = STEP.replace("reads=[]", "reads=KEYS").replace("\n\n", "\nfrom keys import KEYS\n", 1)
    editor = edit(
        {
            **{f"{folder}/step.py": step for folder in "abc"},
            **{f"{folder}/keys.py": 'KEYS = ["size"]' for folder in "ac"},
            "b/keys.py": 'KEYS = ["größe"]',
            "c/pyproject.toml": '[tool.typedburr]\nignore = ["undeclared-read"]',
        }
    )
    folders = [tmp_path / each for each in ("a", "b", "c", "missing")]
    editor.change_folders(folders, [tmp_path])
    assert [editor.findings(f"{folder}/step.py") for folder in "abc"] == [MISTAKE, [], []]
    editor.change_folders([tmp_path], folders)


def test_a_workspace_folder_that_is_deleted_and_made_anew(edit, tmp_path):
    editor = edit({"step.py": STEP})
    assert editor.findings("step.py") == MISTAKE
    shutil.rmtree(tmp_path)
    write(tmp_path, {"other.py": STEP})
    assert editor.findings("other.py") == MISTAKE


def test_a_cancelled_request_is_answered_and_the_next_one_served(desk):
    params = types.ReferenceParams(types.ReferenceContext(True), **desk.at("app.py", '["¦draft"]'))

    async def cancelled():
        protocol = desk.client.protocol
        answer = protocol.send_request_async(types.TEXT_DOCUMENT_REFERENCES, params, msg_id="one")
        for each in ("one", "unknown"):
            protocol.notify(types.CANCEL_REQUEST, types.CancelParams(each))
        try:
            return await answer
        except JsonRpcException as error:
            return error.code == types.LSPErrorCodes.RequestCancelled

    assert desk.run(cancelled())
    assert desk.references("app.py", '["¦draft"]')


def test_messages_about_what_is_not_open_or_not_there_do_no_harm(desk):
    stranger = types.TextDocumentIdentifier(desk.uri("stranger.py"))
    desk.tell(types.TEXT_DOCUMENT_DID_CLOSE, types.DidCloseTextDocumentParams(stranger))
    for document in (stranger, desk.at("app.py", "¦app")["text_document"]):
        far = types.Position(9999, 9999)
        assert desk.ask(types.TEXT_DOCUMENT_HOVER, types.HoverParams(document, far)) is None
        params = types.CompletionParams(document, far)
        assert not desk.ask(types.TEXT_DOCUMENT_COMPLETION, params).items
