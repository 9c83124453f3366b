"""An abstract interpreter: it follows values through Python code without running it.

It knows constants, containers, functions, classes and the objects of our API. Anything else is
``UNKNOWN``, about which nothing is ever reported. Each part imports only from those before it:

- ``core`` has the values and an interpreter's own state: its paths, its calls and its record;
- ``python`` says what each statement, expression and builtin does;
- ``framework`` models our API: States, actions, conditions, builders and applications;
- ``assembly`` puts the three together.
"""
