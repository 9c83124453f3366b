"""Carries out a plan, and keeps the comments of whatever it removes."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import libcst as cst
from typing_extensions import override

from typedburr_lint.migrate.plan import Needed, Plan, Respelling
from typedburr_lint.migrate.statements import Name, dotted, names_of, rebuilt
from typedburr_lint.migrate.survey import Statement

_PRAGMA = re.compile(r"#\s*(noqa|(type|pyright|pylint|pyrefly|ty|isort):)")
_GONE = cst.Pass()
"""Stands for an import that nothing replaces, until its block drops it."""


class Edits(cst.CSTTransformer):
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._written: set[tuple[cst.CSTNode, Needed]] = set()
        self._respellings: dict[cst.CSTNode, list[Respelling]] = {}
        for each in sorted(plan.respellings, key=lambda each: -each.use.offset):
            self._respellings.setdefault(each.use.nodes[: each.length][-1], []).append(each)
        changed = [*plan.erased, *self._respellings]
        changed += [each.statement for each in (*plan.survey.bindings, *plan.survey.stars)]
        self._ways = {outer for node in changed for outer in (node, *plan.survey.ancestors(node))}

    @override
    def on_visit(self, node: cst.CSTNode) -> bool:
        return node in self._ways

    @override
    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        if original_node not in self._ways:
            return original_node
        respellings = self._respellings.get(original_node)
        if respellings is None:
            return super().on_leave(original_node, updated_node)
        if not isinstance(updated_node, cst.SimpleString):
            return dotted(respellings[0].text).with_changes(
                lpar=updated_node.lpar, rpar=updated_node.rpar
            )
        code = updated_node.value
        for use, length, text in respellings:
            end = use.offset + len(".".join(use.parts[:length]))
            code = code[: use.offset] + text + code[end:]
        return updated_node.with_changes(value=code)

    @override
    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.BaseExpression:
        return updated_node.args[0].value if original_node in self._plan.erased else updated_node

    @override
    def leave_FunctionDef(
        self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef
    ) -> cst.FunctionDef:
        kept, comments = [], list[cst.EmptyLine]()
        for old, new in zip(original_node.decorators, updated_node.decorators, strict=True):
            if old in self._plan.erased:
                comments += _comments(new)
            else:
                kept.append(new)
        lines = [*comments, *updated_node.lines_after_decorators]
        return updated_node.with_changes(decorators=kept, lines_after_decorators=lines)

    @override
    def leave_SimpleStatementSuite(
        self, original_node: cst.SimpleStatementSuite, updated_node: cst.SimpleStatementSuite
    ) -> cst.SimpleStatementSuite:
        return updated_node.with_changes(body=self._statements(original_node, updated_node))

    @override
    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> cst.SimpleStatementLine | cst.FlattenSentinel[cst.SimpleStatementLine]:
        body = self._statements(original_node, updated_node)
        if len(original_node.body) > 1 or len(body) == 1:
            return updated_node.with_changes(body=body)
        end = updated_node.trailing_whitespace
        if not (end.comment and _PRAGMA.search(end.comment.value)):
            end = cst.TrailingWhitespace(newline=end.newline)
        added = [cst.SimpleStatementLine([each], trailing_whitespace=end) for each in body[1:]]
        return cst.FlattenSentinel([updated_node.with_changes(body=body[:1]), *added])

    @override
    def leave_IndentedBlock(
        self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock
    ) -> cst.IndentedBlock:
        body, footer = _without_gone(updated_node.body, updated_node.footer)
        return updated_node.with_changes(body=body, footer=footer) if body else updated_node

    @override
    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        body, footer = _without_gone(updated_node.body, updated_node.footer)
        return updated_node.with_changes(body=body, footer=footer)

    def _statements(self, original: Any, updated: Any) -> list[cst.BaseSmallStatement]:
        body: list[cst.BaseSmallStatement] = []
        for old, new in zip(original.body, updated.body, strict=True):
            is_import = isinstance(old, (cst.Import, cst.ImportFrom))
            if is_import and any(name in self._plan.needs for name in names_of(old)):
                entries = list(self._entries(old, self._plan.survey.parent(original)))
                unchanged = entries == [(name, None) for name in names_of(old)]
                plain = old.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
                body += [new] if unchanged else rebuilt(plain, entries)
            else:
                body.append(new)
        return body or [_GONE]

    def _entries(self, old: Statement, block: cst.CSTNode) -> Iterator[tuple[Name, Needed | None]]:
        """What the block has imported already is left out, unless a comment would go with it."""
        has_comments = "#" in cst.Module([]).code_for_node(old)
        for name in names_of(old):
            if name in self._plan.kept or name not in self._plan.needs:
                yield name, None
            for needed in dict.fromkeys(self._plan.needs.get(name, ())):
                if has_comments or (block, needed) not in self._written:
                    self._written.add((block, needed))
                    yield name, needed


def _comments(node: cst.Decorator | cst.SimpleStatementLine) -> list[cst.EmptyLine]:
    """The lines above ``node``, and the comment after it as one more."""
    comment = node.trailing_whitespace.comment
    worth_keeping = comment is not None and not _PRAGMA.match(comment.value)
    return [*node.leading_lines, *[cst.EmptyLine(comment=comment)] * worth_keeping]


def _without_gone(
    body: Sequence[Any], footer: Sequence[cst.EmptyLine]
) -> tuple[list[Any], list[cst.EmptyLine]]:
    kept, carried = [], list[cst.EmptyLine]()
    for line in body:
        if isinstance(line, cst.SimpleStatementLine) and line.body[0] is _GONE:
            carried += _comments(line)
        else:
            kept.append(line.with_changes(leading_lines=[*carried, *line.leading_lines]))
            carried = []
    return kept, [*carried, *footer]
