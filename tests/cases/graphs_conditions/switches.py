from models import Job, Tier, Verdict, step

from typedburr import ApplicationBuilder, GraphBuilder, default, expr, on_error, when


def reported():
    return (
        ApplicationBuilder()
        .with_state(Job())
        .with_actions(a=step, b=step, c=step, d=step)
        .with_transitions(
            ("a", "b", when(mode="chat")),
            ("a", "c", when(mode="code")),  # E: non-exhaustive-transitions
            ("a", "d", on_error(TimeoutError)),
            ("b", "a", when(verdict=Verdict.REJECT)),
            ("c", "a", expr("mode == 'chat'")),
            ("b", "d", when(verdict__is=Verdict.ACCEPT)),  # E: non-exhaustive-transitions
            ("c", "d", expr("mode in ['image']")),  # E: non-exhaustive-transitions
            ("d", "ends", default),  # E: unknown-action
        )
        .with_entrypoint("a")
        .build()
    )


def by_the_actions_own_model():
    return (
        ApplicationBuilder()
        .with_actions(a=step, b=step)
        .with_transitions(
            ("a", "a", when(mode="chat")),
            ("a", "b", when(mode="code")),  # E: non-exhaustive-transitions
        )
        .with_entrypoint("a")
        .build()
    )


def silent(mode: str):
    return (
        ApplicationBuilder()
        .with_state(Job())
        .with_actions(a=step, b=step, c=step, d=step, e=step, f=step, g=step, h=step)
        .with_transitions(
            ("a", "b", when(mode="chat") | when(mode="image")),
            ("a", "c", when(mode="code")),
            ("b", "d", when(tier=Tier.FREE)),
            ("b", "e", when(tier="paid")),
            ("c", "f", when(mode="chat")),
            ("c", "g", when(mode="code")),
            ("c", "h", default),
            ("d", "a", when(mode="chat")),
            ("e", "a", when(mode="chat")),
            ("e", "b", when(mode__ne="chat")),
            ("f", "a", when(tries=1)),
            ("f", "b", when(tries=2)),
            ("g", "a", when(mode="chat")),
            ("g", "b", when(mode="code")),
            ("g", "c", when(mode=mode)),
            *[("h", "a", when(verdict=verdict)) for verdict in Verdict],
        )
        .with_entrypoint("a")
        .build()
    )


def completed_by_the_application():
    graph = (
        GraphBuilder()
        .with_actions(a=step, b=step)
        .with_transitions(("a", "a", when(mode="chat")), ("a", "b", when(mode="code")))
        .build()
    )
    builder = ApplicationBuilder().with_state(Job()).with_graph(graph)
    return builder.with_transitions(("a", "b")).with_entrypoint("a").build()
