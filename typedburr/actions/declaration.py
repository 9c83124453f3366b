"""What an action declares about itself, checked once."""

from collections.abc import Collection
from typing import NamedTuple

from typedburr.actions.recovery import Retry, is_seconds
from typedburr.errors import ActionError
from typedburr.wording import quoted

Keys = tuple[str, ...]


class Declaration(NamedTuple):
    reads: Keys
    writes: Keys
    tags: Keys
    requires: Keys
    waits: bool
    blocking: bool
    retry: Retry | None
    timeout: float | None
    """In seconds: for the answer if the action waits, and otherwise for each attempt."""


def declare(
    action: str,
    is_async: bool,
    *,
    reads: object,
    writes: object,
    tags: object = None,
    requires: object = None,
    waits: object = False,
    blocking: object = False,
    retry: object = None,
    timeout: float | None = None,
) -> Declaration:
    """The declaration of the action with this name, or an ``ActionError``."""

    def refusal(problem: str, remedy: str) -> ActionError:
        return ActionError(f"Action {quoted(action)} {problem}", action=action, remedy=remedy)

    if not (isinstance(waits, bool) and isinstance(blocking, bool)):
        raise refusal("needs waits and blocking to be True or False", "write waits=True")
    if blocking and is_async:
        raise refusal("is async, so it cannot run on a thread", "leave out blocking=True")
    if retry is not None and not isinstance(retry, Retry):
        raise refusal("needs retry to be a Retry", "write retry=Retry(attempts=3)")
    if timeout is not None and not (is_seconds(timeout) and timeout > 0):
        raise refusal("needs its timeout in seconds", "pass a number above 0, or None")
    if timeout is not None and not (is_async or waits):
        remedy = "make it async, or give the timeout to the client that it calls"
        raise refusal("is not async, so a timeout could not stop it", remedy)
    return Declaration(
        checked_keys(reads, "reads", action),
        checked_keys(writes, "writes", action),
        checked_keys(tags, "tags", action) if tags else (),
        checked_keys(requires, "requires", action) if requires else (),
        waits,
        blocking,
        retry,
        timeout,
    )


def checked_keys(keys: object, role: str, action: str) -> Keys:
    """``keys``, if it is fit to be an action's ``reads``, ``writes``, ``inputs`` or the like."""
    if isinstance(keys, (list, tuple, Collection)) and not isinstance(keys, str):
        names = {}
        for key in keys:
            if not isinstance(key, str):
                break
            if role == "writes" and key.startswith("__"):
                problem = f"Action {quoted(action)} cannot write {quoted(key)}"
                remedy = "keys that start with __ are typedburr's"
                raise ActionError(problem, action=action, key=key, remedy=remedy)
            names[str.__str__(key)] = key  # an enum's value
        else:
            return tuple(names)
    raise ActionError(
        f"Action {quoted(action)} needs {role} to be a list of strings",
        action=action,
        remedy=f'write {role}=["name"], or {role}=[] for none',
    )
