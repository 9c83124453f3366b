"""Finding Python files, and the modules that they import."""

import os
from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from pathlib import Path

from typedburr.analysis.facts import Source

_SKIPPED = frozenset({"__pycache__", "build", "dist", "node_modules", "site-packages"})


def python_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Each file that is named, and the ``.py`` files in each folder that is."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for folder, folders, files in os.walk(path):
            folders[:] = sorted(name for name in folders if _has_own_code(Path(folder, name)))
            yield from (Path(folder, name) for name in sorted(files) if name.endswith(".py"))


def _has_own_code(folder: Path) -> bool:
    if folder.name.startswith(".") or (folder / "pyvenv.cfg").exists():
        return False
    return folder.name not in _SKIPPED or (folder / "__init__.py").exists()


def read(path: Path, module: str) -> Source:
    """Raises ``OSError``, ``SyntaxError`` or ``ValueError``, as Python would on import."""
    return Source(module, str(path), decode_source(path.read_bytes()))


def locate(path: Path) -> tuple[str, tuple[Path, ...]]:
    """The module name of the file at ``path``, and the folders that its imports start from."""
    root = Path(os.path.abspath(path)).parent
    parts = [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file() and root.parent != root:
        parts.insert(0, root.name)
        root = root.parent
    markers = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
    above = (root, *root.parents)
    project = next(
        (each for each in above if any((each / m).exists() for m in markers)), Path.cwd()
    )
    return ".".join(parts), tuple(dict.fromkeys([root, project / "src", project]))


def find(module: str, roots: Iterable[Path]) -> Source | None:
    for root in roots:
        base = root.joinpath(*module.split("."))
        for path in (base / "__init__.py", base.with_name(base.name + ".py")):
            if path.is_file():
                try:
                    return read(path, module)
                except (OSError, SyntaxError, ValueError):
                    return None  # it is reported if it is checked itself
    return None
