"""Values as JSON data, and back; and a value's history as a chain of small changes.

``coding`` is the way in. Its ``encoder`` and ``decoder`` share the forms of ``scalars``,
``containers``, ``records`` and ``leaves``. If the decoder finds that a class has changed, the data
is read again by ``opening``, which needs no classes, and ``restoring`` makes today's instances of
that; a migration runs between the two. ``chains`` stores each new value of a key as the edits that
``diffs`` finds, and ``patches`` makes them again on the JSON data before anything is decoded.
"""
