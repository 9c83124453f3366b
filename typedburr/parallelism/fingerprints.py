"""Digests that tell whether a child is the same piece of work, in any process."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from typedburr.actions import Action
from typedburr.actions.functions import FunctionAction
from typedburr.errors import SerializationError
from typedburr.parallelism.graphs import RunnableGraph
from typedburr.state.codec import encode_values
from typedburr.state.copiers import is_frozen


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts, default=str).encode(), digest_size=12).hexdigest()


def fingerprint(
    graph: RunnableGraph, values: Mapping[str, Any], inputs: Mapping[str, Any]
) -> str | None:
    """``None`` if there is a value that cannot be stored, and so cannot be compared."""
    edges = [(source, target, test.name) for source, target, test in graph.graph._edges]
    actions = [(each.name, _settings(each)) for each in graph.graph.actions]
    try:
        return digest(graph.entrypoint, edges, actions, _canonical(values), _canonical(inputs))
    except SerializationError:
        return None


def _settings(action: Action) -> list[Any]:
    """The constants among what an action holds. A client or a log is no part of the work."""
    if isinstance(action, FunctionAction):
        label, held = action.label, action.bound
    else:
        label, held = type(action).__name__, vars(action)
    settings: list[Any] = [label]
    for name, value in sorted(held.items()):
        with suppress(TypeError, SerializationError):
            if not is_frozen(value):
                hash(value)  # what has no hash can change
            settings += _canonical({name: value})
    return settings


def _canonical(values: Mapping[str, Any]) -> list[Any]:
    return [(key, _in_order(data)) for key, data in sorted(encode_values(values).items())]


def _in_order(data: Any) -> Any:
    """A set's members come in an order that differs from one process to the next."""
    if isinstance(data, list):
        return [_in_order(item) for item in data]
    if not isinstance(data, dict):
        return data
    data = {key: _in_order(item) for key, item in data.items()}
    if data.get("__kind__") in ("set", "frozenset"):
        data["value"].sort(key=json.dumps)
    return data
