"""Makes dmypy agree with a cold run.

It checks a module again only when a name that the module uses changes its type, but our findings
also depend on the bodies of helpers and the values of constants.
"""

from mypy.nodes import GDEF, Import, ImportAll, ImportFrom, MypyFile, SymbolTableNode, Var
from mypy.server.trigger import make_trigger, make_wildcard_trigger
from mypy.types import AnyType, TypeOfAny

from typedburr.analysis.project import absolute_name

_MARK = "typedburr@"  # when it rechecks a module, the daemon keeps only the names with an @
_ANY = "typedburr@any"
"""Stands for every module."""


def expose_edits(tree: MypyFile, digest: str) -> None:
    """The daemon compares symbol tables, so name a hidden variable after the text.

    An edit then fires the module's wildcard trigger, and the imports pass that on.
    """
    variable = Var(_MARK + digest, AnyType(TypeOfAny.special_form))
    variable._fullname = f"{tree.fullname}.{variable.name}"  # noqa: SLF001 (mypy has no setter)
    tree.names[variable.name] = SymbolTableNode(GDEF, variable, module_public=False)
    depend(tree, make_wildcard_trigger(tree.fullname), _edited(tree.fullname))
    depend(tree, make_wildcard_trigger(tree.fullname), _edited(_ANY))
    for module in imported(tree):
        depend(tree, _edited(module), _edited(tree.fullname))
    follow_edits(tree, tree.fullname)


def follow_edits(tree: MypyFile, target: str) -> None:
    """Have ``target``, a part of ``tree``, checked again when the tree's report may change."""
    depend(tree, _edited(tree.fullname), target)


def follow_importers(tree: MypyFile) -> None:
    """Its report also rests on the modules that import it, so any edit may change that."""
    depend(tree, _edited(_ANY), tree.fullname)


def _edited(module: str) -> str:
    """Fires when ``module``, or anything that it imports however indirectly, is edited."""
    return make_trigger(f"{module}.{_MARK}")


def depend(tree: MypyFile, trigger: str, target: str) -> None:
    tree.plugin_deps.setdefault(trigger, set()).add(target)


def imported(tree: MypyFile) -> set[str]:
    modules: set[str] = set()
    is_package = tree.is_package_init_file()
    for statement in tree.imports:
        if isinstance(statement, Import):
            modules.update(name for name, _ in statement.ids)
        elif isinstance(statement, (ImportFrom, ImportAll)):
            name = absolute_name(statement.id, statement.relative, tree.fullname, is_package)
            modules.add(name)
            modules.update(f"{name}.{each}" for each, _ in getattr(statement, "names", ()))
    parts = [module.split(".") for module in modules]
    return {".".join(each[: end + 1]) for each in parts for end in range(len(each))}
