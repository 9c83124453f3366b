"""Times async steps, hooks and streams beside Apache Burr, by the method of ``steps.py``."""

import asyncio
import logging
import sys
from functools import partial
from typing import Any

import burr.core.action
import burr.lifecycle.base
from steps import Work, by_arun, by_run, counter, looping, row, time_case

import typedburr
import typedburr.lifecycle

SIZES = (1_000, 10_000)


def hook_classes(lib: Any) -> Any:
    return typedburr.lifecycle if lib is typedburr else burr.lifecycle.base


def async_counter(lib: Any) -> Any:
    @lib.action(reads=["count"], writes=["count"])
    async def count(state: Any) -> Any:
        return state.update(count=state["count"] + 1)

    return count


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


def steps(lib: Any, size: int, make: Any, drive: Any, hook: Any = None) -> Work:
    app = looping(lib, make(lib), size, hooks=[hook(lib)] if hook else [])
    return partial(drive, app), size + 1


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


def items(lib: Any, size: int, hook: Any = None, times: int = 1) -> Work:
    app = streamer(lib, size, False, hook)

    def work() -> None:
        for _ in range(times):
            assert len(list(app.stream_result(halt_after=["talk"])[1])) == size

    return work, size * times


def async_items(lib: Any, size: int, hook: Any = None, times: int = 1) -> Work:
    app = streamer(lib, size, True, hook)

    async def work() -> None:
        for _ in range(times):
            _, stream = await app.astream_result(halt_after=["talk"])
            assert len([item async for item in stream]) == size

    return lambda: asyncio.run(work()), size * times


CASES = {
    "Async step": partial(steps, make=async_counter, drive=by_arun),
    "Step with a before-and-after hook": partial(steps, make=counter, drive=by_run, hook=step_hook),
    "Streamed item": items,
    "Streamed item, async": async_items,
    "Streamed item with a hook": partial(items, hook=item_hook),
    "Streamed item with a hook, async": partial(async_items, hook=item_hook),
}


def main() -> None:
    logging.disable()
    print("| Case | typedburr (µs) | Burr (µs) | Times as fast |\n|---|--:|--:|--:|")
    for title, case in CASES.items():
        for size in SIZES:
            print(row(f"{title}, {size:,}", partial(time_case, partial(case, size=size))))
    for title, case in (("", items), (", async", async_items)):
        short = partial(case, size=10, times=200)
        print(row(f"Item of a stream of 10{title}", partial(time_case, short)))


if __name__ == "__main__":
    main()
