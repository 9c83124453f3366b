"""The values, and the state of one interpreter.

An ``Interpreter`` (``machine``) has a ``PathState`` (``path_state``) with the variables on the path
that it is on, a ``CallStack``, and a ``Recorder`` of typed events. It knows no syntax and no
library: ``modelling`` says how a library's objects are described to it.
"""
