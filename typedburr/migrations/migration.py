"""``Migration``, and the list of them that an application has."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import iscoroutinefunction
from typing import Any, NoReturn, Self

from typedburr.errors import InputError, SerializationError, StorageError

StateFunction = Callable[[dict[str, Any]], Mapping[str, Any]]


@dataclass(frozen=True)
class Migration:
    """One change to the code, as what it means for the applications that were stored before."""

    state: StateFunction | None = None
    """Is given the stored keys and values as ordinary data, and returns the new ones."""
    actions: Mapping[str, str] = field(default_factory=dict)
    """Old names of actions, each with the action that takes its place."""
    children: Mapping[str, "Migration"] = field(default_factory=dict)
    """By the name of a sub-graph or parallel action: what its children get instead of this one."""

    def __post_init__(self) -> None:
        if not (self.state is None or callable(self.state)) or iscoroutinefunction(self.state):
            remedy = "pass a plain function that takes the old values and returns the new"
            raise InputError("A Migration's state is no sync function", key="state", remedy=remedy)
        pairs = self.actions.items() if isinstance(self.actions, Mapping) else [(None, None)]
        if not all(isinstance(name, str) for pair in pairs for name in pair):
            problem = "A Migration's actions are not a dict of names"
            raise InputError(problem, key="actions", remedy='pass {"old_name": "new_name"}')
        names = {str.__str__(old): str.__str__(new) for old, new in self.actions.items()}
        object.__setattr__(self, "actions", names)  # a copy, with an enum's values
        each = self.children.values() if isinstance(self.children, Mapping) else [None]
        if not all(isinstance(child, Migration) for child in each):
            problem = "A Migration's children are not a dict of Migrations"
            raise InputError(problem, key="children", remedy='pass {"action": Migration(...)}')

    def __reduce__(self) -> tuple[Any, ...]:
        """Most children in other processes have no use for the function, so a lambda may stay."""
        state = self.state
        try:
            pickle.dumps(state)
        except Exception:
            state = _left_behind
        return Migration, (state, self.actions, self.children)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _left_behind(old: object) -> NoReturn:
    problem = "A Migration's function is needed in another process, and cannot be pickled"
    raise SerializationError(problem, remedy="define it at the top level of a module")


def name_of(function: StateFunction) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


@dataclass(frozen=True)
class Migrations:
    """Those that lead from version ``start`` to today's."""

    steps: tuple[Migration, ...] = ()
    start: int = 0

    @property
    def version(self) -> int:
        return self.start + len(self.steps)

    def since(self, version: int) -> "Migrations":
        """The ones that data of this version has not had."""
        if version > self.version:
            raise StorageError(
                f"The application was stored by newer code: it has version {version}, and this "
                f"code has migrations up to version {self.version}",
                remedy="leave it to the newer code, or add the missing ones to with_migrations()",
            )
        return Migrations(self.steps[version - self.start :], version)

    def functions(self) -> list[tuple[int, StateFunction]]:
        """Each with the version that it leads to."""
        numbered = enumerate(self.steps, self.start + 1)
        return [(version, step.state) for version, step in numbered if step.state is not None]

    def renamed(self, action: str) -> str:
        for step in self.steps:
            action = step.actions.get(action, action)
        return action

    def first_name(self, action: str) -> tuple[object, ...]:
        """What tells an action from all others and outlasts a renaming: the name that it began
        with, and the version that gave it that name if another action had it before."""
        for version, step in reversed(list(enumerate(self.steps, self.start + 1))):
            if earlier := [old for old, new in step.actions.items() if new == action]:
                action = earlier[0]
            elif action in step.actions:
                return action, version
        return (action,)
