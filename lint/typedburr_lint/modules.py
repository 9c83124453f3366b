"""A file's name as a module, and the files of the modules that it imports."""

import os
import re
from collections.abc import Iterable
from importlib.util import decode_source
from pathlib import Path

from typedburr.analysis.facts import Source
from typedburr.analysis.project import is_own

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)


def read(path: Path, module: str) -> Source:
    """Raises ``OSError``, ``SyntaxError`` or ``ValueError``, as Python would on import."""
    return Source(module, str(path), decode_source(path.read_bytes()))


def locate(path: Path) -> tuple[str, tuple[Path, ...]]:
    """The module name of the file at ``path``, and the folders that its imports start from."""
    path = Path(os.path.abspath(path))
    project = next(filter(_is_project, path.parents), Path.cwd())
    root = path.parent
    while (root / "__init__.py").is_file() and root.parent != root:
        root = root.parent
    roots = tuple(dict.fromkeys([root, project / "src", project]))
    if root == path.parent and _RELATIVE_IMPORT.search(path.read_bytes()):
        # It is in a package all the same: a namespace package, with no __init__.py.
        root = next((each for each in roots[1:] if each in root.parents), root.parent)
        roots = tuple(dict.fromkeys([root, *roots]))
    parts = path.relative_to(root).with_suffix("").parts
    return ".".join(parts[:-1] if path.stem == "__init__" else parts), roots


def _is_project(folder: Path) -> bool:
    return any((folder / name).exists() for name in _PROJECT_FILES)


def find(module: str, roots: Iterable[Path], importer: str) -> Source | None:
    for root in roots:
        base = root.joinpath(*module.split("."))
        for path in (base / "__init__.py", base.with_name(base.name + ".py")):
            if path.is_file() and is_own(str(path), module, importer):
                try:
                    return read(path, module)
                except (OSError, SyntaxError, ValueError):
                    return None  # it is reported if it is checked itself
    return None
