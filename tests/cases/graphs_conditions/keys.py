from models import Job, Tier, Verdict, step

from typedburr import ApplicationBuilder, Condition, PydanticTypingSystem, expr, lmda, when

COUNTER = "trys"


def reported():
    finished = when(finished=True)  # E: unknown-key
    return (
        ApplicationBuilder()
        .with_typing(PydanticTypingSystem(Job))
        .with_actions(a=step)
        .with_transitions(
            ("a", "a", finished),
            ("a", "a", when(tries__gtt=1)),  # E: unknown-key
            ("a", "a", expr(f"{COUNTER} > 3")),  # E: unknown-key
            ("a", "a", when(done=True) & ~when(tyer="free")),  # E: unknown-key
            ("a", "a", lmda(lambda state: True, ["lables"])),  # E: unknown-key
            ("a", "a", when(mode="cdoe")),  # E: state-type
            ("a", "a", when(mode=MISSPELT)),  # E: state-type
            ("a", "a", when(tries__gt="3")),  # E: state-type
            ("a", "a", when(done="yes")),  # E: state-type
            ("a", "a", when(verdict="ACCEPT")),  # E: state-type
            ("a", "a", when(labels__contains=3)),  # E: state-type
            (
                "a",
                "a",
                when(
                    tier__in=[
                        "free",
                        "gold",  # E: state-type
                    ]
                ),
            ),
        )
        .with_entrypoint("a")
        .build()
    )


def typed_in_both_branches(saved: dict | None):
    builder = ApplicationBuilder().with_actions(a=step).with_entrypoint("a")
    if saved is None:
        builder = builder.with_state(Job())
    else:
        builder = builder.with_state(Job(**saved))
    return builder.with_transitions(("a", "a", when(finished=False))).build()  # E: unknown-key


def typed_in_one_branch(typed: bool):
    builder = ApplicationBuilder().with_actions(a=step).with_entrypoint("a")
    builder = builder.with_state(Job()) if typed else builder.with_state(legacy=True)
    return builder.build()


def silent(limit: int):
    return (
        ApplicationBuilder()
        .with_typing(PydanticTypingSystem(Job))
        .with_actions(a=step)
        .with_transitions(
            ("a", "a", Condition.when(tries__gte=2.5)),
            ("a", "a", when(verdict=None)),
            ("a", "a", when(verdict__notin=(Verdict.ACCEPT, None))),
            ("a", "a", when(tier=Tier.PAID.value, done=1)),
            ("a", "a", when(labels=[])),
            ("a", "a", when(labels__contains="urgent")),
            ("a", "a", when(__PRIOR_STEP="a")),
            ("a", "a", expr("any(label.startswith('x') for label in labels)")),
            ("a", "a", expr("len(labels) > max(tries, 1)")),
            ("a", "a", expr(f"tries > {limit}")),
        )
        .with_entrypoint("a")
        .build()
    )


def without_a_model():
    builder = ApplicationBuilder().with_actions(a=step).with_entrypoint("a")
    builder = builder.with_state(anything="")
    return builder.with_transitions(("a", "a", when(anything="goes"))).build()


MISSPELT = "imgae"
