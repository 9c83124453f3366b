"""The ``typedburr`` command. Each module here is one of its commands."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from typedburr import __version__


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status: 0 if clean, 1 for findings, 2 for misuse."""
    argv = sys.argv[1:] if argv is None else argv
    description = "Check, draw and inspect typedburr applications."
    parser = argparse.ArgumentParser(prog="typedburr", description=description)
    parser.add_argument("--version", action="version", version=f"typedburr {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    modules = (module.name for module in iter_modules(__path__) if not module.name.startswith("_"))
    names = [name.replace("_", "-") for name in modules]
    for name in argv[:1] if argv and argv[0] in names else names:  # a command loads no other
        module = import_module(f"{__name__}.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, refuse=command.error)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # findings quote the user's names
    status: int = arguments.run(arguments)
    return status
