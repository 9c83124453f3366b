"""The tokens and costs of a step: those that it records, and those in its spans' attributes."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from typedburr.tracking.schema import Note, Usage

_MODEL = ("gen_ai.response.model", "gen_ai.request.model")
_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
_COST = ("gen_ai.usage.cost", "gen_ai.usage.total_cost", "gen_ai.cost.total_cost", "operation.cost")
"""OpenTelemetry's conventions have no name for a cost. These are the libraries' own."""


class Call(NamedTuple):
    model: str | None
    usage: Usage


def call_in(attributes: Mapping[str, Any]) -> Call | None:
    def first(names: Iterable[str]) -> float:
        found = (each for each in map(attributes.get, names) if type(each) in (int, float))
        return next((each for each in found if each and 0 < each < 1e15 and math.isfinite(each)), 0)

    usage = Usage(int(first(_INPUT)), int(first(_OUTPUT)), first(_COST))
    model = next((each for each in map(attributes.get, _MODEL) if isinstance(each, str)), None)
    return Call(model, usage) if any(usage) else None


def by_model(
    recorded: list[Call], in_spans: Mapping[str | None, Call], parents: Mapping[str, str | None]
) -> list[Note]:
    """Each call counts once. ``parents`` gives a span's parent, and ``None`` is the step itself.

    A span above others with usage repeats their sum, as an agent's does. One with the very tokens
    of a recorded call is that call.
    """
    above: set[str | None] = set()
    for span in in_spans:
        while span is not None and (span := parents.get(span)) not in above:
            above.add(span)
    calls, twice = [*recorded], Counter(call.usage[:2] for call in recorded)
    for span, call in in_spans.items():
        if span not in above:
            twice[call.usage[:2]] -= 1
            if twice[call.usage[:2]] < 0:
                calls.append(call)
    totals: dict[str | None, Usage] = {}
    for model, usage in calls:
        totals[model] = totals.get(model, Usage()).plus(usage)
    counts = Counter(call.model for call in calls)
    return [{"model": m, "calls": counts[m], **total._asdict()} for m, total in totals.items()]


def total_of(note: Note) -> Usage:
    total = Usage()
    for each in note.get("usage", ()):
        total = total.plus(Usage(*map(each.get, Usage._fields)))
    return total
