"""A child's initial state, and how much of the parent's model holds in it."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

from typedburr.actions.functions import published_as
from typedburr.errors import StateTypeError
from typedburr.models.typing_system import PydanticTypingSystem
from typedburr.parallelism.graphs import CheckedGraph
from typedburr.state import State
from typedburr.state.access import (
    changes_of,
    detached_values,
    is_view,
    provenance_of,
    valid_state,
    values_of,
)
from typedburr.state.admission import admit
from typedburr.state.core import NOWHERE
from typedburr.state.deltas import RawDeltas, SetFields, Values
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.values.classes import per_class
from typedburr.values.copying import added_items
from typedburr.values.pydantic_models import core_schema_of, has_post_init, is_model_type
from typedburr.values.schemas import RecordSchema, Schema, map_children, take_apart
from typedburr.wording import kind_in_words

_ABSENT = object()

_Names = tuple[tuple[str, str], ...]


class ParentsFields(TypingSystem[Any]):
    """The parent's model, over those of the child's keys that are its fields.

    Nothing is filled in: a default would stand in silently for the parent's real value.
    """

    def __init__(self, parent: TypingSystem[Any], whole: Values) -> None:
        self._parent = parent
        self._fields = frozenset(parent.field_names() or whole)
        self._rest = whole
        """The parent's values, for a typing system that can only judge a whole state."""
        self._validate = parent.validate_changes
        if isinstance(parent, PydanticTypingSystem):
            model: type = parent.state_type()
            self._rest, self._validate = {}, _validator_of_parts(model).validate

    def state_type(self) -> type[Any]:
        return self._parent.state_type()

    def construct_data(self, state: State[Any]) -> Any:
        return self._parent.construct_data(state)

    def construct_state(self, data: Any) -> State[Any]:
        return self._parent.construct_state(data)

    def validate_changes(
        self, before: Values, after: Values, changes: RawDeltas, *, initial: bool = False
    ) -> tuple[Values, RawDeltas]:
        typed = self._part(changes, of_fields=True)
        if not typed:
            return after, changes
        fields = {key: value for key, value in after.items() if key in self._fields}
        if rest := self._rest:
            whole, typed = self._validate(rest | before, rest | fields, typed)
            fields = {key: whole[key] for key in fields}
        else:
            fields, typed = self._validate(before, fields, typed)
        return after | fields, typed + self._part(changes, of_fields=False)

    def _part(self, changes: RawDeltas, *, of_fields: bool) -> RawDeltas:
        """``changes_to``, without a call for each key, as it runs twice in each child's step."""
        parts = [
            (kind, {k: v for k, v in operands.items() if (k in self._fields) is of_fields})
            for kind, operands in changes
        ]
        return tuple([part for part in parts if part[1]])

    def __reduce__(self) -> tuple[Any, ...]:
        return ParentsFields, (self._parent, self._rest)


@per_class
def _validator_of_parts(model: type[Any]) -> Any:
    """Its model validators wait for every field, lest they judge by defaults."""
    from typedburr.models.validation import ModelValidator  # it imports pydantic

    return ModelValidator(model, requires_all=True)


class InitialStates:
    """Makes the initial states of one parent's children."""

    def __init__(self, parent: State[Any]) -> None:
        self._valid = provenance_of(parent).validated
        self._typing = typing = parent.typing_system
        if typing is not UNTYPED and type(typing) is not ParentsFields:
            self._typing = ParentsFields(typing, self._valid)

    def of(self, given: object, graph: CheckedGraph) -> State[Any]:
        state = given if isinstance(given, State) else _as_state(given)
        typing, values, valid = self._typing, values_of(state), self._valid
        if is_view(state):
            if any(kind is not SetFields for kind, _ in changes_of(state)):  # some may be hidden
                values = detached_values(state)
        elif (own := state.typing_system) is not UNTYPED:
            if own.state_type() is not typing.state_type():
                graph.check_against(own)
                return admit(state, NOWHERE)
            valid = provenance_of(state).validated
        if typing is not UNTYPED:
            values = _validated(values, valid, typing)
        return valid_state(values, typing, NOWHERE)


def own_state(
    given: Values, own: TypingSystem[Any], parents: TypingSystem[Any], names: Mapping[str, str]
) -> State[Any]:
    """A sub-graph's first state. ``names`` maps the parent's keys to its own.

    A value is not validated again by a field that is declared as the parent's is. That would
    transform it twice, and cost as much as the whole of a long history.
    """
    passed = {}
    if own is not UNTYPED and isinstance(parents, (PydanticTypingSystem, ParentsFields)):
        twins = _twin_fields(parents.state_type(), own.state_type(), tuple(names.items()))
        passed = {key: given[key] for key in twins if key in given}
    if not passed:
        return admit(State(given, own), NOWHERE)
    changes = ((SetFields, {key: value for key, value in given.items() if key not in passed}),)
    return valid_state(own.validate_changes(passed, given, changes, initial=True)[0], own, NOWHERE)


def _twin_fields(parent: type, child: type, names: _Names) -> list[str]:
    """Those of the child's fields that have the type and the validators of their parent's."""
    known = _twins_by_parent(child).setdefault(parent, {})
    if names not in known:
        known[names] = _compare_fields(parent, child, names)
    return known[names]


@per_class
def _twins_by_parent(child: type) -> WeakKeyDictionary[type, dict[_Names, list[str]]]:
    return WeakKeyDictionary()


def _compare_fields(parent: type, child: type, names: _Names) -> list[str]:
    if not is_model_type(parent) or has_post_init(child):
        return []
    theirs, ours = (take_apart(core_schema_of(model)) for model in (parent, child))
    if {**(theirs.config or {}), "title": ""} != {**(ours.config or {}), "title": ""}:
        return []

    def checks(model: RecordSchema, name: str) -> object:
        node = model.fields[name]
        return _comparable(node["schema"] if node["type"] == "default" else node)

    both = [(key, own) for key, own in names if key in theirs.fields and own in ours.fields]
    return [own for key, own in both if checks(theirs, key) == checks(ours, own)]


def _comparable(node: Schema) -> Schema:
    """pydantic spells out a class that a model uses once, and refers to one that it uses twice."""
    if reference := node.get("ref") or node.get("schema_ref"):
        return {"ref": reference}
    return map_children(node, _comparable) | {"metadata": None}


def name_of_model(state: State[Any]) -> str | None:
    """For ``blank_state``. Empty if the child has no model of its own."""
    typing, model = state.typing_system, state.typing_system.state_type()
    if typing is UNTYPED or type(typing) is ParentsFields:
        return ""
    is_found = type(typing) is PydanticTypingSystem and published_as(model) is model
    return f"{model.__module__}:{model.__qualname__}" if is_found else None


def blank_state(model_name: str) -> State[Any] | None:
    """An empty State of that model, unless it has moved. Nothing is imported."""
    if not model_name:
        return State()
    module, _, name = model_name.partition(":")
    model = published_as(SimpleNamespace(__module__=module, __qualname__=name))
    is_found = isinstance(model, type) and is_model_type(model)
    return State({}, PydanticTypingSystem(model)) if is_found else None


def _validated(values: Values, valid: Values, typing: TypingSystem[Any]) -> Values:
    """What is ``valid`` already, a list's earlier items too, is not transformed again."""
    before, written = {}, {}
    for key, value in values.items():
        old = valid.get(key, _ABSENT)
        if old is not value:
            written[key] = value
        if old is value or added_items(old, value) is not None:
            before[key] = old
    return typing.validate_changes(before, values, ((SetFields, written),))[0]


def _as_state(given: Any) -> State[Any]:
    if isinstance(given, Mapping):
        return State(given)
    if is_model_type(type(given)):
        return PydanticTypingSystem(given.__class__).construct_state(given)
    raise StateTypeError(
        f"A child's state cannot be {kind_in_words(given)}",
        remedy="yield state.update(...), or a new State",
    )
