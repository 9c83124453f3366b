import settings
from models import step

from typedburr import Condition, GraphBuilder, default, expr, lmda, on_error, when

LIMIT = 3
is_done = when(done=True)
is_odd = lmda(lambda state: state["tries"] % 2, ["tries"])


def reported():
    return (
        GraphBuilder()
        .with_actions(a=step, b=step, c=step, d=step, e=step)
        .with_transitions(
            ("a", "b", is_done),
            ("a", "c", when(done=True)),  # E: shadowed-transition
            ("a", "b", when(tries=1, mode="chat")),
            ("a", "c", when(mode="chat", tries__eq=1)),  # E: shadowed-transition
            ("b", "a", expr(f"tries < {LIMIT}")),
            ("b", "c", expr("tries<3")),  # E: shadowed-transition
            ("b", "a", is_odd),
            ("b", "c", is_odd),  # E: shadowed-transition
            ("c", "a", ~is_done),
            ("c", "b", ~when(done=True)),  # E: shadowed-transition
            ("d", "a", Condition.default),
            ("d", "b", default),  # E: shadowed-transition
            (["c", "d"], "e", when(tries=9)),  # E: shadowed-transition
            ("e", "a", on_error(TimeoutError)),
            ("e", "b", on_error(TimeoutError)),  # E: shadowed-transition
        )
        .build()
    )


def at_least(limit):
    return expr(f"tries >= {limit}")


def silent(low: int, high: int, on_failure):
    return (
        GraphBuilder()
        .with_actions(a=step, b=step, c=step, d=step, e=step)
        .with_transitions(
            ("a", "b", when(tries=low)),
            ("a", "c", when(tries=high)),
            ("a", "b", ~when(tries=-1)),
            ("a", "c", ~when(tries=-2)),
            ("b", "a", at_least(high)),
            ("b", "c", at_least(low)),
            ("b", "a", lmda(lambda state: state["done"], ["done"])),
            ("b", "c", lmda(lambda state: not state["done"], ["done"])),
            ("c", "a", is_done & is_odd),
            ("c", "b", is_done),
            ("d", "a", is_done),
            ("d", "b"),
            ("d", "c", on_error(TimeoutError)),
            ("d", "e", on_error(ValueError)),
            ("d", "e", on_failure),
            *[("e", name, ~when(mode=settings.MODES[name])) for name in ("a", "b")],
            *[("e", name, when(mode=name)) for name in ("c", "d")],
        )
        .build()
    )
