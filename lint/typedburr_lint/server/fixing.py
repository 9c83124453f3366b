"""Code actions: the linter's fixes, one by one or all at once, and its ignore comment."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import filterfalse
from pathlib import Path

from lsprotocol import types

from typedburr_lint import notebooks
from typedburr_lint.batch import Batch, Selection
from typedburr_lint.diagnostics import OWN_RULES, Diagnostic
from typedburr_lint.ignoring import with_ignores
from typedburr_lint.server.checking import document_of, for_editor
from typedburr_lint.server.documents import Buffer, Document
from typedburr_lint.server.index import Index
from typedburr_lint.server.session import Session

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.typedburr"

logger = logging.getLogger(__name__)


class Request:
    def __init__(
        self, session: Session, buffer: Buffer, document: Document, params: types.CodeActionParams
    ) -> None:
        self._session, self._buffer, self._document = session, buffer, document
        self._range, only = params.range, params.context.only
        self._kinds = {
            kind
            for kind in (QUICK_FIX, FIX_ALL)
            if only is None or any(f"{kind}.".startswith(f"{_text(each)}.") for each in only)
        }
        is_automatic = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        self._is_for_file = FIX_ALL in self._kinds and (only is not None or not is_automatic)

    def may_have_any(self) -> bool:
        """Editors ask at every move of the cursor, and mostly there is nothing."""
        session, path = self._session, self._buffer.path
        if not self._kinds or session.is_excluded(path):
            return False
        found = session.diagnostics(path)
        return any(self._is_for_file or self._is_in_range(each) for each in found)

    def actions(self, index: Index) -> Iterator[types.CodeAction]:
        """A fix can rest on a graph in another file, which ``index`` knows."""
        batch = self._batch(index)
        own = [each for each in batch.diagnostics() if each.path == Path(self._buffer.path)]
        for diagnostic in filter(self._is_in_range, own if QUICK_FIX in self._kinds else ()):
            yield from self._quick_fixes(diagnostic)
        is_unsafe = self._session.job(self._buffer.path).options.unsafe_fixes
        if FIX_ALL in self._kinds and any(d.fix and (d.fix.safe or is_unsafe) for d in own):
            try:
                batch.fix(unsafe=is_unsafe)
            finally:
                for path in batch.changes:
                    self._session.restore(str(path))
            if change := batch.changes.get(Path(self._buffer.path)):
                edit = _workspace_edit(self._buffer, change.new)
                yield types.CodeAction("typedburr: fix all", FIX_ALL, edit=edit)

    def _batch(self, index: Index) -> Batch:
        session, own = self._session, Path(self._buffer.path)
        batch = Batch(session.linter, session.settings, Selection(), logger.warning)
        report = session.linter.examine(session.job(str(own))).report
        consulted = {each.path for each in report.consulted} if report else set()
        others = (each for each in index.paths if each in consulted)
        for path in (own, *map(Path, filterfalse(session.is_excluded, others))):
            batch.add(path)
        dependants = filterfalse(session.is_excluded, index.dependants(self._buffer.path))
        batch.add_dependants(map(Path, dependants), [own])
        return batch

    def _is_in_range(self, diagnostic: Diagnostic) -> bool:
        """By lines, as the cursor is seldom on the very characters."""
        first, last = self._range.start.line + 1, self._range.end.line + 1
        is_here = document_of(self._buffer, diagnostic).uri == self._document.uri
        return is_here and diagnostic.start.line <= last and first <= diagnostic.end.line

    def _quick_fixes(self, diagnostic: Diagnostic) -> Iterator[types.CodeAction]:
        from typedburr_lint.fixes.transform import apply  # LibCST takes a while to load

        about, fix = [for_editor(self._document, diagnostic)], diagnostic.fix
        if fix and (edit := self._edit(fix.path, partial(apply, edits=fix.edits))):
            title = fix.title[:1].upper() + fix.title[1:]
            yield types.CodeAction(title, QUICK_FIX, about, is_preferred=fix.safe, edit=edit)
        if diagnostic.finding is not None and diagnostic.rule not in OWN_RULES:
            change = partial(with_ignores, findings=[diagnostic.finding])
            if edit := self._edit(self._buffer.path, change):
                title = f"Ignore {diagnostic.rule} on this line"
                yield types.CodeAction(title, QUICK_FIX, about, edit=edit)

    def _edit(self, path: str, change: Callable[[bytes], bytes]) -> types.WorkspaceEdit | None:
        if (buffer := self._session.buffer_at(path)) is None:
            return None
        try:
            return _workspace_edit(buffer, notebooks.rewritten(path, buffer.data, change))
        except (SyntaxError, ValueError) as error:
            logger.warning("%s cannot be fixed: %s", path, error)
            return None


def _text(kind: types.CodeActionKind | str) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind


def _workspace_edit(buffer: Buffer, data: bytes) -> types.WorkspaceEdit:
    old, new = buffer.codes_in(buffer.data), buffer.codes_in(data)
    versions = zip(buffer.documents, old, new, strict=True)
    edits = {each.uri: each.edits_between(a, b) for each, a, b in versions if a != b}
    return types.WorkspaceEdit(changes=edits)
