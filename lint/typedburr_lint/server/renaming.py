"""Renames a key or an action everywhere, or nowhere."""

from collections import defaultdict

from lsprotocol import types

from typedburr.analysis.reports.data import Position, Span
from typedburr.wording import quoted
from typedburr_lint.server.navigation import Target, located
from typedburr_lint.symbols.mentions import Place, Role

_MOST_NAMED = 5
_REMEDY = " Annotate what is used there, as with State[YourModel], or edit it by hand first."


class Refusal(Exception):
    """Says why nothing is renamed."""


def is_renamable(target: Target) -> bool:
    """Not so a function or a class that only happens to be an action. Python's tools rename it."""
    spelt = {each.spelling for each in target.meaning.group.mentions}
    return target.mention.role is not Role.DEFINITION or target.mention.place in spelt


def edit_for(target: Target, name: str) -> types.WorkspaceEdit:
    session, usage, old = target.session, target.usage, target.mention.word.text
    if name == old:
        return types.WorkspaceEdit(changes={})
    if objection := usage.objection_to(name):
        raise Refusal(f"{quoted(old)} cannot be renamed to {quoted(name)}: {objection}")
    top = Span(Position(1, 1), Position(1, 1))
    closed = {each.path for each in usage.spellings if session.buffer_at(each.path) is None}
    obstacles = [
        *(f"{session.shown(each.place)} ({each.reason})" for each in sorted(usage.obstacles)),
        *(f"{_file(target, path, top)} (it has a syntax error)" for path in target.unparsed),
        *(f"{_file(target, path, top)} (open this notebook first)" for path in sorted(closed)),
    ]
    if obstacles:
        raise Refusal(
            f"{quoted(old)} was not renamed, as a use is unresolved: {_some(obstacles)}."
            + (_REMEDY if usage.obstacles else "")
        )
    edits: dict[str, list[types.TextEdit]] = defaultdict(list)
    for location in located(session, usage.spellings):
        edits[location.uri].append(types.TextEdit(location.range, name))
    return types.WorkspaceEdit(changes=dict(edits))


def _file(target: Target, path: str, span: Span) -> str:
    return target.session.shown(Place(path, span)).removesuffix(":1")


def afterword(target: Target, name: str) -> str:
    """What the user still has to do, or to look at."""
    word = target.mention.word
    old, new = quoted(word.text), quoted(name)
    migration = f"actions={{{old}: {new}}}"
    if word.kind == "key":
        migration = f"state=lambda old: {{{new} if k == {old} else k: v for k, v in old.items()}}"
    parts = [
        f"Stored applications still have the {word.kind} {old}. To resume them, add a migration: "
        f".with_migrations(Migration({migration}))."
    ]
    if target.meaning.group.having(Role.FIELD):
        parts.append("If the model has generated views, run `typedburr stubs` again.")
    if left := [target.session.shown(each) for each in sorted(target.usage.unrelated)]:
        parts.append(f"The same name was left alone at {_some(left)}.")
    return " ".join(parts)


def _some(places: list[str]) -> str:
    distinct = list(dict.fromkeys(places))
    more = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
