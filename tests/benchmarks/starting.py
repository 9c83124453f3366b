"""Times building an application again, as for each web request, and the import, beside Burr."""

import os
import resource
import subprocess
import sys
import tempfile
from functools import partial
from typing import Any

from loops import Chat, both, counter, starting_with
from timing import OURS, Work, best_of, table

ACTIONS = 400
"""How many a round builds in all."""


def builds(lib: Any, size: int, shares_graph: bool = False) -> Work:
    step = counter(lib)
    names = [f"step_{index}" for index in range(size)]

    def filled(builder: Any) -> Any:
        edges = []
        for source, target in zip(names, [*names[1:], names[0]], strict=True):
            edges += [(source, source, lib.when(count__lt=3)), (source, target, lib.default)]
        return builder.with_actions(**dict.fromkeys(names, step)).with_transitions(*edges)

    graph = filled(lib.GraphBuilder()).build()

    def work() -> None:
        for _ in range(ACTIONS // size):
            builder = starting_with(lib, Chat())
            builder = builder.with_graph(graph) if shares_graph else filled(builder)
            builder.with_entrypoint(names[0]).build()

    work()  # the first build reads the action's source
    return work, ACTIONS // size


def importing(cache: str, statement: str) -> tuple[float, int]:
    """With cached bytecode, as after an install. The interpreter's own start is included."""
    env = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-c", statement], check=True, env=env)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start, 1


IMPORTS = {
    OURS: "from typedburr import ApplicationBuilder",  # the first name loads the run time
    # Burr loads these if it finds them. To hide them is to have it installed alone.
    "Burr": "import sys; sys.modules.update(pydantic=None, pandas=None, langchain_core=None)\n"
    "import burr.core",
}
CASES = {
    "Build again": (both(builds), 4),
    "Build again, on a shared graph": (both(builds, shares_graph=True), 4),
}

if __name__ == "__main__":
    table(CASES, [OURS, "Burr"])
    with tempfile.TemporaryDirectory() as folder:
        times = best_of({name: partial(importing, folder, code) for name, code in IMPORTS.items()})
    ours, theirs = times.values()
    print(f"| `import` | | {ours:,.0f} | {theirs:,.0f} | {theirs / ours:.1f} | |")
