"""The rules, one to a file. Each is a function of facts, and knows nothing of its host."""

from typedburr.analysis.rules import (
    discarded_update,
    duplicate_action,
    missing_write,
    non_exhaustive_transitions,
    read_before_write,
    shadowed_transition,
    state_mutation,
    state_type,
    undeclared_read,
    undeclared_write,
    unknown_action,
    unknown_input,
    unknown_key,
    unreachable_action,
    unused_read,
)
from typedburr.analysis.rules.base import Rule

RULES: dict[str, Rule] = {
    module.RULE.name: module.RULE
    for module in (
        undeclared_read,
        undeclared_write,
        missing_write,
        discarded_update,
        state_mutation,
        unknown_key,
        unknown_action,
        duplicate_action,
        unreachable_action,
        shadowed_transition,
        non_exhaustive_transitions,
        read_before_write,
        state_type,
        unknown_input,
        unused_read,
    )
}

AT_BUILD = (duplicate_action, unknown_action, shadowed_transition, unknown_key)
"""The graph rules whose findings make ``build()`` fail."""
