"""``LocalTrackingClient``: gives each application a recorder, and loads what was recorded."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from typedburr.codec.coding import Coding
from typedburr.errors import InputError, SerializationError, StorageError
from typedburr.lifecycle.base import Handlers, Subscriber
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.masking.steps import Masks
from typedburr.persistence import BaseStateLoader, PersistedStateData
from typedburr.storage.envelope import Envelope
from typedburr.storage.records import Ids, checked_number, to_json
from typedburr.storage.store import Store
from typedburr.tracking.archive import Archive, Numbered
from typedburr.tracking.journal import AN_ANSWER
from typedburr.tracking.lane import wait_for_lanes
from typedburr.tracking.outbox import outbox_of
from typedburr.tracking.place import DEFAULT_STORAGE_DIR, Place, StorageDir
from typedburr.tracking.recorder import Recorder
from typedburr.tracking.schema import Names, Run, checksum, read_address
from typedburr.wording import quoted


class LocalTrackingClient(Subscriber, BaseStateLoader):
    """Records runs in a folder, or in the PostgreSQL database whose URL is ``storage_dir``.

    Applications, threads and processes may share one.
    """

    DEFAULT_STORAGE_DIR = DEFAULT_STORAGE_DIR

    def __init__(
        self,
        project: str,
        storage_dir: StorageDir = DEFAULT_STORAGE_DIR,
        serde_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if not (isinstance(project, str) and project):
            remedy = "pass a string that is not empty"
            raise InputError("project is not a name", key="project", remedy=remedy)
        place = Place.of(storage_dir)
        self.project_id = project
        self.storage_dir = place.address
        self.serde_kwargs = dict(serde_kwargs or {})
        self._outbox = outbox_of(place)
        self._coding = Coding(lenient=True, serde_kwargs=self.serde_kwargs)
        self._masks = Masks()

    def __reduce__(self) -> tuple[Any, ...]:
        own = {name: value for name, value in vars(self).items() if name not in _CONNECTED}
        return _reconnect, (type(self), self.project_id, self.storage_dir, self.serde_kwargs), own

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        """Write what could not be written so far, and let go of the database until the next use."""
        wait_for_lanes()
        self._outbox.close()

    def copy(self) -> Self:
        """A tracker for the same project and folder."""
        return copy.copy(self)

    def subscribe(self, application: ApplicationInfo) -> Handlers:
        mask = self._masks.of(application)
        return Recorder(self._outbox, self._coding, self.project_id, application, mask).handlers()

    def archive(self) -> Archive:
        """The record, with all that this process has sent to it."""
        outbox = self._outbox
        outbox.notice_removal()
        outbox.flush()
        return Archive(outbox.place, outbox.log if outbox.log.version else None)

    @classmethod
    def get_storage_path(cls, project: str, storage_dir: StorageDir) -> str:
        """The folder that holds a project's runs. All of its projects share one file."""
        return cls(project, storage_dir).storage_dir

    @classmethod
    def app_log_exists(
        cls, project: str, app_id: str, storage_dir: StorageDir = DEFAULT_STORAGE_DIR
    ) -> bool:
        """Whether a step of this application has been recorded, in any partition."""
        tracker = LocalTrackingClient(project, storage_dir)
        return tracker._run_with_steps(app_id) is not None

    @classmethod
    def load_state(
        cls,
        project: str,
        app_id: str,
        sequence_id: int | None = -1,
        storage_dir: StorageDir = DEFAULT_STORAGE_DIR,
    ) -> tuple[dict[str, Any], str]:
        """The state after a step, in any partition, and that step's action. -1 is the last step.

        ``initialize_from`` also knows which action comes next.
        """
        tracker, loaded = LocalTrackingClient(project, storage_dir), None
        if run := tracker._run_with_steps(app_id):
            loaded = tracker.load(run.names.partition_key, run.id)
            if loaded and sequence_id not in (None, -1):
                number = checked_number(sequence_id)
                number += loaded["sequence_id"] + 1 if number < 0 else 0
                loaded = (
                    tracker.load(run.names.partition_key, run.id, number) if number >= 0 else None
                )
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

        ``app_id`` may also be a run's own id, or the address of one of its entries.
        """
        if app_id is None:
            return None
        archive = self.archive()
        if (run := archive.find(Names(self.project_id, partition_key, app_id))) is None:
            self._refuse_burrs_log(app_id)
            return None
        if (entry := _entry(archive, run, app_id, sequence_id)) is None:
            return None
        refuse_masked(archive.note(run, entry.number).get("masked", ()))
        script = (archive.graph_at(run, entry.number) or {}).get("script")
        coding = Coding(serde_kwargs=self.serde_kwargs, main_module=script)
        log, ours = archive.log, self._outbox.store
        store = ours if log is ours.log else Store(log)
        snapshot = store.load(Ids(None, run.id), revision=entry.revision, coding=coding)
        if snapshot is None:
            return None
        envelope = Envelope(snapshot.progress, snapshot.forked_from)
        loaded: PersistedStateData = replace(snapshot, ids=Ids(*run.names[1:])).persisted()
        loaded["state"] = envelope.around(snapshot.state, snapshot.head.stored.deleted)
        return loaded

    def list_app_ids(self, partition_key: str | None = None, **kwargs: Any) -> list[str]:
        """The project's applications in a partition, the last to have moved first."""
        wanted = checksum(self.project_id), to_json(self.project_id), to_json(partition_key)
        runs = self.archive().runs("project_sum = ? AND project = ? AND partition_key = ?", *wanted)
        return list(dict.fromkeys(run.names.app_id for run in runs))

    def _run_with_steps(self, app_id: str) -> Run | None:
        for run in self.archive().runs_of_app(app_id):
            if run.names.project == self.project_id and run.totals.steps:
                return run
        self._refuse_burrs_log(app_id)
        return None

    def _refuse_burrs_log(self, app_id: str) -> None:
        if (folder := self._outbox.place.burrs_folder(self.project_id, app_id)) is not None:
            raise StorageError(
                f"The app {quoted(app_id)} is only in Burr's logs, and would start afresh",
                remedy=f"run `typedburr import-burr {folder} state.db`, and pass "
                'SQLitePersister("state.db") to initialize_from()',
            )


def _entry(archive: Archive, run: Run, app_id: str, sequence_id: int | None) -> Numbered | None:
    run_id, number = read_address(app_id)
    if run_id != run.id or number is None:
        if sequence_id is not None:
            return archive.last_entry(run, checked_number(sequence_id), of_a_step=False)
        number = run.totals.entries - 1
    return next(iter(archive.entries(run, number, number + 1)), None)


def refuse_masked(keys: list[str]) -> None:
    for key in keys:
        error = SerializationError(
            f"{'An answer' if key == AN_ANSWER else 'The value'} has a credential, which the "
            "tracker has masked",
            remedy="resume from a persister, which stores values exactly, or keep credentials in "
            ".bind() or inputs",
        )
        error.name_key(None if key == AN_ANSWER else key)
        raise error


_CONNECTED = ("_outbox", "_coding", "_masks")


def _reconnect(kind: type[LocalTrackingClient], *settings: Any) -> LocalTrackingClient:
    """Past the constructor of a subclass, whose parameters may be others."""
    tracker = object.__new__(kind)
    LocalTrackingClient.__init__(tracker, *settings)
    return tracker
