"""Finds the very characters that spell a name, in a node that the analysis points to."""

import ast
import re
from functools import lru_cache

from typedburr.analysis.conditions import RefusedExpression, parse_expression, split_keyword
from typedburr.analysis.facts import Site, Source
from typedburr.analysis.project import column_in
from typedburr.analysis.reports.data import Position, Span
from typedburr.analysis.walking import walk
from typedburr_lint.symbols.mentions import Place

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_OPENING_QUOTE = re.compile(r"""[rRuU]?('''|\"\"\"|'|")""")
_DEFINING_WORDS = re.compile(r"(?:async\s+)?(?:def|class)\s+")


@lru_cache(maxsize=16)
def _lines(text: str) -> list[str]:
    return text.split("\n")


def _position(source: Source, line: int, offset: int) -> Position:
    text = _lines(source.text)[line - 1]
    return Position(line, (offset if text.isascii() else column_in(text, offset)) + 1)


def place_of(site: Site) -> Place:
    """Of the whole node; of a definition, of its name."""
    source, node = site.source, site.node
    start = _position(source, node.lineno, node.col_offset)
    if isinstance(node, Definition):
        words = _DEFINING_WORDS.match(_lines(source.text)[start.line - 1], start.column - 1)
        return _word(source, Position(start.line, words.end() + 1) if words else start, node.name)
    return Place(source.path, Span(start, _position(source, node.end_lineno, node.end_col_offset)))


def text_at(site: Site) -> str:
    start, end = place_of(site).span
    lines = _lines(site.source.text)[start.line - 1 : end.line]
    lines[-1] = lines[-1][: end.column - 1]
    return "\n".join(lines)[start.column - 1 :]


def _word(source: Source, start: Position, text: str) -> Place:
    return Place(source.path, Span(start, Position(start.line, start.column + len(text))))


def spelling(site: Site, name: str) -> Place | None:
    """``name`` as a string, a keyword (with ``when``'s operator or not), an attribute or a name."""
    source, node = site.source, site.node
    match node:
        case ast.keyword(str(word)) if name in (word, split_keyword(word)[0]):
            start = place_of(site).span.start
        case ast.Attribute(attr=word) if word == name:
            end = place_of(site).span.end
            start = Position(end.line, end.column - len(name))
        case ast.Constant(str(word)) if name in (word, split_keyword(word)[0]):
            return _in_string(site, 0, name)
        case ast.AnnAssign(ast.Name(word)) | ast.alias(word) if word == name:
            start = place_of(site).span.start
        case ast.Call() | ast.Subscript():  # getattr(state, "key"), action.with_name("name")
            given = node.args if isinstance(node, ast.Call) else [node.slice]
            texts = [each for each in given if getattr(each, "value", None) == name]
            return spelling(Site(source, texts[0]), name) if len(texts) == 1 else None
        case _:
            return None
    # Python normalises identifiers, so that the text may differ from the name.
    line = _lines(source.text)[start.line - 1]
    return _word(source, start, name) if line.startswith(name, start.column - 1) else None


def _in_string(site: Site, offset: int, name: str) -> Place | None:
    """``None`` if an escape or a second piece makes the text differ from the value up to there."""
    text, start = text_at(site), place_of(site).span.start
    quote = _OPENING_QUOTE.match(text)
    if quote is None or not text.startswith(site.node.value[:offset] + name, quote.end()):
        return None
    before = text[: quote.end() + offset]
    column = len(before) - before.rfind("\n") if "\n" in before else start.column + len(before)
    return _word(site.source, Position(start.line + before.count("\n"), column), name)


def in_expression(site: Site, key: str) -> list[Place | None]:
    """Each use of ``key`` in the text of an ``expr``; empty if ``site`` is no such text."""
    value = getattr(site.node, "value", None)
    if not (isinstance(site.node, ast.Constant) and isinstance(value, str)):
        return []
    try:
        parsed = parse_expression(value)
    except RefusedExpression:
        return [None] if re.search(rf"\b{re.escape(key)}\b", value) else []
    if key not in parsed.keys:
        return []
    lines, margin = value.strip().split("\n"), len(value) - len(value.lstrip())
    found = []
    for node in walk(parsed.tree):
        if isinstance(node, ast.Name) and node.id == key:
            above = sum(len(line) + 1 for line in lines[: node.lineno - 1])
            offset = margin + above + column_in(lines[node.lineno - 1], node.col_offset)
            found.append(_in_string(site, offset, key))
    return found
