"""``# typedburr: ignore[rule]``, which every host honours."""

import io
import re
import tokenize

from typedburr.analysis.facts import Finding, Source

UNUSED_IGNORE = "unused-ignore"

_COMMENT = re.compile(r"#\s*typedburr:\s*ignore(?![\w-])(?:\s*\[([^\]]*)\])?")


class Suppressions:
    def __init__(self, source: Source) -> None:
        self._rules: dict[int, set[str] | None] = {}
        if not _COMMENT.search(source.text):
            return
        for token in tokenize.generate_tokens(io.StringIO(source.text).readline):
            if token.type == tokenize.COMMENT and (match := _COMMENT.search(token.string)):
                named = None if match[1] is None else set(match[1].replace(",", " ").split())
                self._rules[token.start[0]] = named

    def cover(self, finding: Finding) -> bool:
        """Whether one of the finding's lines has a comment for its rule, or for all rules."""
        if finding.site is None or not self._rules:
            return False
        lines = range(finding.site.line, finding.site.last_line + 1)
        named = [self._rules[line] for line in lines if line in self._rules]
        return any(rules is None or finding.rule in rules for rules in named)
