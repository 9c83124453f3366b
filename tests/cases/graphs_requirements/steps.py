"""Actions that write, or fail to write, the key that `use` requires."""

from enum import Enum
from typing import Any, Literal

from pydantic import BaseModel, model_validator

from typedburr import Action, State, action, streaming_action


class Mode(Enum):
    QUICK = 1
    SLOW = 2


class Job(BaseModel):
    plan: str | None = None
    ok: bool = False
    urgent: bool = False
    error: str | None = None
    errors: list[str] = []
    history: list[str] = []
    route: str = ""
    size: Literal["small", "large"] = "small"
    mode: Mode = Mode.QUICK
    tries: int = 0


class SelfPlanning(Job):
    @model_validator(mode="after")
    def fill(self) -> "SelfPlanning":
        self.plan = self.plan or "tea"
        return self


def llm(prompt: Any) -> Any:
    return eval(prompt)


@action(reads=[], writes=[], requires=["plan"])
def use(state: State[Job]) -> State[Job]:
    print(state["plan"])
    return state


class Use(Action):
    reads: list[str] = []
    writes: list[str] = []
    requires = ["plan"]

    def run(self, state: State[Job]) -> dict[str, Any]:
        return {"length": len(state["plan"])}

    def update(self, result: dict[str, Any], state: State[Job]) -> State[Job]:
        return state


@action(reads=[], writes=[])
def idle(state: State[Job]) -> State[Job]:
    return state


@action(reads=[], writes=["plan"])
def draft(state: State[Job]) -> State[Job]:
    return state.update(plan=llm(""))


@action(reads=[], writes=["plan"])
def maybe(state: State[Job], wanted: bool = True) -> State[Job]:
    return state.update(plan="tea") if wanted else state


@action(reads=[], writes=["plan"])
def by_a_variable(state: State[Job], wanted: bool = True) -> State[Job]:
    plan = None
    if wanted:
        plan = llm("")
    return state.update(plan=plan)


@action(reads=[], writes=["plan"])
def with_a_fallback(state: State[Job], wanted: bool = True) -> State[Job]:
    plan = None
    if wanted:
        plan = llm("")
    if plan is None:
        plan = "tea"
    return state.update(plan=plan)


@action(reads=[], writes=["plan"])
def or_raises(state: State[Job]) -> State[Job]:
    plan = None
    for _ in range(3):
        try:
            plan = llm("")
            break
        except ValueError:
            continue
    if not plan:
        raise RuntimeError
    return state.update(plan=plan)


@action(reads=["plan"], writes=["plan"])
def unless_there(state: State[Job]) -> State[Job]:
    if state["plan"] is not None:
        return state
    return state.update(plan="tea")


@action(reads=[], writes=["plan"])
def discard(state: State[Job]) -> State[Job]:
    return state.update(plan=None)


@action(reads=[], writes=["plan"])
def wipe(state: State) -> State:
    return state.wipe(delete=["plan"])


@action(reads=[], writes=["plan", "ok"])
def with_a_flag(state: State[Job]) -> State[Job]:
    try:
        return state.update(plan=llm(""), ok=True)
    except ValueError:
        return state.update(ok=False)


@action(reads=[], writes=["plan", "ok"])
def with_a_computed_flag(state: State[Job]) -> State[Job]:
    ok = llm("")
    if ok:
        state = state.update(plan="tea")
    return state.update(ok=ok)


@action(reads=[], writes=["plan", "error"])
def with_an_error(state: State[Job]) -> State[Job]:
    try:
        return state.update(plan=llm(""), error=None)
    except ValueError as error:
        return state.update(error=str(error))


@action(reads=[], writes=["plan", "errors"])
def with_errors(state: State[Job]) -> State[Job]:
    try:
        return state.update(plan=llm(""))
    except ValueError as error:
        return state.append(errors=str(error))


@action(reads=["tries"], writes=["plan", "tries", "ok"])
def counted(state: State[Job]) -> State[Job]:
    state = state.update(tries=state["tries"] + 1)
    try:
        return state.update(plan=llm(""), ok=True)
    except ValueError:
        return state


@action(reads=["urgent"], writes=["plan"])
def if_urgent(state: State[Job]) -> State[Job]:
    return state.update(plan="tea") if state["urgent"] else state


@action(reads=["size", "mode"], writes=["plan"])
def for_each_size(state: State[Job]) -> State[Job]:
    if state["size"] == "small" and state["mode"] is Mode.QUICK:
        return state.update(plan="tea")
    if state["size"] == "large" or state["mode"] is Mode.SLOW:
        return state.update(plan="dinner")
    return state


@action(reads=["history"], writes=["plan"])
def from_the_history(state: State[Job]) -> State[Job]:
    for line in state["history"]:
        state = state.update(plan=line)
    return state


@action(reads=["plan"], writes=["route"])
def router(state: State[Job]) -> State[Job]:
    return state.update(route="use" if state["plan"] else "draft")


@action(reads=["plan", "history"], writes=["route"])
def supervisor(state: State[Job]) -> State[Job]:
    return state.update(route=llm(f"{state['plan']} {state['history']}"))


@action(reads=["plan"], writes=["ok"])
def validate(state: State[Job], schema: Any = None) -> State[Job]:
    return state.update(ok=schema.accepts(state["plan"]))


@action.pydantic(reads=[], writes=["plan"])
def model_draft(state: Job) -> Job:
    state.plan = "tea"
    return state


@action.pydantic(reads=[], writes=["plan"])
def model_maybe(state: Job, wanted: bool = True) -> Job:
    if wanted:
        state.plan = "tea"
    return state


@streaming_action(reads=[], writes=["plan"])
def stream(state: State[Job]) -> Any:
    for word in llm(""):
        yield {"word": word}, None
    yield {}, state.update(plan="tea")


class Giving(Action):
    reads: list[str] = []
    writes = ["plan"]

    def run(self, state: State[Job], wanted: bool = True) -> dict[str, Any]:
        return {"plan": "tea" if wanted else None}

    def update(self, result: dict[str, Any], state: State[Job]) -> State[Job]:
        return state.update(**result)


@action(reads=[], writes=["plan"])
def by_a_callback(state: State[Job]) -> State[Job]:
    plan = None

    def on_done(reply: str) -> None:
        nonlocal plan
        plan = reply

    llm("").then(on_done)
    return state.update(plan=plan)


@action(reads=[], writes=["plan"])
def after_using_it(state: State[Job]) -> State[Job]:
    plan = llm("") if llm("") else None
    print(plan.upper())
    return state.update(plan=plan)


@action(reads=[], writes=["plan"])
def once_found(state: State[Job]) -> State[Job]:
    found, plan = False, None
    for line in llm(""):
        if line:
            found, plan = True, line
            break
    if not found:
        raise LookupError
    return state.update(plan=plan)


@action(reads=[], writes=["plan"])
def from_some_lines(state: State[Job], lines: list[str]) -> State[Job]:
    if not lines:
        raise LookupError
    for line in lines:
        state = state.update(plan=line)
    return state


@action(reads=[], writes=["plan"])
def for_each_mode(state: State[Job], mode: Mode) -> State[Job]:
    match mode:
        case Mode.QUICK:
            state = state.update(plan="tea")
        case Mode.SLOW:
            state = state.update(plan="dinner")
    return state


@action(reads=[], writes=["plan"])
def for_most_sizes(state: State[Job], size: Literal["small", "medium", "large"]) -> State[Job]:
    if size == "small":
        state = state.update(plan="tea")
    elif size == "large":
        state = state.update(plan="dinner")
    return state
