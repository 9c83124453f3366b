"""How an application's steps reach a store, and come back from it.

The engine calls a ``Session`` (``session.py``), which ``persister_session.py`` implements. To
follow a request on a built-in persister, read these in order:

1. ``Store.load`` has ``Log.record_with_ends`` find the last record and each key's last change. It
   reads and decodes those of the earlier changes that its ``cache`` lacks.
2. ``Writer.claim`` marks the application's row as this worker's, by ``Appender.claim``.
3. After the step, ``Writer.prepare`` has the ``encoder`` make a row for each key that changed.
4. ``Writer.deliver`` adds those, by ``Appender.try_append``. Only if the application's row is not
   as expected does ``Appender.append`` look for the reason, and repair it or raise a conflict.

Any other persister is called through ``save`` and ``load`` by the ``adapter``. What those have no
argument for travels as JSON in the State (``envelope.py``).

The tracker uses the same encoder and log.
"""
