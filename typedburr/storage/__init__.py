"""How an application's steps reach a store, and come back from it.

The engine calls a ``Session`` (``session.py``), which ``persister_session.py`` implements.

- To save to a built-in persister, a ``Writer`` has the ``encoder`` turn the State into a row for
  each key that changed, and adds those to the ``log``. The log lies in a ``database``.
- To load, a ``Store`` reads the rows back as a State, and decodes what its ``cache`` lacks.
- Any other persister is called through ``save`` and ``load`` by the ``adapter``. What those have no
  argument for travels as JSON in the State (``envelope.py``).

The tracker uses the same encoder and log.
"""
