"""The migrations of a child, from those of its parent."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import getclosurevars, unwrap
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

from typedburr.errors import StateTypeError, TypedBurrError, add_note
from typedburr.identity import Path
from typedburr.migrations.migration import Migration, Migrations, StateFunction, name_of
from typedburr.values.kinds import parts
from typedburr.wording import SHOWN_MIGRATION, quoted


class Kinship(NamedTuple):
    """What is known of a child. Its parent knows less of it before it has been started."""

    action: str
    """Today's name of the parent's action that runs it."""
    parents_keys: Mapping[str, str] = {}
    """By the child's own names for them."""
    changed_keys: Collection[str] = ()
    """Those of the parent's that the migrations have changed, or may have."""
    actions: Collection[str] = ()
    """Those that its graph has today."""
    fields: Collection[str] | None = None
    """Those of a model of its own."""


def of_child(parents: Migrations, child: Kinship) -> Migrations:
    steps, names = [], {child.action}
    for step in reversed(parents.steps):
        earlier = {old for old, new in step.actions.items() if new in names}
        either = *sorted(names), *sorted(earlier.difference(step.actions.values()))
        actions = {old: new for old, new in step.actions.items() if old not in child.actions}
        if (own := next((step.children[n] for n in either if n in step.children), None)) is None:
            function = step.state and _OnSomeKeys(step.state, child)
            steps.append(Migration(function, actions, step.children))
        else:
            steps.append(Migration(own.state, {**actions, **own.actions}, own.children))
        names = earlier | (names - step.actions.keys())
    return Migrations(tuple(reversed(steps)), parents.start)


def advise_for_child(error: TypedBurrError, path: Path) -> None:
    """The migration that ``error`` shows would be run on the parent, which lacks the key."""
    migration = SHOWN_MIGRATION
    for action, _ in reversed(path):
        migration = f"Migration(children={{{quoted(action)}: {migration}}})"
    error.remedy = error.remedy and error.remedy.replace(SHOWN_MIGRATION, migration)
    add_note(error, f"In a child of action {quoted(path[-1][0])}")


@dataclass(frozen=True)
class _OnSomeKeys:
    """The parent's function, for a child that has some of the parent's keys, and some more."""

    function: StateFunction
    child: Kinship

    @property
    def __name__(self) -> str:
        return f"{name_of(self.function)}, for a child of {quoted(self.child.action)}"

    def __call__(self, old: dict[str, Any]) -> Any:
        outward, fields = self.child.parents_keys, self.child.fields
        inward = {outer: own for own, outer in outward.items()}
        hidden = {key: old[key] for key in old if key in inward and key not in outward}
        given = {outward.get(key, key): old[key] for key in old if key not in hidden}
        keys = set(given)
        try:
            new = self.function(given)
        except KeyError as error:
            if len(error.args) != 1 or not isinstance(error.args[0], str) or error.args[0] in keys:
                raise
            # The parent's outcome alone does not tell: its list may be empty, and the child's not.
            if shared := sorted(keys & {*self.child.changed_keys, *_texts_in(self.function)}):
                raise self._half_done(shared[0]) from error
            raise NotConcerned from None
        if not isinstance(new, Mapping):
            return new
        values = {inward.get(key, key): value for key, value in new.items()}
        if fields is not None and old.keys() <= values.keys():  # what it adds is for the parent
            values = {key: values[key] for key in values if key in old or key in fields}
        return values | hidden

    def _half_done(self, key: str) -> StateTypeError:
        action = quoted(self.child.action)
        return StateTypeError(
            f"The migration {name_of(self.function)} raised KeyError for a child of {action}. It "
            f"cannot be skipped, as it uses {quoted(key)}, which the child has",
            key=key,
            remedy='test for each key that it takes, as in `if "name" in old:`, or give the '
            f"child its own: Migration(..., children={{{action}: Migration(...)}})",
        )


def _texts_in(function: StateFunction) -> set[str]:
    """The strings in a function's code, and in the helpers and tables that it uses."""
    seen: dict[int, object] = {}
    pending: list[Any] = [unwrap(function)]
    scope: dict[str, Any] = {}
    while pending:
        if id(each := pending.pop()) in seen:
            continue
        seen[id(each)] = each
        if isinstance(each, _OnSomeKeys):  # for a child's child
            pending.append(each.function)
        elif isinstance(each, partial):
            pending += each.func, each.args, each.keywords
        elif isinstance(each, MethodType):
            pending.append(each.__func__)
        elif isinstance(each, FunctionType):
            scope = scope or each.__globals__
            if each.__globals__ is scope:
                pending += (
                    each.__code__,
                    each.__defaults__,
                    *getclosurevars(each).nonlocals.values(),
                )
        elif isinstance(each, CodeType):
            pending += *each.co_consts, *map(scope.get, each.co_names)
        else:
            pending += parts(each)
    return {each for each in seen.values() if isinstance(each, str)}


class NotConcerned(Exception):
    """The function needs a key that this child does not have, and uses none that it has."""
