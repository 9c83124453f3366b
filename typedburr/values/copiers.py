"""The old names, until their users have moved to ``kinds``."""

from typedburr.values.guards import frozen_fields
from typedburr.values.kinds import attributes_of, may_change, parts
from typedburr.values.kinds import kind_of as copier_for
from typedburr.values.measures import is_frozen
from typedburr.values.pydantic_models import assemble_model, is_model_type

__all__ = [
    "assemble_model",
    "attributes_of",
    "copier_for",
    "frozen_fields",
    "is_frozen",
    "is_model_type",
    "may_change",
    "parts",
]
