"""Digests that tell whether a child is the same piece of work."""

import hashlib
import json
import uuid
from collections.abc import Mapping
from contextlib import suppress
from itertools import filterfalse
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from typedburr.actions import Action
from typedburr.actions.functions import FunctionAction
from typedburr.codec.coding import KIND, encode_values
from typedburr.errors import SerializationError
from typedburr.graph import Graph
from typedburr.values.copiers import is_frozen

Values = Mapping[str, Any]

_tokens: WeakKeyDictionary[object, str] = WeakKeyDictionary()
"""A name for each client that has been an input, for as long as it lives."""


class Fingerprint(NamedTuple):
    digest: str
    lasts: bool
    """Whether another process would find the same."""


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts, default=str).encode(), digest_size=12).hexdigest()


def fingerprint(known: object, state: Values, inputs: Values) -> Fingerprint | None:
    """``None`` if there is a value that cannot be compared."""
    stored = dict(_storable(inputs))
    try:
        clients = [(name, _client(inputs[name])) for name in sorted(inputs.keys() - stored.keys())]
        return Fingerprint(digest(known, _canonical(state), stored, clients), not clients)
    except (SerializationError, TypeError):
        return None


def graph_digest(graph: Graph) -> str:
    """Its names and edges, and the constants among what its actions hold."""
    edges = [(source, target, test.name) for source, target, test in graph._edges]
    actions = [
        (each.name, getattr(each, "label", type(each).__name__), _constants(_held(each)))
        for each in graph.actions
    ]
    return digest(edges, actions)


def taken_from(given: Mapping[int, Values], graph: Graph) -> list[Any]:
    """The entries of ``given``, which is by id, whose objects the actions hold or close over."""
    held: list[object] = []
    for action in graph.actions:
        held += filterfalse(_has_a_hash, _held(action).values())  # the rest are in its digest
        held += _closure(action)
    return [_storable(given[id(value)]) for value in held if id(value) in given]


def _held(action: Action) -> Values:
    return action.bound if isinstance(action, FunctionAction) else vars(action)


def _closure(action: Action) -> list[object]:
    values = []
    for cell in getattr(action._definition_(), "__closure__", None) or ():
        with suppress(ValueError):  # the name is not bound yet
            values.append(cell.cell_contents)
    return values


def _client(value: object) -> tuple[str, list[Any]]:
    """What cannot be stored is unchanged if it is the same object, and still looks the same.

    An object with no hash, such as an array, may have changed unseen: that raises ``TypeError``.
    """
    return _tokens.setdefault(value, uuid.uuid4().hex), _storable(getattr(value, "__dict__", {}))


def _constants(values: Values) -> list[Any]:
    """What has no hash can change, as a log does, and is no part of the work."""
    return _storable({k: v for k, v in dict(values).items() if is_frozen(v) or _has_a_hash(v)})


def _has_a_hash(value: object) -> bool:
    with suppress(TypeError):
        hash(value)
        return True
    return False


def _storable(values: Values) -> list[Any]:
    pairs = []
    for name, value in sorted(dict(values).items()):
        with suppress(SerializationError, RuntimeError):  # a running child may be changing a dict
            pairs += _canonical({name: value})
    return pairs


def _canonical(values: Values) -> list[Any]:
    return [(key, _in_order(data)) for key, data in sorted(encode_values(values).items())]


def _in_order(data: Any) -> Any:
    """A set's members come in an order that differs from one process to the next."""
    if isinstance(data, list):
        return [_in_order(item) for item in data]
    if not isinstance(data, dict):
        return data
    data = {key: _in_order(item) for key, item in data.items()}
    if data.get(KIND) in ("set", "frozenset"):
        data["value"].sort(key=json.dumps)
    return data
