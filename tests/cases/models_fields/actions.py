from __future__ import annotations

from schema import Box, Ticket

from typedburr import ApplicationBuilder, State, action

TicketState = State[Ticket]


@action(reads=["owner", "content"], writes=["progress"])
def inherited(state: TicketState) -> TicketState:
    return state.update(progress=len(state["owner"]) + (state["content"] or 0))


@action(reads=["ownerName"], writes=["progress"])  # E: unknown-key
def aliased(state: "State[Ticket]") -> "State[Ticket]":
    return state.update(progress=200)  # E: state-type


@action(reads=["contents"], writes=["content"])  # E: unknown-key
def generic(state: State[Box[str]]) -> State[Box[str]]:
    return state.update(content="text")


@action.pydantic(reads=["progress"], writes=["closed"])
def uses_a_class_variable(state: Ticket) -> Ticket:
    state.closed = state.progress > state.LIMIT
    return state


@action(reads=[], writes=["level", "labels", "colour"])  # E: unknown-key
def untyped(state: State) -> State:
    state = state.append(labels=3)  # E: state-type
    return state.update(level="medium", colour="red")  # E: state-type


def main() -> None:
    builder = ApplicationBuilder().with_state(Ticket()).with_actions(untyped)
    app = builder.with_entrypoint("untyped").build()
    _, _, state = app.run(halt_after=["untyped"])
    print(state["owner"], app.state["created"], state["__SEQUENCE_ID"])
    print(state["ownr"])  # E: unknown-key
