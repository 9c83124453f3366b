"""The static analysis behind the mypy plugin, ``typedburr lint`` and ``build()``.

It uses the standard library alone. This file imports nothing, so that the run time can
share ``wording`` and ``conditions`` without loading the interpreter.
"""
