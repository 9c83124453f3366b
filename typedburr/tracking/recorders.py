"""A tracker's recorders. Each lasts as long as its application, and no longer."""

import os
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from typedburr.codec.coding import Coding
from typedburr.identity import ParentPointer
from typedburr.state import State
from typedburr.tracking.archive import Archive, Names
from typedburr.tracking.notes import Note, StepNote
from typedburr.tracking.recorder import Recorder

Ids = tuple[str | None, str]
"""A partition key and an app id, which is all that a hook is told of its application."""


class Recorders:
    def __init__(self, archive: Archive, project: str, coding: Coding) -> None:
        self._archive = archive
        self._project = project
        self._coding = coding
        self.forget()
        _all.add(self)

    def forget(self) -> None:
        self._kept: set[Recorder] = set()
        self._last_used: weakref.WeakValueDictionary[Ids, Recorder] = weakref.WeakValueDictionary()

    def add(
        self,
        ids: Ids,
        sequence_id: int | None,
        state: State[Any],
        anchor: object = None,
        graph: Note | None = None,
        parents: Mapping[str, ParentPointer] | None = None,
    ) -> Recorder:
        """A new recorder. It is kept while ``anchor``, a part of the application, exists."""
        names = Names(self._project, *ids)
        recorder = Recorder(self._archive, names, self._coding, graph, parents or {}, state)
        if anchor is not None:
            weakref.finalize(anchor, self._kept.discard, recorder).atexit = False
            self._kept.add(recorder)
            self._last_used[ids] = recorder
        recorder.start(sequence_id)
        return recorder

    def at(self, ids: Ids, state: State[Any]) -> Recorder | None:
        """That of the application whose State this is."""
        recorder = self._last_used.get(ids)
        if recorder is not None and recorder.state is state:
            return recorder
        return self._search(ids, lambda other: other.state is state)

    def step(self, ids: Ids, sequence_id: object) -> StepNote | None:
        """The step with this number, if it is under way."""

        def is_running(recorder: Recorder) -> bool:
            step = recorder.step
            return step is not None and step.sequence_id == sequence_id

        recorder = self._last_used.get(ids)
        if recorder is None or not is_running(recorder):
            recorder = self._search(ids, is_running)
        return None if recorder is None else recorder.step

    def _search(self, ids: Ids, test: Callable[[Recorder], bool]) -> Recorder | None:
        """The slow way, for when applications with one id exist side by side."""
        for recorder in self._kept.copy():
            if recorder.names[1:] == ids and test(recorder):
                self._last_used[ids] = recorder
                return recorder
        return None


_all: weakref.WeakSet[Recorders] = weakref.WeakSet()


def _after_fork() -> None:
    """The parent's journals are its own. An application that goes on here gets a new one."""
    for recorders in _all:
        recorders.forget()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
