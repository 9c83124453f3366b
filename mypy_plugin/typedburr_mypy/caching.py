"""Makes a warm cache and the daemon agree with a cold run.

mypy checks a module again only when the interface of another changes, but our findings also
depend on the bodies of helpers and the values of constants.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from mypy.nodes import GDEF, Import, ImportAll, ImportFrom, MypyFile, SymbolTableNode, Var
from mypy.server.trigger import make_trigger, make_wildcard_trigger
from mypy.types import AnyType, TypeOfAny
from mypy.util import correct_relative_import

from typedburr.analysis import facts
from typedburr.analysis.settings import SettingsError
from typedburr_mypy.sources import Sources

_MARK = "typedburr@"  # when it rechecks a module, the daemon keeps only the names with an @


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:32]


def code_digest() -> str:
    folders = (Path(__file__).parent, Path(facts.__file__).parent)
    return _digest(path.read_bytes() for each in folders for path in sorted(each.rglob("*.py")))


def config_data(sources: Sources, module: str, path: str) -> object:
    """mypy counts this as part of the module's interface, so any edit reaches its dependants."""
    source = sources.own(module, path)
    if source is None:
        return None
    try:
        return [_digest([source.text.encode()]), sorted(sources.settings.rules_for(path))]
    except SettingsError as error:
        return str(error)  # it is reported when the module is checked


def expose_edits(tree: MypyFile, source: facts.Source) -> None:
    """For the daemon, which compares symbol tables: name a hidden variable after the text.

    An edit then fires the module's wildcard trigger, and the imports pass that on.
    """
    variable = Var(_MARK + _digest([source.text.encode()]), AnyType(TypeOfAny.special_form))
    variable._fullname = f"{tree.fullname}.{variable.name}"
    tree.names[variable.name] = SymbolTableNode(GDEF, variable, module_public=False)
    depend(tree, make_wildcard_trigger(tree.fullname), edited(tree.fullname))
    for module in imported(tree):
        depend(tree, edited(module), edited(tree.fullname))
    depend(tree, edited(tree.fullname), tree.fullname)


def edited(module: str) -> str:
    """Fires when ``module``, or anything that it imports however indirectly, is edited."""
    return make_trigger(f"{module}.{_MARK}")


def depend(tree: MypyFile, trigger: str, target: str) -> None:
    tree.plugin_deps.setdefault(trigger, set()).add(target)


def imported(tree: MypyFile) -> set[str]:
    modules: set[str] = set()
    for statement in tree.imports:
        if isinstance(statement, Import):
            modules.update(name for name, _ in statement.ids)
        elif isinstance(statement, (ImportFrom, ImportAll)):
            name, _ = correct_relative_import(
                tree.fullname, statement.relative, statement.id, tree.is_package_init_file()
            )
            modules.add(name)
            modules.update(f"{name}.{each}" for each, _ in getattr(statement, "names", ()))
    parts = [module.split(".") for module in modules]
    return {".".join(each[: end + 1]) for each in parts for end in range(len(each))}
