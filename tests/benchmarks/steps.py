"""Times a step beside Burr, LangGraph and pydantic-graph: ``python steps.py [WORD ...]``.

The size is the number of steps, so a history grows to it.
"""

from typing import Any

from loops import Chat, Message, both, by_arun, loop
from peers import others
from timing import OURS, Work, table


def async_counter(lib: Any) -> Any:
    @lib.action(reads=["count"], writes=["count"])
    async def count(state: Any) -> Any:
        return state.update(count=state["count"] + 1)

    return count


def model_counter(lib: Any) -> Any:
    @lib.action.pydantic(reads=["count"], writes=["count"])
    def count(state: Chat) -> Chat:
        state.count += 1
        return state

    return count


def appender(lib: Any) -> Any:
    @lib.action(reads=["count"], writes=["count", "history"])
    def count(state: Any) -> Any:
        message = {"role": "user", "content": "Hello"}
        return state.update(count=state["count"] + 1).append(history=message)

    return count


def model_appender(lib: Any) -> Any:
    @lib.action.pydantic(reads=["count", "history"], writes=["count", "history"])
    def count(state: Chat) -> Chat:
        state.count += 1
        state.history.append(Message(role="user", content="Hello"))
        return state

    return count


def by_step(app: Any) -> None:
    while app.step() is not None:
        pass


def appends(lib: Any, steps: int) -> Work:
    return loop(lib, steps, appender, state={"history": []})


def typed(lib: Any, steps: int, **options: Any) -> Work:
    return loop(lib, steps, state=Chat(), **options)


WIDE = {f"key_{n}": n for n in range(150)}
CASES = {
    "A counter, by `run()`": ({**both(loop), **others()}, 200),
    "A counter, by `step()`": (both(loop, drive=by_step), 200),
    "Async": ({**both(loop, make=async_counter, drive=by_arun), **others(awaits=True)}, 200),
    "150 other keys": ({**both(loop, state=WIDE), **others(keys=150)}, 100),
    "Append to a history": ({**both(appends), **others(appends=True)}, 100),
    "Typed, mapping style": ({**both(typed), **others(typed=True)}, 200),
    "Model style": ({**both(typed, make=model_counter), **others(typed=True)}, 200),
    "Model-style append": (
        {**both(typed, make=model_appender), **others(typed=True, appends=True)},
        50,
    ),
}

if __name__ == "__main__":
    table(CASES, [OURS, "Burr", "LangGraph", "pydantic-graph"])
