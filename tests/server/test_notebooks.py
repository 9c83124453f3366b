import json

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

IMPORTS = "%load_ext autoreload\nfrom models import Ticket\nfrom typedburr import State, action"
ACTION = """\
@action(reads=[], writes=["draft"])
def echo(state: State[Ticket]):
    return state.update(draft="😀" + state["question"])
"""
MISTAKE = [("undeclared-read", 'state["question"]')]


class Notebook:
    """The editor knows each cell by its URI."""

    def __init__(self, editor, cells):
        self.editor, self.uri, self.cells = editor, editor.uri("study.ipynb"), []
        listed, documents = zip(*(self._new(*each) for each in cells), strict=True)
        notebook = types.NotebookDocument(self.uri, "jupyter-notebook", 1, listed)
        params = types.DidOpenNotebookDocumentParams(notebook, documents)
        editor.tell(types.NOTEBOOK_DOCUMENT_DID_OPEN, params)

    def _new(self, language, text):
        uri = f"vscode-notebook-cell:{self.editor.folder}/study.ipynb#{len(self.cells)}"
        self.cells.append(uri)
        self.editor.texts[uri], self.editor.versions[uri] = text, 1
        kind = types.NotebookCellKind["Code" if language == "python" else "Markup"]
        return types.NotebookCell(kind, uri), types.TextDocumentItem(uri, language, 1, text)

    def _change(self, **changes):
        event = types.NotebookDocumentChangeEvent(
            cells=types.NotebookDocumentCellChanges(**changes)
        )
        notebook = types.VersionedNotebookDocumentIdentifier(2, self.uri)
        params = types.DidChangeNotebookDocumentParams(notebook, event)
        self.editor.tell(types.NOTEBOOK_DOCUMENT_DID_CHANGE, params)

    def type(self, cell, text):
        self.editor.texts[cell] = text
        self.editor.versions[cell] += 1
        document = types.VersionedTextDocumentIdentifier(self.editor.versions[cell], cell)
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self._change(text_content=[types.NotebookDocumentCellContentChanges(document, changes)])

    def replace_cell(self, index, text):
        closed = types.TextDocumentIdentifier(self.cells[index])
        cell, document = self._new("python", text)
        array = types.NotebookCellArrayChange(index, 1, [cell])
        self._change(
            structure=types.NotebookDocumentCellChangeStructure(array, [document], [closed])
        )

    def close(self):
        for cell in self.cells:
            del self.editor.texts[cell]
        notebook = types.NotebookDocumentIdentifier(self.uri)
        documents = [types.TextDocumentIdentifier(each) for each in self.cells]
        params = types.DidCloseNotebookDocumentParams(notebook, documents)
        self.editor.tell(types.NOTEBOOK_DOCUMENT_DID_CLOSE, params)


@pytest.fixture
def notebook(desk):
    cells = [
        ("python", IMPORTS),
        ("markdown", "# Notes"),
        ("python", "%%bash\nls"),
        ("python", ACTION),
    ]
    opened = Notebook(desk, cells)
    yield opened
    opened.close()


def test_findings_are_in_their_cells_and_follow_edits(desk, notebook):
    first, *_, last = notebook.cells
    assert (desk.findings(first), desk.findings(last)) == ([], MISTAKE)
    notebook.type(last, ACTION.replace("reads=[]", 'reads=["question"]'))
    assert desk.findings(last) == []
    notebook.replace_cell(3, f"\n\n{ACTION}")
    assert desk.findings(notebook.cells[-1]) == MISTAKE


def test_a_fix_edits_the_cell(desk, notebook):
    last = notebook.cells[-1]
    fix, _, fix_all = desk.code_actions(last, '["¦question"]').values()
    fixed = {last: ACTION.replace("reads=[]", 'reads=["question"]')}
    assert desk.after(fix.edit) == desk.after(fix_all.edit) == fixed


def test_completion_and_definition_in_a_cell(desk, notebook):
    last = notebook.cells[-1]
    assert desk.definitions(last, '["¦question"]') == ['models.py: «question»: str = ""']
    notebook.type(last, ACTION.replace('question"])\n', ""))
    labels = {each.label for each in desk.completions(last, '+ state["¦')}
    assert labels == {"question", "draft", "rounds"}
    assert desk.completions(notebook.cells[2], "l¦s") == []


def test_a_rename_reaches_the_cells(desk, notebook):
    renamed = desk.rename("models.py", "¦question", "query")
    assert renamed[notebook.cells[-1]] == ACTION.replace("question", "query")


def test_a_rename_names_a_notebook_that_has_to_be_opened(desk, tmp_path):
    cells = [{"cell_type": "code", "source": each} for each in (IMPORTS, ACTION)]
    (tmp_path / "closed.ipynb").write_text(json.dumps({"cells": cells}))
    with pytest.raises(JsonRpcException, match=r"closed.ipynb \(open this notebook first\)"):
        desk.rename("models.py", "¦question", "query")
