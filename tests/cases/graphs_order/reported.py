from steps import Count, Essay, idle, judge, polish, review, write

from typedburr import ApplicationBuilder, PydanticTypingSystem, State, on_error, when


def written_only_afterwards():
    return (
        ApplicationBuilder()
        .with_actions(idle, write)
        .with_actions(review)  # E: read-before-write
        .with_transitions(("idle", "review"), ("review", "write"), ("write", "idle"))
        .with_entrypoint("idle")
        .build()
    )


def written_only_by_itself():
    builder = ApplicationBuilder().with_actions(polish)  # E: read-before-write
    return builder.with_transitions(("polish", "polish")).with_entrypoint("polish").build()


def written_on_another_branch():
    return (
        ApplicationBuilder()
        .with_state(State({"ready": False}))
        .with_actions(idle, write)
        .with_actions(count=Count())  # E: read-before-write
        .with_transitions(("idle", "write", when(ready=False)), ("idle", "count"))
        .with_entrypoint("idle")
        .build()
    )


def the_writer_failed():
    return (
        ApplicationBuilder()
        .with_actions(write, idle)
        .with_actions(review)  # E: read-before-write
        .with_transitions(("write", "idle"), ("write", "review", on_error(TimeoutError)))
        .with_entrypoint("write")
        .build()
    )


def a_field_without_a_default():
    return (
        ApplicationBuilder()
        .with_typing(PydanticTypingSystem(Essay))
        .with_actions(judge)  # E: read-before-write
        .with_entrypoint("judge")
        .build()
    )


def updated_before_the_first_step():
    app = ApplicationBuilder().with_actions(review).with_entrypoint("review").build()
    app.update_state(app.state.update(draft="text"))
    return app
