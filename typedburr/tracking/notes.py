"""What the tracker knows of a step beyond its changes, gathered while the step runs."""

import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from typedburr.codec.coding import Coding
from typedburr.codec.forms import KIND
from typedburr.errors import TypedBurrError
from typedburr.masking import Mask
from typedburr.masking.twins import UNREADABLE
from typedburr.tracking.schema import Note
from typedburr.tracking.usage import Call, by_model, call_in

AS_IN_STATE = {KIND: "state"}
"""Stands for a result that is also the new value of the key with its name."""
AGAIN = "again"
"""The kind of an input that is as it was given to an earlier entry, whose number is its value."""


@dataclass(frozen=True, slots=True)
class LibrarySpan:
    """The event of a span that an instrumented library has begun, or has ended."""

    id: str
    parent: str | None
    name: str
    has_ended: bool = False
    attributes: Mapping[str, Any] | None = None
    error: tuple[str, str] | None = None
    """The name of its class, and its message."""


def encoded(values: Mapping[Any, Any], mask: Mask, coding: Coding, is_log: bool = False) -> Note:
    """Named values as they are stored."""
    note = {}
    for name, value in mask.named(values, is_log=is_log).items():
        try:
            note[name] = coding.encode(None, value)
        except Exception:  # it will not even say what its class is
            note[name] = coding.encode(None, UNREADABLE)
    return note


class StepNote:
    """A step that is under way. Threads of its action may add to it at once."""

    def __init__(self, mask: Mask, coding: Coding, inputs: Note) -> None:
        self._mask, self._coding = mask, coding
        self._note: Note = {"inputs": inputs} if inputs else {}
        self._spans: dict[str, Note] = {}
        self._calls: list[Call] = []
        self._calls_in_spans: dict[str | None, Call] = {}
        self.start_clock()

    def start_clock(self) -> None:
        self._start = time.perf_counter()

    def elapsed(self) -> float:
        return round(time.perf_counter() - self._start, 6)

    def so_far(self) -> Note:
        note = self._note.copy()
        if self._spans:
            note["spans"] = [span.copy() for span in list(self._spans.values())]
        if self._calls or self._calls_in_spans:
            parents = {span["id"]: span["parent"] for span in note.get("spans", ())}
            note["usage"] = by_model(self._calls[:], self._calls_in_spans.copy(), parents)
        return note

    def open_span(self, span: str, parent: str | None, name: object) -> None:
        named = {"id": span, "parent": parent, "name": self._mask.text(str(name))}
        self._spans[span] = named | {"start": self.elapsed(), "end": None}

    def close_span(self, span: str, name: object, error: Note | None) -> None:
        if (noted := self._spans.get(span)) is not None:
            noted |= {"name": self._mask.text(str(name)), "end": self.elapsed()}
            if error is not None:
                noted["error"] = error

    def log(self, span: str | None, attributes: Mapping[str, Any]) -> bool:
        """Returns whether they tell of a model's usage."""
        holder = self._spans.get(span or "", self._note)
        logged = encoded(attributes, self._mask, self._coding, is_log=True)
        holder["attributes"] = holder.get("attributes", {}) | logged
        if not any(name.startswith("gen_ai.") for name in logged):
            return False
        if (call := call_in(holder["attributes"])) is not None:
            self._calls_in_spans[span] = call
        return call is not None

    def add_call(self, call: Call) -> None:
        self._calls.append(call)

    def retry(self, attempt: int, error: BaseException, delay: float) -> None:
        failure = {"attempt": attempt, "at": self.elapsed(), "delay": delay}
        failure_note = failure | {"error": self.error(error, traced=True)}
        self._note["retries"] = [*self._note.get("retries", ()), failure_note]

    def open_stream(self) -> None:
        self._note["stream"] = {"start": self.elapsed(), "items": 0}

    def count_item(self) -> None:
        stream = self._note["stream"]
        if not stream["items"]:
            stream["first_item"] = self.elapsed()
        stream["items"] += 1

    def close_stream(self) -> None:
        self._note["stream"]["end"] = self.elapsed()

    def error(self, error: BaseException, *, traced: bool = False) -> Note:
        note = {"type": type(error).__name__, "message": ""}
        with suppress(Exception):
            note["message"] = self._mask.text(str(error))
        if traced:
            note["traceback"] = self._mask.text(_traceback(error))
        return note


def _traceback(error: BaseException) -> str:
    """From the first frame that is the user's. If none is, our own errors say enough."""
    frame = error.__traceback__
    while frame and frame.tb_frame.f_globals.get("__name__", "").startswith("typedburr."):
        frame = frame.tb_next
    if frame is None and not isinstance(error, TypedBurrError):
        frame = error.__traceback__
    return "".join(traceback.format_exception(type(error), error, frame))
