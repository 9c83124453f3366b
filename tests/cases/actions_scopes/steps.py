"""Names and paths that are easy to mistake for others."""

import os
from contextlib import contextmanager
from functools import singledispatch

from pydantic import BaseModel

from typedburr import Action, SingleStepAction, State, action

key = "from_the_module"
result = {"from_the_module": 1}
OUTPUT = os.environ.get("OUTPUT", "reply")


class Chat(BaseModel):
    history: list[dict] = []
    reply: str = ""
    turns: int = 0


@action(reads=[], writes=["reply"])
def local_hides_a_global(state: State, items) -> State:
    for item in items:
        if item.is_repeat:
            print(state[key])  # noqa: F823
            state = state.update(**result)  # noqa: F823
        key, result = item.key, item.result
    return state.update(reply="a")


@action(reads=[], writes=[OUTPUT])
def key_from_the_environment(state: State) -> State:
    return state.update(answer="a")


@contextmanager
def timed(state):
    yield state.update(started=1)


@action(reads=[], writes=["started", "reply"])
def context_manager(state: State) -> State:
    with timed(state) as state:
        return state.update(reply=state["started"])


@singledispatch
def applied(event, state):
    return state


@action(reads=[], writes=["reply"])
def dispatched_on_type(state: State, event) -> State:
    return applied(event, state)


def value_of(source, name):
    if isinstance(source, dict):
        source.setdefault(name, None)
        return source["fallback"]
    return source[name]


@action(reads=["query"], writes=[])
def helper_for_several_types(state: State) -> State:
    print(value_of(state, "query"))
    return state


def finished(state, error=None, extra=None):
    if error is not None:
        state = state.update(error=error)
    if extra:
        state = state.update(extra=extra)
    return state.update(reply="a")


@action(reads=[], writes=["reply"])
def optional_parts_left_out(state: State, quiet: bool) -> State:
    return finished(state, extra={}) if quiet else finished(state, extra=[])


@action(reads=[], writes=["reply"])
def optional_part_given(state: State) -> State:
    return finished(state, error="failed")  # E: undeclared-write


def stamped(state, **options):
    if options.get("trace"):
        state = state.append(trace="a")
    if "audit" in options:
        state = state.append(audit="a")
    return state


def configured(state, options):
    return state.update(debug=1) if options["debug"] else state


@action(reads=[], writes=[])
def options_left_out(state: State) -> State:
    return configured(stamped(state, trace=False), {"debug": False})


@action(reads=[], writes=[])
def no_options(state: State) -> State:
    return stamped(state)


def for_role(state, role):
    match role:
        case None:
            return state["anyone"]
        case "user":
            return state["query"]
        case _:
            return state["reply"]


def for_prefix(state, name):
    return state["tool"] if name.startswith("tool_") else state["query"]


@action(reads=["query"], writes=[])
def helper_switches_on_a_constant(state: State) -> State:
    print(for_role(state, "user"), for_prefix(state, "question"))
    print(for_role(state, "assistant"))  # E: undeclared-read
    return state


def prompt(state, text=None, *, style=None):
    style = style or state["style"]
    if text is not None:
        return text + style + state["suffix"]
    return state["text"] + style


@action(reads=["query", "suffix"], writes=[])
def overrides_the_defaults(state: State, styles, text: str | None = None) -> State:
    print(prompt(state, state["query"], style=styles.pick()))
    print(prompt(state, style="terse"))  # E: undeclared-read
    print(prompt(state, text, style="terse"))  # E: undeclared-read
    return state


@action(reads=["query"], writes=[])
def breach_beside_a_doubted_branch(state: State) -> State:
    print(prompt(state, state["query"], style="terse"))  # E: undeclared-read
    return state


def collected(state, names):
    return [state[name] for name in names]


@action(reads=["a", "b"], writes=[])
def keys_in_a_list(state: State) -> State:
    names = ["a", "b", "c"]
    print(collected(state, names[:2]), collected(state, "a b".split()))
    print(collected(state, names))  # E: undeclared-read
    names.remove("c")
    print(collected(state, names), collected(state, {"a", "c"} - {"c"}))
    return state


@action(reads=["a"], writes=[])
def stops_at_the_first_key(state: State) -> State:
    for name in ("a", "b"):
        print(state[name])
        break
    return state


@action.pydantic(reads=["history"], writes=["reply"])
def edits_a_dump(state: Chat) -> Chat:
    dump = state.model_dump()
    dump["history"].append({})
    messages = [dict(message) for message in state.history]
    messages[0]["role"] = "system"
    state.reply = "a"
    return state


@action.pydantic(reads=["history"], writes=["reply"])
def edits_its_own_copy(state: Chat) -> Chat:
    preview = state.model_copy(update={"history": []})
    preview.history.append({})
    state.reply = str(preview.history)
    return state


class Switchable(SingleStepAction):
    verbose = False
    reads = ["query"]

    @property
    def writes(self):
        return ["reply", "trace"] if self.verbose else ["reply"]

    def run_and_update(self, state):
        state = state.update(reply=state["query"])
        return {}, state.update(trace="a") if self.verbose else state


class Logged(SingleStepAction):
    log_key = None
    reads = []
    writes = ["reply"]

    def run_and_update(self, state):
        if self.log_key:
            state = state.append(**{self.log_key: "a"})
        return {}, state.update(reply="a")


class OnlyDeclared(Action):
    reads = []
    writes = ["reply"]

    def run(self, state):
        return {"reply": "a", "usage": 1}

    def update(self, result, state):
        return state.update(**{k: v for k, v in result.items() if k in self.writes})
