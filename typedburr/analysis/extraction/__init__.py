"""Turns what the interpreter computed into the facts that the rules are about."""

from typedburr.analysis.extraction.entry import (
    class_facts,
    constant_text,
    facts_of,
    function_facts,
    models_in,
)
from typedburr.analysis.interpreter.core.classes import Class

__all__ = ["Class", "class_facts", "constant_text", "facts_of", "function_facts", "models_in"]
