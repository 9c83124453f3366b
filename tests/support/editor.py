"""An editor for the tests: pytest-lsp's client, talking to a language server's process.

A ``¦`` in a text marks the cursor. The client's own loop runs only while a method waits.
"""

import asyncio
import re
import sys
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import client_capabilities, make_test_lsp_client

CURSOR = "¦"
TYPEDBURR = (sys.executable, "-m", "typedburr", "server")
PYRIGHT = (sys.executable, "-m", "pyright.langserver", "--stdio")
PYRIGHT_SETTINGS = {"python": {"pythonPath": sys.executable}}
PATIENCE = 50
_LINE_END = re.compile(r"\r\n|\r|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    """Files are named by their paths from ``folder``."""

    def __init__(self, folder, command=TYPEDBURR, *, encoding="utf-16", settings=None, env=None):
        self.folder, self.texts, self.published = folder, {}, {}
        self.versions, self._runner = {}, asyncio.Runner()
        self._codec, self._unit = _CODECS[encoding]
        capabilities = client_capabilities("neovim")
        capabilities.general.position_encodings = [encoding]
        params = types.InitializeParams(capabilities, workspace_folders=[_workspace(folder)])

        async def start():
            self.client, self._news = make_test_lsp_client(), asyncio.Event()
            features = self.client.protocol.fm.features
            features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self._take
            features[types.CLIENT_REGISTER_CAPABILITY] = lambda params: None
            for section, values in (settings or {}).items():
                self.client.set_configuration(values, section=section)
            await self.client.start_io(*command, cwd=folder, env=env)
            self.capabilities = (await self.client.initialize_session(params)).capabilities

        self.run(start())
        self.process_id = self.client._server.pid

    def __enter__(self):
        return self

    def __exit__(self, *error):
        try:
            self.run(self.client.shutdown_session())
            self.run(self.client.stop())
        finally:
            self._runner.close()

    def run(self, work):
        return self._runner.run(asyncio.wait_for(work, PATIENCE))

    def tell(self, method, params):
        async def send():
            self.client.protocol.notify(method, params)

        self.run(send())

    def ask(self, method, params):
        async def send():
            return await self.client.protocol.send_request_async(method, params)

        return self.run(send())

    def _take(self, params):
        self.published[params.uri] = params
        self._news.set()

    def until(self, holds):
        """Wait for diagnostics of which ``holds()`` is true."""

        async def wait():
            while not holds():
                self._news.clear()
                await self._news.wait()

        self.run(wait())

    # Folders and documents

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def name(self, uri):
        is_file = uri.startswith("file:")
        return Path(to_fs_path(uri)).relative_to(self.folder).as_posix() if is_file else uri

    def change_folders(self, added=(), removed=()):
        event = types.WorkspaceFoldersChangeEvent(
            [_workspace(each) for each in added], [_workspace(each) for each in removed]
        )
        params = types.DidChangeWorkspaceFoldersParams(event)
        self.tell(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, params)

    def move_to(self, folder):
        """Close everything, and make ``folder`` the only one."""
        for name in list(self.texts):
            self.close(name)
        self.change_folders([folder], [self.folder])
        self.folder = folder
        self.client.messages.clear()

    def text(self, name):
        if name in self.texts:
            return self.texts[name]
        return (self.folder / name).read_bytes().decode()

    def open(self, name, text=None):
        """With the file's own text, unless another is given."""
        self.texts[name] = text = self.text(name) if text is None else text
        item = types.TextDocumentItem(self.uri(name), "python", self._next_version(name), text)
        self.tell(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))

    def close(self, name):
        del self.texts[name]
        params = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(self.uri(name)))
        self.tell(types.TEXT_DOCUMENT_DID_CLOSE, params)

    def replace(self, name, old, new):
        """Type ``new`` over the first ``old``."""
        text = self.texts[name]
        start = text.index(old)
        span = types.Range(self._position(text, start), self._position(text, start + len(old)))
        self.texts[name] = text.replace(old, new, 1)
        document = types.VersionedTextDocumentIdentifier(self._next_version(name), self.uri(name))
        change = types.TextDocumentContentChangePartial(span, new)
        params = types.DidChangeTextDocumentParams(document, [change])
        self.tell(types.TEXT_DOCUMENT_DID_CHANGE, params)

    def changed_on_disk(self, name):
        exists = (self.folder / name).exists()
        kind = types.FileChangeType.Changed if exists else types.FileChangeType.Deleted
        params = types.DidChangeWatchedFilesParams([types.FileEvent(self.uri(name), kind)])
        self.tell(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, params)

    def _next_version(self, name):
        self.versions[name] = self.versions.get(name, 0) + 1
        return self.versions[name]

    # Positions

    def _position(self, text, offset):
        lines = _LINE_END.split(text[:offset])
        return types.Position(len(lines) - 1, len(lines[-1].encode(self._codec)) // self._unit)

    def _offset(self, text, position):
        start = [0, *(each.end() for each in _LINE_END.finditer(text))][position.line]
        before = text[start:].encode(self._codec)[: position.character * self._unit]
        return start + len(before.decode(self._codec))

    def at(self, name, marked):
        """The document and the position, for a piece of its text with the cursor in it."""
        if name not in self.texts:
            self.open(name)
        offset = self.texts[name].index(marked.replace(CURSOR, "")) + marked.index(CURSOR)
        position = self._position(self.texts[name], offset)
        return {"text_document": types.TextDocumentIdentifier(self.uri(name)), "position": position}

    def covered(self, name, span):
        text = self.text(name)
        return text[self._offset(text, span.start) : self._offset(text, span.end)]

    def edited(self, name, edits):
        text = self.text(name)
        spans = [[self._offset(text, at) for at in (e.range.start, e.range.end)] for e in edits]
        for (start, end), edit in sorted(zip(spans, edits, strict=True), key=lambda e: e[0])[::-1]:
            text = text[:start] + edit.new_text + text[end:]
        return text

    def after(self, edit):
        """The new text of each file that a workspace edit changes."""
        changes = {self.name(uri): edits for uri, edits in edit.changes.items()}
        return {name: self.edited(name, edits) for name, edits in changes.items()}

    # Requests

    def diagnostics(self, name):
        """Those for the present text."""
        if name not in self.texts:
            self.open(name)
        uri, version = self.uri(name), self.versions[name]
        self.until(lambda: uri in self.published and self.published[uri].version == version)
        return list(self.published[uri].diagnostics)

    def findings(self, name):
        """The rule of each diagnostic, with the text that it underlines."""
        return [(each.code, self.covered(name, each.range)) for each in self.diagnostics(name)]

    def completions(self, name, marked):
        answer = self.ask(
            types.TEXT_DOCUMENT_COMPLETION, types.CompletionParams(**self.at(name, marked))
        )
        return sorted(answer.items, key=lambda each: each.sort_text or "")

    def code_actions(self, name, marked, only=None):
        """By their titles."""
        document, position = self.at(name, marked).values()
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(document, types.Range(position, position), context)
        return {each.title: each for each in self.ask(types.TEXT_DOCUMENT_CODE_ACTION, params)}

    def hover(self, name, marked):
        answer = self.ask(types.TEXT_DOCUMENT_HOVER, types.HoverParams(**self.at(name, marked)))
        return answer and answer.contents.value

    def definitions(self, name, marked):
        params = types.DefinitionParams(**self.at(name, marked))
        return self._lines(self.ask(types.TEXT_DOCUMENT_DEFINITION, params))

    def references(self, name, marked, *, with_definitions=True):
        context = types.ReferenceContext(with_definitions)
        params = types.ReferenceParams(context, **self.at(name, marked))
        return self._lines(self.ask(types.TEXT_DOCUMENT_REFERENCES, params))

    def _lines(self, locations):
        """For each, the file and the line, with the range between « and »."""
        found = []
        for each in locations or ():
            name = self.name(each.uri)
            mark = types.TextEdit(each.range, f"«{self.covered(name, each.range)}»")
            line = _LINE_END.split(self.edited(name, [mark]))[each.range.start.line]
            found.append(f"{name}: {line.strip()}")
        return found

    def rename(self, name, marked, new_name):
        params = types.RenameParams(new_name=new_name, **self.at(name, marked))
        edit = self.ask(types.TEXT_DOCUMENT_RENAME, params)
        return edit and self.after(edit)


def _workspace(folder):
    return types.WorkspaceFolder(folder.as_uri(), folder.name)
