"""What the rules see inside conditions."""

from dataclasses import dataclass
from typing import Any, Literal

import pytest
from pydantic import BaseModel, ConfigDict

from typedburr import ApplicationBuilder, Condition, State, action, default, expr, lmda, when


class Call(BaseModel):
    name: str = ""
    kind: Literal["read", "write"] = "read"

    @property
    def title(self) -> str:
        return self.name


class Loose(BaseModel):
    model_config = ConfigDict(extra="allow")


@dataclass
class Point:
    x: int = 0


class Desk(BaseModel):
    call: Call | None = None
    calls: list[Call] = []
    either: Call | Point | None = None
    loose: Loose = Loose()
    anything: Any = None
    point: Point = Point()
    tokens: int = 0


@action(reads=[], writes=["done"])
def finish(state: State) -> State:
    return state.update(done=True)


@action(reads=[], writes=[])
def idle(state: State) -> State:
    return state


def typed():
    return ApplicationBuilder().with_state(Desk()).with_actions(a=idle).with_entrypoint("a")


def untyped(**state):
    return ApplicationBuilder().with_state(**state).with_actions(a=finish).with_entrypoint("a")


def is_long(state):
    return state["tokens"] > 9  # E: undeclared-read


def ready():
    return when(tokens=1)


def reported():
    typed().with_transitions(
        ("a", "a", expr("call and call.nmae == 'x'")),  # E: unknown-key
        ("a", "a", expr("calls[-1].nmae")),  # E: unknown-key
        ("a", "a", expr("either.y > 1")),  # E: unknown-key
        ("a", "a", expr("point.y > 1")),  # E: unknown-key
        ("a", "a", expr("call.kind == 'raed'")),  # E: state-type
        ("a", "a", expr("calls[0].kind in ('read', 'wirte')")),  # E: state-type
        ("a", "a", expr("'9' < tokens")),  # E: state-type
        ("a", "a", expr("0 < tokens < '8'")),  # E: state-type
        ("a", "a", lmda(lambda s: s.data.tokens > 1, ["call"])),  # E: undeclared-read
        ("a", "a", lmda(is_long, ["call"])),
        ("a", "a", Condition(["call"], lambda s: s.get("calls"))),  # E: undeclared-read
        ("a", "a", not when(tokens=1)),  # E: condition-operator
        ("a", "a", ready() or ready()),  # E: condition-operator
        ("a", "a", (when(tokens=1) | when(tokens=2)) and default),  # E: condition-operator
    ).build()
    untyped(turns=0).with_transitions(
        ("a", "a", when(turn__lt=3)),  # E: unknown-key
        ("a", "a", lmda(lambda s: s["dnoe"], ["dnoe"])),  # E: unknown-key
        ("a", "a", when(turns__lt=3)),
        ("a", "a", expr("turns >= 3")),
        ("a", "a", when(done=True)),  # E: shadowed-transition
    ).build()
    both = when(done=True) & when(turns=1)
    untyped(turns=0).with_transitions(
        ("a", "a", both),
        ("a", "a", ~both),
        ("a", "a"),  # E: shadowed-transition
    ).build()


def given_or_default(condition=None):
    return condition or default


def silent(state, extra):
    typed().with_transitions(
        ("a", "a", expr("call and call.title.startswith('x') and call.model_fields_set")),
        ("a", "a", expr("any(call.other for call in anything)")),
        ("a", "a", expr("either.x > 1 or either.name")),
        ("a", "a", expr("loose.other and anything.other == 1")),
        ("a", "a", expr("call is None or 'rea' in call.kind or tokens > 1.5")),
        ("a", "a", expr("len(calls) == 2 and not tokens")),
        ("a", "a", lmda(lambda s: s["tokens"] > 1 and s["__PRIOR_STEP"], ["tokens"])),
        ("a", "a", expr("call.kind[:2] == 're' and 0 < tokens < 8")),
        ("a", "a", lmda(lambda s: s.data.tokens and s.data.model_fields_set, ["tokens"])),
        ("a", "a", lmda(lambda s: s["tokens"], extra)),
        ("a", "a", given_or_default(when(tokens=1))),
        ("a", "a", extra and when(tokens=2)),
    ).build()
    untyped(**state).with_transitions(("a", "a", when(turns=3))).build()
    untyped(turns=0).with_transitions(
        ("a", "a", when(done=True)),
        ("a", "a", when(done=False)),
        ("a", "a", when(turns__lt=3)),
        ("a", "a", when(turns__gt=3)),
        ("a", "a", when(__SEQUENCE_ID__gt=3)),
        ("a", "a"),
    ).build()
    with pytest.raises(TypeError):
        print(when(tokens=1) and when(tokens=2))


@action(reads=["tokens"], writes=[])
def by_attribute(state: State[Desk]) -> State[Desk]:
    print(state.data.tokens)
    return state


def models(given):
    builder = ApplicationBuilder().with_actions(by_attribute)  # E: state-type
    builder.with_state(tokens=1).with_entrypoint("by_attribute").build()
    ApplicationBuilder().with_actions(a=by_attribute).with_state(Desk()).with_entrypoint(
        "a"
    ).build()
    ApplicationBuilder().with_actions(a=by_attribute).with_state(given).with_entrypoint("a").build()
