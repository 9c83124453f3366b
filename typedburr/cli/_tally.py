"""Counts the applications that a command goes through, and groups the failures by their cause."""

import sys
import time
from dataclasses import dataclass, field

from typedburr.cli._streams import emit

_EXAMPLES = 5
_MOST_CAUSES = 50
"""Further causes are counted together, so that memory stays flat whatever the messages say."""


@dataclass
class _Cause:
    count: int = 0
    examples: list[str] = field(default_factory=list)


def counted(number: int, noun: str = "application") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Tally:
    def __init__(self) -> None:
        self.seen = self.failed = 0
        self._causes: dict[str, _Cause] = {}
        self._is_live = sys.stderr.isatty()
        self._next_report = time.monotonic() + 1

    def add(self, name: str, cause: str | None = None) -> None:
        """Count an application, and now and then show the progress."""
        self.seen += 1
        if cause is not None:
            self.failed += 1
            if cause not in self._causes and len(self._causes) >= _MOST_CAUSES:
                cause = "Other causes"
            group = self._causes.setdefault(cause, _Cause())
            group.count += 1
            group.examples += [name] if group.count <= _EXAMPLES else []
        if self.seen % 1000 == 0 or time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + (0.2 if self._is_live else 5)
            progress = f"{counted(self.seen)} so far, {self.failed:,} failed"
            emit(progress + ("\r" if self._is_live else "\n"), sys.stderr)

    def report(self) -> None:
        """The commonest cause comes first."""
        if self._is_live:
            emit("\x1b[K", sys.stderr)
        for cause, group in sorted(self._causes.items(), key=lambda each: -each[1].count):
            more = group.count - len(group.examples)
            lines = [*group.examples, *([f"and {more:,} more"] if more else [])]
            emit(f"{counted(group.count)}: {cause}\n" + "".join(f"  {x}\n" for x in lines) + "\n")
