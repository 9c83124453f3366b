from schema import Priority, Ticket

from typedburr import ApplicationBuilder, PydanticTypingSystem, Result, State

OWNER = None


def typed():
    builder = ApplicationBuilder().with_typing(PydanticTypingSystem(Ticket))
    return builder.with_actions(end=Result("owner", "content")).with_entrypoint("end")


def reported():
    typed().with_state(
        ownerName="me",  # E: unknown-key
        LIMIT=4,  # E: unknown-key
        _cache={},  # E: unknown-key
        summary="",  # E: unknown-key
        owner="far too long a name",  # E: state-type
        content="text",  # E: state-type
        stage="done",  # E: state-type
        progress=101,  # E: state-type
        share=-1,  # E: state-type
        level="medium",  # E: state-type
        priority=3,  # E: state-type
        size="big",  # E: state-type
        note="text",  # E: state-type
        labels="one",  # E: state-type
        ratio=None,  # E: state-type
        closed="maybe",  # E: state-type
    ).build()
    typed().with_state(
        State(
            {
                "progres": 1,  # E: unknown-key
                "progress": 1.5,  # E: state-type
            }
        )
    ).build()
    typed().with_state(Ticket(progress=-1)).build()  # E: state-type
    typed().with_state(Ticket(level="medium")).build()  # T
    typed().with_actions(more=Result("ownr")).build()  # E: unknown-key, unreachable-action


def silent():
    typed().with_state(
        created="2020-01-01T00:00:00",
        owner="me",
        content="3",
        stage="closed",
        progress=100,
        share=None,
        level="high",
        priority="2",
        size=3,
        note={"text": ""},
        labels=("one",),
        ratio=1,
        closed="yes",
        extra=b"",
        words="a b",
    ).build()
    typed().with_state(stage=Ticket.Stage.OPEN, priority=Priority.HIGH, owner=OWNER).build()
    typed().with_state(Ticket(ownerName="me", progress=0)).build()
