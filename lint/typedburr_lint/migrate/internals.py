"""Lists the uses of Burr's internals, which after the move would fail or silently do nothing.

There are no types to go by. An object counts as one of Burr's kinds if the file makes, annotates,
subclasses or runs it as one. For an application, a builder, a graph or a State, its name will do.
"""

import ast
import re
from collections.abc import Iterator, Mapping

from typedburr.analysis.walking import last_name, walk

_CLASSES = {
    "Application": "application",
    "ApplicationBuilder": "builder",
    "Graph": "graph",
    "State": "state",
    "Action AsyncStreamingAction MapActions MapActionsAndStates MapStates SingleStepAction "
    "SingleStepStreamingAction StreamingAction TaskBasedParallelAction": "action",
    "AsyncPostgresPersister AsyncSQLitePersister PostgresPersister SQLitePersister": "persister",
    "LocalTrackingClient": "tracker",
    "SubGraphTask": "task",
}
"""The kind of each class, by the name that it has after the move."""
_NAMED = re.compile(r"(?:^|_)(app|application|builder|graph|state)_?\d*$", re.IGNORECASE)
_RUNNING = frozenset("astep astream_result get_next_action stream_result update_state".split())
_SETTERS = frozenset({"setattr", "object"})
"""The second is the end of ``mock.patch.object``."""

_OF_APPLICATIONS = {
    "_state _set_state _update_internal_state_value": "use .state, and update_state() to change it",
    "_tracker": "keep the tracker that you give to with_tracker()",
    "_adapter_set": "give hooks to with_hooks()",
    "_partition_key _uid": "read .partition_key or .uid, and set them by with_identifiers()",
    "_graph _public_facing_graph": "use .graph",
    "_builder": "use .builder",
    "_parent_pointer _spawning_parent_pointer": "use the name without the underscore",
    "_step _astep": "call step() or astep()",
    "_state_persister _state_initializer": "keep the persister that you give to the builder",
    "_context_factory _dependency_factory": "use .context",
    "_set_sequence_id _increment_sequence_id": "use with_identifiers(sequence_id=...)",
    "validate_correct_async_use": "delete the call, as the running methods check that",
    "_parallel_executor_factory": "use with_parallel_executor()",
    "_parse_action_list _process_control_flow_params _process_inputs _return_value_iterate "
    "_should_halt_iterate _validate_halt_conditions": "use the public methods, or a hook",
}
_OF_BUILDERS = {
    "_build_common _get_built_graph _identify_state_to_load _init_state_from_persister "
    "_initialize_graph_builder _is_async _load_from_async_persister _load_from_sync_persister "
    "_set_async_state_persister _set_sync_state_persister default_state fork_from_app_id "
    "fork_from_partition_key fork_from_sequence_id is_async lifecycle_adapters "
    "loaded_from_fork override_state_values parallel_executor_factory reset_to_entrypoint "
    "resume_at_next_action sequence_id spawn_from_app_id spawn_from_partition_key "
    "spawn_from_sequence_id state_initializer state_persister tracker typing_system "
    "use_entrypoint_from_save_state": "use the builder's methods, and keep what you give them",
}


def _by_name(*tables: Mapping[str, str]) -> dict[str, str]:
    return {n: advice for table in tables for names, advice in table.items() for n in names.split()}


_KINDS = _by_name(_CLASSES)
INTERNALS = {
    "application": _by_name(_OF_APPLICATIONS),
    "builder": _by_name(_OF_BUILDERS),
    "graph": _by_name(
        {"_action_map _action_tag_map _adjacency_map": "use .actions or .transitions"}
    ),
    "state": {"_state": "use get_all() or update()", "_typing_system": "use .typing_system"},
    "action": {"validate_inputs": "annotate the inputs, or check them in the action"},
    "persister": _by_name(
        {
            "connection": "use history(), find() and delete(), or a connection of your own",
            "create_table create_table_if_not_exists": "call initialize()",
        }
    ),
    "tracker": _by_name(
        {
            "_append_write_line _ensure_dir_structure _log_child_relationships": "write a hook",
            "CHILDREN_FILENAME GRAPH_FILENAME LOG_FILENAME METADATA_FILENAME": "there are no "
            "such files; use typedburr runs",
        }
    ),
    "task": {"_create_app_builder": "give the task its tracker and persister as arguments"},
}
"""For each kind of Burr's objects, the attributes that ours lack, and what to do instead."""

_STEERING = frozenset({"get_next_action", "get_next_node"})
_STEERING_ADVICE = (
    "the loop does not ask {}() which action to run, so replacing it cannot steer it; "
    "use transitions with conditions, or update_state()"
)
MENTION = re.compile("|".join(rf"{name}\b" for name in _STEERING.union(*INTERNALS.values())))
"""A file without a match needs no parse."""


def uses_of_internals(tree: ast.Module) -> Iterator[tuple[ast.expr | ast.stmt, str]]:
    nodes = walk(tree)
    kinds = dict(each for node in nodes for each in _evidence(node))
    subclasses = {
        inner: kind
        for node in nodes
        if isinstance(node, ast.ClassDef) and (kind := _kind_of_subclass(node))
        for inner in walk(node)
    }
    for node in nodes:
        if (access := _access(node)) is None:
            continue
        place, owner, name, is_replaced = access
        if owner is None or last_name(owner) == "self":
            kind = subclasses.get(node)
        else:
            kind = kinds.get(last_name(owner)) or _kind_of(owner)
            if name.startswith("_") or name in _STEERING:  # others, like start, are too common
                kind = kind or _kind_by_name(owner)
        if name in _STEERING and is_replaced and kind:
            yield place, _STEERING_ADVICE.format(name)
        elif advice := _advice(kind, name):
            yield place, f"{name} is internal to Burr's {kind}, and is gone; {advice}"


def _advice(kind: str | None, name: str) -> str | None:
    """A builder is often kept in the variable that then holds its application."""
    kinds = [kind or ""]
    if kind in ("application", "builder") and name.startswith("_"):
        kinds = ["application", "builder"]
    return next(filter(None, (INTERNALS.get(each, {}).get(name) for each in kinds)), None)


def _access(node: ast.AST) -> tuple[ast.expr | ast.stmt, ast.expr | None, str, bool] | None:
    """The place, the object (``None`` for a method), the name, and whether it gets a new value."""
    match node:
        case ast.Attribute(value=owner, attr=name, ctx=context):
            return node, owner, name, not isinstance(context, ast.Load)
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            return node, None, name, True
        case ast.Call(func=function, args=[owner, ast.Constant(value=str(name)), *_]):
            if (called := last_name(function)) in (*_SETTERS, "getattr", "hasattr"):
                return node, owner, name, called in _SETTERS
    return None


def _evidence(node: ast.AST) -> Iterator[tuple[str, str]]:
    """The names of variables and attributes, each with the kind that ``node`` shows it to have."""
    targets: list[str] = []
    kind = None
    match node:
        case ast.arg(arg=name, annotation=ast.expr() as annotation):
            targets, kind = [name], _annotated_kind(annotation)
        case ast.AnnAssign(target=target, annotation=annotation):
            targets, kind = [last_name(target)], _annotated_kind(annotation)
        case ast.Assign(value=value):
            targets, kind = [last_name(each) for each in node.targets], _kind_of(value)
        case ast.Call(func=ast.Attribute(value=owner, attr=method), keywords=keywords):
            halts = any(each.arg in ("halt_after", "halt_before") for each in keywords)
            if halts or method in _RUNNING:
                targets, kind = [last_name(owner)], "application"
    if kind is not None:
        yield from ((target, kind) for target in targets if target)


def _annotated_kind(annotation: ast.expr) -> str | None:
    """Of ``Application[Chat] | None`` too, and of that in quotes."""
    text = re.sub(r"(?:\w+\.)*(?:Optional|Annotated)\[|['\"]", "", ast.unparse(annotation))
    name = re.match(r"(?:\w+\.)*(\w+)", text)
    return _KINDS.get(name[1]) if name else None


def _kind_of_subclass(cls: ast.ClassDef) -> str | None:
    return next(filter(None, map(_annotated_kind, cls.bases)), None)


def _kind_of(value: ast.expr) -> str | None:
    """What a class, a call or a builder's chain of calls gives."""
    value = value.value if isinstance(value, ast.Await) else value
    if not isinstance(value, ast.Call):
        return _KINDS.get(last_name(value))
    start: ast.expr = value
    while isinstance(start, ast.Call | ast.Attribute) and last_name(start) not in _KINDS:
        start = start.func if isinstance(start, ast.Call) else start.value
    kind = _KINDS.get(last_name(start)) or _kind_by_name(start)
    if last_name(value.func) in ("build", "abuild"):
        return "application" if kind == "builder" else None
    if kind == "builder" or start is value.func:
        return kind
    return _kind_by_name(value.func)


def _kind_by_name(node: ast.expr) -> str | None:
    """Also of ``st.session_state["app"]``."""
    key = node.slice if isinstance(node, ast.Subscript) else None
    name = str(key.value) if isinstance(key, ast.Constant) else last_name(node)
    match = _NAMED.search(name)
    return re.sub("^app$", "application", match[1].lower()) if match else None
