"""A file's name as a module, and the files of the modules that it imports."""

import os
import re
from collections.abc import Callable, Iterable
from importlib.util import decode_source
from pathlib import Path

from typedburr.analysis.facts import Source
from typedburr.analysis.project import is_own

READ_ERRORS = (OSError, SyntaxError, ValueError, LookupError)
"""For a file that cannot be opened, or whose coding line or bytes are wrong."""
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)


Load = Callable[[Path], bytes]


def read(path: Path, module: str, load: Load = Path.read_bytes) -> Source:
    """Raises one of ``READ_ERRORS``, as Python would on import."""
    return Source(module, str(path), decode_source(load(path)))


def locate(path: Path, load: Load = Path.read_bytes) -> tuple[str, tuple[Path, ...]]:
    """The module name of the file at ``path``, and the folders that its imports start from."""
    path = Path(os.path.abspath(path))
    project = project_of(path)
    root = path.parent
    while os.path.isfile(root / "__init__.py") and root.parent != root:
        root = root.parent
    roots = tuple(dict.fromkeys([root, project / "src", project]))
    if root == path.parent and _RELATIVE_IMPORT.search(load(path)):
        # It is in a package all the same: a namespace package, with no __init__.py.
        root = next((each for each in roots[1:] if each in root.parents), root.parent)
        roots = tuple(dict.fromkeys([root, *roots]))
    parts = path.relative_to(root).with_suffix("").parts
    return ".".join(parts[:-1] if path.stem == "__init__" else parts), roots


def project_of(path: Path) -> Path:
    """The root of the project that has the file at ``path``, which is absolute."""
    return next(filter(_is_project, path.parents), Path.cwd())


def _is_project(folder: Path) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in _PROJECT_FILES)


def find(
    module: str, roots: Iterable[Path], importer: str, load: Load = Path.read_bytes
) -> Source | None:
    for root in roots:
        base = os.path.join(root, *filter(None, module.split(".")))
        for path in (os.path.join(base, "__init__.py"), base + ".py"):
            if os.path.isfile(path) and is_own(path, module, importer):
                try:
                    return read(Path(path), module, load)
                except READ_ERRORS:
                    return None  # it is reported if it is checked itself
    return None
