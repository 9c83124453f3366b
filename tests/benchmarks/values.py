"""Times large values, validators and many edges beside Burr. A row is the time of one step."""

from collections.abc import Callable
from typing import Any

from loops import Chat, Message, both, loop
from pydantic import create_model, field_validator, model_validator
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


class ModelChecked(Chat):
    @model_validator(mode="after")
    def _in_step(self) -> "ModelChecked":
        assert self.count < 1_000_000 + len(self.history)
        return self


class Tagged(Message):
    tags: list[str] = []
    details: dict[str, Any] = {"tokens": 3}


class TaggedChat(Chat):
    history: list[Tagged] = []


class DictChat(Chat):
    history: list[dict[str, Any]] = []


class Library(Chat):
    index: dict[str, Message] = {}
    scores: dict[str, float] = {}
    seen: set[int] = set()
    text: str = ""


def library(size: int) -> Library:
    keys = [str(n) for n in range(size)]
    index = {key: Message(role="user", content=key) for key in keys}
    scores = dict.fromkeys(keys, 0.5)
    return Library(index=index, scores=scores, seen=set(range(size)), text="word " * 100 * size)


def wide(size: int) -> Chat:
    fields: Any = {f"field_{n}": (int, n) for n in range(size)}
    return create_model("Wide", __base__=Chat, **fields)()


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
    typed: bool = True,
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

    return loop(lib, STEPS, make, state=state if typed else {"history": state.history})


def replacing(lib: Any, size: int, start: Any, key: str, change: Callable[[Any, int], Any]) -> Work:
    def make(lib: Any) -> Any:
        @lib.action(reads=["count", key], writes=["count", key])
        def count(state: Any) -> Any:
            changed = change(state[key], state["count"])
            return state.update(count=state["count"] + 1, **{key: changed})

        return count

    return loop(lib, STEPS, make, state=start(size))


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


def many_edges(lib: Any, size: int) -> Work:
    edges = [("count", "done", lib.when(count=-n)) for n in range(1, size)]
    return loop(lib, STEPS, edges=[*edges, ("count", "count", lib.when(count__lt=STEPS))])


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


def edit_entry(library: Library) -> None:
    library.index["0"].content += "!"


def keep_last(chat: Chat) -> None:
    add(chat)
    chat.history = chat.history[1:]


CASES = {
    "Read a whole history": both(mapping_style, start=dicts, look=read_dicts),
    "Read it through `state.data`": both(
        mapping_style, start=models(), look=lambda state: read_models(state.data)
    ),
    "Read it in the model style": both(model_style, start=models(), edit=read_models),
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
    "Write a list of floats": both(rewriting, start=dicts, value=lambda size: [0.5] * size),
    "Write a list of models": both(
        rewriting, start=models(), value=lambda size: models()(size).history
    ),
    "Append under a field validator": both(
        model_style, start=models(FieldChecked), edit=add, writes=HISTORY
    ),
    "Append under a model validator": both(
        model_style, start=models(ModelChecked), edit=add, writes=HISTORY
    ),
    "Append in an untyped application": both(
        model_style, start=models(), edit=add, writes=HISTORY, typed=False
    ),
    "Edit the last message in place": both(
        model_style, start=models(), edit=edit_last, writes=HISTORY
    ),
    "Slide a window over a history": both(
        model_style, start=models(), edit=keep_last, writes=HISTORY
    ),
    "Edit one model in a dict": both(
        model_style, start=library, edit=edit_entry, writes=("index",)
    ),
    "Set one key of a dict": both(
        model_style,
        start=library,
        edit=lambda s: s.scores.update(a=s.count / 2),
        writes=("scores",),
    ),
    "Replace a dict, with one key changed": both(
        replacing,
        start=lambda size: {"index": dict(enumerate(documents(size)))},
        key="index",
        change=lambda index, n: {**index, 0: {"id": n}},
    ),
    "Add to a set": both(
        model_style, start=library, edit=lambda s: s.seen.add(-s.count), writes=("seen",)
    ),
    "Add to a long text": both(
        replacing, start=library, key="text", change=lambda text, _: text + "word"
    ),
    "A model with many fields": both(model_style, start=wide, edit=lambda _: None),
    "Edges that are tried in turn": both(many_edges),
}

if __name__ == "__main__":
    table({title: (case, 150) for title, case in CASES.items()}, [OURS, "Burr"])
