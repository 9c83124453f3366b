"""Check actions and graphs, without importing or running them."""

import argparse
import gc
import sys
from pathlib import Path

from typedburr.analysis.rules import RULES
from typedburr.analysis.settings import Settings, SettingsError, known


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, default=[Path()], metavar="PATH", help="default: this folder"
    )
    for flag, meaning in (("--select", "check only these rules"), ("--ignore", "skip these rules")):
        parser.add_argument(flag, type=_rules, metavar="RULE,...", help=meaning)


def _rules(text: str) -> frozenset[str]:
    try:
        return known("rule", text.replace(",", " ").split(), RULES)
    except SettingsError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def run(arguments: argparse.Namespace) -> int:
    from typedburr_lint import Linter
    from typedburr_lint.files import python_files

    for path in arguments.paths:
        if not path.exists():
            arguments.refuse(f"{path} does not exist")
    linter, settings = Linter(), Settings()
    count = 0
    gc.disable()  # the trees live to the end, and collections would walk them over and over
    try:
        for path in dict.fromkeys(python_files(arguments.paths)):
            rules = settings.rules_for(str(path)) if arguments.select is None else arguments.select
            for diagnostic in linter.check(path, rules - (arguments.ignore or frozenset())):
                print(diagnostic)
                count += 1
    except SettingsError as error:
        arguments.refuse(str(error))
    finally:
        gc.freeze()
        gc.enable()
    summary = f"Found {count} problem{'s' * (count != 1)}." if count else "No problems found."
    print(summary, file=sys.stderr)
    return 1 if count else 0
