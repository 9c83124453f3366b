"""SARIF 2.1.0, as code scanning services take it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from typedburr import __version__
from typedburr.analysis.rules import RULES
from typedburr_lint.diagnostics import OWN_RULES, Diagnostic
from typedburr_lint.files import absolute
from typedburr_lint.git import checkout_root

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_ROOT = "%SRCROOT%"


def sarif(found: Sequence[Diagnostic]) -> str:
    root = checkout_root()
    rules = sorted({each.rule for each in found})
    driver = {"name": "typedburr", "version": __version__, "rules": [*map(_rule, rules)]}
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, rules.index(each.rule), root) for each in found],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _text(text: str) -> dict[str, str]:
    """In a message, braces are placeholders and ``[words](target)`` is a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "\\](")}


def _rule(name: str) -> dict[str, object]:
    rule = RULES.get(name)
    summary = rule.summary if rule else OWN_RULES[name]
    explanation = _text(" ".join(rule.explanation.split()) if rule else summary)
    texts = {"shortDescription": _text(summary), "fullDescription": explanation}
    return {"id": name, **texts, "help": explanation}


def _result(each: Diagnostic, index: int, root: Path) -> dict[str, object]:
    region = {
        "startLine": each.line,
        "startColumn": each.column,
        "endLine": each.end.line,
        "endColumn": each.end.column,
    }
    message = each.message
    if each.cell:  # its lines are not the file's
        region, message = {"startLine": 1}, f"In cell {each.cell}, line {each.line}: {message}"
    location = {"artifactLocation": _artifact(absolute(each.path), root), "region": region}
    return {
        "ruleId": each.rule,
        "ruleIndex": index,
        "level": "error",
        "message": _text(message),
        "locations": [{"physicalLocation": location}],
    }


def _artifact(path: Path, root: Path) -> dict[str, str]:
    if not path.is_relative_to(root):
        return {"uri": path.as_uri()}
    return {"uri": quote(os.fsencode(path.relative_to(root).as_posix())), "uriBaseId": _ROOT}
