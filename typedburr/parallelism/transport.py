"""Sends a child to another process and its outcome back, naming whatever cannot go.

Only bytes cross, and we load them: a pool that fails to load something itself is broken for good.
"""

import asyncio
import pickle
import sys
import traceback
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextvars import Context
from dataclasses import replace
from typing import Any, NamedTuple

from typedburr.actions.functions import FunctionAction
from typedburr.application.standing import Standing
from typedburr.application.starting import Start
from typedburr.errors import SerializationError
from typedburr.events import Event, StepFailed
from typedburr.parallelism.child import Child
from typedburr.parallelism.jobs import Job
from typedburr.parallelism.loops import LoopBridge
from typedburr.parallelism.pools import is_process_pool
from typedburr.parallelism.relaying import Events
from typedburr.state import State
from typedburr.state.access import position_of, valid_state, values_of
from typedburr.state.core import Position
from typedburr.state.deltas import SetFields
from typedburr.wording import quoted

Dumps = Callable[[Any], bytes]

_TOP_LEVEL = "define it at the top level of a module"
_PLAIN_DATA = "use plain data, and make a client or lock inside the action that needs it"


class ClusterExecutor(Executor):
    """An executor for other machines, with a pickler of its own."""

    dumps: Dumps

    @abstractmethod
    def capacity(self) -> int:
        """How many calls it has room for."""


class WorkerTraceback(Exception):
    """Shows, as the cause of an exception, where in the worker that was raised."""


class Report(NamedTuple):
    """How a child ended."""

    outcome: State[Any] | BaseException
    place: Start | None
    events: list[Event]
    """Those that have not been passed on yet."""


class Finished(NamedTuple):
    values: dict[str, bytes]
    position: Position


class Failed(NamedTuple):
    kind: str
    error: bytes | None
    """``None`` if the exception cannot be pickled."""
    traceback: str


class Reply(NamedTuple):
    """A ``Report`` on its way back."""

    outcome: Finished | Failed | str
    """A string says why the worker could not load the child."""
    place: bytes | None = None
    events: bytes | None = None


def pickler_of(executor: Executor) -> Dumps | None:
    """How the executor would pickle a call, if it is known to send its calls away."""
    if isinstance(executor, ClusterExecutor):
        return executor.dumps
    return pickle.dumps if is_process_pool(executor) else None


def pack(job: Job, has_a_loop: bool, dumps: Dumps) -> bytes:
    try:
        return dumps((job.portable(), has_a_loop))
    except Exception as error:
        reason = _reason(error)
    raise _refusal(job.child, dumps, reason)  # outside the handler: pickle's may quote a value


def serve(payload: bytes | tuple[Job, bool], dumps: Dumps | None) -> Reply:
    """What the worker runs. An executor that we do not know has unpickled the payload itself."""
    try:
        job, has_a_loop = pickle.loads(payload) if isinstance(payload, bytes) else payload
    except Exception as error:
        return Reply(_reason(error))
    dumps = dumps or getattr(sys.modules.get("cloudpickle"), "dumps", pickle.dumps)
    child, events = job.child, Events()
    child.events = events if child.reports_events else None
    outcome: Finished | Failed
    try:
        # A fork has the context variables of whoever made it.
        state = Context().run(_run_beside_a_loop if has_a_loop else Job.run, job)
        outcome = Finished(_each_value(dumps, values_of(state)), position_of(state))
    except BaseException as error:
        outcome = _failed(error, dumps)
    is_needed = not child.is_stored and child.runnable.checked.may_wait
    try:
        place = _convert(dumps, child.place, "state") if is_needed else None
        return Reply(outcome, place, _pack_events(events, dumps))
    except SerializationError as error:
        return Reply(_failed(error, dumps))


def _run_beside_a_loop(job: Job) -> State[Any]:
    """Under an async call, a child may have async children and adapters."""

    async def host() -> State[Any]:
        job.child.inheritance = job.child.inheritance._replace(loop=LoopBridge())
        return await asyncio.to_thread(job.run)

    services = job.child.services
    is_alone = not job.child.runnable.checked.may_wait and services == type(services)()
    return job.run() if is_alone else asyncio.run(host())


def _pack_events(events: Events, dumps: Dumps) -> bytes | None:
    """In one piece, as the states of a child's steps share most of their values."""
    portable = [
        (replace(each, error=Exception()), _failed(each.error, dumps))
        if isinstance(each, StepFailed)
        else (each, None)
        for each in events.items
    ]
    return _convert(dumps, portable, "items, results and states") if portable else None


def unpack(reply: Reply, child: Child, dumps: Dumps | None) -> Report:
    if isinstance(reply.outcome, str):
        raise _refusal(child, dumps or pickle.dumps, reply.outcome)
    place = reply.place and _convert(pickle.loads, reply.place, "state")
    events = [
        event if failed is None else replace(event, error=_load_error(failed))
        for event, failed in (
            _convert(pickle.loads, reply.events, "events") if reply.events else ()
        )
    ]
    if isinstance(reply.outcome, Failed):
        return Report(_load_error(reply.outcome), place or child.place, events)
    values = SetFields.prepare(_each_value(pickle.loads, reply.outcome.values))
    state = valid_state(values, child.state.typing_system, reply.outcome.position)
    return Report(state, place or Start(Standing(state).going_to(None)), events)


def _each_value(convert: Callable[[Any], Any], values: Mapping[str, Any]) -> dict[str, Any]:
    return {k: _convert(convert, v, f"value of {quoted(k)}", k) for k, v in values.items()}


def _convert(convert: Callable[[Any], Any], value: Any, what: str, key: str | None = None) -> Any:
    try:
        return convert(value)
    except Exception as error:
        reason = _reason(error)
    problem = f"The child's {what} cannot be sent back ({reason})"
    raise SerializationError(problem, key=key, remedy="use plain data")


def _reason(error: Exception) -> str:
    """These kinds name a missing module, class or function, and never a value."""
    kind = type(error).__name__
    return f"{kind}: {error}" if isinstance(error, (ImportError, AttributeError)) else kind


def _refusal(child: Child, dumps: Dumps, reason: str) -> SerializationError:
    for what, part, facts in _parts(child):
        try:
            pickle.loads(dumps(part))
        except Exception as error:
            problem = f"{what} cannot be sent to a worker ({_reason(error)})"
            return SerializationError(problem, **facts)
    return SerializationError(
        f"A worker cannot receive the child ({reason})",
        remedy="define its actions and classes at the top level of a module that workers can "
        "import, before the pool starts",
    )


def _parts(child: Child) -> Iterator[tuple[str, object, dict[str, Any]]]:
    """What a child is made of, the inner parts first, each with the attributes of its error."""
    graph = child.runnable.graph
    for action in graph.actions:
        name = action.name
        for key, value in action.bound.items() if isinstance(action, FunctionAction) else ():
            what = f"The parameter {quoted(key)} that is bound to action {quoted(name)}"
            yield what, value, {"action": name, "key": key, "remedy": _PLAIN_DATA}
        remedy = f"{_TOP_LEVEL}, and keep clients and locks out of it"
        yield f"Action {quoted(name)}", action, {"action": name, "remedy": remedy}
    for source, target, condition in graph.edges:
        what = f"The condition of the transition {quoted(source)} -> {quoted(target)}"
        remedy = "use when() or expr(), or give lmda() a function from the top level of a module"
        yield what, condition, {"edge": (source, target), "remedy": remedy}
    typing = child.state.typing_system
    yield f"The model {typing.state_type().__name__}", typing, {"remedy": _TOP_LEVEL}
    for key, value in child.state.items():
        yield f"The value of {quoted(key)}", value, {"key": key, "remedy": _PLAIN_DATA}
    for key, value in child.inputs.items():
        yield f"The input {quoted(key)}", value, {"key": key, "remedy": _PLAIN_DATA}
    for role in ("state_persister", "state_initializer", "tracker"):
        adapter = getattr(child.services, role)
        remedy = f"use one that other processes can reach, or give the children {role}=None"
        yield f"The {role} {type(adapter).__name__}", adapter, {"remedy": remedy}


def _failed(error: BaseException, dumps: Dumps) -> Failed:
    cls, text = type(error), "".join(traceback.format_exception(error))
    plain = cls.__reduce__ is BaseException.__reduce__
    try:
        data = dumps(((cls, error.args) if plain else error, vars(error)))
    except Exception:
        data = None
    return Failed(cls.__qualname__, data, text)


def _load_error(failed: Failed) -> BaseException:
    try:
        error, attributes = pickle.loads(failed.error or b"")
        rebuilt: BaseException = _rebuild(*error) if isinstance(error, tuple) else error
        vars(rebuilt).update(attributes)
    except Exception:
        rebuilt = SerializationError(
            f"The child raised a {failed.kind}, which cannot be sent back; its traceback is above",
            remedy=f"{_TOP_LEVEL}, with plain data in its attributes",
        )
    rebuilt.__cause__ = WorkerTraceback(f"\n{failed.traceback}")
    return rebuilt


def _rebuild(cls: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    """Pickle would call the class with ``args``, which many an ``__init__`` does not take."""
    builtin: Any = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    error: BaseException = builtin.__new__(cls, *args)
    builtin.__init__(error, *args)
    return error
