"""The places of a module's syntax nodes, as a report has them."""

from typedburr.analysis.facts import Site
from typedburr.analysis.project import Module, column_in
from typedburr.analysis.reports.data import Position, Span


def position(module: Module, line: int, offset: int) -> Position:
    """``offset`` is a column of ``ast``'s, which counts bytes."""
    return Position(line, column_in(module.lines[line - 1], offset) + 1)


def span_of(module: Module, site: Site) -> Span:
    start = position(module, site.line, site.node.col_offset)
    if site.last_line == site.node.end_lineno:
        return Span(start, position(module, site.last_line, site.node.end_col_offset))
    return Span(start, Position(site.line, len(module.lines[site.line - 1]) + 1))
