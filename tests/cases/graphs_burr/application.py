import burr.core
from burr.core import ApplicationBuilder, State, action, default, expr
from burr.core.action import streaming_action
from burr.core.graph import GraphBuilder
from burr.core.parallelism import MapStates, RunnableGraph
from burr.core.persistence import SQLLitePersister


@action(reads=["history"], writes=["history"])
def listen(state: State, prompt: str) -> State:
    return state.update(history=[*state["history"], prompt])


@streaming_action(reads=["history"], writes=["reply"], tags=["slow"])
def speak(state: State, voice: str = ""):
    yield {"word": voice}, None
    yield {}, state.update(reply=state["history"][-1])


graph = (
    GraphBuilder()
    .with_actions(listen, speak, end=burr.core.Result("reply"))
    .with_transitions(
        ("listen", "speak"),
        ("speak", "end", expr("math.isfinite(len(reply))")),
        ("speak", "listen", default),
    )
    .build()
)


def resumed(persister: SQLLitePersister | None, app_id: str):
    builder = ApplicationBuilder().with_graph(graph).with_identifiers(app_id=app_id)
    if persister is None:
        builder = builder.with_state(history=[]).with_entrypoint("listen")
    else:
        builder = builder.initialize_from(
            persister,
            resume_at_next_action=True,
            default_state={"history": []},
            default_entrypoint="listen",
        ).with_state_persister(persister)
    return builder.with_tracker("local", project="chat").build()


def forked(persister: SQLLitePersister, parent: str):
    builder = ApplicationBuilder().with_actions(listen)
    return builder.initialize_from(persister, True, {}, "listen", fork_from_app_id=parent).build()


def without_a_history(persister: SQLLitePersister):
    builder = ApplicationBuilder().with_actions(listen)  # E: read-before-write
    return builder.initialize_from(persister, True, {"past": []}, "listen").build()


async def with_a_wrong_start(persister: SQLLitePersister):
    return await (
        ApplicationBuilder()
        .with_graph(graph)
        .initialize_from(
            persister,
            resume_at_next_action=True,
            default_state={"history": []},
            default_entrypoint="listens",  # E: unknown-action
        )
        .abuild()
    )


async def streams():
    app = resumed(None, "one")
    app.stream_result(["@tag:slow"], None, {"prompt": "", "voice": ""})
    app.stream_result(["spek"])  # E: unknown-action
    app.stream_iterate(["end"], ["lsten"])  # E: unknown-action
    await app.astream_result(halt_after="speak", inputs={"vioce": ""})  # E: unknown-input
    app.astream_iterate(halt_after="spek")  # E: unknown-action


class Chorus(MapStates):
    reads = ["history"]
    writes = ["replies"]

    def action(self, state: State, inputs: dict):
        child = GraphBuilder().with_actions(speak).build()
        return RunnableGraph(child, entrypoint="speak", halt_after=["speak"])

    def states(self, state: State, context, inputs: dict):
        yield state

    def reduce(self, state: State, states) -> State:
        return state.update(replies=[each["reply"] for each in states])


def fanned_out():
    app = ApplicationBuilder().with_actions(all=Chorus()).with_entrypoint("all").build()
    return app.run(halt_after=["all"], inputs={"voice": "low"})


wrong_names = RunnableGraph(
    graph=graph,
    entrypoint="hear",  # E: unknown-action
    halt_after=["ends"],  # E: unknown-action
)
with_a_spare = RunnableGraph(
    graph=GraphBuilder().with_actions(listen, speak).build(),  # E: unreachable-action
    entrypoint="listen",
    halt_after=["listen"],
)
