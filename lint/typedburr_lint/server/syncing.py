"""Keeps the session's buffers in step with the editor's documents and notebooks."""

import os
from collections.abc import Callable

from lsprotocol import types

from typedburr_lint import notebooks
from typedburr_lint.server.documents import Buffer, Document, path_of
from typedburr_lint.server.session import Session


class Sync:
    """Its methods take the notifications of the same names. ``changed`` is told after each."""

    def __init__(self, session: Session, changed: Callable[[], None]) -> None:
        self._session, self._changed = session, changed
        self._orders: dict[str, list[str]] = {}
        """The URIs of each notebook's cells, in order."""
        self._cells: dict[str, Document] = {}
        """Those in Python."""

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        self._put(item.uri, Buffer(self._path(item.uri, ".py"), [self._document(item)]))

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        if (buffer := self._session.buffers.get(uri)) is not None:
            [document] = buffer.documents
            for change in params.content_changes:
                document = document.changed(change, version)
            self._put(uri, Buffer(buffer.path, [document]))

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._put(params.text_document.uri, None)

    def notebook_did_open(self, params: types.DidOpenNotebookDocumentParams) -> None:
        notebook = params.notebook_document
        self._orders[notebook.uri] = [cell.document for cell in notebook.cells]
        self._open_cells(list(params.cell_text_documents))
        self._put_notebook(notebook.uri)

    def notebook_did_change(self, params: types.DidChangeNotebookDocumentParams) -> None:
        uri, cells = params.notebook_document.uri, params.change.cells
        if uri not in self._orders or cells is None:
            return
        if (structure := cells.structure) is not None:
            start, count = structure.array.start, structure.array.delete_count
            added = [cell.document for cell in structure.array.cells or ()]
            self._orders[uri][start : start + count] = added
            for closed in structure.did_close or ():
                self._cells.pop(closed.uri, None)
            self._open_cells(list(structure.did_open or ()))
        for edited in cells.text_content or ():
            cell, version = edited.document.uri, edited.document.version
            for change in edited.changes if cell in self._cells else ():
                self._cells[cell] = self._cells[cell].changed(change, version)
        self._put_notebook(uri)

    def notebook_did_close(self, params: types.DidCloseNotebookDocumentParams) -> None:
        for cell in self._orders.pop(params.notebook_document.uri, ()):
            self._cells.pop(cell, None)
        self._put(params.notebook_document.uri, None)

    def _open_cells(self, items: list[types.TextDocumentItem]) -> None:
        python = (each for each in items if each.language_id == types.LanguageKind.Python)
        self._cells.update((each.uri, self._document(each)) for each in python)

    def _put_notebook(self, uri: str) -> None:
        cells = [self._cells[each] for each in self._orders[uri] if each in self._cells]
        path = self._path(uri, notebooks.SUFFIX)
        self._put(
            uri, Buffer(path if notebooks.is_notebook(path) else path + notebooks.SUFFIX, cells)
        )

    def _document(self, item: types.TextDocumentItem) -> Document:
        return Document(item.uri, item.text, self._session.units, item.version)

    def _path(self, uri: str, suffix: str) -> str:
        return path_of(uri, next(iter(self._session.folders), None) or os.getcwd(), suffix)

    def _put(self, uri: str, buffer: Buffer | None) -> None:
        if buffer is None:
            self._session.close(uri)
        else:
            self._session.put(uri, buffer)
        self._changed()
