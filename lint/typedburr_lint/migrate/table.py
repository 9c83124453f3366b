"""Burr's modules and names, and what typedburr has in their place."""

from collections.abc import Sequence
from typing import NamedTuple

TOP = "typedburr"
ERASER = "type_eraser"
"""A decorator that only quiets mypy about an override, which typedburr's classes do not need."""

_SOURCES = {
    ".application": "burr.common burr.common.types",
    "": "burr burr.core burr.core.action burr.core.application "
    "burr.core.typing burr.integrations.pydantic",
    ".graph": "burr.core.graph",
    ".integrations": "burr.integrations",
    ".integrations.opentelemetry": "burr.integrations.opentelemetry",
    ".integrations.ray": "burr.integrations.ray",
    ".lifecycle": "burr.lifecycle burr.lifecycle.base",
    ".parallelism": "burr.core.parallelism",
    ".persistence": "burr.core.persistence burr.integrations.persisters "
    "burr.integrations.persisters.b_aiosqlite burr.integrations.persisters.b_asyncpg "
    "burr.integrations.persisters.b_psycopg2 burr.integrations.persisters.postgresql",
    ".serde": "burr.core.serde",
    ".state": "burr.core.state",
    ".tracing": "burr.visibility burr.visibility.tracing",
    ".tracking": "burr.tracking burr.tracking.client",
}
MODULES = {burr: TOP + ours for ours, sources in _SOURCES.items() for burr in sources.split()}

_TWIN_HOOKS = (
    "DoLogAttribute PostApplicationExecuteCall PostEndSpan PostEndStream PostRunStep "
    "PostStreamItem PreApplicationExecuteCall PreRunStep PreStartSpan PreStartStream"
)
_SAME_NAMES = {
    "": "Action Application ApplicationBuilder ApplicationContext ApplicationGraph "
    "AsyncStreamingAction AsyncStreamingResultContainer Condition Function Graph GraphBuilder "
    "Input PydanticTypingSystem Reducer Result SingleStepAction SingleStepStreamingAction State "
    "StreamingAction StreamingResultContainer TypingSystem action default expr lmda "
    "streaming_action when",
    ".application": "ParentPointer",
    ".graph": "Transition",
    ".integrations.opentelemetry": "OpenTelemetryBridge",
    ".integrations.ray": "RayExecutor",
    ".lifecycle": "ExecuteMethod LifecycleAdapter PostApplicationCreateHook "
    + " ".join(f"{point}Hook {point}HookAsync" for point in _TWIN_HOOKS.split()),
    ".parallelism": "MapActions MapActionsAndStates MapStates RunnableGraph SubGraphTask "
    "SubgraphType TaskBasedParallelAction map_reduce_action",
    ".persistence": "AsyncBaseStateLoader AsyncBaseStatePersister AsyncBaseStateSaver "
    "AsyncInMemoryPersister AsyncSQLitePersister BaseStateLoader BaseStatePersister "
    "BaseStateSaver InMemoryPersister PersistedStateData SQLitePersister",
    ".serde": "KEY deserialize deserializer register_field_serde serialize",
    ".state": "AppendFields DeleteField ExtendFields IncrementFields SetFields StateDelta",
    ".tracing": "ActionSpan ActionSpanTracer TracerFactory trace",
    ".tracking": "LocalTrackingClient",
}
_ALSO_IN = {f"{TOP}.graph": ("Graph", "GraphBuilder"), f"{TOP}.state": ("State",)}
_RENAMED = {
    "AsyncPostgreSQLPersister": (".persistence", "AsyncPostgresPersister"),
    "PostgreSQLPersister": (".persistence", "PostgresPersister"),
    "SQLLitePersister": (".persistence", "SQLitePersister"),
    "pydantic_action": ("", "action.pydantic"),
    "pydantic_streaming_action": ("", "streaming_action.pydantic"),
    "safe_expr": ("", "expr"),
    "Condition.safe_expr": ("", "Condition.expr"),
}


class Target(NamedTuple):
    module: str
    name: str = ""
    """Empty for the module itself. It may go on with an attribute."""

    def __str__(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module

    def is_in(self, module: str) -> bool:
        return module == self.module or self.name in _ALSO_IN.get(module, ())


NAMES = {
    **{n: Target(TOP + ours, n) for ours, names in _SAME_NAMES.items() for n in names.split()},
    **{old: Target(TOP + ours, new) for old, (ours, new) in _RENAMED.items()},
    ERASER: Target(TOP, ERASER),
}
"""Burr's modules import from each other, so a name means the same in any of ``MODULES``."""

CAUTIONS = {
    "safe_expr": "safe_expr became expr, which is no sandbox: give it no text from outsiders"
}

_HINTS = {
    f"burr.core.{ERASER}": "delete it, as an override with named inputs needs nothing",
    "burr.common.async_utils.SyncOrAsync": "annotate with Iterable or AsyncIterable",
    "burr.core.action.FunctionBased": "make it with @action or @streaming_action; it is an Action",
    "burr.core.action.create_action": "name it by with_actions(name=function)",
    "burr.core.application.PRIOR_STEP": 'write "__PRIOR_STEP"',
    "burr.core.application.SEQUENCE_ID": 'write "__SEQUENCE_ID"',
    "burr.core.persistence.AsyncDevNull": "leave the persister out",
    "burr.core.persistence.DevNull": "leave the persister out",
    "burr.examples": "point it at your own copy",
    "burr.integrations.opentelemetry": "pass OpenTelemetryBridge to with_hooks()",
    "burr.integrations.persisters": "use SQLite or PostgreSQL, or subclass BaseStatePersister",
    "burr.integrations.serde": "models need no codec; register others with typedburr.serde",
    "burr.integrations.streamlit": "look at runs with typedburr ui",
    "burr.integrations": "call the library from an action of your own",
    "burr.lifecycle": "write a hook on the classes in typedburr.lifecycle",
    "burr.telemetry": "delete it, as typedburr sends nothing",
    "burr.testing": "see typedburr.testing",
    "burr.tracking": "use LocalTrackingClient, or a hook",
}


class Resolved(NamedTuple):
    length: int
    """How many parts of the dotted name ``target`` stands for."""
    target: Target | None


def resolve(path: Sequence[str]) -> Resolved:
    """The counterpart of a dotted name that starts with ``burr``."""
    length = 1
    while length < len(path) and _is_module(path, length + 1):
        length += 1
    if length == len(path):
        return Resolved(length, Target(MODULES[".".join(path)]))
    for end in (length + 2, length + 1):
        if end <= len(path) and (name := ".".join(path[length:end])) in NAMES:
            if ".".join(path[:end]) != "burr.lifecycle.default":  # that one is a module
                return Resolved(end, NAMES[name])
    return Resolved(length + 1, None)


def _is_module(path: Sequence[str], length: int) -> bool:
    name = ".".join(path[:length])
    if name == "burr.core.action":  # it is also the decorator
        return length < len(path) and path[length] != "pydantic"
    return name in MODULES


def no_counterpart(name: str) -> str:
    """The message for a dotted name that cannot be ported."""
    hint = next((hint for start, hint in _HINTS.items() if name.startswith(start)), None)
    return f"{name} has no counterpart" + (f"; {hint}" if hint else "")
