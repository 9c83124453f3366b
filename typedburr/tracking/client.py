"""``LocalTrackingClient``: the hooks that feed each application's recorder, and the loader."""

import copy
import functools
import os
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, cast

from typedburr import lifecycle
from typedburr.actions import Action
from typedburr.codec.coding import Coding
from typedburr.errors import InputError, StorageError
from typedburr.graph import ApplicationGraph
from typedburr.identity import ParentPointer
from typedburr.lifecycle.spans import ActionSpan
from typedburr.persistence import BaseStateLoader, PersistedStateData
from typedburr.persistence.backends import checkpoint
from typedburr.persistence.store import checked_number
from typedburr.state import State
from typedburr.tracking.archive import DEFAULT_STORAGE_DIR, Archive, Names, Run
from typedburr.tracking.notes import StepNote, describe
from typedburr.tracking.recorders import Recorders
from typedburr.wording import quoted

HookT = TypeVar("HookT", bound=Callable[..., None])
Folder = str | os.PathLike[str]


def _harmless(hook: HookT) -> HookT:
    """Whatever goes wrong in a hook is logged, and the run goes on."""

    @functools.wraps(hook)
    def guarded(self: "LocalTrackingClient", **arguments: Any) -> None:
        try:
            hook(self, **arguments)
        except Exception as error:
            self._archive.complain(error)

    return cast(HookT, guarded)


class LocalTrackingClient(
    lifecycle.PostApplicationCreateHook,
    lifecycle.PostUpdateStateHook,
    lifecycle.PreRunStepHook,
    lifecycle.PostRunStepHook,
    lifecycle.PostFailedAttemptHook,
    lifecycle.PreStartSpanHook,
    lifecycle.PostEndSpanHook,
    lifecycle.DoLogAttributeHook,
    lifecycle.PreStartStreamHook,
    lifecycle.PostStreamItemHook,
    lifecycle.PostEndStreamHook,
    BaseStateLoader,
):
    """Records runs in a folder. Applications, threads and processes may share one."""

    DEFAULT_STORAGE_DIR = DEFAULT_STORAGE_DIR

    def __init__(
        self,
        project: str,
        storage_dir: Folder = DEFAULT_STORAGE_DIR,
        serde_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if not (isinstance(project, str) and project):
            remedy = "pass a string that is not empty"
            raise InputError("project is not a name", key="project", remedy=remedy)
        if not isinstance(storage_dir, (str, os.PathLike)):
            raise InputError("storage_dir is not a path", key="storage_dir", remedy="pass a folder")
        self.project_id = project
        self.serde_kwargs = dict(serde_kwargs or {})
        self._archive = Archive(storage_dir)
        self.storage_dir = str(self._archive.folder)
        self._recorders = Recorders(self._archive, project, Coding(True, self.serde_kwargs))

    def __reduce__(self) -> tuple[Any, ...]:
        own = {name: value for name, value in vars(self).items() if name not in _CONNECTED}
        return _reconnect, (type(self), self.project_id, self.storage_dir, self.serde_kwargs), own

    def copy(self) -> Self:
        """A tracker for the same project and folder."""
        return copy.copy(self)

    @classmethod
    def get_storage_path(cls, project: str, storage_dir: Folder) -> str:
        """The folder that holds a project's runs. All of its projects share one file."""
        return cls(project, storage_dir).storage_dir

    @classmethod
    def app_log_exists(
        cls, project: str, app_id: str, storage_dir: Folder = DEFAULT_STORAGE_DIR
    ) -> bool:
        """Whether a step of this application has been recorded, in any partition."""
        return any(run.steps for run in Archive(storage_dir).runs(project=project, app_id=app_id))

    @classmethod
    def load_state(
        cls,
        project: str,
        app_id: str,
        sequence_id: int | None = -1,
        storage_dir: Folder = DEFAULT_STORAGE_DIR,
    ) -> tuple[dict[str, Any], str]:
        """The state after a step, in any partition, and that step's action. -1 is the last step.

        ``initialize_from`` also knows which action comes next.
        """
        tracker, loaded = LocalTrackingClient(project, storage_dir), None
        runs = tracker._archive.runs(project=project, app_id=app_id)
        if run := next((each for each in runs if each.steps), None):
            loaded = tracker.load(run.partition_key, run.id)
            if loaded and sequence_id not in (None, -1):
                number = checked_number(sequence_id)
                number += loaded["sequence_id"] + 1 if number < 0 else 0
                loaded = tracker.load(run.partition_key, run.id, number) if number >= 0 else None
        if loaded is None:
            raise StorageError(
                f"The project {quoted(project)} has no step {sequence_id} of app {quoted(app_id)}",
                remedy="check storage_dir; `typedburr runs` lists the runs",
            )
        state = loaded["state"].get_all() | {"__SEQUENCE_ID": loaded["sequence_id"]}
        return state, loaded["position"]

    def load(
        self,
        partition_key: str | None,
        app_id: str | None,
        sequence_id: int | None = None,
        **kwargs: Any,
    ) -> PersistedStateData | None:
        """A record of the application's latest run. One with a placeholder in it is refused.

        ``app_id`` may also be a run's own id, which reaches an earlier run.
        """
        if app_id is None or (run := self._find(partition_key, app_id)) is None:
            return None
        exact = Coding(serde_kwargs=self.serde_kwargs)
        snapshot = self._archive.store.load(None, run.id, sequence_id, exact)
        if snapshot is None:
            return None
        loaded = checkpoint(partition_key, snapshot)
        loaded["app_id"] = run.app_id
        return loaded

    def list_app_ids(self, partition_key: str | None = None, **kwargs: Any) -> list[str]:
        """The project's applications in a partition, the last to have moved first."""
        runs = self._archive.runs(project=self.project_id, partition_key=partition_key)
        return list(dict.fromkeys(run.app_id for run in runs))

    def _find(self, partition_key: str | None, app_id: str) -> Run | None:
        return self._archive.find(Names(self.project_id, partition_key, app_id))

    @_harmless
    def post_application_create(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        state: State[Any],
        application_graph: ApplicationGraph,
        sequence_id: int | None = None,
        parent_pointer: ParentPointer | None = None,
        spawning_parent_pointer: ParentPointer | None = None,
        **future_kwargs: Any,
    ) -> None:
        pointers = {"fork": parent_pointer, "child": spawning_parent_pointer}
        parents = {relation: parent for relation, parent in pointers.items() if parent is not None}
        graph = describe(application_graph, state.typing_system.state_type())
        ids = partition_key, app_id
        self._recorders.add(ids, sequence_id, state, application_graph, graph, parents)

    @_harmless
    def pre_run_step(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int,
        state: State[Any],
        action: Action,
        inputs: Mapping[str, Any],
        **future_kwargs: Any,
    ) -> None:
        ids, recorders = (partition_key, app_id), self._recorders
        # An application that was unpickled here has not been through post_application_create.
        if (recorder := recorders.at(ids, state)) is None:
            recorder = recorders.add(ids, sequence_id - 1 if sequence_id else None, state, action)
        recorder.begin(action, sequence_id, inputs)

    @_harmless
    def post_run_step(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        state: State[Any],
        previous_state: State[Any],
        result: Mapping[str, Any] | None,
        exception: BaseException | None,
        **future_kwargs: Any,
    ) -> None:
        if recorder := self._recorders.at((partition_key, app_id), previous_state):
            recorder.end(state, result, exception)

    @_harmless
    def post_update_state(
        self,
        *,
        app_id: str,
        partition_key: str | None,
        sequence_id: int | None,
        state: State[Any],
        previous_state: State[Any],
        **future_kwargs: Any,
    ) -> None:
        ids, recorders = (partition_key, app_id), self._recorders
        recorder = recorders.at(ids, previous_state)
        (recorder or recorders.add(ids, sequence_id, previous_state)).update(sequence_id, state)

    @_harmless
    def post_failed_attempt(
        self, *, attempt: int, exception: Exception, delay: float, **about: Any
    ) -> None:
        if step := self._step(about):
            step.retry(attempt, exception, delay)

    @_harmless
    def pre_start_span(self, *, span: ActionSpan, **about: Any) -> None:
        if step := self._step(about):
            step.open_span(span)

    @_harmless
    def post_end_span(
        self, *, span: ActionSpan, exception: BaseException | None = None, **about: Any
    ) -> None:
        if step := self._step(about):
            step.close_span(span, exception)

    @_harmless
    def do_log_attributes(
        self, *, attributes: Mapping[str, Any], span: ActionSpan | None, **about: Any
    ) -> None:
        if step := self._step(about):
            step.log(span, attributes)

    @_harmless
    def pre_start_stream(self, **about: Any) -> None:
        if step := self._step(about):
            step.open_stream()

    @_harmless
    def post_stream_item(self, **about: Any) -> None:
        if step := self._step(about):
            step.count_item()

    @_harmless
    def post_end_stream(self, **about: Any) -> None:
        if step := self._step(about):
            step.close_stream()

    def _step(self, about: Mapping[str, Any]) -> StepNote | None:
        number = about.get("action_sequence_id", about.get("sequence_id"))
        return self._recorders.step((about["partition_key"], about["app_id"]), number)


_CONNECTED = ("_archive", "_recorders")


def _reconnect(kind: type[LocalTrackingClient], *settings: Any) -> LocalTrackingClient:
    """Past the constructor of a subclass, whose parameters may be others."""
    tracker = object.__new__(kind)
    LocalTrackingClient.__init__(tracker, *settings)
    return tracker
