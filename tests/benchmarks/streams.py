"""Times hooks and streams beside Burr. The size is the number of steps, or of items."""

import asyncio
import sys
from typing import Any

import burr.core.action
import burr.lifecycle.base
from loops import both, loop
from timing import OURS, Work, table

import typedburr
import typedburr.lifecycle

ITEMS = 10_000
"""How many a round has, in as many streams as that takes."""


def hook_classes(lib: Any) -> Any:
    return typedburr.lifecycle if lib is typedburr else burr.lifecycle.base


def step_hook(lib: Any) -> Any:
    class Around(hook_classes(lib).PreRunStepHook, hook_classes(lib).PostRunStepHook):
        def pre_run_step(self, *, action: Any, **future_kwargs: Any) -> None:
            self.started = action

        def post_run_step(self, *, state: Any, **future_kwargs: Any) -> None:
            self.state = state

    return Around()


def item_hook(lib: Any) -> Any:
    class Items(hook_classes(lib).PostStreamItemHook):
        def post_stream_item(self, *, item: Any, **future_kwargs: Any) -> None:
            self.item = item

    return Items()


def streamer(lib: Any, size: int, is_async: bool, hook: Any) -> Any:
    declare = (
        lib.streaming_action
        if lib is typedburr
        else sys.modules["burr.core.action"].streaming_action
    )

    def talk(state: Any) -> Any:
        for _ in range(size):
            yield {"token": "a"}, None
        yield {}, state.update(said=size)

    async def atalk(state: Any) -> Any:
        for _ in range(size):
            yield {"token": "a"}, None
        yield {}, state.update(said=size)

    action = declare(reads=[], writes=["said"])(atalk if is_async else talk)
    builder = lib.ApplicationBuilder().with_actions(talk=action).with_entrypoint("talk")
    builder = builder.with_hooks(hook(lib)) if hook else builder
    return builder.with_transitions(("talk", "talk")).build()


def items(lib: Any, size: int, hook: Any = None) -> Work:
    app = streamer(lib, size, False, hook)

    def work() -> None:
        for _ in range(ITEMS // size):
            assert len(list(app.stream_result(halt_after=["talk"])[1])) == size

    return work, ITEMS


def async_items(lib: Any, size: int, hook: Any = None) -> Work:
    app = streamer(lib, size, True, hook)

    async def work() -> None:
        for _ in range(ITEMS // size):
            _, stream = await app.astream_result(halt_after=["talk"])
            assert len([item async for item in stream]) == size

    return lambda: asyncio.run(work()), ITEMS


CASES = {
    "Step with a before-and-after hook": (both(loop, hook=step_hook), 200),
    "Streamed item": (both(items), 100),
    "Streamed item, async": (both(async_items), 100),
    "Streamed item with a hook": (both(items, hook=item_hook), 100),
    "Streamed item with a hook, async": (both(async_items, hook=item_hook), 100),
}

if __name__ == "__main__":
    table(CASES, [OURS, "Burr"])
