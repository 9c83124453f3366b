"""Fixes. A rule's fixer plans edits from the facts, and only ``transform`` needs LibCST."""
