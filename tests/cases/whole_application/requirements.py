from pydantic import BaseModel

from typedburr import ApplicationBuilder, State, action, expr, on_error, when


class Plan(BaseModel):
    title: str


class Job(BaseModel):
    plan: Plan | None = None
    note: str | None = None
    urgent: bool = False
    size: int = 0


@action(reads=[], writes=["plan"])
def draft(state: State[Job]) -> State[Job]:
    return state.update(plan=Plan(title="tea"))


@action(reads=["urgent"], writes=["plan"])
def maybe_draft(state: State[Job]) -> State[Job]:
    return state.update(plan=Plan(title="tea")) if state["urgent"] else state


@action(reads=[], writes=["plan"])
def discard(state: State[Job]) -> State[Job]:
    return state.update(plan=None)


@action(reads=["note"], writes=["size"], requires=["plan"])
def measure(state: State[Job]) -> State[Job]:
    print(state.data.plan.title, state.get("plan").title)
    print(state["note"].upper())  # T
    return state.update(size=len(state["plan"].title))


@action.pydantic(reads=[], writes=["size"], requires=["plan"])
def measure_model(state: Job) -> Job:
    state.size = len(state.plan.title)
    return state


@action(reads=["note"], writes=["note", "size"])
def narrowing(state: State[Job]) -> State[Job]:
    if state.get("note"):
        print(state["note"].upper())
    assert state["note"] is not None
    state = state.increment(size=1)
    print(state["note"].upper())
    state = state.update(note=None)
    print(state["note"].upper())  # T
    state = state.update(note="x")
    print(state["note"].upper())
    return state


@action(reads=[], writes=[], requires=["paln"])  # E: unknown-key
def misspelt(state: State[Job]) -> State[Job]:
    return state


def start() -> ApplicationBuilder[Job]:
    return ApplicationBuilder().with_state(Job()).with_entrypoint("first")


start().with_actions(measure, first=draft).with_transitions(("first", "measure")).build()
start().with_actions(measure, first=maybe_draft).with_transitions(
    ("first", "measure", expr("plan"))
).build()
(
    start()
    .with_actions(measure_model, first=maybe_draft)
    .with_transitions(("first", "first", when(plan=None)), ("first", "measure_model"))
    .build()
)
(
    start()
    .with_actions(measure, first=maybe_draft)  # E: unmet-requirement
    .with_transitions(("first", "measure"))
    .build()
)
(
    start()
    .with_actions(measure, discard, first=draft)  # E: unmet-requirement
    .with_transitions(("first", "measure"), ("measure", "discard"), ("discard", "measure"))
    .build()
)
(
    start()
    .with_actions(measure, first=draft)  # E: unmet-requirement
    .with_transitions(("first", "measure"), ("first", "measure", on_error()))
    .build()
)
