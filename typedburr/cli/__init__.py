"""The ``typedburr`` command."""

import argparse
import io
import sys
from collections.abc import Sequence

from typedburr import __version__
from typedburr.cli import lint, rule


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status: 0 if clean, 1 for findings, 2 for misuse."""
    parser = argparse.ArgumentParser(prog="typedburr", description="Check typedburr applications.")
    parser.add_argument("--version", action="version", version=f"typedburr {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, module in (("lint", lint), ("rule", rule)):
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, refuse=command.error)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # findings quote the user's names
    status: int = arguments.run(arguments)
    return status
