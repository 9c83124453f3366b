"""Where a call starts, and what it is then sure to run."""

from typedburr import ApplicationBuilder, Input, Result, State, action, when


@action(reads=[], writes=[])
def close(state: State, verbose: bool = False) -> State:
    return state


def with_a_client(step):
    return step.bind(client="client")


@with_a_client
@action(reads=[], writes=[])
def call(state: State, client: str) -> State:
    return state


def an_optional_input_of_an_action_past_the_halt():
    builder = ApplicationBuilder().with_actions(close, ask=Input("text"), sign=Input("user"))
    builder.with_transitions(("ask", "sign"), ("sign", "close"), ("close", "ask"))
    app = builder.with_entrypoint("ask").build()
    app.step(inputs={"text": ""})
    app.run(halt_after=["sign"], inputs={"user": "ada", "verbose": True})


def bound_by_a_decorator():
    ApplicationBuilder().with_actions(call).with_entrypoint("call").build().run(halt_after=["call"])


def a_branch_of_an_endless_loop():
    builder = ApplicationBuilder().with_actions(route=Result(), idle=Result(), ask=Input("text"))
    builder.with_transitions(("route", "ask", when(busy=True)), ("route", "idle"))
    builder.with_transitions((["ask", "idle"], "route")).with_state(busy=False)
    builder.with_entrypoint("route").build().run()


def past_many_that_it_may_skip():
    builder = ApplicationBuilder().with_actions(route=Result()).with_state(way="")
    for name in [f"{a}{b}" for a in ("a", "b", "c", "d", "e") for b in (1, 2, 3, 4, 5)]:
        builder.with_actions(**{name: Input(name)})
        builder.with_transitions(("route", name, when(way=name)), (name, "join"))
    builder.with_actions(join=Result(), sign=Input("user")).with_entrypoint("route")
    app = builder.with_transitions(("route", "join"), ("join", "sign")).build()
    app.run(halt_after=["sign"])  # E: missing-input


def from_the_state_of_an_earlier_application():
    def builder():
        steps = ApplicationBuilder().with_actions(close, ask=Input("text"))
        return steps.with_transitions(("ask", "close")).with_entrypoint("ask")

    last, _, state = builder().build().run(halt_after=["ask"], inputs={"text": ""})
    assert last.name in "ask or close"
    builder().with_state(state).build().run()
    builder().with_state(text="").build().run()  # E: missing-input
