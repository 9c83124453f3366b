"""Adapters that note each hook that is called."""

import asyncio

from typedburr.lifecycle import LifecycleAdapter
from typedburr.lifecycle.adapters import DECLARATIONS


class _Recording(LifecycleAdapter):
    def __init__(self):
        self.calls = []

    @property
    def names(self):
        return [name for name, _ in self.calls]

    def of(self, hook):
        return [arguments for name, arguments in self.calls if name == hook]


def _note(name):
    def hook(self, **arguments):
        self.calls.append((name, arguments))

    return hook


def _note_later(name):
    async def hook(self, **arguments):
        await asyncio.sleep(0)
        self.calls.append((name, arguments))

    return hook


_WHILE_RUNNING = DECLARATIONS.keys() - {"post_application_create"}
Recorder = type("Recorder", (_Recording,), {name: _note(name) for name in _WHILE_RUNNING})
AsyncRecorder = type("AsyncRecorder", (_Recording,), {n: _note_later(n) for n in _WHILE_RUNNING})
