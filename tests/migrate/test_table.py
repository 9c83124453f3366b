"""The table of names agrees with the installed Burr, and with typedburr."""

from importlib import import_module
from importlib.metadata import distribution
from operator import attrgetter
from pathlib import Path

import pytest

from typedburr.analysis.facts import Source
from typedburr.analysis.project import parse
from typedburr_lint.migrate.table import ERASER, MODULES, NAMES

INSTALLED = Path(str(distribution("apache-burr").locate_file("")))


def defined_in(module):
    """Read and not imported, as some of Burr's modules need a database's driver."""
    base = INSTALLED.joinpath(*module.split("."))
    path = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
    nodes = parse(Source(module, str(path), path.read_text("utf-8"))).body
    targets = [target for node in nodes for target in getattr(node, "targets", [node])]
    return {getattr(each, "name", getattr(each, "id", "")) for each in targets}


BURRS = {name for module in MODULES for name in defined_in(module)}


@pytest.mark.parametrize("module", sorted(set(MODULES.values())))
def test_every_target_imports_also_by_a_star(module):
    imported = import_module(module)
    starred = {}
    exec(f"from {module} import *", starred)
    for target in NAMES.values():
        if target.is_in(module) and target.name != ERASER:
            assert attrgetter(target.name)(imported) is not None
            assert target.name.partition(".")[0] in starred


def test_every_old_name_is_one_of_burrs():
    assert {name.partition(".")[0] for name in NAMES} - BURRS == set()


def test_every_name_that_both_projects_have_is_ported():
    exported = (getattr(import_module(module), "__all__", ()) for module in MODULES.values())
    assert {name for names in exported for name in names} & BURRS - NAMES.keys() == set()
