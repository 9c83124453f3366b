"""Longer actions of the kind that applications have."""

import asyncio
import dataclasses
import json
import logging
from typing import Annotated, Any, NamedTuple, cast

from pydantic import BaseModel

from typedburr import SingleStepAction, State, action

logger = logging.getLogger(__name__)

FIELDS = {"name": "What is your name?", "email": "And your address?"}
MODES = {"code": "code_reply", "image": "image_reply"}
SETTINGS = {"key": "reply"}


class Verdict(BaseModel):
    label: str
    score: float


class Keys(NamedTuple):
    source: str = "text"


@dataclasses.dataclass
class Doc:
    text: str
    tags: list[str]


class Desk(BaseModel):
    doc: Doc
    queue: list[int] = []
    scores: dict[str, list[float]] = {}
    name: str = ""


@action(reads=["messages"], writes=["messages", "tool_calls"])
def call_model(state: State, client, system: str | None = None) -> tuple[dict, State]:
    messages = state["messages"]
    if system:
        messages = [{"role": "system", "content": system}] + messages
        messages.append({"role": "user", "content": "go"})
    response = client.chat(messages=messages)
    calls = []
    for call in response.tool_calls or []:
        arguments = json.loads(call.arguments)
        arguments["id"] = call.id
        calls.append(arguments)
    result = {"tool_calls": calls}
    logger.info("%s", result)
    return result, state.append(messages=response.message).update(**result)


@action(reads=[], writes=list(FIELDS))
def ask_for_each(state: State, ask) -> State:
    for key, question in FIELDS.items():
        state = state.update(**{key: ask(question)})
    return state


@action(reads=["mode"], writes=["code_reply", "image_reply"])
def key_from_a_table(state: State) -> State:
    return state.update(**{MODES[state["mode"]]: "a"})


@action(reads=[], writes=["label", "score"])
def from_a_model(state: State, judge) -> State:
    verdict = Verdict(label=judge(), score=1)
    return state.update(**verdict.model_dump())


@action(reads=[], writes=["text", "tags"])
def from_a_dataclass(state: State) -> State:
    return state.update(**dataclasses.asdict(Doc("a", [])))


@action(reads=["body"], writes=[])
def key_from_an_object(state: State) -> State:
    print(state[Keys(source="body").source], state[Keys("body").source])
    return state


class Options:
    key = "text"


@action(reads=["body"], writes=[])
def key_set_on_an_object(state: State) -> State:
    options = Options()
    options.key = "body"
    print(state[options.key])
    return state


@action(reads=[], writes=["reply"])
def keeps_only_declared_keys(state: State, allowed=("reply",)) -> State:
    result = {"reply": "a", "usage": 1}
    for key in list(result):
        if key not in allowed:
            del result[key]
    return state.update(**result)


@action(reads=[], writes=["reply"])
def drops_empty_values(state: State) -> State:
    result = {"reply": "a", "error": None}
    return state.update(**{key: value for key, value in result.items() if value is not None})


@action(reads=[], writes=["reply"])
def nested_result(state: State) -> tuple[dict, State]:
    result = {"update": {"reply": "a"}, "usage": 1}
    result["update"]["cost"] = 1
    return result, state.update(**result["update"])  # E: undeclared-write


@action(reads=[], writes=["reply"])
def result_given_to_unknown_code(state: State, client) -> tuple[dict, State]:
    result = {"reply": "a", "cost": 1}
    logger.info(result)
    print(f"{result}", json.dumps(result))
    return result, state.update(**result)  # E: undeclared-write


@action(reads=["urls"], writes=["pages", "failed"])
async def fetch_all(state: State, client) -> State:
    updates: dict[str, Any] = {}

    async def fetch(url):
        try:
            updates.setdefault("pages", []).append(await client.get(url))
        except OSError:
            updates["failed"] = True

    await asyncio.gather(*(fetch(url) for url in state["urls"]))
    return state.update(**updates)


@action(reads=[], writes=["log"])
def steps_in_a_list(state: State) -> State:
    for step in (lambda s: s.append(log="a"), lambda s: s.append(trace="b")):  # E: undeclared-write
        state = step(state)
    return state


@action(reads=[], writes=["reply"])
def by_method_name(state: State, method: str) -> State:
    return getattr(state, method)(reply="a")


@action(reads=[], writes=["reply"])
def through_cast(state: Annotated[State, "given"]) -> State:
    return cast(State, state).update(reply=state["query"])  # E: undeclared-read


@action(reads=[], writes=["reply"])
def default_argument(state: State) -> State:
    def finish(current=state):
        return current.update(reply="a")

    return finish()


@action(reads=[], writes=["draft", "final"])
def closure_runs_later(state: State, pool) -> State:
    def polish():
        return state["draft"].strip()

    steps = {"polish": polish}
    state = state.update(draft="a")
    return state.update(final=steps["polish"]())


@action(reads=[], writes=["draft", "final"])
def decorated_closure_runs_later(state: State, retry) -> State:
    @retry
    def polish():
        return state["draft"].strip()

    state = state.update(draft="a")
    return state.update(final=polish())


@action(reads=[], writes=["reply"])
def registers_a_tool(state: State, agent) -> State:
    @agent.tool
    def search():
        return state["index"]  # E: undeclared-read

    return state.update(reply=agent.run())


@action(reads=["doc", "queue", "scores", "name"], writes=["doc"])
def typed_values(state: State[Desk]) -> State[Desk]:
    doc = state["doc"]
    doc.text = "a dataclass is frozen"  # E: state-mutation
    doc.tags.append("a")  # E: state-mutation
    name = state["name"]
    name += "!"
    queue = state["queue"]
    queue += state["queue"]  # E: state-mutation
    state["scores"].get("a", []).append(1.0)  # E: state-mutation
    first, *rest = state["queue"]
    rest.append(first)
    return state.update(doc=doc)


@action(reads=["log"], writes=["log"])
def copy_then_change(state: State, limit: int) -> State:
    log = state["log"]
    if len(log) > limit:
        log = log[-limit:]
    else:
        log = log.copy()
    log.append("a")
    return state.update(log=log)


@action(reads=["query"], writes=[])
def wrong_style(state: State) -> State:
    state["query"] = "a"  # E: state-mutation
    return state


class Scored(SingleStepAction):
    reads = ("text",)
    writes = ("score",)

    def run_and_update(self, state: State) -> tuple[dict, State]:
        values = {key: state[key] for key in self.reads}
        return values, state.update(**dict(zip(self.writes, [1], strict=True)))


class ByName(SingleStepAction):
    def __init__(self, reads, writes):
        super().__init__()
        self.reads, self.writes = reads, writes

    def run_and_update(self, state: State) -> tuple[dict, State]:
        return {}, state.update(score=state["text"])


class Passes(SingleStepAction):
    reads = []
    writes = []

    @classmethod
    def describe(cls, state):
        return state["text"]

    def run_and_update(self, state: State) -> tuple[dict, State]:
        print(self.describe(state))  # E: undeclared-read
        score = Passes.describe(state)  # E: undeclared-read
        return {}, state.update(score=score)  # E: undeclared-write


class Template(SingleStepAction):
    reads = []
    writes = ["score"]

    def finish(self, state: State) -> State:
        raise NotImplementedError

    def run_and_update(self, state: State) -> tuple[dict, State]:
        return {}, self.finish(state)


if SETTINGS["key"] == "reply":
    OUTPUT = "reply"
else:
    OUTPUT = "answer"


@action(reads=[], writes=[OUTPUT])
def configured_output(state: State) -> State:
    return state.update(**{OUTPUT: "a"})


EXTRA = ["reply"]
if logger.disabled:
    EXTRA.append("trace")


@action(reads=[], writes=EXTRA)
def declared_on_some_paths(state: State) -> State:
    if logger.disabled:
        state = state.append(trace="a")
    return state.update(reply="a")


@action(reads=[], writes=["reply"])
def pair_or_state(state: State, verbose: bool):
    new = state.update(reply="a", cost=1)  # E: undeclared-write
    return ({}, new) if verbose else new


@action(reads=[], writes=["reply", "cost"])
def either_of_two(state: State, cheap: bool):
    return ({}, state.update(reply="a")) if cheap else state.update(cost=1)
