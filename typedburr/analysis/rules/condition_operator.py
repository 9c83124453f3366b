"""``condition-operator``."""

from collections.abc import Iterator

from typedburr.analysis.facts import Finding, Survey
from typedburr.analysis.rules.base import Rule
from typedburr.wording import quoted

NAME = "condition-operator"

SYMBOLS = {"and": "&", "or": "|", "not": "~"}


def on_module(found: Survey) -> Iterator[Finding]:
    for word, site, _ in found.misuses:
        problem = f"A condition has no truth value, so {quoted(word)} does not work on it"
        yield Finding(NAME, problem, site, None, f"use {SYMBOLS[word]}")


RULE = Rule(
    NAME,
    summary="Conditions are combined with `and`, `or` or `not`.",
    explanation="""\
Python's `and` and `or` would keep one condition and drop the other, so the run time raises a
`TypeError`. Use `&`, `|` and `~`. Inside the text of an `expr`, the words are right.""",
    reported="""\
builder = ApplicationBuilder().with_transitions(
    ("greet", "greet", when(mode="code") and when(turns__gt=0)),  # E: condition-operator
)
""",
    silent="""\
builder = ApplicationBuilder().with_transitions(
    ("greet", "greet", when(mode="code") & when(turns__gt=0)),
)
""",
    on_module=on_module,
)
