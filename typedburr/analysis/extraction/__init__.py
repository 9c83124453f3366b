"""Turns what the interpreter computed into the facts that the rules are about."""
