"""Keeps Python's garbage collector from pausing a keystroke.

Each analysis leaves cycles behind, and a collection that also walks the project's syntax trees and
mentions takes a third of a second. So those are frozen, and the rest is collected after each edit,
once its findings are on their way.
"""

import gc

_MANY_FILES = 10


class Collector:
    def __init__(self) -> None:
        self._new_files = 0
        """How many were indexed since the last rest."""

    def start(self) -> None:
        gc.set_threshold(500_000)
        gc.freeze()

    def after_edit(self) -> None:
        gc.collect()

    def after_indexing_a_file(self) -> None:
        self._new_files += 1
        if self._new_files > _MANY_FILES:
            gc.freeze()

    def at_rest(self) -> None:
        """Frees what was frozen on the way and is garbage by now."""
        if self._new_files > _MANY_FILES:
            gc.unfreeze()
            gc.collect()
            gc.freeze()
        self._new_files = 0
