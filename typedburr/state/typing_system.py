"""How a State gets its ``data`` and has its writes validated."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Generic

from typing_extensions import TypeVar

from typedburr.state import core  # which imports this module: each is made of the other
from typedburr.state.deltas import RawDeltas, Values
from typedburr.values.frozen import FrozenDict

if TYPE_CHECKING:
    from typedburr.state.core import State

DataT = TypeVar("DataT", default=Any)


class TypingSystem(ABC, Generic[DataT]):
    """Subclass this to type a State by something other than a pydantic model."""

    @abstractmethod
    def state_type(self) -> type[DataT]:
        """The type of ``state.data``."""

    @abstractmethod
    def construct_data(self, state: "State[Any]") -> DataT:
        """``state.data``. Inside an action, ``state`` has only the keys that it may read."""

    @abstractmethod
    def construct_state(self, data: DataT) -> "State[DataT]":
        """The State for ``with_state(data)``."""

    def validate_state(self, state: "State[DataT]") -> None:
        """Raise to refuse an initial state, or the state that a step is about to commit."""

    def field_names(self) -> Collection[str] | None:
        """The only keys that the state may have, or ``None`` if any will do."""
        return None

    def vouched_for_by(self, other: "TypingSystem[Any]") -> bool:
        """Whether values that ``other`` has validated need no validation here."""
        return other is self

    def accept_stored(self, stored: Values, *, decoded: bool) -> Collection[str]:
        """The keys whose loaded values are valid as they are. The others will be validated."""
        return ()

    def validate_changes(
        self, before: Values, after: Values, changes: RawDeltas, *, initial: bool = False
    ) -> tuple[Values, RawDeltas]:
        """The values and changes to commit, given that ``changes`` made ``before`` ``after``."""
        self.validate_state(core.State(after, self))
        return after, changes


class _ScopedDict(FrozenDict):
    """An untyped ``state.data``, in which a missing key is the State's to explain."""

    __slots__ = ("state",)
    storable = False
    state: "State[Any]"

    def __missing__(self, key: str) -> Any:
        return self.state[key]

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"state.data has no attribute {name!r}: it is a dict, as this state has no model; an "
            "annotation gives it none, so start from an instance of the model"
        )

    def __contains__(self, key: object) -> bool:
        return key in self.state

    def get(self, key: str, default: Any = None, /) -> Any:
        return self.state.get(key, default)


class Untyped(TypingSystem[Any]):
    """The default: any key and any value, with ``state.data`` as a read-only dict."""

    def state_type(self) -> type[Any]:
        return dict

    def construct_data(self, state: "State[Any]") -> Any:
        data = dict.__new__(_ScopedDict)
        dict.update(data, state._values)
        data.state = state
        return data

    def construct_state(self, data: Any) -> "State[Any]":
        return core.State(data)

    def __reduce__(self) -> str:
        return "UNTYPED"


UNTYPED = Untyped()
