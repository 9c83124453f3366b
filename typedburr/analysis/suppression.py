"""``# typedburr: ignore[rule]``, which every host honours."""

import io
import re
import tokenize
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
        if not DIRECTIVE.search(source.text):
            return
        for token in tokenize.generate_tokens(io.StringIO(source.text).readline):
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
        lines = range(finding.site.line, finding.site.last_line + 1)
        near = [self.comments[line] for line in lines if line in self.comments]
        return [each for each in near if each.rules is None or finding.rule in each.rules]
