"""Runs a settled task as an application: from the start, or from where it was stored."""

from typing import TYPE_CHECKING, Any, cast

from typedburr import drivers
from typedburr.application import ApplicationBuilder, ApplicationContext
from typedburr.application.context import Services
from typedburr.application.cursor import Cursor
from typedburr.application.engine import Engine
from typedburr.application.saving import awaited
from typedburr.application.standing import Standing
from typedburr.drivers import Routine
from typedburr.errors import SerializationError
from typedburr.identity import ParentPointer
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.lifecycle.dispatch import NO_SUBSCRIBERS
from typedburr.parallelism.adapters import can_load
from typedburr.parallelism.fingerprints import digest
from typedburr.parallelism.loops import Home, with_a_home
from typedburr.parallelism.states import has_own_model
from typedburr.state import State
from typedburr.storage.session import Progress

if TYPE_CHECKING:
    from typedburr.parallelism.tasks import SubGraphTask

CLAIMS = "typedburr-tasks"
"""The partition that says which work is stored under an id, where the id itself does not."""


def run(task: "SubGraphTask", parent: ApplicationContext) -> State[Any]:
    assert task._settled is not None
    if task._settled.needs_a_loop:
        return with_a_home(lambda: _run_on_this_thread(task, parent))
    return _run_on_this_thread(task, parent)


def _run_on_this_thread(task: "SubGraphTask", parent: ApplicationContext) -> State[Any]:
    home = Home.at_hand() if task._settled and task._settled.has_async_adapters else None
    steps = _to_its_halt(task, parent, can_wait=home is not None)
    state: State[Any] = (home.finish(steps) if home else drivers.finish(steps))[2]
    return state


async def arun(task: "SubGraphTask", parent: ApplicationContext) -> State[Any]:
    state: State[Any] = (await drivers.advance(_to_its_halt(task, parent, can_wait=True)))[2]
    return state


def _to_its_halt(task: "SubGraphTask", parent: ApplicationContext, *, can_wait: bool) -> Routine:
    """The usual child has nothing left for a builder to check, load or attach."""
    assert task._settled is not None and task.application_id is not None
    if task._settled.is_recorded or parent.child_hooks or has_own_model(task.state):
        return _built_and_run(task, parent, can_wait=can_wait)
    key, graph = parent.partition_key, task.graph
    spawned_by = ParentPointer(parent.app_id, key, parent.sequence_id)
    services = Services(None, parent.parallel_executor_factory)
    info = ApplicationInfo(task.application_id, key, graph._checked, spawned_by)
    cursor = Cursor(info, services, NO_SUBSCRIBERS, None, Progress(), Standing(task.state), None)
    return Engine(cursor).run(graph._call(task.inputs, can_wait=can_wait))


def _built_and_run(task: "SubGraphTask", parent: ApplicationContext, *, can_wait: bool) -> Routine:
    graph, key, app_id = task.graph, parent.partition_key, task.application_id
    saver, loader = task.state_persister, task.state_initializer
    latest = (yield from awaited(saver.load(key, app_id))) if can_load(saver) else None
    stored = yield from _to_go_on_from(task, key, latest)
    finished = stored is not None and graph._ends_with(stored)

    builder = ApplicationBuilder().with_graph(graph.graph).with_identifiers(app_id, key)
    builder.with_spawning_parent(parent.app_id, cast(int, parent.sequence_id), key)
    builder.with_parallel_executor(parent.parallel_executor_factory).with_hooks(*parent.child_hooks)
    if stored is None:  # its steps are numbered on from any that are there
        builder.with_entrypoint(graph.entrypoint).with_state(task.state)
        builder.with_identifiers(sequence_id=latest["sequence_id"] if latest else None)
        # Its own children may be stored, though it has not completed a step.
        builder._services = builder._services._replace(state_initializer=loader)
    else:
        builder.with_typing(task.state.typing_system)
        builder.initialize_from(loader, True, {}, graph.entrypoint)
    if saver is not None and not finished:
        builder.with_state_persister(saver)
    if task.tracker is not None and not finished:
        builder.with_tracker(task.tracker)
    app = (yield from awaited(builder.abuild())) if can_wait else builder.build()
    if finished:
        yield None, None, app.state
    else:
        method = "arun" if can_wait else "run"
        call = app._calls.until_halt(method, None, graph.halt_after, task.inputs, None)
        yield from app._engine.run(call)


def _to_go_on_from(task: "SubGraphTask", partition_key: str | None, latest: Any) -> Routine:
    """The record that the child is taken up from, or ``None`` if it starts again."""
    assert task._settled is not None
    loader, stored = task.state_initializer, None
    if (yield from _is_the_same_work(task, partition_key, latest)) and loader is not None:
        stored = latest
        if loader is not task.state_persister:
            try:
                stored = yield from awaited(loader.load(partition_key, task.application_id))
            except SerializationError:  # a tracker has kept a placeholder
                return None
    if stored is not None and task._settled.is_first_try and task.graph._ends_with(stored):
        return None  # left by an earlier application of the same id
    return stored


def _is_the_same_work(task: "SubGraphTask", partition_key: str | None, latest: Any) -> Routine:
    """Whether what is stored under the child's id can stand for it.

    An id that the user chose may have served an earlier round, so the work is noted beside it.
    """
    assert task._settled is not None
    work, in_the_id, saver = task._settled.work, task._settled.in_the_id, task.state_persister
    if in_the_id or not (can_load(saver) and hasattr(saver, "save")):
        return in_the_id and work is not None
    name = digest(partition_key, task.application_id)
    last_step = -1 if latest is None else latest["sequence_id"]
    claim = yield from awaited(saver.load(CLAIMS, name))
    if claim is not None and work is not None and claim["state"]["work"] == work:
        return last_step > claim["state"]["after"]
    number = 0 if claim is None else claim["sequence_id"] + 1
    note = State({"work": work, "after": last_step})
    yield from awaited(saver.save(CLAIMS, name, number, "task", note, "completed"))
    return False
