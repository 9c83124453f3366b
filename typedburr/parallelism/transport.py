"""Sends a child to another process and its outcome back, naming whatever cannot go.

Only bytes cross, and we load them: a pool that fails to load something itself is broken for good.
"""

import pickle
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextvars import Context
from typing import Any, NamedTuple

from typedburr.actions.functions import FunctionAction
from typedburr.application import ApplicationContext
from typedburr.errors import SerializationError
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.state import State
from typedburr.state.core import Position, make_state
from typedburr.state.deltas import SetFields
from typedburr.wording import quoted

Dumps = Callable[[Any], bytes]

_TOP_LEVEL = "define it at the top level of a module"
_PLAIN_DATA = "use plain data, and make a client or lock inside the action that needs it"


class WorkerTraceback(Exception):
    """Shows, as the cause of an exception, where in the worker that was raised."""


class Finished(NamedTuple):
    values: dict[str, bytes]
    position: Position


class Failed(NamedTuple):
    kind: str
    error: bytes | None
    """``None`` if the exception cannot be pickled."""
    traceback: str


class Undelivered(NamedTuple):
    """The worker could not load the task."""

    reason: str


Reply = Finished | Failed | Undelivered


def pickler_of(executor: Executor) -> Dumps | None:
    """How the executor would pickle a call, if it is known to send its calls away."""
    pools = sys.modules.get("concurrent.futures.process")  # to import it loads multiprocessing
    if pools is not None and isinstance(executor, pools.ProcessPoolExecutor):
        return pickle.dumps
    return getattr(executor, "_dumps", None)


def portable(parent: ApplicationContext) -> ApplicationContext:
    """Just its identifiers: a task has adapters of its own."""
    return ApplicationContext(
        parent.app_id, parent.partition_key, parent.sequence_id, action_name=parent.action_name
    )


def pack(task: SubGraphTask, parent: ApplicationContext, dumps: Dumps) -> bytes:
    try:
        return dumps((task, portable(parent)))
    except Exception as error:
        reason = _reason(error)
    raise _refusal(task, dumps, reason)  # outside the handler: pickle's message may quote a value


def serve(payload: bytes, dumps: Dumps) -> Reply:
    """What the worker runs."""
    try:
        task, parent = pickle.loads(payload)
    except Exception as error:
        return Undelivered(_reason(error))
    try:
        state = Context().run(task.run, parent)  # a fork has the variables of whoever made it
        return Finished(_each_value(dumps, state._values), state._position)
    except BaseException as error:
        text = "".join(traceback.format_exception(error))
        return Failed(type(error).__qualname__, _dump_error(error, dumps), text)


def unpack(reply: Reply, task: SubGraphTask, dumps: Dumps) -> State[Any]:
    """The child's final state, or its exception."""
    if isinstance(reply, Undelivered):
        raise _refusal(task, dumps, reply.reason)
    if isinstance(reply, Failed):
        raise _load_error(reply) from WorkerTraceback(f"\n{reply.traceback}")
    values = SetFields.prepare(_each_value(pickle.loads, reply.values))
    return make_state(values, task.state._typing, reply.position, values, ())


def _each_value(convert: Callable[[Any], Any], values: dict[str, Any]) -> dict[str, Any]:
    converted = {}
    for key, value in values.items():
        try:
            converted[key] = convert(value)
            continue
        except Exception as error:
            reason = _reason(error)
        problem = f"The child's value of {quoted(key)} cannot be sent back ({reason})"
        raise SerializationError(problem, key=key, remedy="store plain data in its place")
    return converted


def _reason(error: Exception) -> str:
    """These kinds name a missing module, class or function, and never a value."""
    kind = type(error).__name__
    return f"{kind}: {error}" if isinstance(error, (ImportError, AttributeError)) else kind


def _refusal(task: SubGraphTask, dumps: Dumps, reason: str) -> SerializationError:
    for what, part, facts in _parts(task):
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


def _parts(task: SubGraphTask) -> Iterator[tuple[str, object, dict[str, Any]]]:
    """What a task is made of, the inner parts first, each with the attributes of its error."""
    graph = task.graph.graph
    for action in graph.actions:
        name = action.name
        for key, value in action.bound.items() if isinstance(action, FunctionAction) else ():
            what = f"The parameter {quoted(key)} that is bound to action {quoted(name)}"
            yield what, value, {"action": name, "key": key, "remedy": _PLAIN_DATA}
        remedy = f"{_TOP_LEVEL}, and keep clients and locks out of it"
        yield f"Action {quoted(name)}", action, {"action": name, "remedy": remedy}
    for source, target, condition in graph._edges:
        what = f"The condition of the transition {quoted(source)} -> {quoted(target)}"
        remedy = "use when() or expr(), or give lmda() a function from the top level of a module"
        yield what, condition, {"edge": (source, target), "remedy": remedy}
    typing = task.state.typing_system
    yield f"The model {typing.state_type().__name__}", typing, {"remedy": _TOP_LEVEL}
    for key, value in task.state.items():
        yield f"The value of {quoted(key)}", value, {"key": key, "remedy": _PLAIN_DATA}
    for key, value in task.inputs.items():
        yield f"The input {quoted(key)}", value, {"key": key, "remedy": _PLAIN_DATA}
    for role in ("state_persister", "state_initializer", "tracker"):
        adapter = getattr(task, role)
        remedy = f"use one that other processes can reach, or give the children {role}=None"
        yield f"The {role} {type(adapter).__name__}", adapter, {"remedy": remedy}


def _dump_error(error: BaseException, dumps: Dumps) -> bytes | None:
    cls = type(error)
    plain = cls.__reduce__ is BaseException.__reduce__
    try:
        return dumps(((cls, error.args) if plain else error, vars(error)))
    except Exception:
        return None


def _load_error(failed: Failed) -> BaseException:
    try:
        error, attributes = pickle.loads(failed.error or b"")
        rebuilt: BaseException = _rebuild(*error) if isinstance(error, tuple) else error
        vars(rebuilt).update(attributes)
        return rebuilt
    except Exception:
        return SerializationError(
            f"The child raised a {failed.kind}, which cannot be sent back; its traceback is above",
            remedy=f"{_TOP_LEVEL}, with plain data in its attributes",
        )


def _rebuild(cls: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    """Pickle would call the class with ``args``, which many an ``__init__`` does not take."""
    builtin: Any = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    error: BaseException = builtin.__new__(cls, *args)
    builtin.__init__(error, *args)
    return error
