"""Routes the editor's messages. The work is done in the modules that they lead to."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from typedburr import __version__
from typedburr_lint.server import fixing, renaming
from typedburr_lint.server.checking import Checker
from typedburr_lint.server.completion import Completer
from typedburr_lint.server.documents import Units
from typedburr_lint.server.index import Index
from typedburr_lint.server.navigation import Target, located, target_at
from typedburr_lint.server.session import Session
from typedburr_lint.server.syncing import Sync

_WATCHED = ("**/*.py", "**/*.ipynb", "**/pyproject.toml", "**/.gitignore")
_PYTHON_CELLS = types.NotebookDocumentFilterWithCells([types.NotebookCellLanguage("python")])

AtCursor = (
    types.HoverParams
    | types.DefinitionParams
    | types.ReferenceParams
    | types.PrepareRenameParams
    | types.RenameParams
)


class Server:
    def __init__(self) -> None:
        notebook_sync = types.NotebookDocumentSyncOptions([_PYTHON_CELLS])
        self._lsp = LanguageServer("typedburr", __version__, notebook_document_sync=notebook_sync)
        self._session = Session(lambda text: self._tell(text, types.MessageType.Warning))
        self._index = Index(self._session)
        publish = self._lsp.text_document_publish_diagnostics
        self._checker = Checker(self._session, self._index, publish)
        self._completer = Completer(self._session, self._index)
        self._route_documents(Sync(self._session, self._checker.start))
        self._route_requests()

    def serve(self) -> None:
        """On standard input and output, until the editor says so or goes away."""
        self._session.collector.start()
        self._lsp.start_io()

    def _route_documents(self, sync: Sync) -> None:
        """In place of pygls's own handlers, which would keep a second copy of each text."""
        handlers: dict[str, Callable[[Any], None]] = {
            types.TEXT_DOCUMENT_DID_OPEN: sync.did_open,
            types.TEXT_DOCUMENT_DID_CHANGE: sync.did_change,
            types.TEXT_DOCUMENT_DID_CLOSE: sync.did_close,
            types.NOTEBOOK_DOCUMENT_DID_OPEN: sync.notebook_did_open,
            types.NOTEBOOK_DOCUMENT_DID_CHANGE: sync.notebook_did_change,
            types.NOTEBOOK_DOCUMENT_DID_CLOSE: sync.notebook_did_close,
        }
        for method, handler in handlers.items():
            self._lsp.protocol.fm.add_builtin_feature(method, handler)

    def _route_requests(self) -> None:
        kinds = [fixing.QUICK_FIX, fixing.FIX_ALL]
        routes: dict[str, tuple[Callable[..., Any], object]] = {
            types.INITIALIZE: (self._initialize, None),
            types.INITIALIZED: (self._initialized, None),
            types.TEXT_DOCUMENT_DID_SAVE: (self._refresh, None),
            types.WORKSPACE_DID_CHANGE_CONFIGURATION: (self._refresh, None),
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES: (self._files_changed, None),
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: (self._folders_changed, None),
            types.TEXT_DOCUMENT_CODE_ACTION: (self._code_actions, types.CodeActionOptions(kinds)),
            types.TEXT_DOCUMENT_COMPLETION: (self._complete, types.CompletionOptions([*"\"'("])),
            types.TEXT_DOCUMENT_HOVER: (self._hover, None),
            types.TEXT_DOCUMENT_DEFINITION: (self._definition, None),
            types.TEXT_DOCUMENT_REFERENCES: (self._references, None),
            types.TEXT_DOCUMENT_PREPARE_RENAME: (self._prepare_rename, None),
            types.TEXT_DOCUMENT_RENAME: (self._rename, None),
        }
        for method, (handler, options) in routes.items():
            # pygls sets attributes on a handler, which a bound method does not allow.
            self._lsp.feature(method, options)(partial(handler))

    def _tell(self, message: str, kind: types.MessageType) -> None:
        self._lsp.window_show_message(types.ShowMessageParams(kind, message))

    # The workspace

    def _initialize(self, params: types.InitializeParams) -> None:
        workspace, session = self._lsp.workspace, self._session
        encoding = workspace.position_encoding or types.PositionEncodingKind.Utf16
        session.units = Units(types.PositionEncodingKind(encoding).value)
        uris = [each.uri for each in params.workspace_folders or ()] or [workspace.root_uri or ""]
        session.folders = _paths(uris)
        session.refresh()

    def _initialized(self, params: types.InitializedParams) -> None:
        workspace = self._lsp.client_capabilities.workspace
        watching = workspace and workspace.did_change_watched_files
        if watching and watching.dynamic_registration:
            watchers = [types.FileSystemWatcher(each) for each in _WATCHED]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            wish = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self._lsp.client_register_capability(types.RegistrationParams([wish]))
        self._checker.start()

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        session, event = self._session, params.event
        removed = _paths([each.uri for each in event.removed])
        kept = [each for each in session.folders if each not in removed]
        session.folders = kept + _paths([each.uri for each in event.added])
        self._refresh(params)

    def _files_changed(self, params: types.DidChangeWatchedFilesParams) -> None:
        self._session.edited.update(_paths([each.uri for each in params.changes]))
        self._refresh(params)

    def _refresh(self, params: object) -> None:
        self._session.refresh()
        self._checker.start()

    # Requests

    async def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        def request() -> fixing.Request | None:
            found = self._session.find(params.text_document.uri)
            return found and fixing.Request(self._session, *found, params)

        if not ((first := request()) and first.may_have_any()):
            return []
        await self._index.update()
        return list(current.actions(self._index)) if (current := request()) else []

    def _complete(self, params: types.CompletionParams) -> types.CompletionList:
        found = self._session.find(params.text_document.uri)
        items = self._completer.items(*found, found[1].position(params.position)) if found else []
        return types.CompletionList(False, items)

    async def _target(self, params: AtCursor, *, afresh: bool = False) -> Target | None:
        """With ``afresh``, a file that has changed on disk counts even if nobody has said so."""
        session = self._session
        if afresh:
            session.refresh()
        await self._index.update(thorough=afresh)
        if (found := session.find_or_read(params.text_document.uri)) is None:
            return None
        buffer, document = found
        position = buffer.in_code(document, document.position(params.position))
        return position and target_at(session, self._index, buffer, position)

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        if (target := await self._target(params)) is None:
            return None
        [here] = located(self._session, [target.place])
        return types.Hover(
            types.MarkupContent(types.MarkupKind.Markdown, target.hover()), here.range
        )

    async def _definition(self, params: types.DefinitionParams) -> list[types.Location] | None:
        target = await self._target(params)
        return located(self._session, target.definitions()) if target else None

    async def _references(self, params: types.ReferenceParams) -> list[types.Location] | None:
        target, wanted = await self._target(params, afresh=True), params.context.include_declaration
        return located(self._session, target.references(wanted)) if target else None

    async def _prepare_rename(
        self, params: types.PrepareRenameParams
    ) -> types.PrepareRenamePlaceholder | None:
        target = await self._target(params)
        if target is None or not renaming.is_renamable(target):
            return None
        [here] = located(self._session, [target.place])
        return types.PrepareRenamePlaceholder(here.range, target.mention.word.text)

    async def _rename(self, params: types.RenameParams) -> types.WorkspaceEdit | None:
        target = await self._target(params, afresh=True)
        if target is None or not renaming.is_renamable(target):
            return None
        try:
            edit = renaming.edit_for(target, params.new_name)
        except renaming.Refusal as refusal:
            raise JsonRpcException(str(refusal), types.LSPErrorCodes.RequestFailed.value) from None
        if edit.changes:
            self._tell(renaming.afterword(target, params.new_name), types.MessageType.Info)
        return edit


def _paths(uris: list[str]) -> list[str]:
    return [os.path.abspath(path) for each in uris if (path := to_fs_path(each))]
