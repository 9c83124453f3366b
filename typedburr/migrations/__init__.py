"""Brings a stored application up to today's code.

``migration`` has what the user declares. ``upgrading`` is the way in for a stored State: it hands
each migration an ordinary copy of the values (``editing``), makes instances of today's classes of
the outcome, and validates the fields that were changed (``validating``). ``children`` derives a
child's migrations from its parent's, and ``requests`` reads what is stored with a request.
"""

from typedburr.migrations.migration import Migration

__all__ = ["Migration"]
