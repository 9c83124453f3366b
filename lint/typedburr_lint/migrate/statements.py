"""Builds the import statements that take the place of one, in its layout."""

from collections.abc import Iterable, Iterator, Sequence

import libcst as cst

from typedburr_lint.migrate.plan import Needed
from typedburr_lint.migrate.survey import Statement

Name = cst.ImportAlias | cst.ImportStar


def names_of(statement: Statement) -> Sequence[Name]:
    return [statement.names] if isinstance(statement.names, cst.ImportStar) else statement.names


def dotted(text: str) -> cst.Name | cst.Attribute:
    start, _, last = text.rpartition(".")
    return cst.Attribute(dotted(start), cst.Name(last)) if start else cst.Name(last)


def rebuilt(old: Statement, entries: Iterable[tuple[Name, Needed | None]]) -> Iterator[Statement]:
    """Each entry is one of the old names, with what takes its place; ``None`` if it stays."""
    groups: dict[tuple[str | None, bool], list[Name]] = {}
    for name, needed in entries:
        new = name if needed is None else _name(name, needed)
        # The module to import from: empty for a plain import, and None for the old one.
        source = None if needed is None else needed.module if needed.name else ""
        source = "" if isinstance(old, cst.Import) else source
        groups.setdefault((source, isinstance(new, cst.ImportStar)), []).append(new)
    for (source, _), names in groups.items():
        aliases = [each for each in names if isinstance(each, cst.ImportAlias)]
        if source == "" and len(names_of(old)) > 1 and isinstance(old, cst.Import):
            yield cst.Import([_without_comma(each) for each in aliases])
        elif source == "":
            yield from (cst.Import([_without_comma(each)]) for each in aliases)
        elif isinstance(old, cst.ImportFrom):
            moved = old if source is None else old.with_changes(module=dotted(str(source)))
            yield _with_names(moved, aliases) if aliases else moved


def _name(old: Name, needed: Needed) -> Name:
    if needed.name == "*":
        return old
    name = dotted(needed.name or needed.module)
    asname = cst.AsName(cst.Name(needed.alias)) if needed.alias else None
    if isinstance(old, cst.ImportStar):
        return cst.ImportAlias(name, asname)
    return old.with_changes(name=name, asname=asname and (old.asname or asname))


def _without_comma(name: cst.ImportAlias) -> cst.ImportAlias:
    return name.with_changes(comma=cst.MaybeSentinel.DEFAULT)


def _with_names(old: cst.ImportFrom, names: list[cst.ImportAlias]) -> cst.ImportFrom:
    """The comma after a name holds its comment and the line break before the next."""
    last, old_last = names[-1], names_of(old)[-1]
    if isinstance(old_last, cst.ImportStar) or last.comma is old_last.comma:
        return old.with_changes(names=names)
    gap = getattr(last.comma, "whitespace_after", None)
    if isinstance(gap, cst.ParenthesizedWhitespace):
        closing = gap.with_changes(last_line=cst.SimpleWhitespace(""))
        last = last.with_changes(comma=cst.Comma(whitespace_after=closing))
    else:
        last = _without_comma(last)
    return old.with_changes(names=[*names[:-1], last], rpar=old.rpar and cst.RightParen())
