"""A notebook's cells as one module, from top to bottom.

A marked statement comes before each cell, and another takes the place of each line in IPython's
own syntax. So the code parses as Python, and after a rewrite it can be turned back into cells.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping

from typedburr.analysis.project import parse_code

_COMMANDS = (
    "alias autoreload cat cd conda cp env history load load_ext ls matplotlib mkdir mv pip pwd "
    "reload_ext reset rm run set_env store time timeit uv who whos"
)
"""The magics that are often written without their %."""
_MAGIC = re.compile(
    rf"([ \t]*+)(?:[%!?,;/]|[\w.*]++\?\??[ \t]*$|(?:{'|'.join(_COMMANDS.split())})[ \t]+[^\s=(]"
    r"|([\w.,()\[\]* \t]+)=[ \t]*[%!])",
    re.MULTILINE,
)
_ANY_MAGIC = re.compile(f"^{_MAGIC.pattern}", re.MULTILINE)
_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_AROUND_PYTHON = frozenset("capture debug ipytest prun pypy python python3 time timeit".split())
"""The cell magics whose body is Python."""
_MARK = "# <notebook>"


class Cells:
    """``sources`` has the text of each code cell by its number, with ``\\n`` for line ends."""

    def __init__(self, sources: Mapping[int, str]) -> None:
        self._sources = {
            number: source
            for number, source in sources.items()
            if not (magic := _CELL_MAGIC.match(source)) or magic[1] in _AROUND_PYTHON
        }
        self._magics = {n: source for n, source in sources.items() if n not in self._sources}
        self._numbers = list(self._sources)
        self._headings: dict[str, int] = {}
        self._starts: list[int] = []
        """The line of each cell's heading."""
        self._hidden: dict[str, str] = {}
        """The lines of magics, by the text that stands in for them."""
        lines: list[str] = []
        for number, source in self._sources.items():
            own = self._masked(source)
            if hidden := [self._hidden[line] for line in own if line in self._hidden]:
                self._magics[number] = "\n".join(hidden)
            first = next((each for each in own if each.strip()[:1] not in ("", "#")), "")
            # IPython lets a whole cell be indented.
            heading = f"{'if 1:' if first[:1].isspace() else 'pass'}  {_MARK} cell {number}"
            self._headings[heading] = number
            self._starts.append(len(lines) + 1)
            lines += [heading, *own]
        self.code = "".join(f"{line}\n" for line in lines)

    def magics(self) -> dict[int, str]:
        """What ``code`` leaves out of each cell."""
        return dict(sorted(self._magics.items()))

    def place(self, line: int) -> tuple[int, int]:
        """For a line of ``code``, the cell's number and the line in that cell, from 1."""
        # What is wrong at a heading is left over from the cell above.
        index = max(0, bisect_right(self._starts, line - 1) - 1)
        number = self._numbers[index]
        last = self._sources[number].count("\n") + 1
        return number, min(max(1, line - self._starts[index]), last)

    def line_in_code(self, number: int, line: int) -> int | None:
        """The reverse of ``place``; ``None`` in a cell that is no Python."""
        return self._starts[self._numbers.index(number)] + line if number in self._sources else None

    def changed_by(self, code: str) -> dict[int, str]:
        """The cells that differ in ``code``, a rewritten ``self.code``. Raises ``SyntaxError``."""
        cells: dict[int, list[str]] = {}
        lines: list[str] = []
        for line in code.removesuffix("\n").split("\n"):
            if line in self._headings:
                lines = cells[self._headings[line]] = []
            else:
                lines.append(self._hidden.get(line, line))
        texts = {number: "\n".join(lines) for number, lines in cells.items()}
        changed = {number: text for number, text in texts.items() if text != self._sources[number]}
        is_whole = list(cells) == self._numbers and code.startswith(next(iter(self._headings), ""))
        if not is_whole or any(_MARK in text for text in changed.values()):
            raise SyntaxError("the change does not fit its cells")
        return changed

    def _masked(self, source: str) -> list[str]:
        """Only a line that Python trips over is a magic: ``% 2`` may go on from the line above."""
        lines = source.split("\n")
        while _ANY_MAGIC.search(code := "\n".join(lines)):
            index = _first_error(code)
            magic = None if index is None or index >= len(lines) else _MAGIC.match(lines[index])
            if index is None or magic is None:
                break
            stand_in = magic[1] + (f"{magic[2]}= get_ipython()" if magic[2] else "pass")
            while self._hide(lines, index, stand_in).endswith("\\") and index + 1 < len(lines):
                index, stand_in = index + 1, ""
        return lines

    def _hide(self, lines: list[str], index: int, stand_in: str) -> str:
        original = lines[index]
        lines[index] = f"{stand_in}  {_MARK} magic {len(self._hidden)}"
        self._hidden[lines[index]] = original
        return original


def _first_error(code: str) -> int | None:
    """The index of its line."""
    is_indented = re.match(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]", code) is not None
    try:
        parse_code(f"{'if 1:' if is_indented else 'pass'}\n{code}")
    except SyntaxError as error:
        return max(0, (error.lineno or 0) - 2)
    return None
