"""Models of our API, and of the pydantic classes that type a State.

``values`` has the objects, and ``events`` what they record. Each other file says how one kind of
object behaves, and ``registry`` lists them all for the interpreter.
"""
