"""Explain a rule, or list them all."""

import argparse

from typedburr.analysis.rules import RULES
from typedburr.analysis.rules.base import PRELUDE, Rule
from typedburr.analysis.settings import SettingsError, known
from typedburr.cli._streams import emit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="as in a finding")
    parser.add_argument("--all", action="store_true", help="print the whole reference, as Markdown")


def run(arguments: argparse.Namespace) -> int:
    from typedburr_lint.diagnostics import OWN_RULES

    if arguments.all:
        emit(reference())
    elif arguments.name in OWN_RULES:
        emit(f"## {arguments.name}\n\n{OWN_RULES[arguments.name]} Only the linter reports it.\n")
    elif arguments.name is None:
        width = max(map(len, RULES))
        emit("".join(f"{name:{width}}  {rule.summary}\n" for name, rule in RULES.items()))
    else:
        try:
            known("rule", [arguments.name], [*RULES, *OWN_RULES])
        except SettingsError as error:
            arguments.refuse(str(error))
        emit(entry(RULES[arguments.name]))
    return 0


def entry(rule: Rule) -> str:
    opt_in = " Off by default." if rule.opt_in else ""
    return (
        f"## {rule.name}\n\n{rule.summary}{opt_in}\n\n{rule.explanation}\n\n"
        f"Reported:\n\n```python\n{rule.reported}```\n\nSilent:\n\n```python\n{rule.silent}```\n"
    )


def reference() -> str:
    rows = "".join(f"| [`{name}`](#{name}) | {rule.summary} |\n" for name, rule in RULES.items())
    head = (
        "# Rules\n\n<!-- Written by `typedburr rule --all`. Edit the rule's own file. -->\n\n"
        "mypy and `typedburr lint` report these under the same names, on the same lines. A rule "
        "fires only on\nwhat is certain. [Static checks](checks.md) says how to turn one on or "
        f"off.\n\n| Rule | Finds |\n|---|---|\n{rows}\nThe examples share these definitions, and "
        f"`# E:` marks a line that is reported.\n\n```python\n{PRELUDE}```\n"
    )
    return "\n".join([head, *map(entry, RULES.values())])
