"""Whole-graph rules."""

from models import Chat

from typedburr import Application, ApplicationBuilder, State, action, default, when


@action(reads=[], writes=["mode"])
def route(state: State[Chat], hint: str = "") -> State[Chat]:
    return state.update(mode="code" if hint else "chat")


@action(reads=[], writes=["reply"])
def respond(state: State[Chat]) -> State[Chat]:
    return state.update(reply="hi")


@action(reads=["draft"], writes=["verdict"])
def review(state: State) -> State:
    return state.update(verdict=bool(state["draft"]))


@action(reads=[], writes=["draft"])
def write(state: State) -> State:
    return state.update(draft="text")


def misses_a_mode() -> Application[Chat]:
    return (
        ApplicationBuilder()
        .with_state(Chat())
        .with_actions(route, chat=respond, code=respond)
        .with_transitions(
            ("route", "chat", when(mode="chat")),
            ("route", "code", when(mode="code")),  # E: non-exhaustive-transitions
        )
        .with_entrypoint("route")
        .build()
    )


def reviews_too_early() -> None:
    builder = ApplicationBuilder().with_actions(write)
    builder = builder.with_actions(review)  # E: read-before-write
    builder = builder.with_actions(spare=write)  # E: unreachable-action
    builder = builder.with_transitions(
        ("review", "write", default),
        ("review", "review", when(verdict=False)),  # E: shadowed-transition
    )
    builder.with_entrypoint("review").build()


def main() -> None:
    app = misses_a_mode()
    app.run(halt_after=["cht"])  # E: unknown-action
    app.run(halt_after=["chat"], inputs={"hnt": "x"})  # E: unknown-input
