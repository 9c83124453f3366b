"""Times steps on large values beside Burr. A row is the time of one step."""

from collections.abc import Callable
from typing import Any

from loops import Chat, Message, both, loop
from pydantic import field_validator
from timing import OURS, Work, table

STEPS = 30
HISTORY = ("history",)


class FieldChecked(Chat):
    @field_validator("count")
    @classmethod
    def _not_negative(cls, count: int) -> int:
        return abs(count)

    @field_validator("history")
    @classmethod
    def _not_too_long(cls, history: list[Message]) -> list[Message]:
        assert len(history) < 1_000_000
        return history


class Tagged(Message):
    tags: list[str] = []
    details: dict[str, Any] = {"tokens": 3}


class TaggedChat(Chat):
    history: list[Tagged] = []


class DictChat(Chat):
    history: list[dict[str, Any]] = []


class Scored(Chat):
    scores: dict[str, float] = {}


def scored(size: int) -> Scored:
    return Scored(scores=dict.fromkeys(map(str, range(size)), 0.5))


def dicts(size: int) -> dict[str, Any]:
    return {"history": [{"role": "user", "content": f"Message {n}"} for n in range(size)]}


def models(model: type[Chat] = Chat) -> Callable[[int], Chat]:
    return lambda size: model(**dicts(size))


def mapping_style(lib: Any, size: int, start: Any, look: Callable[[Any], object]) -> Work:
    def make(lib: Any) -> Any:
        @lib.action(reads=["count", "history"], writes=["count"])
        def count(state: Any) -> Any:
            look(state)
            return state.update(count=state["count"] + 1)

        return count

    return loop(lib, STEPS, make, state=start(size))


def model_style(
    lib: Any,
    size: int,
    start: Any,
    edit: Callable[[Any], object],
    writes: tuple[str, ...] = (),
) -> Work:
    state = start(size)
    model = type(state)

    def make(lib: Any) -> Any:
        @lib.action.pydantic(["count", *(writes or HISTORY)], ["count", *writes], model, model)
        def count(state: model) -> model:
            edit(state)
            state.count += 1
            return state

        return count

    return loop(lib, STEPS, make, state=state)


def rewriting(lib: Any, size: int, start: Any, value: Callable[[int], object]) -> Work:
    written = value(size)

    def make(lib: Any) -> Any:
        @lib.action(reads=["count"], writes=["count", "history"])
        def count(state: Any) -> Any:
            return state.update(count=state["count"] + 1, history=written)

        return count

    return loop(lib, STEPS, make, state=start(0))


def documents(size: int) -> list[dict[str, Any]]:
    return [
        {"id": n, "tags": ["a", "b"], "meta": {"score": 0.5, "seen": True}} for n in range(size)
    ]


def read_dicts(state: Any) -> int:
    return sum(len(message["content"]) for message in state["history"])


def read_models(chat: Chat) -> int:
    return sum(len(message.content) for message in chat.history)


def add(chat: Chat) -> None:
    chat.history.append(Message(role="user", content="Hello"))


def add_and_read_dicts(chat: DictChat) -> int:
    chat.history.append({"role": "user", "content": "Hello"})
    return sum(len(message["content"]) for message in chat.history)


def edit_last(chat: Chat) -> None:
    chat.history[-1].content += "!"


def keep_last(chat: Chat) -> None:
    add(chat)
    chat.history = chat.history[1:]


CASES = {
    "Read a whole history": both(mapping_style, start=dicts, look=read_dicts),
    "Read it and append, in the model style": both(
        model_style,
        start=models(),
        edit=lambda chat: (read_models(chat), add(chat)),
        writes=HISTORY,
    ),
    "The same, with containers in each message": both(
        model_style, start=models(TaggedChat), edit=read_models, writes=HISTORY
    ),
    "The same, with dicts for messages": both(
        model_style, start=models(DictChat), edit=add_and_read_dicts, writes=HISTORY
    ),
    "`get_all()`": both(mapping_style, start=dicts, look=lambda state: state.get_all()),
    "Write nested documents": both(rewriting, start=dicts, value=documents),
    "Append under a field validator": both(
        model_style, start=models(FieldChecked), edit=add, writes=HISTORY
    ),
    "Edit the last message in place": both(
        model_style, start=models(), edit=edit_last, writes=HISTORY
    ),
    "Slide a window over a history": both(
        model_style, start=models(), edit=keep_last, writes=HISTORY
    ),
    "Set one key of a dict": both(
        model_style,
        start=scored,
        edit=lambda s: s.scores.update(a=s.count / 2),
        writes=("scores",),
    ),
}

if __name__ == "__main__":
    table({title: (case, 150) for title, case in CASES.items()}, [OURS, "Burr"])
