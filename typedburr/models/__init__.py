"""State typed by a pydantic model.

``typing_system`` is the way in, and can be imported without loading pydantic. ``validation`` checks
a write: the model's validators as a whole, and each written field through ``places``, which finds
the parts of it that are new. Both run on the pieces that ``schema`` cuts from the model's own
schema. ``scoped`` is an instance of the model that obeys a contract: ``data`` shows one read-only,
and ``editing`` gives one to a model-style action and turns its edits into changes.
"""
