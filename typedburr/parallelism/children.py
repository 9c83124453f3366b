"""Runs a settled task as an application: from the start, or from where it was stored."""

from contextlib import suppress
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, cast

from typedburr.application import Application, ApplicationBuilder, ApplicationContext, drivers
from typedburr.application.context import Identity, ParentPointer, Services
from typedburr.application.drivers import Run, Wait
from typedburr.errors import SerializationError
from typedburr.parallelism.adapters import can_load
from typedburr.parallelism.fingerprints import digest
from typedburr.parallelism.states import has_no_model_of_its_own
from typedburr.state import State

if TYPE_CHECKING:
    from typedburr.parallelism.tasks import SubGraphTask

CLAIMS = "typedburr-tasks"
"""The partition that says, for each id that a user chose, which work is stored under it."""


def run(task: "SubGraphTask", parent: ApplicationContext) -> State[Any]:
    app, finished = _plain(task, parent), False
    if app is None:
        app, finished = drivers.finish(_built(task, parent, can_wait=False))
    if not finished:
        app.run(halt_after=task.graph.halt_after, inputs=task.inputs)
    return app.state


async def arun(task: "SubGraphTask", parent: ApplicationContext) -> State[Any]:
    app, finished = _plain(task, parent), False
    if app is None:
        app, finished = await drivers.advance(_built(task, parent, can_wait=True))
    if not finished:
        await app.arun(halt_after=task.graph.halt_after, inputs=task.inputs)
    return app.state


def _plain(task: "SubGraphTask", parent: ApplicationContext) -> Application[Any] | None:
    """The usual child has nothing left for a builder to check, load or attach."""
    assert task._settled is not None and task.application_id is not None
    if task._settled.is_recorded or parent.child_hooks or not has_no_model_of_its_own(task.state):
        return None
    key = parent.partition_key
    spawned_by = ParentPointer(parent.app_id, key, parent.sequence_id)
    services = Services(None, parent.parallel_executor_factory)
    identity = Identity(task.application_id, key, spawned_by, None, services)
    return Application(task.graph._checked, task.state, identity)


def _built(task: "SubGraphTask", parent: ApplicationContext, *, can_wait: bool) -> Run:
    """Yields the application, and whether it has nothing left to run."""
    graph, key, app_id = task.graph, parent.partition_key, task.application_id
    saver, loader = task.state_persister, task.state_initializer
    latest = (yield from _call(saver.load(key, app_id))) if can_load(saver) else None
    stored = None
    if (yield from _is_the_same_work(task, key, latest)) and loader is not None:
        with suppress(SerializationError):  # a tracker has kept a placeholder, so run it again
            stored = latest if loader is saver else (yield from _call(loader.load(key, app_id)))

    builder = ApplicationBuilder().with_graph(graph.graph).with_identifiers(app_id, key)
    builder.with_spawning_parent(parent.app_id, cast(int, parent.sequence_id), key)
    builder.with_parallel_executor(parent.parallel_executor_factory).with_hooks(*parent.child_hooks)
    finished = False
    if stored is None:  # its steps are numbered on from any that are there
        builder.with_entrypoint(graph.entrypoint).with_state(task.state)
        builder.with_identifiers(sequence_id=latest["sequence_id"] if latest else None)
    else:
        builder.with_typing(task.state.typing_system)
        builder.initialize_from(loader, True, {}, graph.entrypoint)
        finished = stored["status"] == "completed" and stored["position"] in graph._ends
    if saver is not None and not finished:
        builder.with_state_persister(saver)
    if task.tracker is not None and not finished:
        builder.with_tracker(task.tracker)
    yield (yield Wait(builder.abuild())) if can_wait else builder.build(), finished


def _is_the_same_work(task: "SubGraphTask", partition_key: str | None, latest: Any) -> Run:
    """Whether what is stored under the child's id can stand for it.

    An id that the user chose may have served an earlier round, so the work is noted beside it.
    """
    assert task._settled is not None
    work, in_the_id, saver = task._settled.work, task._settled.in_the_id, task.state_persister
    if in_the_id or not (can_load(saver) and hasattr(saver, "save")):
        return in_the_id and work is not None
    name = digest(partition_key, task.application_id)
    last_step = -1 if latest is None else latest["sequence_id"]
    claim = yield from _call(saver.load(CLAIMS, name))
    if claim is not None and work is not None and claim["state"]["work"] == work:
        return last_step > claim["state"]["after"]
    number = 0 if claim is None else claim["sequence_id"] + 1
    note = State({"work": work, "after": last_step})
    yield from _call(saver.save(CLAIMS, name, number, "task", note, "completed"))
    return False


def _call(answer: Any) -> Run:
    """What a method of a persister gives, be that sync or async."""
    return (yield Wait(answer)) if isawaitable(answer) else answer
