"""Publishes the findings of the open files after each change, and indexes when all is quiet."""

import asyncio
import logging
import time
from collections.abc import Callable

from lsprotocol import types

from typedburr.analysis.reports.data import Span
from typedburr_lint.diagnostics import OWN_RULES, Diagnostic
from typedburr_lint.server.documents import Buffer, Document
from typedburr_lint.server.index import BREATH, Index
from typedburr_lint.server.session import Session

_HEAD_START = 0.004
"""Seconds for a completion that comes with a keystroke to go ahead of that keystroke's check.

It gets a tenth of the last check's time as well: the longer that is, the more there is to lose.
"""
_QUIET = 0.5
"""Seconds without a change, after which the project is indexed."""

Publish = Callable[[types.PublishDiagnosticsParams], None]

logger = logging.getLogger(__name__)


def document_of(buffer: Buffer, diagnostic: Diagnostic) -> Document:
    return buffer.documents[(diagnostic.cell or 1) - 1]


def for_editor(document: Document, diagnostic: Diagnostic) -> types.Diagnostic:
    is_minor = diagnostic.rule.startswith("unused-") or diagnostic.rule == "unresolved"
    severity = types.DiagnosticSeverity.Warning if is_minor else types.DiagnosticSeverity.Error
    end = diagnostic.end
    if diagnostic.rule in OWN_RULES and end == diagnostic.start:
        end = end._replace(column=end.column + 1)
    span = document.range(Span(diagnostic.start, end))
    return types.Diagnostic(span, diagnostic.message, severity, diagnostic.rule, source="typedburr")


class Checker:
    def __init__(self, session: Session, index: Index, publish: Publish) -> None:
        self._session, self._index, self._publish = session, index, publish
        self._published: dict[str, tuple[Document, list[types.Diagnostic]]] = {}
        self._task: asyncio.Task[None] | None = None
        self._last_check = 0.0

    def start(self) -> None:
        """Something has changed. A run that is under way gives way to this one."""
        if self._task is not None:
            self._task.cancel()
        self._task = asyncio.ensure_future(self._run())

    async def _run(self) -> None:
        session = self._session
        is_open = {each.uri for buffer in session.buffers.values() for each in buffer.documents}
        for uri in self._published.keys() - is_open:
            del self._published[uri]
            self._publish(types.PublishDiagnosticsParams(uri, []))
        await asyncio.sleep(_HEAD_START + self._last_check / 10)
        buffers = list(reversed(session.buffers.values()))  # the last one edited comes first
        waiting = list(filter(self._can_wait, buffers))
        for buffer in (each for each in buffers if each not in waiting):
            seconds = await self._timed_check(buffer)
            if buffer is buffers[0]:
                self._last_check = seconds
        session.collector.after_edit()
        await asyncio.sleep(_QUIET)
        for buffer in waiting:
            await self._timed_check(buffer)
        await self._index.update()
        session.linter.workspace.refresh()  # which lets the analyses go
        session.collector.at_rest()

    def _can_wait(self, buffer: Buffer) -> bool:
        """It is unedited and had nothing to do with us. Making sure reads all it imports."""
        shown = (self._published.get(each.uri) == (each, []) for each in buffer.documents)
        return all(shown) and buffer.path not in self._session.last_parsed

    async def _timed_check(self, buffer: Buffer) -> float:
        await asyncio.sleep(BREATH)
        started = time.perf_counter()
        try:
            self._check(buffer)
        except Exception:
            logger.exception("Could not check %s", buffer.path)
        return time.perf_counter() - started

    def _check(self, buffer: Buffer) -> None:
        session = self._session
        found: dict[str, list[types.Diagnostic]] = {each.uri: [] for each in buffer.documents}
        if buffer.documents and not session.is_excluded(buffer.path):
            for each in session.diagnostics(buffer.path):
                document = document_of(buffer, each)
                found[document.uri].append(for_editor(document, each))
        for document in buffer.documents:
            uri = document.uri
            if self._published.get(uri) != (document, found[uri]):
                self._published[uri] = document, found[uri]
                self._publish(types.PublishDiagnosticsParams(uri, found[uri], document.version))
