"""What a rule is made of, and what several rules say in the same way."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from typedburr.analysis.facts import Access, ActionFacts, CallFacts, Finding, Name, Shape, Survey
from typedburr.analysis.layout import Layout
from typedburr.wording import quoted

_LONGEST_SHOWN = 40
_VAGUE = ("unknown", "other", "model", "dataclass")
_KIND_NAMES = {"none": "None", "model": "a model"}

PRELUDE = """\
from typing import Literal

from pydantic import BaseModel

from typedburr import ApplicationBuilder, Result, State, action, when


class Chat(BaseModel):
    history: list[str] = []
    reply: str = ""
    turns: int = 0
    mode: Literal["chat", "code", "image"] = "chat"


@action(reads=[], writes=["reply"])
def greet(state: State, name: str = "you") -> State:
    return state.update(reply=f"Hello, {name}")
"""
"""What every example may take as defined."""


@dataclass(frozen=True)
class Rule:
    """The one source of a rule: its check, its page in the manual, and its first tests."""

    name: str
    summary: str
    explanation: str
    reported: str
    """An example, in which ``# E: rule`` marks each line that is reported."""
    silent: str
    on_action: Callable[[ActionFacts], Iterable[Finding]] | None = None
    on_graph: Callable[[Layout], Iterable[Finding]] | None = None
    on_call: Callable[[CallFacts], Iterable[Finding]] | None = None
    on_graphs: Callable[[Sequence[Layout]], Iterable[Finding]] | None = None
    """For a check that has to see all the graphs of a module together."""
    on_module: Callable[[Survey], Iterable[Finding]] | None = None
    opt_in: bool = False


def subject(action: ActionFacts) -> str:
    if action.is_condition:
        return "The condition"
    return f"Action {quoted(action.name)}" if action.name else "This code"


def where(access: Access) -> str:
    """For an access in a helper, the words that say where it is."""
    return f" (at {access.inner})" if access.inner else ""


def shown(value: object) -> str:
    """A literal as a message has it, cut short if it is long."""
    return (
        quoted(value[:_LONGEST_SHOWN])
        if isinstance(value, str)
        else ascii(value).replace("Ellipsis", "...")[:_LONGEST_SHOWN]
    )


def texts(names: Iterable[Name] | None) -> list[str]:
    return [name.text for name in names or ()]


def options(shape: Shape) -> list[object]:
    return [choice.value for part in (shape, *shape.parts) for choice in part.choices]


def described(shape: Shape) -> str:
    if shape.kind == "union":
        names = [described(part) for part in shape.parts]
    else:
        names = [shown(choice.value) for choice in shape.choices]
    kinds = " | ".join(names) or _KIND_NAMES.get(shape.kind, shape.kind)
    if shape.kind in ("list", "set") and shape.parts and shape.parts[0].kind not in _VAGUE:
        kinds += f"[{described(shape.parts[0])}]"
    return kinds + "".join(f", {name}={limit}" for name, limit in shape.bounds)
