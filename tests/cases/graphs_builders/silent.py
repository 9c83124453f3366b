import os

import plugins
from steps import publish, review, write

from typedburr import ApplicationBuilder, GraphBuilder, Result, State, action, default, when

REGISTRY = {}
EXTRA = [("write", "review")]
SHARED = ApplicationBuilder().with_actions(write)

GRAPH = (
    GraphBuilder()
    .with_actions(write, again=write, publish=publish)
    .with_transitions(("write", "publish"), ("again", "publish"))
    .build()
)


def first_time():
    return ApplicationBuilder().with_graph(GRAPH).with_entrypoint("write").build()


def second_time():
    return ApplicationBuilder().with_graph(GRAPH).with_entrypoint("again").build()


def either_way(strict: bool):
    builder = ApplicationBuilder().with_actions(write).with_entrypoint("write")
    if strict:
        builder = builder.with_actions(review.bind(strict=True))
        builder = builder.with_transitions(("write", "review"))
    else:
        builder = builder.with_actions(review=publish).with_transitions(("write", "review"))
    return builder.build()


def optional_stage(reviewed: bool):
    actions = {"write": write, "publish": publish}
    if reviewed:
        actions["review"] = review
    edges = [("write", "review"), ("review", "publish")] if reviewed else [("write", "publish")]
    builder = ApplicationBuilder().with_actions(**actions).with_transitions(*edges)
    return builder.with_entrypoint("write").build()


def target_by_setting(reviewed: bool):
    return (
        ApplicationBuilder()
        .with_actions(write, review, publish)
        .with_transitions(("write", "review" if reviewed else "publish"), ("review", "publish"))
        .with_entrypoint("write")
        .build()
    )


def one_for_each_tool(tools: list[str]):
    edges = [("write", name, when(draft=name)) for name in tools]
    edges += [("write", "publish", default)]
    edges += [(name, "review") for name in tools]
    return (
        ApplicationBuilder()
        .with_actions(write, review, publish, **{name: write.bind(topic=name) for name in tools})
        .with_transitions(*edges)
        .with_entrypoint("write")
        .build()
    )


def numbered(count: int):
    builder = ApplicationBuilder().with_actions(write).with_entrypoint("write")
    previous = "write"
    for number in range(count):
        name = f"round_{number}"
        builder = builder.with_actions(**{name: review}).with_transitions((previous, name))
        previous = name
    return builder.with_actions(publish).with_transitions((previous, "publish")).build()


def register(function):
    REGISTRY[function.__name__] = function
    return function


def add_edge(source, target):
    EXTRA.append((source, target))


def from_registries():
    builder = ApplicationBuilder().with_actions(write, review, publish, **REGISTRY)
    return builder.with_transitions(*EXTRA).with_entrypoint("registered").build()


def extended_by_a_library():
    builder = ApplicationBuilder().with_actions(write, publish)
    plugins.install(builder)
    return builder.with_transitions(("write", "audit")).with_entrypoint("write").build()


def prepare():
    SHARED.with_actions(review)


def finish():
    return SHARED.with_transitions(("write", "review")).with_entrypoint("write").build()


def given_a_builder(builder: ApplicationBuilder):
    return builder.with_transitions(("anything", "publish")).with_entrypoint("anything").build()


def entered_anywhere():
    builder = ApplicationBuilder().with_actions(write, review, publish)
    return builder.with_entrypoint(os.environ["START"]).build()


def tagged():
    return (
        ApplicationBuilder()
        .with_actions(write, review, done=Result("verdict"))
        .with_transitions(("@tag:author", "review"), (["@tag:critic"], "done"))
        .with_entrypoint("write")
        .build()
    )


def joined_later():
    drafting = GraphBuilder().with_actions(write).build()
    checking = GraphBuilder().with_actions(review, publish).build()
    return (
        ApplicationBuilder()
        .with_graphs(drafting, checking)
        .with_transitions(("write", "review"), ("review", "publish"))
        .with_entrypoint("write")
        .build()
    )


def make_step(name: str):
    def step(state: State) -> State:
        return state

    step.__name__ = name
    return action(reads=[], writes=[])(step)


def renamed():
    builder = ApplicationBuilder().with_actions(make_step("load"), make_step("save"))
    return builder.with_transitions(("load", "save")).with_entrypoint("load").build()


def with_names():
    builder = ApplicationBuilder().with_actions(write, Result("draft").with_name("done"))
    return builder.with_transitions(("write", "done")).with_entrypoint("write").build()


def started_afresh():
    builder = ApplicationBuilder().with_actions(write).with_entrypoint("write")
    first = builder.build()
    builder = ApplicationBuilder().with_actions(write).with_entrypoint("write")
    return first, builder.build()


def assemble(reviewed: bool):
    builder = ApplicationBuilder().with_actions(write, review).with_entrypoint("write")
    if reviewed:
        builder = builder.with_transitions(("write", "review"))
    return builder.build()


def with_a_stage_switched_off():
    assemble(reviewed=False).step()


def one_app_each(topics: list[str]):
    return [
        ApplicationBuilder().with_actions(write.bind(topic=topic)).with_entrypoint("write").build()
        for topic in topics
    ]


class Assembler:
    def __init__(self):
        self.builder = ApplicationBuilder().with_actions(write)

    def add_review(self):
        builder = self.builder
        builder.with_actions(review)

    def finish(self):
        return self.builder.with_transitions(("write", "review")).with_entrypoint("write").build()


def changes_a_chosen_builder(quick):
    short = ApplicationBuilder().with_actions(write)
    long = ApplicationBuilder().with_actions(write)
    (short if quick else long).with_actions(review)
    return short.with_transitions(("write", "review")).with_entrypoint("write").build()
