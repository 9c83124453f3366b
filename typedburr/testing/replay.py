"""Runs a recorded step against today's code, and compares the changes."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from typedburr.actions.decorator import named_action
from typedburr.application import Application
from typedburr.application.calls import Inputs
from typedburr.codec.chains import DELETE, SET, follow
from typedburr.codec.coding import Coding
from typedburr.errors import InputError, ReplayMismatch, SerializationError, StorageError
from typedburr.graph import Graph
from typedburr.graph.builder import ActionLike
from typedburr.masking import MASKED_TEXT, Mask
from typedburr.masking.steps import FEW, bound_to
from typedburr.models.typing_system import PydanticTypingSystem
from typedburr.state import State
from typedburr.state.access import loaded_state, position_of, values_of
from typedburr.state.typing_system import UNTYPED, TypingSystem
from typedburr.testing.actions import Outcome, arun_action, run_action
from typedburr.tracking import LocalTrackingClient
from typedburr.tracking.client import refuse_masked
from typedburr.tracking.schema import Names
from typedburr.tracking.steps import recorded_step
from typedburr.wording import listed, quoted

Code = Application[Any] | Graph | ActionLike


def replay_step(
    code: Code,
    tracker: LocalTrackingClient,
    app_id: str,
    sequence_id: int,
    *,
    partition_key: str | None = None,
    inputs: Inputs = None,
    state: Mapping[str, Any] | None = None,
    ignore: Collection[str] = (),
    model: type[Any] | None = None,
) -> Outcome[Any]:
    """Run a step again on its recorded state and inputs. Raises if its changes are not the same.

    ``inputs`` and ``state`` go over what was recorded, and supply what was masked. The keys in
    ``ignore`` are not compared. A step that did not complete only has to run without an error.
    ``model`` is that of the state, for ``code`` that is no application.
    """
    replay = _Replay(code, tracker, partition_key, app_id, sequence_id, model)
    return replay.judge(run_action(*replay.arguments(state, inputs)), ignore)


async def areplay_step(
    code: Code,
    tracker: LocalTrackingClient,
    app_id: str,
    sequence_id: int,
    *,
    partition_key: str | None = None,
    inputs: Inputs = None,
    state: Mapping[str, Any] | None = None,
    ignore: Collection[str] = (),
    model: type[Any] | None = None,
) -> Outcome[Any]:
    """``replay_step``, in a test that has an event loop already."""
    replay = _Replay(code, tracker, partition_key, app_id, sequence_id, model)
    return replay.judge(await arun_action(*replay.arguments(state, inputs)), ignore)


class _Replay:
    def __init__(
        self,
        code: Code,
        tracker: LocalTrackingClient,
        partition_key: str | None,
        app_id: str,
        sequence_id: int,
        model: type[Any] | None,
    ) -> None:
        archive = tracker.archive()
        if (run := archive.find(Names(tracker.project_id, partition_key, app_id))) is None:
            raise StorageError(
                f"The project {quoted(tracker.project_id)} has no app {quoted(app_id)} to replay",
                remedy="check the partition key and the folder; `typedburr runs` lists the runs",
            )
        self._number = sequence_id
        self._step = step = recorded_step(archive, run, app_id, sequence_id)
        self._typing: TypingSystem[Any] = PydanticTypingSystem(model) if model else UNTYPED
        self._mask = Mask()
        if isinstance(code, Application):
            self._typing, code = code.state.typing_system, code.graph
        action = code.get_action(step.action) if isinstance(code, Graph) else code
        self._action = named_action(action, step.action)
        module = getattr(self._action, "fn", self._action).__module__
        self._exact = Coding(False, tracker.serde_kwargs, main_module=module)
        self._lenient = Coding(True, tracker.serde_kwargs, main_module=module)

    def arguments(
        self, given_state: Mapping[str, Any] | None, given_inputs: Inputs
    ) -> tuple[ActionLike, State[Any], Inputs]:
        overrides = values_of(State(given_state))
        stored = self._stored_values(overrides)
        position = None, self._number - 1 if self._number else None
        state = loaded_state(stored, position, typing=self._typing).update(**overrides)
        inputs = self._inputs(given_inputs or {})
        self._mask.search({**bound_to(self._action), **inputs}, FEW)
        return self._action, state, inputs

    def judge(self, outcome: Outcome[Any], ignore: Collection[str]) -> Outcome[Any]:
        step = self._step
        if position_of(outcome.state)[0] is None:
            raise InputError(
                f"Step {self._number} cannot be replayed, since a child of it waits for a person",
                action=step.action,
                remedy="replay the steps of the child's own run; `typedburr runs` lists its id",
            )
        written = (key for delta in outcome.state.deltas for key in delta.writes())
        keys = {*written, *(change.key for change in step.changes)}.difference(ignore)
        after, now = step.after, values_of(outcome.state)
        now = {**now, **self._mask.state(now)}
        recorded = {key: follow(after[key], self._lenient).value for key in keys & after.keys()}
        differing = sorted(key for key in keys if not self._agree(key, recorded, now))
        if not (step.completed and differing):
            return outcome
        error = ReplayMismatch(
            f"Step {self._number} no longer leaves {listed(differing)} as it did",
            action=step.action,
            key=differing[0],
            remedy="compare this error's .recorded with its .actual; if a difference is expected, "
            "pass the key in ignore",
        )
        error.recorded = {key: recorded[key] for key in differing if key in recorded}
        error.actual = {key: now[key] for key in differing if key in now}
        raise error

    def _stored_values(self, overrides: Collection[str]) -> dict[str, Any]:
        """A value that cannot be restored is left out, unless the step depends on it."""
        step, fields = self._step, self._typing.field_names()
        edited = (change.key for change in step.changes if change.operation not in (SET, DELETE))
        needed = {*self._action.reads, *edited}
        values = {}
        for key, chain in step.before.items():
            if key not in overrides and (fields is None or key in fields):
                try:
                    refuse_masked([key] if key in step.masked else [])
                    values[key] = follow(chain, self._exact).value
                except SerializationError as error:
                    if key in needed:
                        error.remedy = f"pass state={{{quoted(key)}: ...}}"
                        raise
        return values

    def _inputs(self, given: Mapping[str, Any]) -> dict[str, Any]:
        accepts, inputs = self._action._parameters_().accepts, dict(given)
        for name, data in self._step.inputs.items():
            if name not in given and accepts(name):
                with suppress(SerializationError):
                    if MASKED_TEXT not in repr(data):
                        inputs[name] = self._exact.decode(None, data)
                        continue
                raise InputError(
                    f"The input {quoted(name)} was masked, or cannot be restored",
                    action=self._step.action,
                    key=name,
                    remedy=f"pass inputs={{{quoted(name)}: ...}}",
                )
        return inputs

    def _agree(self, key: str, recorded: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
        """As far as the record can tell: one secret is as good as another."""
        if key not in recorded or key not in now:
            return key not in recorded and key not in now
        old, new = (self._lenient.encode(key, side[key]) for side in (recorded, now))
        # The data alone would make the order of a set's members count.
        return bool(old == new or recorded[key] == self._lenient.decode(key, new))
