"""How an application's steps reach a store, and come back from it.

The engine talks to a ``Session`` (``session.py``, made in ``opening.py``). For a built-in persister
that hands each commit to a ``Writer``, in which the ``encoder`` turns the State into a row for each
key that changed, and an ``Appender`` adds the rows to the ``Log`` unless another worker got there
first. A ``Store`` reads them back as a State. The log and what lies below it (``sql``, ``schema``,
and a ``Database`` on SQLite or PostgreSQL) know nothing of States, and the tracker uses them too.

Any other persister is called through ``save`` and ``load`` by ``adapter.py``, and what those have
no argument for travels as JSON in the State (``envelope.py``).
"""
