"""The model style, and ``state.data``."""

import copy

from schema import Chat, Message, reset

from typedburr import State, action


@action.pydantic(reads=["reply"], writes=["history", "turns", "usage"])
def all_declared(state: Chat) -> Chat:
    state.say(state.reply)
    state.last.tags.append("new")
    state.turns += 1
    state.usage.add(state.size)
    return state


@action.pydantic(reads=["reply"], writes=[])
def reads(state: Chat) -> Chat:
    print(state.reply, state.model_dump(), state.model_fields_set)
    print(state.turns)  # E: undeclared-read
    print(state.last)  # E: undeclared-read
    print(state.size)  # E: undeclared-read
    print(getattr(state, "turns"))  # E: undeclared-read
    return state


@action.pydantic(reads=["history", "usage", "options", "turns"], writes=[])
def edits(state: Chat) -> Chat:
    state.history.append(Message(role="user", content=""))  # E: undeclared-write
    state.history[-1].content = ""  # E: undeclared-write
    state.usage.tokens += 1  # E: undeclared-write
    state.usage.add(1)  # E: undeclared-write
    state.options["model"] = "small"  # E: undeclared-write
    for message in state.history:
        message.tags.clear()  # E: undeclared-write
    state.say("hello")  # E: undeclared-write
    reset(state)  # E: undeclared-write
    return state


@action.pydantic(reads=[], writes=[])
def reads_what_it_set(state: Chat) -> Chat:
    state.reply = "a"  # E: undeclared-write
    print(state.reply)
    return state


@action.pydantic(reads=["history", "usage", "options", "client"], writes=["reply"])
def edits_copies(state: Chat) -> Chat:
    messages = state.history + [Message(role="user", content="")]
    messages.append(Message(role="user", content=""))
    messages[-1].content = "mine"
    options = {**state.options}
    options["model"] = "small"
    usage = state.usage.model_copy()
    usage.tokens = state.usage.doubled()
    copy.deepcopy(state.history)[0].tags.append("mine")
    state.model_copy(deep=True).history.clear()
    state.reply = state.client.complete(messages, **options)
    return state


@action.pydantic(reads=[], writes=["history", "turns"])  # E: missing-write
def forgets_a_field(state: Chat, fill) -> Chat:
    fill(state.history)
    print(state.turns)
    return state


@action.pydantic(reads=[], writes=["history", "turns"])
def escapes(state: Chat, fill) -> Chat:
    fill(state)
    return state


@action.pydantic(reads=[], writes=["history", "options"])
def edits_either(state: Chat, first: bool) -> Chat:
    target = state.history if first else state.options
    target.clear()
    return state


@action.pydantic(reads=[], writes=["reply", "turns"])
def sets_by_name(state: Chat, values: dict) -> Chat:
    for name, value in values.items():
        setattr(state, name, value)
    return state


@action.pydantic(reads=[], writes=["history"])
def edits_what_it_found(state: Chat) -> Chat:
    found = next((m for m in state.history if m.role == "user"), None)
    if found is not None:
        found.content = ""
    return state


@action.pydantic(reads=[], writes=["history"])
def edits_through_a_table(state: Chat, role: str) -> Chat:
    by_role = {message.role: message for message in state.history}
    by_role[role].content = ""
    return state


@action.pydantic(reads=[], writes=["reply"])
def returns_a_copy(state: Chat) -> Chat:
    print(state.model_copy(update={"history": []}))
    return state.model_copy(update={"reply": "a", "turns": 1})  # E: undeclared-write


@action.pydantic(reads=[], writes=["reply"])
def returns_a_fresh_model(state: Chat) -> Chat:
    return Chat(reply="a", turns=1)  # E: undeclared-write


@action.pydantic(reads=[], writes=["reply", "turns"])
def fills_a_fresh_model(state: Chat) -> Chat:
    fresh = Chat(reply="a")
    fresh.turns = 1
    return fresh


@action.pydantic(reads=[], writes=["reply"])
async def asynchronous(state: "Chat", client) -> "Chat":
    state.reply = await client.ask(state.history)  # E: undeclared-read
    return state


@action(reads=["history"], writes=["reply"])
def through_data(state: State[Chat]) -> State[Chat]:
    print(state.data.last, state.data.turns)  # E: undeclared-read
    state.data.history.pop()  # E: state-mutation
    state.data.usage.tokens = 1  # E: undeclared-read, state-mutation
    return state.update(reply="a")
