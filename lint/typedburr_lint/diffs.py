"""How a file's lines differ from those of its rewritten version."""

import os
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from pathlib import Path

from typing_extensions import override


class Lines(SequenceMatcher[bytes]):
    """Compares only what lies between lines that each version has once.

    By itself difflib takes time in proportion to the lines times the changes.
    """

    def __init__(self, old: bytes, new: bytes) -> None:
        self.old, self.new = old.splitlines(keepends=True), new.splitlines(keepends=True)
        super().__init__(None, self.old, self.new)

    @override
    def get_matching_blocks(self) -> list[Match]:
        blocks, i, j = list[Match](), 0, 0
        for end_i, end_j in (*self._landmarks(), (len(self.old), len(self.new))):
            between = SequenceMatcher(None, self.old[i:end_i], self.new[j:end_j])
            for a, b, size in between.get_matching_blocks()[:-1]:
                block = Match(i + a, j + b, size)
                if blocks and (last := blocks[-1])[:2] == (i + a - last.size, j + b - last.size):
                    block = blocks.pop()._replace(size=last.size + size)
                blocks.append(block)
            i, j = end_i, end_j
        return [*blocks, Match(i, j, 0)]

    def _landmarks(self) -> Iterator[tuple[int, int]]:
        in_old, in_new = Counter(self.old), Counter(self.new)
        places = {line: j for j, line in enumerate(self.new) if in_old[line] == in_new[line] == 1}
        latest = -1
        for i, line in enumerate(self.old):
            if places.get(line, -1) > latest:
                yield i, (latest := places[line])


def unified_diff(path: Path, old: bytes, new: bytes) -> bytes:
    """A patch, in the file's own encoding and line ends so that it applies."""
    name = os.fsencode(path.as_posix())
    name += b"\t" * (b" " in name)  # without it, patch ends the name at the space
    lines, patch = Lines(old, new), [b"--- %s\n+++ %s\n" % (name, name)]
    for hunk in lines.get_grouped_opcodes():
        (_, start, _, new_start, _), (_, _, end, _, new_end) = hunk[0], hunk[-1]
        patch.append(b"@@ -%s +%s @@\n" % (_span(start, end), _span(new_start, new_end)))
        for kind, start, end, new_start, new_end in hunk:
            patch += [(b" " if kind == "equal" else b"-") + each for each in lines.old[start:end]]
            if kind != "equal":
                patch += [b"+" + each for each in lines.new[new_start:new_end]]
    return b"".join(
        line if line.endswith((b"\n", b"\r")) else line + b"\n\\ No newline at end of file\n"
        for line in patch
    )


def _span(start: int, end: int) -> bytes:
    """An empty one is named by the line before it."""
    return b"%d,%d" % (start + (end > start), end - start)
