"""Makes the planned edits with LibCST."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import libcst as cst
from libcst.metadata import PositionProvider

from typedburr.analysis.reports.data import Position
from typedburr.analysis.suppression import DIRECTIVE
from typedburr_lint import rewriting
from typedburr_lint.fixes import displays, operators
from typedburr_lint.fixes.edits import (
    AddKey,
    Edit,
    Rebind,
    RemoveItem,
    Rename,
    Unsuppress,
    UseOperator,
)

_TARGETS: Mapping[type, tuple[type[cst.CSTNode], ...]] = {
    AddKey: (cst.List, cst.Tuple, cst.Set),
    RemoveItem: (cst.List, cst.Tuple, cst.Set),
    Rename: (cst.Name, cst.SimpleString),
    Rebind: (cst.Expr,),
    UseOperator: (cst.BooleanOperation, cst.UnaryOperation),
    Unsuppress: (cst.TrailingWhitespace, cst.EmptyLine),
}


def apply(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Raises ``SyntaxError`` for a file that LibCST cannot rewrite."""
    by_line: dict[int, list[Edit]] = defaultdict(list)
    for edit in edits:
        by_line[edit.at.line].append(edit)

    def change(lines: range, module: cst.Module) -> cst.Module:
        wanted = (edit for line in lines for edit in by_line.get(line, ()))
        wrapper = cst.MetadataWrapper(module, unsafe_skip_copy=True)
        return module.visit(_Editor(_place(wrapper, wanted, lines.start - 1), module.encoding))

    return rewriting.rewrite_around(data, by_line, change)


def _place(
    wrapper: cst.MetadataWrapper, edits: Iterable[Edit], lines_above: int
) -> dict[cst.CSTNode, list[Edit]]:
    """The edits of each node. The analysis and LibCST have only positions in common."""
    wanted: dict[tuple[type, object], list[Edit]] = defaultdict(list)
    # Edits of two kinds can be equal as tuples.
    for kind, edit in dict.fromkeys((type(edit), edit) for edit in edits):
        for target in _TARGETS[kind]:
            wanted[target, edit.at.line if kind is Unsuppress else edit.at].append(edit)
    placed = {}
    ranges = wrapper.resolve(PositionProvider)
    for node in ranges:
        # For ast, a tuple starts at its parenthesis.
        start = ranges[node.lpar[-1] if isinstance(node, cst.Tuple) and node.lpar else node].start
        by_line = isinstance(node, _TARGETS[Unsuppress])
        line = lines_above + start.line
        key = type(node), line if by_line else Position(line, start.column + 1)
        if key in wanted:
            placed[node] = wanted[key]
    return placed


class _Editor(cst.CSTTransformer):
    def __init__(self, edits: Mapping[cst.CSTNode, Sequence[Edit]], encoding: str) -> None:
        self._edits = edits
        self._encoding = encoding

    def on_leave(  # type: ignore[override]
        self, original_node: cst.CSTNode, updated_node: cst.CSTNode
    ) -> cst.CSTNode | cst.RemovalSentinel:
        node, edits = updated_node, self._edits.get(original_node)
        match edits and edits[0], node:
            case AddKey() | RemoveItem(), cst.List() | cst.Tuple() | cst.Set():
                return self._display(node, edits or ())
            case Rename(_, old, new), cst.Name():
                return node.with_changes(value=node.value.replace(old, new, 1))
            case Rename(_, old, new), cst.SimpleString():
                text = node.raw_value.replace(old, self._escaped(new, node.quote[0]), 1)
                return node.with_changes(value=node.prefix + node.quote + text + node.quote)
            case Rebind(_, name), cst.Expr():
                return cst.Assign([cst.AssignTarget(cst.Name(name))], node.value, node.semicolon)
            case UseOperator(), cst.BooleanOperation() | cst.UnaryOperation():
                words = {each.word for each in edits or () if isinstance(each, UseOperator)}
                return operators.with_symbol(node, words)
            case Unsuppress(_, rules), cst.TrailingWhitespace() | cst.EmptyLine():
                return _unsuppressed(node, rules)
        return node

    def _display(self, node: displays.Display, edits: Sequence[Edit]) -> displays.Display:
        added = [
            cst.SimpleString(edit.quote + self._escaped(edit.key, edit.quote) + edit.quote)
            for edit in edits
            if isinstance(edit, AddKey)
        ]
        return displays.edited(node, added, {e.number for e in edits if isinstance(e, RemoveItem)})

    def _escaped(self, key: str, quote: str) -> str:
        """A key can come from another file, with characters that this one cannot hold."""
        text = json.dumps(key, ensure_ascii=False)[1:-1].replace('\\"', '"')
        encoding = self._encoding.removesuffix("-sig")
        data = text.replace(quote, "\\" + quote).encode(encoding, "backslashreplace")
        return data.decode(encoding)


def _unsuppressed(
    line: cst.TrailingWhitespace | cst.EmptyLine, rules: Sequence[str]
) -> cst.CSTNode | cst.RemovalSentinel:
    """Other comments on the line stay. The words after a directive are its reason, and go."""
    text = line.comment.value if line.comment else ""
    if (match := DIRECTIVE.search(text)) is None:
        return line
    if rules:
        text = text[: match.start(1)] + ", ".join(rules) + text[match.end(1) :]
    else:
        text = (text[: match.start()] + "".join(text[match.end() :].partition("#")[1:])).rstrip()
    if text:
        return line.with_changes(comment=cst.Comment(text))
    if isinstance(line, cst.EmptyLine):
        return cst.RemoveFromParent()
    return cst.TrailingWhitespace(newline=line.newline)
