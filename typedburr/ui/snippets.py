"""The code that forks from an entry, and the code that tests a step.

Each is a template for one graph of one run. A list in it names a slot that the entry fills.
"""

import re

from typedburr.tracking.graphs import alias
from typedburr.tracking.place import DEFAULT_STORAGE_DIR, Place
from typedburr.tracking.schema import Note, Run, entry_address

Template = list[str | list[str]]


def templates(place: Place, run: Run, graph: Note) -> dict[str, Template]:
    """They name the run by its own id, so they mean the same whatever is recorded later."""
    model = graph.get("model_code") or re.split(r"\W", graph.get("model") or "")[0]
    address = repr(entry_address(run.id, ""))[:-1], ["entry"], "'"
    partition = run.names.partition_key
    typing = f"    .with_typing(typedburr.PydanticTypingSystem({model}))\n" if model else ""
    fork: Template = [
        _setting(place, run, graph, ""),
        f"app = (\n    typedburr.ApplicationBuilder()\n    .with_graph(graph)\n{typing}"
        "    .with_tracker(tracker)\n    .initialize_from(\n        tracker,\n"
        "        fork_from_app_id=",
        *address,
        "" if partition is None else f",\n        fork_from_partition_key={partition!r}",
        ",\n        resume_at_next_action=True,\n        default_state={},\n"
        f"        default_entrypoint={graph.get('entrypoint')!r},\n    )\n    .build()\n)\n",
    ]
    test: Template = [
        _setting(place, run, graph, "from typedburr.testing import replay_step\n"),
        "\ndef test_step_",
        ["step"],
        "():\n    replay_step(graph, tracker, ",
        *address,
        ", ",
        ["step"],
        "" if partition is None else f", partition_key={partition!r}",
        f", model={model}" if model else "",
        ["masked"],
        ")\n",
    ]
    return {"fork": fork, "test": test}


def masked_arguments(state: list[str], inputs: list[str]) -> str:
    """For ``replay_step``: what the reader has to fill in."""
    groups = {"state": state, "inputs": inputs}
    spelt = {name: ", ".join(f"{key!r}: ..." for key in keys) for name, keys in groups.items()}
    return "".join(f", {name}={{{keys}}}" for name, keys in spelt.items() if keys)


def _setting(place: Place, run: Run, graph: Note, more_imports: str) -> str:
    modules: dict[str, str | None] = graph.get("modules", {})
    folders = [*dict.fromkeys(filter(None, modules.values()))]
    is_default = place == Place.of(DEFAULT_STORAGE_DIR)
    where = "" if is_default else f", storage_dir={str(place)!r}"
    paths = [f"sys.path.insert(0, {each!r})\n" for each in folders]
    if graph.get("script") in modules and not graph.get("script_is_guarded"):
        paths.append('# This runs your script: put its run under if __name__ == "__main__".\n')
    blocks = [
        "import sys\n" * bool(folders),
        f"import typedburr\n{more_imports}from typedburr.tracking import LocalTrackingClient\n",
        "".join([*paths, *map(_import, modules)]),
        _graph(graph) + f"tracker = LocalTrackingClient({run.names.project!r}{where})\n",
    ]
    return "\n".join(filter(None, blocks)) + "\n"


def _import(module: str) -> str:
    if alias(module) == module:
        return f"import {module}\n"
    return f"{alias(module)} = __import__({module!r})\n"


def _graph(graph: Note) -> str:
    if graph.get("code"):
        return f"graph = {graph['code']}\n"
    if "modules" not in graph:
        return "graph = ...  # yours, from a GraphBuilder\n"
    actions = [f"{each['name']!r}: {each['code'] or '...'}" for each in graph["actions"]]
    edges = [
        repr((each["source"], each["target"]))[:-1]
        + (")" if each["code"] == "typedburr.default" else f", {each['code'] or '...'})")
        for each in graph["transitions"]
    ]
    listed = ["".join(f"        {line},\n" for line in lines) for lines in (actions, edges)]
    code = f"graph = (\n    typedburr.GraphBuilder()\n    .with_actions(**{{\n{listed[0]}    }})\n"
    code += f"    .with_transitions(\n{listed[1]}    )\n" * bool(edges) + "    .build()\n)\n"
    has_gaps = re.search(r"[= ]\.\.\.[,)]", code) is not None
    return "# Fill in each ..., which the record has no name for.\n" * has_gaps + code
