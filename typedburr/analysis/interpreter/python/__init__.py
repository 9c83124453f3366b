"""What Python's statements, expressions, containers and builtins do.

``statements`` and ``expressions`` hold a handler for each kind of node. The handlers reach each
other through the interpreter, and ask ``Interpreter.behaviour`` about any object of a library.
"""
