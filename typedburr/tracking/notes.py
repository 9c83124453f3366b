"""What the tracker knows of a step beyond its changes, gathered while the step runs."""

import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from typedburr.codec.coding import KIND
from typedburr.errors import StreamClosedError
from typedburr.graph import ApplicationGraph
from typedburr.graph.failures import ErrorCondition
from typedburr.lifecycle.spans import ActionSpan
from typedburr.persistence.records import to_json
from typedburr.state import State
from typedburr.tracking.masking import Mask, without_credentials
from typedburr.values.copying import is_model_type, same

Note = dict[str, Any]
"""JSON data. Times within a step are in seconds from its start."""
Noted = tuple[str, str, str]
"""A note, with the status and the seconds that it adds to its run if it is a step's, as text."""

AS_IN_STATE = {KIND: "state"}
"""Stands for a result that is also the new value of the key with its name."""
AS_BEFORE = {KIND: "again"}
"""Stands for an input that has the value that it was last given."""


class StepNote:
    """A step that is under way. Threads of its action may add to it at once."""

    def __init__(self, action: str, sequence_id: int, prior: str | None, mask: Mask) -> None:
        self.mask = mask
        self.action = action
        self.sequence_id = sequence_id
        # Written by hand, since the encoder would take as long as all the rest of a small step.
        self._opening = (
            f'{_names(action, prior)},"sequence_id":{sequence_id},"started":{time.time():.3f}'
        )
        self._rest: Note = {}
        self._spans: dict[str, Note] = {}
        self._start = time.perf_counter()

    def take(self, inputs: Note) -> None:
        if inputs:
            self._opening += f',"inputs":{to_json(inputs)}'

    def unfinished(self) -> str:
        """What is stored until the step ends, and for good if it never does."""
        return f'{{{self._opening},"status":"unfinished"}}'

    def start_clock(self) -> None:
        """Again, so that the time it took to record the beginning is not the step's."""
        self._start = time.perf_counter()

    def open_span(self, span: ActionSpan) -> None:
        self._spans[span.uid] = {
            "id": span.uid,
            "parent": span.parent and span.parent.uid,
            "name": self.mask.text(str(span.name)),
            "start": self._elapsed(),
            "end": None,
        }

    def close_span(self, span: ActionSpan, exception: BaseException | None) -> None:
        if (noted := self._spans.get(span.uid)) is not None:
            noted |= {"name": self.mask.text(str(span.name)), "end": self._elapsed()}
            if exception is not None:
                noted["error"] = self._error(exception)

    def log(self, span: ActionSpan | None, attributes: Mapping[str, Any]) -> None:
        holder = self._rest if span is None else self._spans.get(span.uid, self._rest)
        holder["attributes"] = holder.get("attributes", {}) | self.mask.arguments(attributes)

    def retry(self, attempt: int, exception: BaseException, delay: float) -> None:
        failure = {"attempt": attempt, "at": self._elapsed(), "delay": delay}
        self._rest.setdefault("retries", []).append(failure | {"error": self._error(exception)})

    def open_stream(self) -> None:
        self._rest["stream"] = {"start": self._elapsed(), "items": 0}

    def count_item(self) -> None:
        stream = self._rest["stream"]
        if not stream["items"]:
            stream["first_item"] = self._elapsed()
        stream["items"] += 1

    def close_stream(self) -> None:
        self._rest["stream"]["end"] = self._elapsed()

    def end(self, state: State[Any], result: Any, exception: BaseException | None) -> Noted:
        seconds = f"{time.perf_counter() - self._start:.6f}"
        note, status = self._rest.copy(), "completed"
        if self._spans:
            note["spans"] = [span.copy() for span in list(self._spans.values())]
        if result:
            note["result"] = {str(k): self._result(state, k, v) for k, v in result.items()}
        if exception is not None:
            stopped = isinstance(exception, StreamClosedError) or not isinstance(
                exception, Exception
            )
            status = "unfinished" if stopped else "failed"
            trace = without_credentials(self.mask.text(_traceback(exception)))
            note["error"] = self._error(exception) | {"traceback": trace}
        rest = f",{to_json(note)[1:]}" if note else "}"
        text = f'{{{self._opening},"status":"{status}","duration":{seconds}{rest}'
        return text, status, seconds

    def _elapsed(self) -> float:
        return round(time.perf_counter() - self._start, 6)

    def _result(self, state: State[Any], name: str, value: Any) -> Any:
        """``return result, state.update(**result)`` must not store a whole history each time."""
        with suppress(Exception):
            if name in state._values and same(state._values[name], value):
                return AS_IN_STATE
        return self.mask.value(value)

    def _error(self, exception: BaseException) -> Note:
        message = ""
        with suppress(Exception):
            message = without_credentials(self.mask.text(str(exception)))
        return {"type": type(exception).__name__, "message": message}


@lru_cache(maxsize=1024)
def _names(action: str, prior: str | None) -> str:
    return to_json({"action": action, "prior": prior})[1:-1]


def _traceback(exception: BaseException) -> str:
    """From the first frame that is the user's, if one is."""
    frame = exception.__traceback__
    while frame and frame.tb_frame.f_globals.get("__name__", "").startswith("typedburr."):
        frame = frame.tb_next
    lines = traceback.format_exception(type(exception), exception, frame or exception.__traceback__)
    return "".join(lines)


def describe(graph: ApplicationGraph, state_type: type) -> Note:
    return {
        "model": state_type.__name__ if is_model_type(state_type) else None,
        "entrypoint": graph.entrypoint.name,
        "actions": [
            {"name": name, "reads": plan.contract.reads, "writes": plan.contract.writes}
            for name, plan in graph._plans.items()
        ],
        "transitions": [
            {
                "source": source,
                "target": target,
                "condition": condition.name,
                "error": isinstance(condition, ErrorCondition),
            }
            for source, target, condition in graph._edges
        ],
    }
