from steps import publish, review, write

from typedburr import ApplicationBuilder, GraphBuilder, Result, default, when

LAST = "pubish"
EDGES = [
    ("write", "review"),
    ("review", "publsh"),  # E: unknown-action
]


def chained():
    return (
        ApplicationBuilder()
        .with_actions(write, review, publish)
        .with_transitions(
            ("wrte", "review"),  # E: unknown-action
            (
                "review",
                LAST,  # E: unknown-action
            ),
            (
                [
                    "write",
                    "reveiw",  # E: unknown-action
                ],
                "publish",
                when(verdict=True),
            ),
            ("@tag:critik", "publish"),  # E: unknown-action
            ("publish", "@tag:author"),  # E: unknown-action
        )
        .with_entrypoint(
            action="start",  # E: unknown-action
        )
        .build()
    )


def split():
    builder = ApplicationBuilder()
    builder.with_actions(write, review)
    builder.with_actions(review.bind(strict=True))  # E: duplicate-action
    builder.with_actions(write=Result("draft"))  # E: duplicate-action
    builder.with_actions(publish)  # E: unreachable-action
    builder.with_transitions(("write", "review"))
    builder.with_entrypoint("write")
    return builder.build()


def transitions_in_a_variable():
    builder = ApplicationBuilder().with_actions(write, review, publish)
    return builder.with_transitions(*EDGES).with_entrypoint("write").build()


def starred_actions():
    listed = [write, review]
    named = {"done": Result("verdict")}
    named["spare"] = publish
    return (
        ApplicationBuilder()
        .with_actions(*listed)
        .with_actions(**named)  # E: unreachable-action
        .with_transitions(("write", "review"), ("review", "done"))
        .with_entrypoint("write")
        .build()
    )


def in_a_branch(tracked: bool):
    builder = ApplicationBuilder().with_actions(write, review).with_entrypoint("write")
    if tracked:
        builder = builder.with_transitions(("write", "revue"))  # E: unknown-action
    else:
        builder = builder.with_transitions(("write", "review"))
    return builder.build()


def in_a_loop():
    builder = ApplicationBuilder().with_actions(write).with_entrypoint("write")
    for name in ("first", "second"):
        builder = builder.with_actions(**{name: review})
        builder = builder.with_transitions(("write", name))  # E: shadowed-transition
    return builder.build()


def add_review(builder):
    builder.with_actions(review).with_transitions(("write", "review", default))


def through_a_helper():
    builder = ApplicationBuilder().with_actions(write, publish)
    add_review(builder)
    builder.with_transitions(("write", "publish", when(draft="")))  # E: shadowed-transition
    return builder.with_entrypoint("write").build()


def base():
    return ApplicationBuilder().with_actions(write, review).with_transitions(("write", "review"))


def from_a_factory():
    return base().with_entrypoint("writ").build()  # E: unknown-action


def graphs_that_overlap():
    first = GraphBuilder().with_actions(write).build()
    second = GraphBuilder().with_actions(write=publish).build()  # E: duplicate-action
    return ApplicationBuilder().with_graphs(first, second).with_entrypoint("write").build()


def an_island():
    graph = (
        GraphBuilder()
        .with_actions(write)
        .with_actions(ping=publish)  # E: unreachable-action
        .with_actions(pong=publish)  # E: unreachable-action
        .with_transitions(("ping", "pong"), ("pong", "ping"))
        .build()
    )
    return ApplicationBuilder().with_graph(graph).with_entrypoint("write").build()


def clashing_within_a_branch(reviewed: bool):
    builder = ApplicationBuilder().with_actions(write, review).with_entrypoint("write")
    if reviewed:
        builder = builder.with_transitions(
            ("write", "review"),
            ("write", "write", when(draft="")),  # E: shadowed-transition
        )
    return builder.build()


def assemble(edges):
    builder = ApplicationBuilder().with_actions(write, review).with_entrypoint("write")
    return builder.with_transitions(*edges).build()


def known_from_the_arguments():
    assemble([("write", "reviews")]).step()  # E: unknown-action


top = ApplicationBuilder().with_actions(write)
top = top.with_transitions(("write", "nowhere"))  # E: unknown-action
app = top.with_entrypoint("write").build()
