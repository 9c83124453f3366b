"""Small applications for the tests of persistence."""

from typedburr import ApplicationBuilder, State, action


@action(reads=["count"], writes=["count", "log"])
def count(
    state: State, who: object = "me", error: BaseException | None = None, meanwhile=None
) -> State:
    if meanwhile is not None:
        meanwhile()
    if error is not None:
        raise error
    return state.increment(count=1).append(log=who)


def builder(persister, app_id="a", partition_key=None, /, actions=None, **options):
    """A cycle of actions, by default "tick" and "tock", that resumes and saves."""
    actions = actions or {"tick": count, "tock": count}
    names = list(actions)
    defaults = {"default_state": {"count": 0}, "default_entrypoint": names[0]}
    return (
        ApplicationBuilder()
        .with_actions(**actions)
        .with_transitions(*zip(names, names[1:] + names[:1], strict=True))
        .initialize_from(persister, **{"resume_at_next_action": True, **defaults, **options})
        .with_state_persister(persister)
        .with_identifiers(app_id=app_id, partition_key=partition_key)
    )


def afresh(persister, app_id="a", /, **state):
    """The same cycle, which saves and does not resume."""
    return (
        ApplicationBuilder()
        .with_actions(tick=count, tock=count)
        .with_transitions(("tick", "tock"), ("tock", "tick"))
        .with_entrypoint("tick")
        .with_state(**{"count": 0, **state})
        .with_state_persister(persister)
        .with_identifiers(app_id=app_id)
    )


def place(app):
    """All that resuming has to restore."""
    position = app.state.get("__PRIOR_STEP"), app.state.get("__SEQUENCE_ID")
    return list(app.state.items()), position, app.sequence_id, app.get_next_action().name
