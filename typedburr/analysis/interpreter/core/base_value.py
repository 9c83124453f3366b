"""What every value can be asked, and the values that say next to nothing."""

from collections.abc import Callable
from typing import ClassVar, Self


class Value:
    __slots__ = ()
    depth = 0
    """How deeply other values are nested in this one."""
    is_tracked: ClassVar[bool] = False
    """Whether a function that is handed one is followed."""
    is_borrowed: ClassVar[bool] = False
    """Whether it is a part of a tracked object, and may be of any type."""
    accumulates: ClassVar[bool] = False
    """Whether it lists what was done to it, so that a loop can make it grow."""
    absorbs_none: ClassVar[bool] = False
    """Whether it can stand for "this or ``None``", as none of its uses would work on ``None``."""
    join_rank: ClassVar[int] = 0
    """Of two unlike values on different paths, the one of higher rank is kept, if it has any."""

    @property
    def is_free_input(self) -> bool:
        """Whether the caller of the checked function can make a test of it go either way."""
        return False

    @property
    def marks_its_tuple(self) -> bool:
        """Whether a tuple that holds it is kept where it meets another kind of value."""
        return False

    def joined(self, other: Self, lose: "Callable[[Value], None]") -> "Value | None":
        """What stands for both it and another of its type; ``None`` if nothing does."""
        return None

    def or_unknown(self) -> "Value | None":
        """What stands for it and, on another path, anything else; ``None`` if nothing does."""
        return None

    def after_unknown_code(self) -> "Value":
        """What is known of it once code that we cannot see may have changed it."""
        return self

    def after_test(self) -> "Value":
        """What is known of a variable that holds it, under a test that we cannot decide."""
        return self

    def on_every_path(self) -> "Value | None":
        """Itself without what holds on some paths only; ``None`` if there is no such part."""
        return None

    def from_outside(self) -> "Value":
        """What holds for it at any time, as another function sees a variable that holds it."""
        return self

    def made_anew(self) -> "Value":
        """What a second call gives, of the function that made it."""
        return self

    def decorated(self) -> "Value":
        """What is known of it under a decorator that we cannot see through."""
        return UNKNOWN

    def bound_to(self, receiver: "Value") -> "Value":
        """What an instance gets for a class attribute that holds it."""
        return self


UNKNOWN = Value()
NOTHING = Value()
"""No value at all: what a recursive call gives before its result is known."""


NOT_NONE = Value()
"""Unknown, but for that."""


class _MaybeNone(Value):
    __slots__ = ()

    def after_test(self) -> Value:
        return UNKNOWN

    def on_every_path(self) -> Value:
        return UNKNOWN


MAYBE_NONE = _MaybeNone()
"""``None`` on some paths, and unknown on the others. Only a trial of an action tells it apart."""
