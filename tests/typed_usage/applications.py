"""Builders with no annotation, and what the running methods give."""

from typing import Any, assert_type

from pydantic import BaseModel

from typedburr import (
    Action,
    Application,
    ApplicationBuilder,
    Condition,
    Graph,
    GraphBuilder,
    PydanticTypingSystem,
    Result,
    State,
    action,
    default,
    expr,
    lmda,
    when,
)


class Counter(BaseModel):
    count: int = 0


@action(reads=["count"], writes=["count"])
def count(state: State[Counter], by: int = 1) -> State[Counter]:
    return state.increment(count=by)


@action(reads=[], writes=[])
def rest(state: State) -> State:
    return state


going = when(count__lt=3) & ~expr("count < 0") | lmda(lambda s: s["count"] == 7, ["count"])
assert_type(going, Condition)

pairs = [("rest", "count")]
triples = [("count", "count", going), ("count", "done", default)]
mixed = [("count", "count", going), ("count", "done")]
grouped = [(["count", "rest"], "count", going), ("count", "done"), (["rest"], "done")]
actions = [count, rest]
named = {
    "count": count,
    "rest": rest,
    "done": Result("count"),
}

graph = GraphBuilder().with_actions(**named).with_transitions(*pairs, *triples).build()
assert_type(graph, Graph)
GraphBuilder().with_actions(*actions, done=Result()).with_transitions(*mixed).build()
GraphBuilder().with_actions(**named).with_transitions(*grouped).build()


def untyped() -> Application:
    app = ApplicationBuilder().with_graph(graph).with_state(count=0).with_entrypoint("rest").build()
    assert_type(app, Application[Any])
    return app


def chained() -> Application[Counter]:
    app = (
        ApplicationBuilder()
        .with_typing(PydanticTypingSystem(Counter))
        .with_state(count=1)
        .with_actions(count, done=Result("count"))
        .with_transitions(("count", "count", going), (["count"], "done"))
        .with_identifiers(app_id="counter")
        .with_entrypoint("count")
        .build()
    )
    assert_type(app, Application[Counter])
    return app


def reassigned(start: int) -> Application[Counter]:
    builder = ApplicationBuilder()
    builder = builder.with_graphs(graph).with_entrypoint("rest")
    if start:
        builder = builder.with_state(Counter(count=start))
    else:
        builder = builder.with_typing(PydanticTypingSystem(Counter)).with_state(State({"count": 0}))
    return builder.build()


app = ApplicationBuilder().with_state(Counter()).with_graph(graph).with_entrypoint("rest").build()
assert_type(app, Application[Counter])
assert_type(ApplicationBuilder().with_state(state=Counter()), ApplicationBuilder[Counter])
assert_type(app.state.data, Counter)
assert_type(app.step({"by": 1}), tuple[Action, dict[str, Any], State[Counter]] | None)
assert_type(app.run(halt_after=["count"]), tuple[Action, dict[str, Any], State[Counter]])
assert_type(app.run(halt_before=["done"])[1], dict[str, Any] | None)
for taken, _, state in app.iterate(inputs={"by": 2}, max_steps=9):
    assert_type(taken.name, str)
    assert_type(state.data.count, int)
app.update_state(app.state.update(count=0))
assert_type(app.get_next_action(), Action | None)
assert_type(app.sequence_id, int | None)


async def drive() -> None:
    assert_type(await app.astep(), tuple[Action, dict[str, Any], State[Counter]] | None)
    assert_type((await app.arun(halt_after=["done"]))[2], State[Counter])
    async for _, result, _ in app.aiterate():
        assert_type(result, dict[str, Any])


applications = [untyped(), chained(), reassigned(0), reassigned(1)]
