"""Which types of field ``append``, ``extend`` and ``increment`` apply to, by qualified name.

The mypy plugin and the generated views both go by these tables.
"""

import sys

ANYTHING = frozenset({"builtins.object", "typing.Any"})

LISTS = frozenset({"builtins.list", "typing.List"}) | {
    f"{module}.{name}"
    for module in ("typing", "collections.abc")
    for name in ("Collection", "Iterable", "MutableSequence", "Reversible", "Sequence")
}
"""The types that can hold a list. Their one argument is what ``append`` takes."""

AMOUNTS = {
    "builtins.int": ("builtins.int",),
    "builtins.float": ("builtins.float",),
    "builtins.complex": ("builtins.complex",),
    "decimal.Decimal": ("decimal.Decimal", "builtins.int"),
    "fractions.Fraction": ("fractions.Fraction", "builtins.int"),
}
"""The types that can hold a number, each with what ``increment`` takes for it."""


def is_standard(module: str) -> bool:
    """Whether the tables are the last word on this module's classes, as on ``str`` and ``bool``."""
    return module.partition(".")[0] in sys.stdlib_module_names
