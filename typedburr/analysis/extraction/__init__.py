"""Turns what the interpreter computed into the facts that the rules are about."""

from typedburr.analysis.extraction.entry import class_facts, constant_text, facts_of, function_facts

__all__ = ["class_facts", "constant_text", "facts_of", "function_facts"]
