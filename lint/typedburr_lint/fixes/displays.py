"""Adding items to a list, tuple or set and taking them out, in its own layout.

A display is taken as its items, and the gap before each of them and after the last.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import libcst as cst

Display = cst.List | cst.Tuple | cst.Set
Gap = cst.BaseParenthesizableWhitespace

_NONE, _SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")


def edited(display: Display, added: Sequence[cst.BaseExpression], removed: set[int]) -> Display:
    row = _Row.of(display)
    for value in added:
        row.append(value)
    for number in sorted(removed, reverse=True):
        row.remove(number)
    return row.put_in(display)


@dataclass
class _Row:
    items: list[cst.BaseElement]
    gaps: list[Gap]
    trailing_comma: bool
    """As a matter of style: that of a tuple of one is not."""

    @classmethod
    def of(cls, display: Display) -> "_Row":
        opening, closing = _ends(display)
        after = [
            each.comma.whitespace_after if isinstance(each.comma, cst.Comma) else _NONE
            for each in display.elements
        ]
        gaps = [opening.whitespace_after if opening else _NONE, *after]
        if closing is not None and gaps[-1].empty:
            gaps[-1] = closing.whitespace_before
        items = list(display.elements)
        comma = bool(items) and isinstance(items[-1].comma, cst.Comma)
        needed = isinstance(display, cst.Tuple) and len(items) == 1
        return cls(items, gaps, comma and not (needed and _line_break(gaps[-1]) is None))

    def append(self, value: cst.BaseExpression) -> None:
        last = self.gaps[-1]
        ending, before = _line_break(last), _line_break(self.gaps[-2]) if self.items else None
        if ending is not None and not self.items:
            before, self.trailing_comma = _inside(ending), True
        elif ending is not None and ending.first_line.comment:  # the comment stays with its item
            before = before or next(filter(None, map(_line_break, self.gaps[:-1])), _inside(ending))
        if before is not None:
            indent = {"indent": before.indent, "last_line": before.last_line}
            between: Gap = (ending or _bare(before)).with_changes(**indent)
            self.gaps[-1:] = [between, _bare(ending) if ending else last]
        elif self.items:
            inner = self.gaps[1:-1]
            self.gaps.insert(-1, inner[-1] if inner else _SPACE)
        else:
            self.gaps.append(last)
        self.items.append(cst.Element(value))

    def remove(self, number: int) -> None:
        """The comments around the item stay."""
        for each in range(max(number - 1, 0), number + 1):  # either comma may be the one to go
            if _has_comment(early := _comma(self.items[each]).whitespace_before):
                self.gaps[each + 1] = _joined(early, self.gaps[each + 1], early)
                self.items[each] = self.items[each].with_changes(comma=cst.Comma())
        del self.items[number]
        first, second = self.gaps[number : number + 2]
        joined = _joined(first, second, second if number == len(self.items) else first)
        self.gaps[number : number + 2] = [joined]
        if not (self.items or _has_comment(joined)):
            self.gaps = [_NONE]

    def put_in(self, display: Display) -> Display:
        is_tuple = isinstance(display, cst.Tuple)
        items = [
            item.with_changes(comma=_comma(item).with_changes(whitespace_after=gap))
            for item, gap in zip(self.items, [*self.gaps[1:-1], _NONE], strict=False)
        ]
        if items and not (self.trailing_comma or (is_tuple and len(items) == 1)):
            items[-1] = items[-1].with_changes(comma=cst.MaybeSentinel.DEFAULT)
        first, last = self.gaps[0], self.gaps[-1] if items else _NONE
        if isinstance(display, cst.Set) and items:
            braces = cst.LeftCurlyBrace(first), cst.RightCurlyBrace(last)
            return cst.Set(items, *braces, display.lpar, display.rpar)
        if not is_tuple:  # an empty set has no display
            brackets = cst.LeftSquareBracket(first), cst.RightSquareBracket(last)
            return cst.List(items, *brackets, display.lpar, display.rpar)
        if items and not display.lpar:
            return cst.Tuple(items, (), ())
        left, right = cst.LeftParen(first), cst.RightParen(last)
        return cst.Tuple(items, [*display.lpar[:-1], left], [right, *display.rpar[1:]])


def _ends(
    display: Display,
) -> tuple[
    cst.LeftSquareBracket | cst.LeftCurlyBrace | cst.LeftParen | None,
    cst.RightSquareBracket | cst.RightCurlyBrace | cst.RightParen | None,
]:
    if isinstance(display, cst.List):
        return display.lbracket, display.rbracket
    if isinstance(display, cst.Set):
        return display.lbrace, display.rbrace
    return (display.lpar[-1], display.rpar[0]) if display.lpar else (None, None)


def _joined(first: Gap, second: Gap, plain: Gap) -> Gap:
    """One gap with the comments of both. It is ``plain`` if nothing else decides."""
    before, after = _line_break(first), _line_break(second)
    if before and after:
        comment = after.first_line.comment
        own = [cst.EmptyLine(before.indent, before.last_line, comment)] if comment else []
        lines = [*before.empty_lines, *own, *after.empty_lines]
        return after.with_changes(first_line=before.first_line, empty_lines=lines)
    return after or (first if _has_comment(first) else plain)


def _comma(item: cst.BaseElement) -> cst.Comma:
    return item.comma if isinstance(item.comma, cst.Comma) else cst.Comma()


def _line_break(gap: Gap) -> cst.ParenthesizedWhitespace | None:
    return gap if isinstance(gap, cst.ParenthesizedWhitespace) else None


def _has_comment(gap: Gap) -> bool:
    broken = _line_break(gap)
    if broken is None:
        return False
    return bool(broken.first_line.comment) or any(line.comment for line in broken.empty_lines)


def _bare(gap: cst.ParenthesizedWhitespace) -> cst.ParenthesizedWhitespace:
    """The same line break and indentation, without comments."""
    line_end = cst.TrailingWhitespace(newline=gap.first_line.newline)
    return gap.with_changes(first_line=line_end, empty_lines=())


def _inside(closing: cst.ParenthesizedWhitespace) -> cst.ParenthesizedWhitespace:
    """One level further in than the closing bracket."""
    margin = closing.last_line.value
    level = "\t" if "\t" in margin else "    "
    return closing.with_changes(last_line=cst.SimpleWhitespace(margin + level))
