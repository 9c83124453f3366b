"""``# typedburr: ignore[rule]``, which every host honours."""

import io
import re
import tokenize
from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from typedburr.analysis.facts import Finding, Source

UNUSED_IGNORE = "unused-ignore"

DIRECTIVE = re.compile(r"#\s*typedburr:\s*ignore(?![\w-])(?:\s*\[([^\]]*)\])?")


class Comment(NamedTuple):
    line: int
    start: int
    end: int
    """The columns of the directive, in characters from 0."""
    rules: tuple[str, ...] | None
    """``None`` stands for all of them."""


class Suppressions:
    def __init__(self, source: Source) -> None:
        self.comments: dict[int, Comment] = {}
        self._text = source.text
        for token in self._tokens if DIRECTIVE.search(source.text) else ():
            if token.type == tokenize.COMMENT and (match := DIRECTIVE.search(token.string)):
                named = None if match[1] is None else tuple(match[1].replace(",", " ").split())
                line, column = token.start
                start, end = (column + each for each in match.span())
                self.comments[line] = Comment(line, start, end, named)

    def cover(self, finding: Finding) -> bool:
        return bool(self.covering(finding))

    def covering(self, finding: Finding) -> list[Comment]:
        """The comments on the finding's lines that are for its rule, or for all rules."""
        if finding.site is None or not self.comments:
            return []
        first, last = finding.site.line, finding.site.last_line
        lines = range(first, max(last, self.comment_line(first)) + 1)
        near = [self.comments[line] for line in lines if line in self.comments]
        return [each for each in near if each.rules is None or finding.rule in each.rules]

    def comment_line(self, line: int) -> int:
        """The first line from ``line`` on that does not end inside a string or in a backslash."""
        index = bisect_left(self._open_ends, line)
        return self._open_ends[index] if index < len(self._open_ends) else line

    @cached_property
    def _tokens(self) -> list[tokenize.TokenInfo]:
        kinds = tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE
        found, depth = [], 0
        for token in tokenize.generate_tokens(io.StringIO(self._text).readline):
            # From Python 3.12 on, the braces of an f-string have line ends of their own.
            name = tokenize.tok_name[token.type]
            depth += name.endswith("STRING_START") - name.endswith("STRING_END")
            if token.type in kinds and (not depth or token.type == tokenize.COMMENT):
                found.append(token)
        return found

    @cached_property
    def _open_ends(self) -> list[int]:
        return [token.start[0] for token in self._tokens]
