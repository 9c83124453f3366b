"""Applications whose keys come from update_state, in this module or in another."""

from typedburr import ApplicationBuilder, State, action, when


@action(reads=["user"], writes=["reply"], requires=["token"])
def call(state: State) -> State:
    return state.update(reply=state["token"] + state["user"])


@action(reads=[], writes=[], requires=["quota"])
def charge(state: State) -> State:
    return state


def supplied_by_the_server():
    builder = ApplicationBuilder().with_actions(call, again=call).with_entrypoint("call")
    return builder.with_transitions(("call", "again", when(vip=True))).build()


def supplied_only_in_another_program():
    builder = ApplicationBuilder().with_actions(charge)  # E: unmet-requirement
    return builder.with_entrypoint("charge").build()


def given_another_key():
    builder = ApplicationBuilder().with_actions(charge)  # E: unmet-requirement
    app = builder.with_entrypoint("charge").build()
    app.update_state(app.state.update(qouta=1))


def given_a_key_that_a_condition_tests():
    builder = ApplicationBuilder().with_actions(call).with_state(token="t", user="u")
    builder = builder.with_transitions(("call", "call", when(again=True)))
    app = builder.with_entrypoint("call").build()
    app.update_state(app.state.update(again=False))
