"""Completes keys, action names and input names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lsprotocol import types

from typedburr.analysis.api import ANSWERING_METHODS, DERIVING, WRITE_VERBS
from typedburr.analysis.conditions import OPERATORS
from typedburr.analysis.facts import Source
from typedburr.analysis.project import Module, parse
from typedburr.analysis.reports.data import Position, Span
from typedburr.analysis.reports.files import READ_ERRORS
from typedburr_lint.server.cursor import Bracket, Cursor, cursor_after
from typedburr_lint.server.documents import Buffer, Document
from typedburr_lint.server.index import Index
from typedburr_lint.server.session import Session
from typedburr_lint.symbols.mentions import Mentions, Owner, Role
from typedburr_lint.symbols.origins import STATE_NAME
from typedburr_lint.symbols.outline import Body, Choices, Outline, helper_at, outline_of

_DECLARATIONS = ("reads", "writes", "requires")
_DECORATORS = ("action", "streaming_action", "pydantic", "pydantic_action")
_HALTS = ("halt_after", "halt_before", "entrypoint", "default_entrypoint")
_STREAMS = ("stream_result", "astream_result", "stream_iterate", "astream_iterate")
_TOP_LEVEL = re.compile(r"\n(?=@|def |async def |class )")
_AFTER_A_RUN = re.compile(r", (\w+) (?:=|in) (?:await )?[\w.]+\.a?(?:run|step|iterate)\(")
"""The last of ``action, result, state``."""
_PROPERTY = re.compile(rf"def ({'|'.join(_DECLARATIONS)})\(self\)[^\n]*\n\s*return [^\n]*\Z")


class Want(NamedTuple):
    kind: str
    """"declared", "read", "written" or "tested" for a key, or "action", "input" or "answer"."""
    is_keyword: bool = False
    owner: tuple[str, ...] = ()
    """The dotted name of the State that is read or written."""


def wanted(cursor: Cursor, before: str) -> Want | None:
    """What kind of name belongs at the cursor, if one of ours does."""
    inner = cursor.brackets[-1]
    holder = next(each for each in reversed(cursor.brackets) if not each.is_display)
    depth = len(cursor.brackets) - 1 - _index(cursor.brackets, holder)
    if not cursor.quote:
        return None if inner.tokens or depth else _keyword(inner, cursor.brackets)
    if ":" in inner.tokens and inner.mark == "{":
        return None
    if holder.mark == "[":
        return None if depth or inner.tokens else Want("read", owner=tuple(holder.owner))
    is_listed = holder.callee in _DECORATORS and holder.index < 2 and not holder.keyword
    if depth == 1 and (holder.keyword in _DECLARATIONS or is_listed or _PROPERTY.search(before)):
        return Want("declared")
    return _in_call(holder, inner, depth)


def _index(brackets: list[Bracket], bracket: Bracket) -> int:
    return [each is bracket for each in brackets].index(True)


def _keyword(call: Bracket, brackets: list[Bracket]) -> Want | None:
    if call.callee in WRITE_VERBS and len(call.owner) > 1:
        return Want("written", True, tuple(call.owner[:-1]))
    if call.callee == "dict" and brackets[-2].keyword == "inputs":
        return Want("input", True)
    return Want("tested", True) if call.callee in ("when", "with_state") else None


def _in_call(call: Bracket, inner: Bracket, depth: int) -> Want | None:
    callee, state = call.callee, tuple(call.owner[:-1])
    is_first = call.index == 0 and not call.keyword
    is_answer = callee in ANSWERING_METHODS and (call.index == 1 or call.keyword == "values")
    if call.keyword == "inputs" or (callee in ("step", "astep") and is_first) or is_answer:
        is_a_name = depth == 1 and inner.mark == "{"
        return Want("answer" if is_answer else "input") if is_a_name else None
    if call.keyword in _HALTS or (callee in ("with_entrypoint", *_STREAMS) and is_first):
        return Want("action")
    if callee == "with_transitions":
        return Want("action") if depth else None
    if callee in ("expr", "Result", "Input") or (callee == "lmda" and depth):
        return Want("tested")
    if (callee == "get" and is_first and not depth) or callee == "subset":
        return Want("read", owner=state)
    return Want("written", owner=state) if callee == "wipe" and depth else None


class Completer:
    def __init__(self, session: Session, index: Index) -> None:
        self._session, self._index = session, index

    def items(self, buffer: Buffer, document: Document, at: Position) -> list[types.CompletionItem]:
        position = buffer.in_code(document, at)
        if position is None:
            return []
        lines = buffer.code.split("\n")
        offset = sum(len(each) + 1 for each in lines[: position.line - 1]) + position.column - 1
        before, after = buffer.code[:offset], buffer.code[offset:]
        start = max((each.end() for each in _TOP_LEVEL.finditer(before)), default=0)
        cursor = cursor_after(before[start:])
        want = cursor and wanted(cursor, before[-200:])
        if cursor is None or want is None:
            return []
        typed = re.search(r"[\w@:]*\Z" if want.kind == "action" else r"\w*\Z", cursor.typed)
        prefix = typed[0] if typed else ""
        if cursor.typed.removesuffix(prefix).endswith("."):
            return []  # an attribute in an expr
        module = self._module(buffer, position.line, _mended(before, after, cursor))
        choices = self._choices(want, module, position.line, before) if module else {}
        if want.is_keyword and cursor.brackets[-1].callee == "when" and "__" in prefix:
            key = prefix.rpartition("__")[0]
            choices = {f"{key}__{name}": sign.strip() for name, sign in OPERATORS.items()}
        rest = re.match(r"\w*(=?)", after)
        assert rest is not None
        ends = at.column - len(prefix), at.column + rest.start(1)
        span = document.range(Span(*(Position(at.line, column) for column in ends)))
        suffix = "=" if want.is_keyword and not rest[1] else ""
        return [
            types.CompletionItem(
                name,
                kind=_KINDS.get(want.kind, types.CompletionItemKind.Field),
                detail=detail or None,
                sort_text=f"{rank:05}",
                text_edit=types.TextEdit(span, name + suffix),
            )
            for rank, (name, detail) in enumerate(choices.items())
            if name.isidentifier() or not want.is_keyword
        ]

    def _module(self, buffer: Buffer, line: int, texts: Iterator[str]) -> Module | None:
        """As last analysed if only this line has changed, or else the first text that parses."""
        session, path = self._session, buffer.path
        last = session.last_parsed.get(path)
        if last is not None and _others(last.lines, line) == _others(buffer.code.split("\n"), line):
            return last
        with suppress(*READ_ERRORS):
            subject = session.linter.open(session.job(path))
            if not subject.is_relevant:
                return None
            for source in (Source(subject.module, path, text) for text in texts):
                with suppress(SyntaxError):
                    last = Module(subject.search.project, source, parse(source))
                    session.last_parsed[path] = last
                    break
        return last

    def _choices(self, want: Want, module: Module, line: int, before: str) -> Choices:
        outline = outline_of(module)
        body, graph = outline.body_at(line), outline.graph_at(line)
        if body is None and want.kind in ("read", "written", "declared"):
            body = helper_at(module, line)
        if want.kind == "input":
            return graph.inputs if graph else {}
        if want.kind == "answer":
            return graph.answers if graph else {}
        if want.kind == "action":
            pieces = {name: kind for each in outline.graphs for name, kind in each.actions.items()}
            return (graph.actions if graph else pieces) | _registered_in(before, graph is None)
        if want.kind in ("read", "written") and not _may_be_a_state(want.owner, body, before):
            return {}
        if want.kind == "tested" or (body is None and want.kind != "declared"):
            return (graph.keys if graph else {}) or _all_keys(outline) or self._project_keys(None)
        if body is None:
            return _all_keys(outline) or self._project_keys(None)
        keys = body.fields or self._untyped_keys(body, outline)
        declared = {"read": body.readable, "written": body.writable}.get(want.kind)
        if declared is None or body.owner is None:
            return keys
        missing = "not in reads" if want.kind == "read" else "not in writes"
        others = {key: f"{kind} ({missing})".strip() for key, kind in keys.items()}
        return {key: keys.get(key, "") for key in declared} | {
            key: detail for key, detail in others.items() if key not in declared
        }

    def _untyped_keys(self, body: Body, outline: Outline) -> Choices:
        return _all_keys(outline) | self._project_keys(body.owner)

    def _project_keys(self, action: Owner | None) -> Choices:
        """Those of the graphs that have an action of this one's file, as last indexed."""
        modules: list[Mentions] = list(self._index.mentions.values())
        links = [(w, tie) for m in modules for w, ties in m.links.items() for tie in ties]
        graphs = {tie[0] for _, tie in links if action is None or tie[1].path == action.path}
        keys = {word.text for word, tie in links if word.kind == "key" and tie[0] in graphs}
        for module in modules:
            for word, mentions in module.by_word.items():
                if any(m.role is Role.INITIAL and graphs.intersection(m.owners) for m in mentions):
                    keys.add(word.text)
        return dict.fromkeys(sorted(keys), "")


_KINDS = {
    "action": types.CompletionItemKind.Function,
    "input": types.CompletionItemKind.Variable,
    "answer": types.CompletionItemKind.Variable,
}


def _others(lines: list[str], number: int) -> list[str]:
    return lines[: number - 1] + lines[number:]


def _mended(before: str, after: str, cursor: Cursor) -> Iterator[str]:
    """Texts with the same lines, of which one is likely to parse."""
    closers, (_, newline, below) = cursor.closers, after.partition("\n")
    below = newline + below
    yield before + after
    for count in range(len(closers), 0, -1):
        yield before + closers[:count] + after
    head, newline, line = before.rpartition("\n")
    indent = head + newline + line[: len(line) - len(line.lstrip())]
    for ending in (":", ": pass"):
        yield before + closers + ending + below
    yield indent + "pass" + below
    yield indent + below
    yield before + closers  # without a mistake further down


def _may_be_a_state(owner: tuple[str, ...], body: Body | None, before: str) -> bool:
    """Going by the name, since the line cannot be analysed: a State, or one derived from it."""
    names = [each for each in owner if each not in DERIVING and each not in ("()", "data")]
    known = {*(body.states if body else ()), *_AFTER_A_RUN.findall(before)}
    return bool(names) and (names[-1] in known or bool(STATE_NAME.fullmatch(names[-1])))


def _all_keys(outline: Outline) -> Choices:
    keys = {key: "" for body in outline.bodies for key in (*body.readable, *body.writable) if key}
    shared = {id(each.fields): each.fields for each in outline.bodies}
    for fields in (*(each.keys for each in outline.graphs), *shared.values()):
        keys |= fields
    return keys


def _registered_in(before: str, is_needed: bool) -> Choices:
    """The names in the calls of ``with_actions`` above, for a graph that is not built yet."""
    cursor = cursor_after(before) if is_needed else None
    calls = (each for each in cursor.closed if each.callee == "with_actions") if cursor else ()
    items = (tokens for call in calls for tokens in call.earlier if tokens)
    return {each[0]: "action" for each in items if each[1:2] in ([], ["="]) or "bind" in each[2:3]}
