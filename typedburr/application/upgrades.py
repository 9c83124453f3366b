"""A stored record, or a State that was loaded by hand, in the terms of today's code."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from typedburr.migrations.migration import Migrations
from typedburr.migrations.upgrading import upgraded
from typedburr.state import State
from typedburr.state.access import position_of, progress_of
from typedburr.state.admission import combined, is_loaded
from typedburr.state.core import Position
from typedburr.state.typing_system import TypingSystem
from typedburr.storage.session import Checkpoint


def with_new_names(stored: Checkpoint, pending: Migrations) -> Checkpoint:
    """The record at today's version, with today's names for its actions. Its State stays."""
    if not pending.steps:
        return stored
    next_action = stored.progress.next_action and pending.renamed(stored.progress.next_action)
    progress = replace(stored.progress, next_action=next_action, version=pending.version)
    return replace(stored, position=pending.renamed(stored.position), progress=progress)


def renamed_position(state: State[Any], pending: Migrations) -> Position:
    prior, number = position_of(state)
    return prior and pending.renamed(prior), number


def first_state(
    parts: Sequence[Any],
    typing: TypingSystem[Any],
    migrations: Migrations,
    admit: Callable[[State[Any]], State[Any]],
    done: int = 0,
) -> State[Any]:
    """What ``admit`` makes of all that ``with_state`` was given. The loaded ones among the parts,
    from number ``done`` on, are first brought up to date."""
    at = next((at for at in range(done, len(parts)) if is_loaded(parts[at])), None)
    if at is None:
        return admit(combined(parts, typing))
    before, loaded, after = parts[:at], parts[at], parts[at + 1 :]
    version = (progress_of(loaded) or {}).get("version", 0)
    pending = migrations.since(version)

    def with_the_others(state: State[Any]) -> State[Any]:
        if (prior := renamed_position(state, pending)[0]) != position_of(state)[0]:
            state = state.merge({"__PRIOR_STEP": prior})
        return first_state([*before, state, *after], typing, migrations, admit, at + 1)

    return upgraded(loaded, pending, typing, with_the_others, combined(after, typing)).state
