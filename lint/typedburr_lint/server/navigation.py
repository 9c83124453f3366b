"""Hover, definition and references, for the key or the action at the cursor."""

import re
from collections.abc import Iterable
from functools import cached_property

from lsprotocol import types

from typedburr.analysis.project import Module
from typedburr.analysis.reports.data import Position
from typedburr_lint.server.documents import Buffer
from typedburr_lint.server.index import Index
from typedburr_lint.server.session import Session
from typedburr_lint.symbols.grouping import meaning_of
from typedburr_lint.symbols.mentions import Mention, Place, Role, Word
from typedburr_lint.symbols.usage import Usage

_MOST_LISTED = 12
_KEY_LINES = {
    Role.READ: "Read by",
    Role.REQUIREMENT: "Required by",
    Role.WRITE: "Written by",
    Role.CONDITION: "Tested on",
}
_ACTION_LINES = {Role.TARGET: "In", Role.SOURCE: "Out"}


class Target:
    """What the cursor is on. ``index`` has to be up to date."""

    def __init__(self, session: Session, index: Index, mention: Mention) -> None:
        self.session, self.mention, self.place = session, mention, mention.place
        self._index, self._project = index, list(index.mentions.values())
        self.meaning = meaning_of(mention, self._project)
        self.unparsed: list[str] = []
        """The files that have the name and a syntax error. ``usage`` fills it in."""

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.meaning, self._modules_with, self._project)

    def _modules_with(self, text: str) -> list[Module]:
        modules, unparsed = self._index.modules_with(text)
        self.unparsed += unparsed
        return modules

    def definitions(self) -> list[Place]:
        """A key without a model is defined by its first value, or else by what writes it."""
        for role in (Role.FIELD, Role.DEFINITION, Role.REGISTRATION, Role.INITIAL, Role.WRITE):
            if found := self.meaning.group.having(role):
                # Of the fields that a shared helper ties together, this code has one in mind.
                near = [m for m in found if not set(m.owners).isdisjoint(self.mention.owners)]
                return [each.place for each in (near if near and role is Role.FIELD else found)]
        return []

    def references(self, with_definitions: bool) -> set[Place]:
        defined = self.meaning.group.having(Role.FIELD, Role.DEFINITION)
        return self.usage.places - {each.place for each in defined if not with_definitions}

    def hover(self) -> str:
        word, group = self.mention.word, self.meaning.group
        if word.kind == "key":
            places, lines = self.definitions(), _KEY_LINES
            heads = [m.detail for m in group.having(Role.FIELD) if m.place in places]
        else:
            lines = _ACTION_LINES
            heads = [f"{word.text}: {each.detail}" for each in group.having(Role.DEFINITION)]
        head = "\n".join(list(dict.fromkeys(heads))[:_MOST_LISTED]) or f'"{word.text}"'
        fence = _ticks(head, 3)
        parts = [f"{fence}python\n{head}\n{fence}"]
        for role, label in lines.items():
            if details := list(dict.fromkeys(m.detail for m in group.having(role) if m.detail)):
                parts.append(f"{label}: {_listed(details)}")
        if group.having(Role.INITIAL):
            parts.append("In the initial state")
        if group.having(Role.ENTRYPOINT):
            parts.append("The entrypoint")
        return "\n\n".join(parts)


def target_at(session: Session, index: Index, buffer: Buffer, at: Position) -> Target | None:
    """A use that the analysis does not follow, as in a hook, is looked for in the file's syntax."""
    if mention := index.mention_at(buffer.path, at):
        return Target(session, index, mention)
    line = buffer.code.split("\n")[at.line - 1]
    names = (m[0] for m in re.finditer(r"\w+", line) if m.start() < at.column <= m.end() + 1)
    name, project = next(names, ""), list(index.mentions.values())

    def only_here(text: str) -> list[Module]:
        return index.modules_with(text, [buffer.path] if text == name else None)[0]

    for word in (Word("key", name), Word("action", name)):
        if mention := index.first_mention(word, buffer.path):
            target = Target(session, index, mention)
            for place in Usage(target.meaning, only_here, project).spellings:
                if place.covers(buffer.path, at):
                    target.place = place
                    return target
    return None


def _ticks(text: str, least: int) -> str:
    """More backticks than ``text`` has in a row, so that it stays code in Markdown."""
    return "`" * max([least, *(len(each) + 1 for each in re.findall("`+", text))])


def _listed(texts: list[str]) -> str:
    shown = (" ".join(each.split()) for each in texts[:_MOST_LISTED])
    spans = (
        f"`{each}`" if "`" not in each else f"{_ticks(each, 1)} {each} {_ticks(each, 1)}"
        for each in shown
    )
    more = len(texts) - _MOST_LISTED
    return ", ".join(spans) + (f" and {more} more" if more > 0 else "")


def located(session: Session, places: Iterable[Place]) -> list[types.Location]:
    """Without those in a notebook that is not open, whose cells have no address."""
    ordered = sorted(set(places))
    buffers = {path: session.buffer_at(path) for path in {each.path for each in ordered}}
    found = (buffer.in_document(span) for path, span in ordered if (buffer := buffers[path]))
    return [types.Location(document.uri, document.range(span)) for document, span in found]
