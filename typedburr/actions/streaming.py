"""The actions that yield items before their result."""

from abc import abstractmethod
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import Any, ClassVar

from typedburr.actions.base import Action, AnyState, SingleStepAction
from typedburr.actions.functions import FunctionAction, ModelAction
from typedburr.errors import ActionError
from typedburr.state import State
from typedburr.values.pydantic_models import declared_fields, is_model_type
from typedburr.wording import quoted

NOTHING: Any = object()
"""In the place of a yield that has not been made."""


class Streaming(Action):
    """What the loop asks of every action that streams."""

    streaming: bool = True
    _may_return_state_: ClassVar[bool] = False
    _right_form_: ClassVar[str] = "end with yield result, state.update(...)"

    def _source_(self, outcome: Any) -> Any:
        """The iterator, sync or async, in what ``_entry_`` returned."""
        if not isinstance(outcome, (Iterator, AsyncIterator)):
            remedy = "a streaming action is a generator: yield its items, or else use @action"
            raise self._wrong_return_(outcome, "in the place of a stream", remedy)
        return outcome

    def _is_ending_(self, second: object) -> bool:
        """Whether a pair with this second part is the final yield."""
        return isinstance(second, State)

    def _conclude_(self, state: State[Any], outcome: Any, last: Any) -> tuple[Any, State[Any]]:
        """The result and the new State, given the final yield."""
        return last[0], last[1]

    def _misshapen_(self, how: str) -> ActionError:
        problem = f"The stream of action {quoted(self.name or type(self).__name__)} {how}"
        return ActionError(problem, action=self.name, remedy=self._right_form_)

    def _last_yield_(self, source: Any, then: Callable[[Any], Any]) -> Any:
        """``then`` of the final yield, for a direct call of the action; awaitable if need be."""

        def final(yields: list[Any]) -> Any:
            last = yields[-1] if yields else NOTHING
            ends = type(last) is tuple and len(last) == 2 and self._is_ending_(last[1])
            if last is NOTHING or (self.single_step and not ends):
                raise self._misshapen_("ended without a state")
            return then(last)

        async def later() -> Any:
            return final([each async for each in source])

        return later() if isinstance(source, AsyncIterator) else final(list(source))


class _TwoParts(Streaming):
    _right_form_: ClassVar[str] = "yield the result last, which update() is then given"

    stream_run: Callable[..., Any]

    def run(self, state: State[Any], /, *args: Any, **kwargs: Any) -> Any:
        """The last thing that ``stream_run`` yields."""
        return self._last_yield_(self.stream_run(state, *args, **kwargs), lambda last: last)

    def _entry_(self) -> Callable[..., Any]:
        return self.stream_run

    def _conclude_(self, state: State[Any], outcome: Any, last: Any) -> tuple[Any, State[Any]]:
        return last, self._as_state_(self.update(last, state), "from update()")


class StreamingAction(_TwoParts):
    """``stream_run`` yields the items and then the result, which ``update`` folds into the state.

    Only the generator's end shows which yield is the result, so each item is handed on when the
    next one is yielded.
    """

    @abstractmethod
    def stream_run(self, state: AnyState, /, *args: Any, **kwargs: Any) -> Iterable[Any]: ...


class AsyncStreamingAction(_TwoParts):
    """``StreamingAction``, with an async generator."""

    @abstractmethod
    def stream_run(self, state: AnyState, /, *args: Any, **kwargs: Any) -> AsyncIterable[Any]: ...


class SingleStepStreamingAction(Streaming, SingleStepAction):
    """``stream_run_and_update``, sync or async, yields the items and then ``(result, State)``."""

    @abstractmethod
    def stream_run_and_update(
        self, state: AnyState, /, *args: Any, **kwargs: Any
    ) -> Iterable[Any] | AsyncIterable[Any]: ...

    def run_and_update(self, state: State[Any], /, *args: Any, **kwargs: Any) -> Any:
        """The result and the State that the stream ends with."""
        outcome = self._entry_()(state, *args, **kwargs)
        source = self._source_(outcome)
        return self._last_yield_(source, lambda last: self._conclude_(state, outcome, last))

    def _entry_(self) -> Callable[..., Any]:
        return self.stream_run_and_update


class FunctionStream(FunctionAction, SingleStepStreamingAction):
    """A generator function that takes a State."""

    run_and_update = SingleStepStreamingAction.run_and_update

    def stream_run_and_update(self, state: State[Any], /, **inputs: Any) -> Any:
        return self._source_(self._entry_()(state, **inputs))


class ModelStream(ModelAction, FunctionStream):
    """A generator function that takes the state as a pydantic model."""

    _right_form_: ClassVar[str] = "end with yield result, state"

    def _source_(self, outcome: Any) -> Any:
        return super()._source_(outcome[1])

    def _is_ending_(self, second: object) -> bool:
        """An item may be a pair with some other model in it, which lacks the fields to write."""
        if not is_model_type(type(second)):
            return False
        fields = declared_fields(type(second))
        model = self.model or object
        return isinstance(second, model) or (bool(self.writes) and fields.keys() >= {*self.writes})

    def _conclude_(self, state: State[Any], outcome: Any, last: Any) -> tuple[Any, State[Any]]:
        return last[0], outcome[0].apply(last[1])
