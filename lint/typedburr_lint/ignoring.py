"""Writes the ``# typedburr: ignore[rule]`` comments that suppress some findings."""

import tokenize
from collections import defaultdict
from collections.abc import Iterable
from importlib.util import decode_source

from typedburr.analysis.facts import Source
from typedburr.analysis.reports.data import PlacedFinding
from typedburr.analysis.suppression import Suppressions


def ignoring_lines(text: str, findings: Iterable[PlacedFinding]) -> dict[int, str]:
    """The new text of each line that gets a comment, or more rules in the one that it has."""
    suppressions, lines = Suppressions(Source("", "", text)), text.split("\n")
    wanted: dict[int, set[str]] = defaultdict(set)
    for finding in findings:
        wanted[suppressions.comment_line(finding.span.start.line)].add(finding.rule)
    changed = {}
    for number, rules in wanted.items():
        line, comment = lines[number - 1], suppressions.comments.get(number)
        present = comment.rules or () if comment else ()
        directive = f"# typedburr: ignore[{', '.join([*present, *sorted(rules - {*present})])}]"
        if comment is None:  # at the end, as a `# type: ignore` has to come first
            changed[number] = f"{line.rstrip()}  {directive}"
        else:
            changed[number] = line[: comment.start] + directive + line[comment.end :]
    return changed


def with_ignores(data: bytes, findings: Iterable[PlacedFinding]) -> bytes:
    """A module's bytes with those comments, and with its encoding, BOM and line ends."""
    lines = data.splitlines(keepends=True)
    encoding = tokenize.detect_encoding(iter(lines).__next__)[0]
    for number, text in ignoring_lines(decode_source(data), findings).items():
        old = lines[number - 1]
        new = text.encode(encoding if number == 1 else encoding.removesuffix("-sig"))
        lines[number - 1] = new + old[len(old.rstrip(b"\r\n")) :]
    return b"".join(lines)
